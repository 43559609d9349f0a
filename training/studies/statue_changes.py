"""Trainers that each differ from plain PPO in one thing that might have saved the statue."""

import dataclasses
import math
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ...arena.panda.rules import HOLD, ROLL, STRIDE
from ...arena.world import Array, Floats, Ints, World
from ...students.choices import Picks
from ...students.network import Network
from ...students.player import StudentPlayer
from ..learning.network_trainer import NetworkTrainer
from ..learning.windows import Windows

CONFIDENT = 0.9
HELD_DECISIONS = 4


class FreshOptimiser(NetworkTrainer):
    """Adam forgets the variance that it estimated while cloning."""

    def _enter(self, number: int) -> None:
        super()._enter(number)
        self.learner.forget_momentum()


class _Reversed(Picks):
    def divergence(self, other: Self) -> Tensor:
        return Picks.divergence(other, self)


class ReversedKL(NetworkTrainer):
    """The anchor is KL(student ‖ clone) instead of KL(clone ‖ student)."""

    def _enter(self, number: int) -> None:
        super()._enter(number)
        sizes = self.world.spec.actions.choices
        self._frozen.choices = lambda scores: _Reversed(scores, sizes)  # type: ignore[method-assign]


class NoConfidentHolds(NetworkTrainer):
    """A hold that the student was sure of gives no policy gradient."""

    def _collect(self, *settings: Any) -> Windows:
        played = super()._collect(*settings)
        sure = (played.action[..., 0] == HOLD) & (played.log_probability > math.log(CONFIDENT))
        return dataclasses.replace(played, advantage=played.advantage * ~sure)


class FrozenTrunk(NetworkTrainer):
    """The encoder and the memory stay as they were cloned."""

    def _enter(self, number: int) -> None:
        super()._enter(number)
        student = self.master.student
        assert student.lstm is not None
        trunk = {*student.encoder.parameters(), *student.lstm.parameters()}
        for optimiser in self.learner.optimisers:
            optimiser.weights = [weight for weight in optimiser.weights if weight not in trunk]


class _Persistent(StudentPlayer):
    """After a stride that was not its likeliest action, it keeps on the same way for a while."""

    def __init__(self, network: Network, world: World) -> None:
        super().__init__(network, world)
        self.forced: list[Array] = []  # at each decision, the games that kept on
        self._left = np.zeros(world.size, np.int64)

    def begin(self, games: Ints, seeds: Ints) -> None:
        super().begin(games, seeds)
        self._left[games] = 0

    def decide(self, observation: Floats, last_action: Array) -> Array:
        drawn = super().decide(observation, last_action)[:, 0]
        likeliest = self.reading.scores[0].argmax(-1).numpy()
        explores = (drawn != likeliest) & (drawn >= STRIDE) & (drawn < ROLL)
        self.forced.append(forced := self._left > 0)
        self._left = np.where(forced, self._left - 1, explores * (HELD_DECISIONS - 1))
        # He has turned to face the way that he strode, so the same way is straight ahead.
        return np.where(forced, STRIDE, drawn)[:, None]


class HeldExploration(NetworkTrainer):
    """An exploratory stride lasts several decisions, and the first is credited with them all."""

    def _enter(self, number: int) -> None:
        super()._enter(number)
        self._actor = _Persistent(self.student, self.world)
        self.collector.actor = self.collector.rollout.actor = self._actor
        self._restart_games()

    def _collect(self, *settings: Any) -> Windows:
        self._actor.forced.clear()
        played = super()._collect(*settings)
        forced = torch.from_numpy(np.stack(self._actor.forced))
        return dataclasses.replace(played, advantage=played.advantage * ~forced)
