"""The players that any other should beat."""

import numpy as np

from ..arena.dice import Dice
from ..arena.world import Array, Floats, Ints, Player, State, World


class Still(Player):
    """In each part of an action, the first legal option that stands still, or else the first."""

    def __init__(self, world: World) -> None:
        self._world, self._actions = world, world.spec.actions
        options = np.arange(sum(self._actions.choices))
        self._holds = np.isin(options, self._actions.groups.get("hold", ()))
        self._usual = self._actions.zeros(world.size)
        if self._actions.choices:
            self._usual[:] = self._actions.best(self._holds[None])

    def decide(self, observation: Floats, last_action: Array) -> Array:
        if self._world.spec.masked:
            return self._actions.best(2 * self._world.allowed + self._holds)
        return self._usual


class Random(Player):
    """Uniform over the legal actions."""

    def __init__(self, world: World) -> None:
        self._actions = world.spec.actions
        self._world = world
        self._dice = Dice(world.size, self._actions.dials or sum(self._actions.choices))

    def begin(self, games: Ints, seeds: Ints) -> None:
        self._dice.seed(games, seeds)

    def decide(self, observation: Floats, last_action: Array) -> Array:
        draws = self._dice.roll()
        if self._actions.dials:
            return np.asarray(2 * draws - 1, np.float32)
        return self._actions.best(draws + self._world.allowed)

    def state(self) -> State:
        return {"dice": self._dice.holders.copy()}

    def load_state(self, state: State) -> None:
        self._dice.holders[...] = state["dice"]
