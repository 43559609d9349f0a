"""Lists of the pandas, over a few games, to whom something must be done.

Asking each panda in turn is a branch that the processor guesses wrong. A roster is drawn up with no
branch, and is then worked through in one loop. An entry is a game's number, and an index in that
game: of a panda, a track, or a cell of the cone.
"""

import numpy as np

from ..kernel import inlined
from ..lanes import lanes_of, put
from ..world import Array
from .state import MAX_PANDAS

GAMES_AT_ONCE = 16  # they fit the nearest cache
# The length of a roster, in int16. Entries are written past the last, up to eight at a time.
ROSTER = GAMES_AT_ONCE * MAX_PANDAS + 8
# For each byte: which of its bits are set, and how many.
_FLAGS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_BITS = np.argsort(1 - _FLAGS, kind="stable").astype(np.int16)
_BIT_COUNTS = _FLAGS.sum(axis=1, dtype=np.uint8)


@inlined
def all_of(games: Array) -> int:
    """A bit for each game, which masks the lanes that are left over."""
    return (1 << len(games)) - 1


@inlined
def most_pandas(games: Array) -> int:
    most = 0
    for number in range(len(games)):
        most = max(most, games[number].pandas)
    return most


@inlined
def enter(roster: Array, count: int, number: int, index: int, wanted: bool) -> int:
    """Add an entry if it is `wanted`. Returns the new count."""
    roster[np.uint64(count)] = index * GAMES_AT_ONCE + number
    return count + wanted


@inlined
def _enter_byte(roster: Array, count: int, first: int, step: int, byte: int) -> int:
    put(roster, count, lanes_of(_SET_BITS, 8 * byte, 8) * step + first)
    return count + int(_BIT_COUNTS[byte])


@inlined
def enter_games(roster: Array, count: int, index: int, wanted: int) -> int:
    """Add an entry for each game whose bit is set."""
    for number in range(0, GAMES_AT_ONCE, 8):
        first = index * GAMES_AT_ONCE + number
        count = _enter_byte(roster, count, first, 1, (wanted >> number) & 255)
    return count


@inlined
def enter_indices(roster: Array, count: int, number: int, first: int, wanted: int) -> int:
    """Add an entry for each of eight indices, from `first` on, whose bit is set."""
    return _enter_byte(roster, count, first * GAMES_AT_ONCE + number, GAMES_AT_ONCE, wanted & 255)


@inlined
def entry(roster: Array, place: int) -> tuple[int, int]:
    """Its game's number, and its index."""
    index, number = divmod(np.int64(np.uint16(roster[place])), GAMES_AT_ONCE)
    return int(number), int(index)
