"""Strides and dodges that both panda teachers use, worked out in the hat's own frame."""

import math

from ..arena.kernel import inlined
from ..arena.panda.geometry import EAST, SOUTH, length
from ..arena.panda.rules import HOLD, ROLL, RULES, STRIDE
from ..arena.panda.sensor import SENSOR, in_cone
from ..arena.panda.state import Record

# A stride toward something this close would pass it.
_UNDERFOOT_PX = 40.0
# A roll this far from a rush's line is as safe as any.
_CLEAR_PX = 55.0


@inlined
def _room(seen: Record, bearing: int) -> float:
    return float((1 - seen.obstacle_near[bearing]) * SENSOR.periphery_px)


@inlined
def stride_toward(seen: Record, ahead: float, right: float) -> int:
    """The free stride that gains most ground. Along a fence he keeps going the way he faces."""
    distance = max(length(ahead, right), 1e-3)
    if distance < _UNDERFOOT_PX:
        ahead, right = -ahead, -right
    best, best_gain = HOLD, -math.inf
    obstructed = False
    for bearing in range(8):
        gain = (ahead * EAST[bearing] + right * SOUTH[bearing]) / distance
        obstructed |= gain > 0.7 and _room(seen, bearing) < RULES.stride_px
    for bearing in range(8):
        gain = (ahead * EAST[bearing] + right * SOUTH[bearing]) / distance
        gain += 0.7 * obstructed * min(EAST[bearing], 0.0)
        if _room(seen, bearing) >= RULES.stride_px and gain > best_gain:
            best, best_gain = STRIDE + bearing, gain
    return best


@inlined
def passes_within(ahead: float, right: float, forward: float, sideways: float) -> float:
    """How close a body at (ahead, right) with this velocity will come."""
    along = -(ahead * forward + right * sideways) / length(forward, sideways)
    if along <= 0:
        return length(ahead, right)
    return math.sqrt(max(ahead * ahead + right * right - along * along, 0.0))


@inlined
def dodge(seen: Record, rush: tuple[float, float, float, float], goal: tuple[float, float]) -> int:
    """Get off a rush's line, keeping `goal` in view or coming nearer to it.

    `rush` is its place and velocity. He rolls when he can, since that keeps his heading.
    """
    ahead, right, forward, sideways = rush
    rolls = seen.cooldown == 0
    reach = RULES.roll_px if rolls else RULES.stride_px
    best, best_merit = 0, -math.inf
    for bearing in range(8):
        distance = min(reach, _room(seen, bearing))
        dx, dy = EAST[bearing] * distance, SOUTH[bearing] * distance
        merit = min(passes_within(ahead - dx, right - dy, forward, sideways), _CLEAR_PX)
        merit += 10 * in_cone(goal[0] - dx, goal[1] - dy, RULES.attend_px) * rolls
        merit -= 0.02 * length(goal[0] - dx, goal[1] - dy)
        if merit > best_merit:
            best, best_merit = bearing, merit
    return (ROLL if rolls else STRIDE) + best
