"""The players that any other should beat."""

import numpy as np

from ..arena.dice import Dice
from ..arena.world import ActionSpec, Array, Floats, Ints, Player, State, World


def _best(actions: ActionSpec, merit: Array) -> Array:
    parts = np.split(merit, actions.firsts[1:], axis=1)
    return np.column_stack([part.argmax(axis=1) for part in parts])


class Still(Player):
    """In each part of an action, the first legal option that stands still, or else the first."""

    def __init__(self, world: World) -> None:
        self._world, self._actions = world, world.spec.actions
        options = np.arange(sum(self._actions.choices))
        self._holds = np.isin(options, self._actions.groups.get("hold", ()))
        self._usual = self._actions.zeros(world.size)
        if self._actions.choices:
            self._usual[:] = _best(self._actions, self._holds[None])

    def decide(self, observation: Floats, last_action: Array) -> Array:
        if self._world.spec.masked:
            return _best(self._actions, 2 * self._world.allowed + self._holds)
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
        return _best(self._actions, draws + self._world.allowed)

    def state(self) -> State:
        return {"dice": self._dice.holders.copy()}

    def load_state(self, state: State) -> None:
        self._dice.holders[...] = state["dice"]
