"""What walls and fences do to bodies and to sight."""

import math
from typing import Any, NamedTuple

from ..columns import columns
from ..kernel import inlined, kernel, lowest_bit
from ..lanes import Lanes, as_bits, where
from ..world import Array
from .rules import RULES
from .state import Record


class Fences(NamedTuple):
    """Lanes of them, which serve where one `FENCE` would."""

    across: Lanes
    low: Lanes
    high: Lanes
    upright: Lanes


@kernel
def in_lanes(fences: Array, count: int) -> Fences:
    across, low, high, upright = columns(fences, "across low high upright", count)
    return Fences(across, low, high, upright > 0)


@inlined
def fence_axes(fence: Record, x: float, y: float) -> tuple[float, float]:
    """A point or vector as (across, along) the fence. It is its own inverse."""
    return where(fence.upright, x, y), where(fence.upright, y, x)


@inlined
def shadow_of(fence: Record, x: Lanes, y: Lanes) -> tuple[Lanes, ...]:
    """What `shade` needs to know of a fence that is seen from (x, y)."""
    across, along = fence_axes(fence, x, y)
    gap = fence.across - across
    low_x, low_y = fence_axes(fence, gap, fence.low - along)
    high_x, high_y = fence_axes(fence, gap, fence.high - along)
    turn = low_x * high_y - low_y * high_x
    return low_x * turn, low_y * turn, high_x * turn, high_y * turn, turn * turn


@inlined
def shade(shadow: tuple[Lanes, ...], dx: Lanes, dy: Lanes) -> Lanes:
    """Above 0 if the fence hides what is this far from the eye.

    As a mix of the ways to the fence's two ends, such a place has shares that are both positive and
    sum to more than a whole.
    """
    low_x, low_y, high_x, high_y, whole = shadow
    of_high, of_low = low_x * dy - low_y * dx, high_y * dx - high_x * dy
    return min(min(of_low, of_high), of_low + of_high - whole)


@inlined
def crosses(fence: Record, x0: float, y0: float, x1: float, y1: float) -> Any:
    """A flag, or lanes of them for `Fences`."""
    return shade(shadow_of(fence, x0, y0), x1 - x0, y1 - y0) > 0


@kernel
def hidden(game: Record, fences: Array, x0: float, y0: float, x1: float, y1: float) -> bool:
    blocking = 0
    for first in range(0, game.fences, 4):
        blocking |= as_bits(crosses(in_lanes(fences[first:], 4), x0, y0, x1, y1)) << first
    return bool(blocking & ((1 << game.fences) - 1))


@inlined
def near_walls(game: Record, x: Lanes, y: Lanes, reach: float) -> Any:
    reach += RULES.body_radius_px
    return (x <= reach) | (y <= reach) | (game.width - x <= reach) | (game.height - y <= reach)


@inlined
def near_fence(fences: Fences, x: Lanes, y: Lanes, reach: float) -> Any:
    reach += RULES.body_radius_px
    across, along = fence_axes(fences, x, y)
    gap = max(across - fences.across, fences.across - across)
    return max(gap, max(fences.low - along, along - fences.high)) <= reach


@inlined
def _fences_near(game: Record, fences: Array, x: float, y: float, reach: float) -> int:
    """A bit for each fence that could stop a body within `reach` of (x, y)."""
    near = 0
    for first in range(0, game.fences, 4):
        near |= as_bits(near_fence(in_lanes(fences[first:], 4), x, y, reach)) << first
    return int(near & ((1 << game.fences) - 1))


@inlined
def is_open_ground(game: Record, fences: Array, x: float, y: float, reach: float) -> bool:
    return not (near_walls(game, x, y, reach) or _fences_near(game, fences, x, y, reach))


@inlined
def _room_to_wall(place: float, pace: Lanes, size: float) -> Lanes:
    """`pace` is the distance gone for each pixel along this axis."""
    gap = where(pace > 0, size - RULES.body_radius_px - place, RULES.body_radius_px - place)
    return where(pace * pace < math.inf, gap * pace, math.inf)


@inlined
def _room_to_fence(fence: Record, x: float, y: float, x_pace: Lanes, y_pace: Lanes) -> Lanes:
    across, along = fence_axes(fence, x, y)
    toward, sideways = fence_axes(fence, x_pace, y_pace)
    # Slab test against the strip on this side of the fence, a body's radius deep.
    radius, gap = RULES.body_radius_px, fence.across - across
    low_end = (fence.low - radius - along) * sideways
    high_end = (fence.high + radius - along) * sideways
    enters = max((gap - math.copysign(radius, gap)) * toward, min(low_end, high_end))
    leaves = min(gap * toward, max(low_end, high_end))
    meets = (gap * toward > 0) & (gap * toward < math.inf) & (max(enters, 0.0) <= leaves)
    return where(meets, enters, math.inf)


@kernel
def room(
    game: Record, fences: Array, x: float, y: float, dx: Lanes, dy: Lanes, wanted: float
) -> Lanes:
    """How much of the `wanted` distance a body at (x, y) can go along the unit vector (dx, dy)."""
    x_pace, y_pace = 1 / dx, 1 / dy
    free = min(_room_to_wall(x, x_pace, game.width), _room_to_wall(y, y_pace, game.height))
    near = _fences_near(game, fences, x, y, wanted + 1)
    while near:
        free = min(free, _room_to_fence(fences[lowest_bit(near)], x, y, x_pace, y_pace))
        near &= near - 1
    return max(min(free, wanted), 0.0)
