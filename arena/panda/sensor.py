"""What the hat senses: only what a bystander in his place could see now.

An observation is one `OBSERVATION` record, or the same bytes as a flat row of float32.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernel import kernel
from ..world import Array, Floats
from .geometry import EAST, SOUTH, hidden, in_frame, is_open_ground, length, room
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
_LOOMING_WIDTH_PX = 55.0
_LOOMING_GAIN = 4.0
_TAN_SIXTEENTH_TURN = math.tan(math.pi / 8)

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
    if abs(right) <= _TAN_SIXTEENTH_TURN * abs(ahead):
        return 0 if ahead >= 0 else 4
    if abs(ahead) <= _TAN_SIXTEENTH_TURN * abs(right):
        return 2 if right > 0 else 6
    if right > 0:
        return 1 if ahead > 0 else 3
    return 7 if ahead > 0 else 5


@kernel
def distance_of(nearness: float, reach: float) -> float:
    return (1 - nearness) * reach * SENSOR.nearness_span


@kernel
def _nearness(distance: float, reach: float) -> float:
    return 1 - distance / (reach * SENSOR.nearness_span)


@kernel
def _show_in_cone(
    seen: Record, game: Record, panda: Record, look: int, distance: float, right: float
) -> None:
    angle = math.asin(right / distance)
    across = angle / SECTOR_RADIANS + SENSOR.sectors / 2
    sector = min(max(int(across), 0), SENSOR.sectors - 1)
    near = _nearness(distance, SENSOR.cone_px)
    seen.cone_count[look] += seen.cone_near[look, sector] == 0
    if near > seen.nearest_near[look]:
        seen.nearest_near[look] = near
        seen.nearest_bearing[look] = angle * 8 / math.tau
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
def _sense_pandas(seen: Record, game: Record, pandas: Array, fences: Array) -> None:
    for index in range(game.pandas):
        panda = pandas[index]
        ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
        faced = in_cone(ahead, right, SENSOR.cone_px)
        close = ahead * ahead + right * right <= SENSOR.periphery_px**2
        if not (faced | close) or hidden(game, fences, game.x, game.y, panda.x, panda.y):
            continue
        if faced:
            distance = length(ahead, right)
            _show_in_cone(seen, game, panda, _LOOK_OF_MODE[panda.mode], distance, right)
            if panda.mode == Mode.FLOORED and panda.age < RULES.impact_decisions:
                _show_in_cone(seen, game, panda, IMPACT, distance, right)
        if close and (panda.vx != 0 or panda.vy != 0):
            _show_at_edge(seen, game, panda, ahead, right)


@kernel
def _sense_self(seen: Record, game: Record, fences: Array) -> None:
    if not is_open_ground(game, fences, game.x, game.y, SENSOR.periphery_px):
        for bearing in range(8):
            way = (game.heading + bearing) & 7
            free = room(game, fences, game.x, game.y, EAST[way], SOUTH[way])
            seen.obstacle_near[bearing] = max(0.0, 1 - free / SENSOR.periphery_px)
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
def observe(seen: Record, game: Record, pandas: Array, fences: Array) -> None:
    """Fill in `seen`, which must be all zeros."""
    _sense_pandas(seen, game, pandas, fences)
    _sense_self(seen, game, fences)
