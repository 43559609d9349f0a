"""Directions, and what walls and fences do to bodies and to sight."""

import math
from typing import Any

import numpy as np

from ..kernel import kernel
from ..world import Array
from .rules import RULES
from .state import Record

_DIAGONAL = math.sqrt(0.5)
# Unit vectors of the eight headings.
EAST = np.array([1, _DIAGONAL, 0, -_DIAGONAL, -1, -_DIAGONAL, 0, _DIAGONAL])
SOUTH = np.roll(EAST, 2)


@kernel
def length(dx: float, dy: float) -> float:
    return math.sqrt(dx * dx + dy * dy)


@kernel
def in_frame(heading: int, dx: float, dy: float) -> tuple[float, float]:
    """A vector as (ahead, right) for somebody with this heading."""
    return dx * EAST[heading] + dy * SOUTH[heading], dy * EAST[heading] - dx * SOUTH[heading]


@kernel
def in_field(heading: int, ahead: float, right: float) -> tuple[float, float]:
    """The inverse of `in_frame`."""
    return in_frame(-heading & 7, ahead, right)


@kernel
def fence_axes(fence: Record, x: float, y: float) -> tuple[float, float]:
    """A point or vector as (across, along) the fence. It is its own inverse."""
    return (x, y) if fence.upright else (y, x)


@kernel
def crosses(fence: Record, x0: float, y0: float, x1: float, y1: float) -> Any:
    """A flag, or lanes of them if the far end comes as lanes."""
    across0, along0 = fence_axes(fence, x0, y0)
    across1, along1 = fence_axes(fence, x1, y1)
    before, after = across0 - fence.across, across1 - fence.across
    along = along0 + (along1 - along0) * before / (before - after)
    return (before * after < 0) & (fence.low <= along) & (along <= fence.high)


@kernel
def hidden(game: Record, fences: Array, x0: float, y0: float, x1: float, y1: float) -> bool:
    blocked = False
    for index in range(game.fences):
        blocked |= crosses(fences[index], x0, y0, x1, y1)
    return blocked


@kernel
def _room_to_wall(place: float, speed: float, size: float) -> float:
    wall = size - RULES.body_radius_px if speed > 0 else RULES.body_radius_px
    free = (wall - place) / speed
    return free if speed != 0 else math.inf


@kernel
def room_to_walls(game: Record, x: float, y: float, dx: float, dy: float) -> float:
    return min(_room_to_wall(x, dx, game.width), _room_to_wall(y, dy, game.height))


@kernel
def room_to_fence(fence: Record, x: float, y: float, dx: float, dy: float) -> float:
    across, along = fence_axes(fence, x, y)
    toward, sideways = fence_axes(fence, dx, dy)
    gap = fence.across - across
    # Slab test against the strip on this side of the fence, a body's radius deep.
    radius = RULES.body_radius_px
    low_end = (fence.low - radius - along) / sideways
    high_end = (fence.high + radius - along) / sideways
    enters = max((abs(gap) - radius) / abs(toward), min(low_end, high_end))
    leaves = min(gap / toward, max(low_end, high_end))
    return float(enters) if (gap * toward > 0) & (max(enters, 0.0) <= leaves) else math.inf


@kernel
def room(game: Record, fences: Array, x: float, y: float, dx: float, dy: float) -> float:
    """How far a body at (x, y) can go along the unit vector (dx, dy)."""
    free = room_to_walls(game, x, y, dx, dy)
    for index in range(game.fences):
        free = min(free, room_to_fence(fences[index], x, y, dx, dy))
    return max(free, 0.0)


@kernel
def clear_of_walls(game: Record, x: float, y: float, reach: float) -> bool:
    return bool(min(x, y, game.width - x, game.height - y) > reach + RULES.body_radius_px)


@kernel
def clear_of_fence(fence: Record, x: float, y: float, reach: float) -> bool:
    across, along = fence_axes(fence, x, y)
    gap = max(abs(across - fence.across), fence.low - along, along - fence.high)
    return bool(gap > reach + RULES.body_radius_px)


@kernel
def is_open_ground(game: Record, fences: Array, x: float, y: float, reach: float) -> bool:
    """Whether no wall or fence could stop a body within `reach` of (x, y)."""
    clear = clear_of_walls(game, x, y, reach)
    for index in range(game.fences):
        clear &= clear_of_fence(fences[index], x, y, reach)
    return clear
