"""The privileged expert: it reads the incident feed and everybody's true place."""

import math

from ..arena.kernel import inlined, kernel
from ..arena.panda.geometry import EAST, SOUTH, in_frame, length
from ..arena.panda.hat import sees
from ..arena.panda.obstacles import crosses, fence_axes
from ..arena.panda.rules import HOLD, RULES, STRIDE
from ..arena.panda.sensor import as_records
from ..arena.panda.state import Mode, Record
from ..arena.panda.truth import prospect
from ..arena.panda.world import PandaWorld
from ..arena.world import Array, Floats, Ints, Player
from .footwork import dodge, passes_within, stride_toward

_FENCE_BERTH_PX = 45.0
# Eight directions make a walk about this much longer than the straight line.
_ZIGZAG = 1.04
_HOME_PX = 170.0
_ALARM_PX = 100.0


@inlined
def _route(game: Record, fences: Array, x: float, y: float) -> tuple[float, float, float]:
    """Where to head for on the way to (x, y), and the length of the whole way."""
    via_x, via_y, way = x, y, length(x - game.x, y - game.y)
    for index in range(game.fences):
        fence = fences[index]
        if not crosses(fence, game.x, game.y, via_x, via_y):
            continue
        way = math.inf
        for end in (fence.low - _FENCE_BERTH_PX, fence.high + _FENCE_BERTH_PX):
            end_x, end_y = fence_axes(fence, float(fence.across), end)
            detour = length(end_x - game.x, end_y - game.y) + length(x - end_x, y - end_y)
            if detour < way:
                via_x, via_y, way = end_x, end_y, detour
    return via_x, via_y, way


@inlined
def _best_incident(game: Record, pandas: Array, fences: Array) -> int:
    """The one worth most after the walk's cost, or -1."""
    best, best_worth = -1, 0.0
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode >= Mode.SLEEPING:
            way = _route(game, fences, panda.x, panda.y)[2]
            walk_px = max(way - RULES.attend_px, 0.0) * _ZIGZAG
            worth = prospect(panda, walk_px)[0] - RULES.stride_cost * walk_px / RULES.stride_px
            if worth > best_worth:
                best, best_worth = index, worth
    return best


@inlined
def _crowd_centre(game: Record, pandas: Array) -> tuple[float, float]:
    """Halfway between the pandas and the field's middle, since they will have moved."""
    x = y = 0.0
    for index in range(game.pandas):
        x += pandas[index].x / game.pandas
        y += pandas[index].y / game.pandas
    return (x + game.width / 2) / 2, (y + game.height / 2) / 2


@inlined
def _any_incident(game: Record, pandas: Array) -> bool:
    live = False
    for index in range(game.pandas):
        live |= pandas[index].mode >= Mode.SLEEPING
    return live


@inlined
def _decide(seen: Record, game: Record, pandas: Array, fences: Array) -> int:
    if game.floored > 0:
        return HOLD
    target = _best_incident(game, pandas, fences)
    if target >= 0:
        x, y = float(pandas[target].x), float(pandas[target].y)
        walks = not sees(game, fences, pandas[target], RULES.attend_px)
    else:
        x, y = _crowd_centre(game, pandas)
        walks = length(x - game.x, y - game.y) > _HOME_PX and not _any_incident(game, pandas)
    action = HOLD
    step_ahead = step_right = 0.0
    if walks:
        via_x, via_y, _ = _route(game, fences, x, y)
        ahead, right = in_frame(game.heading, via_x - game.x, via_y - game.y)
        # A fence's end is a place to pass, however close it is.
        stretch = 1.0 if (via_x == x and via_y == y) else 1000.0
        action = stride_toward(seen, ahead * stretch, right * stretch)
    if action != HOLD:
        step_ahead = EAST[action - STRIDE] * RULES.stride_px
        step_right = SOUTH[action - STRIDE] * RULES.stride_px
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode != Mode.RUSHING or panda.left <= 0 or game.safe > 1:
            continue
        ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
        forward, sideways = in_frame(game.heading, panda.vx, panda.vy)
        gap = length(ahead - step_ahead, right - step_right)
        miss = passes_within(ahead - step_ahead, right - step_right, forward, sideways)
        reach = min(_ALARM_PX, panda.left * RULES.rush_px + RULES.floors_hat_px)
        if gap <= reach and miss <= RULES.floors_hat_px + 1:
            goal = in_frame(game.heading, x - game.x, y - game.y)
            return dodge(seen, (ahead, right, forward, sideways), goal)
    return action


@kernel
def _decide_all(seen: Array, games: Array, pandas: Array, fences: Array, actions: Ints) -> None:
    for index in range(len(games)):
        actions[index, 0] = _decide(seen[index], games[index], pandas[index], fences[index])


class Expert(Player):
    """Walks to the best incident that will outlast the walk and the dwell, holds, and dodges."""

    def __init__(self, world: PandaWorld) -> None:
        self._world = world
        self._actions = world.spec.actions.zeros(world.size)

    def decide(self, observation: Floats, last_action: Array) -> Array:
        world = self._world
        seen = as_records(world.observation)
        _decide_all(seen, world.games, world.pandas, world.fences, self._actions)
        return self._actions
