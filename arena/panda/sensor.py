"""What the hat senses: only what a bystander in his place could see now.

An observation is one `OBSERVATION` record, or the same bytes as a flat row of float32.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernel import kernel, lowest_bit
from ..lanes import Lanes, as_bits, column, put, roots
from ..world import Array, Floats
from .geometry import (
    EAST,
    SOUTH,
    clear_of_fence,
    clear_of_walls,
    crosses,
    fence_axes,
    in_frame,
    length,
    room_to_fence,
    room_to_walls,
)
from .rules import ROLL, RULES, STRIDE
from .state import Mode, Record


class Sensor(NamedTuple):
    cone_radians: float = math.radians(120)
    cone_px: float = 520.0
    periphery_px: float = 130.0
    sectors: int = 8
    close_px: float = 180.0
    # Nearness is 1 − distance / (range × this), so a body at full range still differs from none.
    nearness_span: float = 1.25
    place_px: float = 1000.0  # the unit of his own place


SENSOR = Sensor()
SECTOR_RADIANS = SENSOR.cone_radians / SENSOR.sectors
_CONE_COSINE = math.cos(SENSOR.cone_radians / 2)
_AT_ONCE = 10  # pandas: no row of them is shorter
_LOOMING_WIDTH_PX = 55.0
_LOOMING_GAIN = 4.0
_TAN_SIXTEENTH_TURN = math.tan(math.pi / 8)
# By whether it is off the axis ahead, off the one across, behind him, and to his left.
_BEARINGS = np.array([0, 0, 4, 4, 0, 0, 4, 4, 2, 6, 2, 6, 1, 7, 3, 5])
# The angle within the cone over t, as a polynomial in t², where t is the tangent of half of it.
_ANGLE = (
    np.polynomial.Chebyshev.interpolate(
        lambda squared: 2 * np.arctan(squared**0.5) / squared**0.5, 7, (0, 1 / 3)
    )
    .convert(kind=np.polynomial.Polynomial)
    .coef
)

# What the cone tells apart. A sleeper and a floored panda are both lying.
LOOKS = ("walker", "rusher", "lying", "turning", "impact")
WALKER, RUSHER, LYING, TURNING, IMPACT = range(len(LOOKS))
_LOOK_OF_MODE = np.array([WALKER, RUSHER, LYING, LYING, TURNING, TURNING])

OBSERVATION = np.dtype(
    [
        # The nearest body of each look in each sector of the cone, from left to right.
        ("cone_near", "f4", (len(LOOKS), SENSOR.sectors)),
        ("cone_side", "f4", (len(LOOKS), SENSOR.sectors)),  # its bearing in the sector, ±0.5
        # The same at a glance, for each look: how many sectors show it, and the nearest of all.
        ("cone_count", "f4", len(LOOKS)),
        ("nearest_near", "f4", len(LOOKS)),
        ("nearest_bearing", "f4", len(LOOKS)),  # in eighths of a turn
        ("nearest_close", "f4", len(LOOKS)),  # 1 if it is within `close_px`
        ("nearest_east", "f4", len(LOOKS)),  # its place from the field's middle, in cone ranges
        ("nearest_south", "f4", len(LOOKS)),
        # The fastest moving body at each bearing. Speeds are in units of a rush.
        ("edge_near", "f4", 8),
        ("edge_closing", "f4", 8),
        ("edge_crossing", "f4", 8),  # clockwise round him
        ("edge_looming", "f4", 8),  # high when it is near, fast, and coming straight at him
        ("obstacle_near", "f4", 8),  # 1 − room / periphery, at each bearing
        ("to_west", "f4"),
        ("to_east", "f4"),
        ("to_north", "f4"),
        ("to_south", "f4"),
        ("centre_ahead", "f4"),
        ("centre_right", "f4"),
        ("heading_east", "f4"),
        ("heading_south", "f4"),
        ("cooldown", "f4"),
        ("floored", "f4"),
        ("rolling", "f4"),
        ("striding", "f4"),
        # The bearing of the stride that he has just taken, as a unit vector.
        ("strode_ahead", "f4"),
        ("strode_right", "f4"),
    ]
)
OBSERVATION_SIZE = OBSERVATION.itemsize // 4
# The sensor's working space for one game: where some of its pandas are, and a bit for each.
SURVEY = np.dtype(
    [
        *((name, "f8", _AT_ONCE) for name in ("ahead", "right", "distance", "angle")),
        ("faced", "i8"),
        ("close", "i8"),
    ]
)


def as_records(observations: Floats) -> Array:
    """Flat observations [..., OBSERVATION_SIZE] by field name, sharing their memory."""
    return observations.view(OBSERVATION)[..., 0]


@kernel
def in_cone(ahead: float, right: float, reach: float) -> bool:
    squared = ahead * ahead + right * right
    return (squared <= reach * reach) & (ahead > 0) & (ahead * ahead >= _CONE_COSINE**2 * squared)


@kernel
def bearing_of(ahead: float, right: float) -> int:
    """The nearest of the eight bearings."""
    wide = abs(right) > _TAN_SIXTEENTH_TURN * abs(ahead)
    deep = abs(ahead) > _TAN_SIXTEENTH_TURN * abs(right)
    return int(_BEARINGS[8 * wide + 4 * deep + 2 * (ahead < 0) + (right < 0)])


@kernel
def distance_of(nearness: float, reach: float) -> float:
    return (1 - nearness) * reach * SENSOR.nearness_span


@kernel
def _nearness(distance: float, reach: float) -> float:
    return 1 - distance * (1 / (reach * SENSOR.nearness_span))


@kernel
def _angle_in_cone(ahead: Lanes, right: Lanes, distance: Lanes) -> Lanes:
    """Exact to float32, and several times quicker than the C library's arc sine."""
    t = right / (distance + ahead)
    t2 = t * t
    t4 = t2 * t2
    low = _ANGLE[0] + _ANGLE[1] * t2 + (_ANGLE[2] + _ANGLE[3] * t2) * t4
    high = _ANGLE[4] + _ANGLE[5] * t2 + (_ANGLE[6] + _ANGLE[7] * t2) * t4
    return t * (low + high * (t4 * t4))


