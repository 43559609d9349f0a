"""The sensor's arithmetic, done for a few games at once with a lane for each."""

import math
from typing import NamedTuple

import numpy as np

from ..columns import columns
from ..kernel import inlined
from ..lanes import Lanes, as_bits, filled, floors, lanes_of, put, roots, scratch, where
from ..world import Array
from .geometry import EAST, SOUTH, facing_frame
from .obstacles import in_lanes, near_fence, near_walls, shade, shadow_of
from .rosters import GAMES_AT_ONCE, all_of
from .sensor import SECTOR_RADIANS, SENSOR, in_cone, nearness
from .state import Record

# The angle within the cone over t, as a polynomial in t², where t is the tangent of half of it.
_ANGLE = (
    np.polynomial.Chebyshev.interpolate(
        lambda squared: 2 * np.arctan(squared**0.5) / squared**0.5, 5, (0, 1 / 3)
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef
)

# The panda at one index in each game. `east` and `south` are as `nearest_east` has them.
# `faced` and `close` have a bit for each game.
SPOT = np.dtype(
    [
        *((name, "f4", GAMES_AT_ONCE) for name in ("ahead", "right", "east", "south", "distance")),
        *((name, "f4", GAMES_AT_ONCE) for name in ("tangent", "near", "bearing", "sector", "side")),
        ("faced", "i8"),
        ("close", "i8"),
        ("padding", "i8", 6),  # to a whole cache line
    ]
)
# The fence at one index in each game, as `shadow_of` gives it.
SHADOW = np.dtype([("terms", "f4", 5 * GAMES_AT_ONCE)])
_WAYS = np.dtype([(name, "f4", GAMES_AT_ONCE) for name in ("east", "south")])


class Hats(NamedTuple):
    width: Lanes
    height: Lanes
    pandas: Lanes
    fences: Lanes
    x: Lanes
    y: Lanes
    east: Lanes
    south: Lanes
    real: int  # a bit for each lane that has a game


@inlined
def _each(values: Array) -> Lanes:
    return lanes_of(values, 0, GAMES_AT_ONCE)


@inlined
def hats_of(games: Array) -> Hats:
    ways = scratch(_WAYS, 1)[0]
    for lane in range(GAMES_AT_ONCE):
        heading = games[min(lane, len(games) - 1)].heading & 7
        ways.east[lane], ways.south[lane] = EAST[heading], SOUTH[heading]
    width, height, pandas, fences = columns(games, "width height pandas fences", GAMES_AT_ONCE)
    x, y = columns(games, "x y", GAMES_AT_ONCE)
    east, south = _each(ways.east), _each(ways.south)
    return Hats(width, height, pandas, fences, x, y, east, south, all_of(games))


@inlined
def survey_fences(shadows: Array, hats: Hats, fences: Array) -> int:
    """Fill in `shadows`. Returns a bit for each hat with a wall or a fence in his periphery."""
    cramped = near_walls(hats, hats.x, hats.y, SENSOR.periphery_px)
    for index in range(len(shadows)):
        row, built = in_lanes(fences[:, index], GAMES_AT_ONCE), hats.fences > index
        cramped = cramped | (built & near_fence(row, hats.x, hats.y, SENSOR.periphery_px))
        terms = shadow_of(row, hats.x, hats.y)
        for term in range(len(terms)):
            put(shadows[index].terms, term * GAMES_AT_ONCE, where(built, terms[term], 0))
    return int(hats.real & as_bits(cramped))


@inlined
def _in_sight(shadows: Array, dx: Lanes, dy: Lanes) -> Lanes:
    deepest = filled(dx, 0)
    for index in range(len(shadows)):
        terms = shadows[index].terms
        shadow = (
            lanes_of(terms, 0, GAMES_AT_ONCE),
            lanes_of(terms, GAMES_AT_ONCE, GAMES_AT_ONCE),
            lanes_of(terms, 2 * GAMES_AT_ONCE, GAMES_AT_ONCE),
            lanes_of(terms, 3 * GAMES_AT_ONCE, GAMES_AT_ONCE),
            lanes_of(terms, 4 * GAMES_AT_ONCE, GAMES_AT_ONCE),
        )
        deepest = max(deepest, shade(shadow, dx, dy))
    return deepest <= 0


@inlined
def _find(spot: Record, hats: Hats, shadows: Array, pandas: Array, index: int) -> None:
    x, y, vx, vy = columns(pandas[:, index], "x y vx vy", GAMES_AT_ONCE)
    dx, dy = x - hats.x, y - hats.y
    ahead, right = facing_frame(hats.east, hats.south, dx, dy)
    squared = ahead * ahead + right * right
    put(spot.ahead, 0, ahead)
    put(spot.right, 0, right)
    put(spot.east, 0, (x - hats.width * 0.5) * (1 / SENSOR.cone_px))
    put(spot.south, 0, (y - hats.height * 0.5) * (1 / SENSOR.cone_px))
    put(spot.distance, 0, roots(squared))
    faced = as_bits(in_cone(ahead, right, SENSOR.cone_px))
    close = as_bits((squared <= SENSOR.periphery_px**2) & ((vx != 0) | (vy != 0)))
    shown = hats.real & as_bits((hats.pandas > index) & _in_sight(shadows, dx, dy))
    spot.faced, spot.close = shown & faced, shown & close


@inlined
def _place_in_cone(spot: Record) -> None:
    distance = _each(spot.distance)
    t = _each(spot.tangent)
    t2 = t * t
    t4 = t2 * t2
    low, middle = _ANGLE[0] + _ANGLE[1] * t2, _ANGLE[2] + _ANGLE[3] * t2
    angle = t * (low + t4 * (middle + t4 * (_ANGLE[4] + _ANGLE[5] * t2)))
    across = angle * (1 / SECTOR_RADIANS) + SENSOR.sectors / 2
    sector = max(min(floors(across), SENSOR.sectors - 1), 0)
    put(spot.near, 0, nearness(distance, SENSOR.cone_px))
    put(spot.bearing, 0, angle * (8 / math.tau))
    put(spot.sector, 0, sector)
    put(spot.side, 0, across - sector - 0.5)


@inlined
def survey_pandas(spots: Array, hats: Hats, shadows: Array, pandas: Array, first: int) -> None:
    """Fill in `spots`, for the pandas from `first` on. Short loops let their sums overlap."""
    for index in range(len(spots)):
        _find(spots[index], hats, shadows, pandas, first + index)
    for index in range(len(spots)):
        spot = spots[index]
        put(spot.tangent, 0, _each(spot.right) / (_each(spot.distance) + _each(spot.ahead)))
    for index in range(len(spots)):
        _place_in_cone(spots[index])
