"""The players that any other should beat."""

import numpy as np

from ..arena.dice import Dice
from ..arena.world import Array, Floats, Ints, Player, State, World


class Still(Player):
    """Always the first action that stands still."""

    def __init__(self, world: World) -> None:
        actions = world.spec.actions
        self._actions = actions.zeros(world.size)
        if len(actions.choices) == 1:
            self._actions[:] = (actions.groups.get("hold") or (0,))[0]

    def decide(self, observation: Floats, last_action: Array) -> Array:
        return self._actions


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
        bounds = np.cumsum(self._actions.choices)[:-1]
        parts = np.split(draws + self._world.allowed, bounds, axis=1)
        return np.column_stack([part.argmax(axis=1) for part in parts])

    def state(self) -> State:
        return {"dice": self._dice.holders.copy()}

    def load_state(self, state: State) -> None:
        self._dice.holders[...] = state["dice"]
