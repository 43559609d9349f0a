"""Writes the observations of a few games."""

import numpy as np

from ..kernel import inlined
from ..lanes import put, scratch, where
from ..world import Array
from .geometry import EAST, SOUTH, bearings, facing_frame, in_frame, length
from .obstacles import room
from .rosters import ROSTER, enter_games, entry, most_pandas
from .rules import ACTIONS, ROLL, RULES, STRIDE
from .sensor import (
    IMPACT,
    LYING,
    OBSERVATION,
    RUSHER,
    SENSOR,
    TURNING,
    WALKER,
    bearing_of,
    nearness,
)
from .state import MAX_FENCES, Mode, Record
from .survey import SHADOW, SPOT, hats_of, survey_fences, survey_pandas

_PANDAS_AT_ONCE = 16
_LOOMING_WIDTH_PX = 55.0
_LOOMING_GAIN = 4.0
_ONE, _ZERO = np.float32(1), np.float32(0)
# By action: whether it is a stride, and its bearing as a unit vector if so.
_STRIDES = np.zeros((*ACTIONS.choices, 3), np.float32)
_STRIDES[STRIDE:ROLL] = np.column_stack([np.ones(8), EAST, SOUTH])
_LOOK_OF_MODE = np.array([WALKER, RUSHER, LYING, LYING, TURNING, TURNING], np.uint8)


@inlined
def _show_in_cone(seen: Record, spare: Record, look: int, spot: Record, lane: int) -> None:
    """What a nearer body outdoes is written to `spare`, which costs less than a branch."""
    sector, near = int(spot.sector[lane]) & 7, spot.near[lane]
    before = seen.cone_near[look, sector]
    seen.cone_count[look] += np.float32(before == 0)
    cell = where(near > before, seen, spare)
    cell.cone_near[look, sector], cell.cone_side[look, sector] = near, spot.side[lane]
    glance = where(near > seen.nearest_near[look], seen, spare)
    glance.nearest_near[look], glance.nearest_bearing[look] = near, spot.bearing[lane]
    glance.nearest_close[look] = where(spot.distance[lane] <= SENSOR.close_px, _ONE, _ZERO)
    glance.nearest_east[look], glance.nearest_south[look] = spot.east[lane], spot.south[lane]


@inlined
def _show_at_edge(seen: Record, game: Record, panda: Record, spot: Record, lane: int) -> None:
    ahead, right, distance = spot.ahead[lane], spot.right[lane], max(spot.distance[lane], 1e-3)
    bearing, near = bearing_of(ahead, right), nearness(distance, SENSOR.periphery_px)
    if seen.edge_near[bearing] > 0:
        rushing = panda.mode == Mode.RUSHING
        shows_rush = length(seen.edge_closing[bearing], seen.edge_crossing[bearing]) > 0.5
        if rushing < shows_rush or (rushing == shows_rush and near <= seen.edge_near[bearing]):
            return
    forward, sideways = in_frame(game.heading, panda.vx, panda.vy)
    unit = 1 / (distance * RULES.rush_px)
    closing, sweep = (
        -(forward * ahead + sideways * right) * unit,
        sideways * ahead - forward * right,
    )
    wide = min(abs(sweep) * (1 / (RULES.rush_px * _LOOMING_WIDTH_PX)), 1.0)
    seen.edge_near[bearing] = near
    seen.edge_closing[bearing], seen.edge_crossing[bearing] = closing, sweep * unit
    seen.edge_looming[bearing] = _LOOMING_GAIN * near * max(closing, 0.0) ** 2 * (1 - wide**4)


@inlined
def _show_pandas(seen: Array, spots: Array, games: Array, pandas: Array) -> None:
    faced, close, in_view, at_edge = scratch(np.int16, ROSTER), scratch(np.int16, ROSTER), 0, 0
    for index in range(len(spots)):
        in_view = enter_games(faced, in_view, index, spots[index].faced)
        at_edge = enter_games(close, at_edge, index, spots[index].close)
    spare = scratch(OBSERVATION, 1)[0]
    for place in range(in_view):
        number, index = entry(faced, place)
        panda, spot = pandas[number, index], spots[index]
        _show_in_cone(seen[number], spare, _LOOK_OF_MODE[np.uint16(panda.mode)], spot, number)
        if panda.age < RULES.impact_decisions and panda.mode == Mode.FLOORED:
            _show_in_cone(seen[number], spare, IMPACT, spot, number)
    for place in range(at_edge):
        number, index = entry(close, place)
        _show_at_edge(seen[number], games[number], pandas[number, index], spots[index], number)


@inlined
def _show_obstacles(seen: Record, game: Record, fences: Array) -> None:
    east, south = bearings(game.heading)
    free = room(game, fences, game.x, game.y, east, south, SENSOR.periphery_px)
    put(seen.obstacle_near, 0, (SENSOR.periphery_px - free) * (1 / SENSOR.periphery_px))


@inlined
def _show_self(seen: Record, game: Record) -> None:
    unit, half = np.float32(1 / SENSOR.place_px), np.float32(0.5)
    east, south = np.float32(EAST[game.heading & 7]), np.float32(SOUTH[game.heading & 7])
    seen.to_west, seen.to_east = game.x * unit, (game.width - game.x) * unit
    seen.to_north, seen.to_south = game.y * unit, (game.height - game.y) * unit
    ahead, right = facing_frame(
        east, south, game.width * half - game.x, game.height * half - game.y
    )
    seen.centre_ahead, seen.centre_right = ahead * unit, right * unit
    seen.heading_east, seen.heading_south = east, south
    seen.cooldown = np.float32(game.cooldown) / np.float32(RULES.roll_cooldown_decisions)
    seen.floored = where(game.floored > 0, _ONE, _ZERO)
    seen.rolling = where(game.safe > 0, _ONE, _ZERO)
    stride = _STRIDES[np.uint32(game.did)]
    seen.striding, seen.strode_ahead, seen.strode_right = stride[0], stride[1], stride[2]


@inlined
def observe(seen: Array, games: Array, pandas: Array, fences: Array) -> None:
    """Fill in `seen`, which must be all zeros, for at most `GAMES_AT_ONCE` games."""
    crowd, most_fences = most_pandas(games), 0
    for number in range(len(games)):
        most_fences = max(most_fences, games[number].fences)
        _show_self(seen[number], games[number])
    hats, shadows = hats_of(games), scratch(SHADOW, MAX_FENCES)[:most_fences]
    cramped = scratch(np.int16, ROSTER)
    for place in range(enter_games(cramped, 0, 0, survey_fences(shadows, hats, fences))):
        number, _ = entry(cramped, place)
        _show_obstacles(seen[number], games[number], fences[number])
    for first in range(0, crowd, _PANDAS_AT_ONCE):
        spots = scratch(SPOT, _PANDAS_AT_ONCE)[: crowd - first]
        survey_pandas(spots, hats, shadows, pandas, first)
        _show_pandas(seen, spots, games, pandas[:, first:])
