"""Trains a table in the compiled loop, coming back to Python only when a curriculum needs it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..arena.errors import UserError
from ..arena.seeds import Purpose, episode_seeds, stream
from ..arena.small.base import SmallWorld
from ..arena.world import Array, Ints, Player, Start, State
from ..curriculum.base import Curriculum, Outcome
from ..curriculum.lineage import Lineage
from ..curriculum.skippable import EVERY_EPISODE, Skippable, lowest
from ..students.table import Table, TableSettings
from .learning.tabular_kernels import PLACE, draw_seed, perform, practise

_START_FIELDS = ("seed", "situation", "state", "opening", "limit", "label")


def policy_of(player: Player, world: SmallWorld) -> Ints:
    """What a player does at first sight of each state. `world` has one game for each."""
    states = np.arange(world.spec.states)
    world.reset(states, [Start(state, state=state) for state in states.tolist()])
    player.begin(states, states)
    actions = player.decide(world.observation, world.spec.actions.zeros(world.size))
    return world.spec.actions.checked(actions, world.size)[:, 0].copy()


class TableRun:
    """One table's training over a `budget` of steps. How it is cut into calls changes nothing.

    `teacher` is an action for each state. A `continuing` run ignores the world's time limit.
    """

    def __init__(
        self,
        world: SmallWorld,
        settings: TableSettings,
        budget: int,
        seed: int,
        curricula: Sequence[Curriculum] = (),
        *,
        teacher: Ints | None = None,
        potential: Array | None = None,
        continuing: bool = False,
    ) -> None:
        self.world, self.budget, self.curricula = world, budget, curricula
        self.rng = stream(seed, Purpose.LEARNING)
        self.table = Table(settings, world, self.rng, potential)
        self.lineage = next((each for each in curricula if isinstance(each, Lineage)), None)
        self._places = np.zeros(1, PLACE)
        self.place = self._places[0]
        self.place["dice"] = stream(seed, Purpose.TRAINING).integers(2**63)
        self._seed = seed
        self._horizon = budget + 1 if continuing else world.horizon
        self._games = np.zeros(1, world.games.dtype)
        self.game = self._games[0]
        self._start = Start(0)  # the last that a curriculum chose
        self._wants_moves = any(each.wants_moves for each in curricula)
        self._skippable = [each for each in curricula if isinstance(each, Skippable)]
        self._taught = teacher is not None
        labels = np.zeros(world.spec.states, np.int64) if teacher is None else teacher
        self._teacher = world.spec.actions.checked(labels[:, None], world.spec.states)[:, 0].copy()

    @property
    def steps(self) -> int:
        return int(self.place["steps"])

    def advance(self, until: int) -> None:
        """Play and learn up to step `until`. A life that is due at that step has not yet begun."""
        world, place, mind = self.world, self.place, self.table.mind
        while (steps := self.steps) < min(until, self.budget):
            stop = min(until, self.begin_life_if_due())
            progress = steps / self.budget
            alone, bar = False, EVERY_EPISODE
            if len(self._skippable) == len(self.curricula):
                alone = all(each.idle(progress) for each in self._skippable)
                bar = lowest(each.bar(progress) for each in self._skippable)
            if not alone and not place["playing"]:
                self._begin_episode(progress)
            parts = world.rules, self._games, mind, self._places, self._teacher
            if practise(*parts, stop, self._horizon, alone, *bar):
                self._report()

    def begin_life_if_due(self) -> int:
        """Returns the step at which the present life ends."""
        lineage = self.lineage
        if lineage is None:
            return self.budget
        lives = lineage.settings.lives
        if lineage.birth_due(self.steps / self.budget):
            advice = lineage.pairs(self.world.live_states, self.rng)
            lineage.begin_life()
            half_life = lineage.settings.half_life * self.budget / lives
            self.table.begin_life(self.rng, half_life, lineage.keeps_weights)
            self.table.advise(advice)
            self.place["playing"] = False
        return math.ceil(lineage.born * self.budget / lives)

    def _begin_episode(self, progress: float) -> None:
        place = self.place
        draw_seed(self._places)
        start = whole = Start(int(place["seed"]))
        for curriculum in self.curricula:
            start = curriculum.choose(start, progress, self.rng)
        if start.opening and not self._taught:
            raise UserError("An opening needs a teacher to play it.")
        self.world.begin(self._games, 0, start)
        self._start = start
        place["playing"], place["chosen"], place["opening"] = True, start != whole, start.opening
        place["limit"] = min(start.limit or self._horizon, self._horizon)

    def _report(self) -> None:
        game, place = self.game, self.place
        start = self._start if place["chosen"] else Start(int(place["seed"]))
        steps = int(game["steps"])
        moves: dict[str, Array] = {}
        if self._wants_moves:
            played = self.table.recent(steps)
            moves = {
                "actions": played["action"].astype(np.int64)[:, None],
                "rewards": played["reward"].astype(np.float32),
                "positions": played["state"].astype(np.int64),
            }
        outcome = Outcome(
            start, float(game["total_reward"]), steps, bool(game["terminated"]), **moves
        )
        for curriculum in self.curricula:
            curriculum.hear(outcome)

    def evaluate(
        self, episodes: int, situation: Mapping[str, Any] = {}, random_ties: bool = False
    ) -> Array:
        """The game records of greedy episodes, whose luck depends on the seed and step alone."""
        rng = stream(self._seed, Purpose.EVALUATION, self.steps)
        seeds = episode_seeds(rng, Purpose.EVALUATION, episodes)
        dice = np.array([(rng.integers(2**63),)], [("dice", "u8")])
        games = np.zeros(episodes, self._games.dtype)
        rules = self.world.rules_for(situation)
        perform(rules, games, self.table.mind, seeds, dice, self.world.horizon, random_ties)
        return games

    def curve(
        self, every: int, episodes: int, random_ties: bool = False
    ) -> tuple[list[int], list[Array]]:
        """Train to the end. Returns the steps, from now on, and `evaluate` at each."""
        steps, games = list(range(self.steps, self.budget + 1, every)), []
        for step in steps:
            self.advance(step)
            games.append(self.evaluate(episodes, random_ties=random_ties))
        return steps, games

    def state(self) -> State:
        """All but the curricula, which their owner saves."""
        return {
            "table": self.table.state(),
            "place": self._places.view(np.uint8).copy(),
            "game": self._games.view(np.uint8).copy(),
            "start": {name: getattr(self._start, name) for name in _START_FIELDS},
            "rng": self.rng.bit_generator.state,
        }

    def load_state(self, state: State) -> None:
        self.table.load_state(state["table"])
        self._places.view(np.uint8)[...] = state["place"]
        self._games.view(np.uint8)[...] = state["game"]
        self._start = Start(**state["start"])
        self.rng.bit_generator.state = state["rng"]
