"""A short look at a user's game before training: its speed, rewards and episode length."""

import timeit
from contextlib import closing
from dataclasses import dataclass
from time import perf_counter, thread_time

import numpy as np
import torch

from ...arena.registry import make_world
from ...arena.seeds import Purpose
from ...arena.world import Flags, Floats, WorldSpec
from ...students.network import Network
from ...students.shape import Shape
from ..episodes import Quota, fresh_starts
from ..learning.returns import lambda_returns
from ..learning.trainer import Job
from ..players import find_player
from ..processes.threads import single_threaded
from ..rollout import Record, Rollout

_GAMES = 4
# The survey is as long as fits in this time, but takes one of few lengths, so that it repeats.
_SECONDS = 3.0
_LENGTHS = (16, 128, 512)


@dataclass(frozen=True)
class Survey:
    """What one player met. The arrays are [steps, games]."""

    step_seconds: float  # for one decision in one game, the player's thinking included
    reward: Floats
    ended: Flags
    live: Flags  # not a filler step

    @property
    def episode_steps(self) -> float:
        return self.ended.size / max(int(self.ended.sum()), self.ended.shape[1])

    def value(self, discount: float, horizon: int | None) -> float:
        """Of an average state: V = r + γ(1 − p)V, where p is the chance of a true end."""
        ends = max(self.ended.sum() / self.live.sum() - 1 / (horizon or np.inf), 0)
        return float(self.reward.sum() / self.live.sum() / (1 - discount * (1 - ends)))

    def reward_size(self, discount: float) -> float:
        """The typical size of a discounted return, or the largest reward if that is more."""
        reward, ended = torch.from_numpy(self.reward), torch.from_numpy(self.ended)
        # With λ = 1, `after` counts only where an episode or the survey ends.
        returns = lambda_returns(reward, torch.zeros_like(reward), ended, discount, 1.0)
        return max(float(returns.square().mean().sqrt()), float(reward.abs().max()))


def survey(job: Job, player: object) -> Survey:
    with closing(make_world(job.env, _GAMES)) as world:
        quota = Quota(world, fresh_starts(0, Purpose.PROBING, 1024))
        rollout = Rollout(world, find_player(player, job.env, trust=True).make(world), quota)
        record = Record(world, 1)
        rows: list[tuple[Floats, Flags, Flags]] = []
        seconds: list[float] = []
        for length in _LENGTHS:
            if seconds and length * np.median(seconds) > _SECONDS:
                break
            while len(rows) < length:
                began = perf_counter()
                rollout.step(record, 0)
                seconds.append(perf_counter() - began)
                live = record.live[0].copy()
                rows.append((record.reward[0] * live, record.ended[0].copy(), live))
        # The slowest few are the machine's doing; the rest include the resets.
        typical = np.minimum(seconds, np.quantile(seconds, 0.9)).mean()
        return Survey(float(typical) / world.size, *map(np.stack, zip(*rows, strict=True)))


def fit_seconds(spec: WorldSpec, shape: Shape) -> float:
    """The time that one step takes to go once through the learner, on one core."""
    with torch.random.fork_rng(devices=[]), single_threaded():
        network, games, steps = Network(spec, shape), 8, 32
        observation = torch.zeros(steps, games, spec.observation_size)

        def fit() -> None:
            network(observation, network.blank_memory(games)).scores.sum().backward()

        # By CPU time, which other programs disturb less. The first call sets things up.
        fit()
        return timeit.timeit(fit, timer=thread_time, number=8) / (8 * games * steps)
