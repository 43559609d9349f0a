"""What the hat senses: only what a bystander in his place could see now.

`sensing.py` writes it. An observation is one `OBSERVATION` record, or the same bytes as a flat
row of float32.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernel import inlined
from ..world import Array, Floats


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
_TAN_SIXTEENTH_TURN = math.tan(math.pi / 8)
# By whether it is off the axis ahead, off the one across, behind him, and to his left.
_BEARINGS = np.array([0, 0, 4, 4, 0, 0, 4, 4, 2, 6, 2, 6, 1, 7, 3, 5], np.uint8)

# What the cone tells apart. A sleeper and a floored panda are both lying.
LOOKS = ("walker", "rusher", "lying", "turning", "impact")
WALKER, RUSHER, LYING, TURNING, IMPACT = range(len(LOOKS))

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


@inlined
def in_cone(ahead: float, right: float, reach: float) -> bool:
    squared = ahead * ahead + right * right
    return (squared <= reach * reach) & (ahead > 0) & (ahead * ahead >= _CONE_COSINE**2 * squared)


@inlined
def bearing_of(ahead: float, right: float) -> int:
    """The nearest of the eight bearings."""
    wide = abs(right) > _TAN_SIXTEENTH_TURN * abs(ahead)
    deep = abs(ahead) > _TAN_SIXTEENTH_TURN * abs(right)
    return int(_BEARINGS[8 * wide + 4 * deep + 2 * (ahead < 0) + (right < 0)])


@inlined
def distance_of(near: float, reach: float) -> float:
    return (1 - near) * (reach * SENSOR.nearness_span)


@inlined
def nearness(distance: float, reach: float) -> float:
    return 1 - distance * (1 / (reach * SENSOR.nearness_span))