@kernel
def _show_in_cone(
    seen: Record, game: Record, panda: Record, look: int, distance: float, angle: float
) -> None:
    across = angle * (1 / SECTOR_RADIANS) + SENSOR.sectors / 2
    sector = min(max(int(across), 0), SENSOR.sectors - 1)
    near = _nearness(distance, SENSOR.cone_px)
    seen.cone_count[look] += seen.cone_near[look, sector] == 0
    if near > seen.nearest_near[look]:
        seen.nearest_near[look] = near
        seen.nearest_bearing[look] = angle * (8 / math.tau)
        seen.nearest_close[look] = distance <= SENSOR.close_px
        seen.nearest_east[look] = (panda.x - game.width / 2) * (1 / SENSOR.cone_px)
        seen.nearest_south[look] = (panda.y - game.height / 2) * (1 / SENSOR.cone_px)
    if near > seen.cone_near[look, sector]:
        seen.cone_near[look, sector] = near
        seen.cone_side[look, sector] = across - sector - 0.5


@kernel
def _show_at_edge(seen: Record, game: Record, panda: Record, ahead: float, right: float) -> None:
    distance = max(length(ahead, right), 1e-3)
    bearing = bearing_of(ahead, right)
    near = _nearness(distance, SENSOR.periphery_px)
    rushing = panda.mode == Mode.RUSHING
    shows_rush = length(seen.edge_closing[bearing], seen.edge_crossing[bearing]) > 0.5
    if (rushing and not shows_rush) or (rushing == shows_rush and near > seen.edge_near[bearing]):
        forward, sideways = in_frame(game.heading, panda.vx, panda.vy)
        unit = 1 / (distance * RULES.rush_px)
        seen.edge_near[bearing] = near
        closing = -(forward * ahead + sideways * right) * unit
        crossing = (sideways * ahead - forward * right) * unit
        wide = min(abs(crossing) * distance / _LOOMING_WIDTH_PX, 1.0)
        seen.edge_closing[bearing], seen.edge_crossing[bearing] = closing, crossing
        seen.edge_looming[bearing] = _LOOMING_GAIN * near * max(closing, 0.0) ** 2 * (1 - wide**4)


@kernel
def _survey(
    survey: Record, game: Record, pandas: Array, fences: Array, first: int, wanted: int
) -> None:
    """`wanted` has a bit for each panda from `first` on."""
    x, y = column(pandas, "x", first, _AT_ONCE), column(pandas, "y", first, _AT_ONCE)
    for index in range(game.fences):
        wanted &= ~as_bits(crosses(fences[index], game.x, game.y, x, y))
    ahead, right = in_frame(game.heading, x - game.x, y - game.y)
    squared = ahead * ahead + right * right
    distance = roots(squared)
    survey.faced = wanted & as_bits(in_cone(ahead, right, SENSOR.cone_px))
    survey.close = wanted & as_bits(squared <= SENSOR.periphery_px**2)
    put(survey.ahead, 0, ahead)
    put(survey.right, 0, right)
    put(survey.distance, 0, distance)
    put(survey.angle, 0, _angle_in_cone(ahead, right, distance))


