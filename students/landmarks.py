"""A memory of places and of long waits.

Reward teaches an LSTM very slowly that a thing lies where another was seen, or that twenty seconds
have passed. So these are kept for it, and it is given notes on them beside each observation.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arena.kernel import inlined, kernel
from ..arena.mirror import unchanged
from ..arena.world import Array, Flags, Floats, WorldSpec
from .shape import Landmarks

_SPOTS = 4  # a new one pushes out the oldest
_HOURS = 8  # on the clock's face, which stops at the last
# A spot is its place, its age (0: unused), and for each kind whether that was seen there.
_X, _Y, _AGE, _MARKS = range(4)
_RULE = np.dtype([("seen", "i8"), ("x", "i8"), ("y", "i8"), ("within", "f8"), ("lasts", "f8")])


# These take numbers when compiled, and tensors when `traced` for export. So they choose by
# multiplying, and branch on a value only to skip work that would change nothing.
@inlined
def _least(one: Any, other: Any) -> Any:
    return (one + other - abs(one - other)) / 2


@inlined
def _find(spots: Any, kind: int, within: float, seen: Any, x: Any, y: Any, note: Any) -> Any:
    """Mark the spot at (x, y), and add its age and marks to `note`. Returns 1 if there is none."""
    size, new = _AGE + len(note), seen
    for start in range(0, _SPOTS * size, size):
        dx, dy = spots[start + _X] - x, spots[start + _Y] - y
        here = new * ((dx * dx + dy * dy <= within * within) & (spots[start + _AGE] > 0))
        new, mark = new - here, start + _MARKS + kind
        spots[mark] = spots[mark] + here * (1 - spots[mark])
        for part in range(len(note)):
            note[part] = note[part] + here * spots[start + _AGE + part]
    return new


@inlined
def _add(spots: Any, kind: int, new: Any, x: Any, y: Any, note: Any) -> None:
    size, old = _AGE + len(note), 1 - new
    for index in range(_SPOTS * size - 1, size - 1, -1):
        spots[index] = old * spots[index] + new * spots[index - size]
    spots[_X], spots[_Y] = old * spots[_X] + new * x, old * spots[_Y] + new * y
    for part in range(len(note)):
        spots[_AGE + part] = old * spots[_AGE + part]
    for part in (0, 1 + kind):
        spots[_AGE + part], note[part] = spots[_AGE + part] + new, note[part] + new


@inlined
def _take_notes(
    rules: Array, hour: float, sights: Any, kept: Any, notes: Any, traced: bool
) -> None:
    """One step of one game. `kept` holds the spots, and last the clock. `notes` come as zeros."""
    kinds, clock = len(rules), kept[-1] + 1
    for index in range(_AGE, _SPOTS * (_MARKS + kinds), _MARKS + kinds):
        kept[index] = kept[index] + (kept[index] > 0)
    for kind in range(kinds):
        rule = rules[kind]
        seen, x, y = (sights[rule["seen"]] > 0) * 1.0, sights[rule["x"]], sights[rule["y"]]
        if not (traced or seen):
            continue
        note = notes[kind * (1 + kinds) : (kind + 1) * (1 + kinds)]
        new = _find(kept, kind, float(rule["within"]), seen, x, y, note)
        if traced or new:
            _add(kept, kind, new, x, y, note)
        age, alone = note[0], seen
        for other in range(kinds):
            if other != kind:
                alone = alone * (1 - note[1 + other])
        lasting = alone * (age > float(rule["lasts"]))
        clock = clock + lasting * (_least(clock, age) - clock)
        note[0], note[1 + kind] = _least(age * (0.5 / hour), 2.0), alone
    kept[-1] = clock
    hand = _least(clock / hour, _HOURS - 1.0)
    for mark in range(_HOURS):
        notes[kinds * (1 + kinds) + mark] = 1 - _least(abs(hand - mark), 1.0)


@inlined
def _keeps(kinds: int) -> int:
    """The spots, a spare number to make the count even, and the clock."""
    return _SPOTS * (_MARKS + kinds) + 2


@kernel
def _take_all(
    rules: Array, hour: float, sights: Floats, first: Flags, kept: Floats, notes: Floats, at: Any
) -> None:
    keeps = _keeps(len(rules))
    for step in range(len(sights)):
        for game in range(len(kept)):
            row = kept[game, at[0] : at[0] + keeps]
            if step and first[step, game]:
                for index in range(keeps):
                    row[index] = 0
            _take_notes(rules, hour, sights[step, game], row, notes[step, game, at[1] :], False)


class LandmarksPage:
    """For each kind, its notes are the age of the spot where that is seen now, which other kinds
    were seen there, and in its own place whether none was. Then comes the clock.
    """

    def __init__(self, spec: WorldSpec, landmarks: Landmarks) -> None:
        kinds, columns = landmarks.kinds, np.reshape(landmarks.columns(spec), (-1, 3))
        self.senses = slice(int(columns.min()), int(columns.max()) + 1)
        rules = [
            (*own, kind.within, math.inf if kind.lasts is None else kind.lasts)
            for kind, own in zip(kinds, columns - columns.min(), strict=True)
        ]
        self._rules = np.array(rules, _RULE)
        self._hour = float(landmarks.hour)
        self.keeps = _keeps(len(kinds))
        self.image = unchanged(len(kinds) * (1 + len(kinds)) + _HOURS)

    def take(
        self, sights: Floats, first: Flags, kept: Floats, notes: Floats, at: tuple[int, int]
    ) -> None:
        _take_all(self._rules, self._hour, sights, first, kept, notes, at)

    def traced(self, sights: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        after, notes = list(kept.unbind(1)), np.zeros(len(self.image), object)
        _take_notes(self._rules, self._hour, sights.unbind(1), after, notes, True)
        return torch.stack(list(notes), 1), torch.stack(after, 1)
