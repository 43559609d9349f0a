"""The same panda games, which also tell training what each step could be expected to earn."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from ..kernel import kernel
from ..world import Array, Flags, Floats, Ints, Start
from .phantoms import MOST_PHANTOMS, OUTLOOK, PHANTOM, SEARCH, begin_searches, follow_searches
from .truth import POINTS, TRUTH, TRUTH_SIZE
from .world import PandaWorld

# `owed` is the pay still to come from an incident that he knows of.
PROSPECTS = np.dtype([("truth", TRUTH), ("outlook", OUTLOOK), ("owed", "f4")])
_OUTLOOK_SIZE = OUTLOOK.itemsize // 4
_COLUMNS = TRUTH.names or ()
_CLOCKS = _COLUMNS.index("hat_floored")
_LIVE, _VISIBLE, _WORTH = (_COLUMNS.index(name) for name in ("live", "visible", "worth"))
# Of what a find is worth, the share that he ends up with: he misses some, and pays for the walk.
_KEPT = 0.78


@kernel
def _join(out: Floats, truth: Floats, outlooks: Floats, searches: Array) -> None:
    """Where phantoms stand for an incident, the critic must not know of the real one."""
    for game in range(len(out)):
        haunted, found = searches[game].haunted, searches[game].found
        for column in range(TRUTH_SIZE):
            secret = (column < _CLOCKS) | ((column >= _LIVE) & (column <= _WORTH) & (not found))
            out[game, column] = 0 if haunted & secret else truth[game, column]
        for column in range(_OUTLOOK_SIZE):
            out[game, TRUTH_SIZE + column] = outlooks[game, column]
        out[game, -1] = truth[game, _WORTH] * (found if haunted else truth[game, _VISIBLE])


class ExpectingPandaWorld(PandaWorld):
    """Only whole episodes of the full game have phantoms, which are drawn by its odds."""

    saved = (*PandaWorld.saved, "searches", "phantoms", "outlooks")

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.spec = dataclasses.replace(self.spec, truth_size=PROSPECTS.itemsize // 4)
        self.searches = np.zeros(size, SEARCH)
        self.phantoms = np.zeros((size, MOST_PHANTOMS), PHANTOM)
        self.outlooks = np.zeros((size, _OUTLOOK_SIZE), np.float32)
        self._records = self.outlooks.view(OUTLOOK)[:, 0], self.searches, self.phantoms
        self._truth = np.zeros((size, TRUTH_SIZE), np.float32)

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        super().reset(games, starts)
        self.searches[games] = self.outlooks[games] = 0
        haunted = np.array([not (start.situation or start.history) for start in starts], bool)
        chosen = np.array(games, np.int64)
        begin_searches(*self._records, self.games, self.pandas, chosen, haunted)

    def step(self, actions: Array) -> None:
        super().step(actions)
        self.outlooks.fill(0)
        follow_searches(*self._records, self.games, self.pandas, self.fences)

    def write_truth(self, out: Floats) -> None:
        super().write_truth(self._truth)
        _join(out, self._truth, self.outlooks, self.searches)

    def luck(self, truth: Floats) -> Flags:
        return super().luck(truth[..., :TRUTH_SIZE])

    def expected_pay(
        self, truth: Floats, reward: Floats, ended: Flags, discount: float
    ) -> tuple[Floats, Flags]:
        """A search that the real incident ends is broken off, since its phantoms were paid for.

        Searches get as far as a step only by the chance `unfound`, which phantoms' shares leave
        out. So costs are scaled by it, and are then in proportion. Interest on what is owed
        undoes the discount, which would make a find that pays in 60 steps seem dear.
        """
        prospects = truth.view(PROSPECTS)[..., 0]
        before, after = prospects["outlook"][:-1], prospects["outlook"][1:]
        pay = _KEPT * after["pay"] * ~ended + (1 - discount) * prospects["owed"][:-1]
        return reward * before["unfound"] + POINTS * pay, (after["just_found"] > 0) & ~ended
