"""Directions and frames of reference."""

import math

import numpy as np

from ..kernel import inlined, kernel
from ..lanes import Lanes, lanes_of

_DIAGONAL = math.sqrt(0.5)
# Unit vectors of the eight headings.
EAST = np.array([1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL])
SOUTH = np.roll(EAST, 2)
_SPOKES = 128
_SPOKE_ENDS = np.exp(1j * math.tau / _SPOKES * np.arange(_SPOKES)).view(float).reshape(-1, 2)
_TWICE_ROUND = np.tile(np.array([EAST, SOUTH], np.float32), 2)


@inlined
def bearings(heading: int) -> tuple[Lanes, Lanes]:
    """The unit vectors in the field of all eight bearings from this heading."""
    return lanes_of(_TWICE_ROUND, heading, 8), lanes_of(_TWICE_ROUND, 16 + heading, 8)


@kernel
def direction(angle: float) -> tuple[float, float]:
    """The cosine and sine of 0 to τ, to 1e-15. Unlike the C library's, it has no branch."""
    spoke = int(angle * (_SPOKES / math.tau) + 0.5)
    rest = angle - spoke * (math.tau / _SPOKES)
    square = rest * rest
    cosine = 1 + square * (-1 / 2 + square * (1 / 24 - square * (1 / 720)))
    sine = rest + rest * square * (-1 / 6 + square * (1 / 120 - square * (1 / 5040)))
    east, south = _SPOKE_ENDS[spoke % _SPOKES, 0], _SPOKE_ENDS[spoke % _SPOKES, 1]
    return east * cosine - south * sine, south * cosine + east * sine


@inlined
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@inlined
def facing_frame(east: Lanes, south: Lanes, dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes]:
    """A vector as (ahead, right) for somebody who faces along this unit vector."""
    return dx * east + dy * south, dy * east - dx * south


@inlined
def in_frame(heading: int, dx: float, dy: float) -> tuple[float, float]:
    return facing_frame(EAST[heading & 7], SOUTH[heading & 7], dx, dy)


@inlined
def in_field(heading: int, ahead: float, right: float) -> tuple[float, float]:
    """The inverse of `in_frame`."""
    return in_frame(-heading, ahead, right)
