"""The players that any other should beat."""

import numpy as np

from ..arena.dice import uniform
from ..arena.kernel import kernel
from ..arena.world import Array, Flags, Floats, Ints, Player, State, World


class Still(Player):
    """Always the first action that stands still."""

    def __init__(self, world: World) -> None:
        actions = world.spec.actions
        self._actions = actions.zeros(world.size)
        if len(actions.choices) == 1:
            self._actions[:] = (actions.groups.get("hold") or (0,))[0]

    def decide(self, observation: Floats, last_action: Array) -> Array:
        return self._actions


@kernel
def _draw(holders: Array, out: Array) -> None:
    for game in range(len(holders)):
        for column in range(out.shape[1]):
            out[game, column] = uniform(holders[game])


class Random(Player):
    """Uniform over the legal actions, with dice of its own for each episode."""

    def __init__(self, world: World) -> None:
        self._actions = world.spec.actions
        self._allowed: Flags = world.allowed
        self._holders = np.zeros(world.size, [("dice", "u8")])
        self._draws = np.zeros((world.size, self._actions.dials or sum(self._actions.choices)))

    def begin(self, games: Ints, seeds: Ints) -> None:
        # Inverted, so that they are not the game's own dice.
        self._holders["dice"][games] = ~seeds.astype(np.uint64)

    def decide(self, observation: Floats, last_action: Array) -> Array:
        _draw(self._holders, self._draws)
        if self._actions.dials:
            return (2 * self._draws - 1).astype(np.float32)
        bounds = np.cumsum(self._actions.choices)[:-1]
        parts = np.split(self._draws + self._allowed, bounds, axis=1)
        return np.stack([part.argmax(axis=1) for part in parts], axis=1)

    def state(self) -> State:
        return {"dice": self._holders["dice"].copy()}

    def load_state(self, state: State) -> None:
        self._holders["dice"] = state["dice"]