@kernel
def _show_pandas(seen: Record, survey: Record, game: Record, pandas: Array) -> None:
    faced, close = survey.faced, survey.close
    while faced:
        index = lowest_bit(faced)
        faced &= faced - 1
        panda, distance, angle = pandas[index], survey.distance[index], survey.angle[index]
        _show_in_cone(seen, game, panda, _LOOK_OF_MODE[panda.mode], distance, angle)
        if (panda.mode == Mode.FLOORED) & (panda.age < RULES.impact_decisions):
            _show_in_cone(seen, game, panda, IMPACT, distance, angle)
    while close:
        index = lowest_bit(close)
        close &= close - 1
        panda = pandas[index]
        if (panda.vx != 0) | (panda.vy != 0):
            _show_at_edge(seen, game, panda, survey.ahead[index], survey.right[index])


@kernel
def _sense_pandas(seen: Array, surveys: Array, games: Array, pandas: Array, fences: Array) -> None:
    """All games are surveyed first: with no branch to wait for, their arithmetic overlaps."""
    most = 0
    for index in range(len(games)):
        most = max(most, games[index].pandas)
    for done in range(0, most, _AT_ONCE):
        first = min(done, pandas.shape[1] - _AT_ONCE)
        for index in range(len(games)):
            game = games[index]
            last = max(min(game.pandas, first + _AT_ONCE), done)
            wanted = (1 << (last - first)) - (1 << (done - first))
            _survey(surveys[index], game, pandas[index], fences[index], first, wanted)
        for index in range(len(games)):
            game = games[index]
            _show_pandas(seen[index], surveys[index], game, pandas[index, first:])


@kernel
def _show_obstacle(seen: Record, bearing: int, free: float) -> None:
    near = min(1 - free / SENSOR.periphery_px, 1.0)
    seen.obstacle_near[bearing] = max(seen.obstacle_near[bearing], near)


@kernel
def _sense_obstacles(seen: Record, game: Record, fences: Array) -> None:
    x, y, heading = game.x, game.y, game.heading
    if not clear_of_walls(game, x, y, SENSOR.periphery_px):
        for way in range(8):
            _show_obstacle(
                seen, (way - heading) & 7, room_to_walls(game, x, y, EAST[way], SOUTH[way])
            )
    for index in range(game.fences):
        fence = fences[index]
        if not clear_of_fence(fence, x, y, SENSOR.periphery_px):
            # Only three of the eight ways lead toward it.
            across, _ = fence_axes(fence, x, y)
            squarely = 2 * (not fence.upright) + 4 * (across > fence.across)
            for turn in range(-1, 2):
                way = (squarely + turn) & 7
                free = room_to_fence(fence, x, y, EAST[way], SOUTH[way])
                _show_obstacle(seen, (way - heading) & 7, free)


@kernel
def _sense_self(seen: Record, game: Record, fences: Array) -> None:
    _sense_obstacles(seen, game, fences)
    unit = 1 / SENSOR.place_px
    seen.to_west = game.x * unit
    seen.to_east = (game.width - game.x) * unit
    seen.to_north = game.y * unit
    seen.to_south = (game.height - game.y) * unit
    ahead, right = in_frame(game.heading, game.width / 2 - game.x, game.height / 2 - game.y)
    seen.centre_ahead = ahead * unit
    seen.centre_right = right * unit
    seen.heading_east = EAST[game.heading]
    seen.heading_south = SOUTH[game.heading]
    seen.cooldown = game.cooldown / RULES.roll_cooldown_decisions
    seen.floored = game.floored > 0
    seen.rolling = game.safe > 0
    if STRIDE <= game.did < ROLL:
        seen.striding = 1
        seen.strode_ahead = EAST[game.did - STRIDE]
        seen.strode_right = SOUTH[game.did - STRIDE]


@kernel
def observe(seen: Array, surveys: Array, games: Array, pandas: Array, fences: Array) -> None:
    """Fill in `seen`, which must be all zeros. Each game needs a `SURVEY` to work in."""
    _sense_pandas(seen, surveys, games, pandas, fences)
    for index in range(len(games)):
        _sense_self(seen[index], games[index], fences[index])
