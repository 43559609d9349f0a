"""The blindfold navigator: it follows a Dyna-Q table by dead reckoning on the learned model."""

from collections.abc import Callable

import numpy as np

from ..arena.world import Array, Flags, Floats, Ints, Player, State
from .table import Table


class Navigator(Player):
    """It never reads an observation. With `touch`, it feels which games' last move was blocked."""

    def __init__(
        self, table: Table, games: int, start: int, touch: Callable[[], Flags] | None = None
    ) -> None:
        self._values, self._touch = table.values(), touch
        sequels, visits = table.mind.sequels, table.mind.pairs["visits"].T
        states, actions, _ = np.indices(sequels.shape)
        counts = np.zeros((*visits.shape, len(sequels)))  # [action, from, to]
        np.add.at(counts, (actions, states, sequels["successor"]), sequels["count"])
        self._bump_chance = (counts.diagonal(axis1=1, axis2=2) + 1) / (visits + 2)
        stay = np.eye(len(sequels))  # what it expects of a move that it never tried
        tried = visits[..., None]
        self._moves = np.where(tried, counts / np.maximum(tried, 1), stay)
        self._at_start = stay[start]
        self.belief = np.tile(self._at_start, (games, 1))
        self._moved = np.zeros(games, bool)

    def begin(self, games: Ints, seeds: Ints) -> None:
        self.belief[games], self._moved[games] = self._at_start, False

    def decide(self, observation: Floats, last_action: Array) -> Array:
        for action, moves in enumerate(self._moves):
            games = self._moved & (last_action[:, 0] == action)
            belief = self.belief[games]
            if self._touch:
                chance = self._bump_chance[action]
                belief = belief * np.where(self._touch()[games, None], chance, 1 - chance)
            self.belief[games] = (belief / belief.sum(axis=1, keepdims=True)) @ moves
        self._moved[:] = True
        return np.asarray((self.belief @ self._values).argmax(axis=1)[:, None])

    def state(self) -> State:
        return {"belief": self.belief.copy(), "moved": self._moved.copy()}

    def load_state(self, state: State) -> None:
        self.belief[...], self._moved[...] = state["belief"], state["moved"]
