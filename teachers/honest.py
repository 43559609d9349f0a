"""The honest teacher: it plans from observations and its own notebook, and from nothing else."""

import math
from typing import NamedTuple

import numpy as np

from ..arena.columns import columns
from ..arena.errors import UserError
from ..arena.kernel import inlined, kernel, lowest_bit
from ..arena.lanes import as_bits, filled, lanes_of, put, scratch, where
from ..arena.panda.geometry import bearings, facing_frame, in_field, in_frame, length
from ..arena.panda.rosters import GAMES_AT_ONCE, ROSTER, all_of, enter, enter_games, entry
from ..arena.panda.rules import ACTIONS, HOLD, RULES, STRIDE
from ..arena.panda.sensor import (
    OBSERVATION_SIZE,
    SENSOR,
    TURNING,
    as_records,
    distance_of,
    in_cone,
)
from ..arena.panda.state import Record
from ..arena.world import Array, Floats, Ints, Player, State
from .footwork import dodge, passes_within, stride_toward
from .notebook import (
    ODD_TRACKS,
    PAGE,
    TRACK,
    TRACKS,
    relative,
    trust,
    write_up,
)

_SWEEP_AIM_PX = 300.0
# Faster than any walk, in units of a rush.
_RUSHING_SPEED = 0.3


class _Style(NamedTuple):
    """The planner's free numbers, tuned by cross-entropy search on the full game."""

    alarm_px: float = 92.0  # he dodges a rush this close...
    miss_px: float = 45.0  # ...that would pass within this
    watch_px: float = 180.0
    pursue_unseen: int = 4  # decisions for which he walks to what he no longer sees
    sweep_decisions: float = 50.0
    sweep_px: float = 365.0  # a sweep turns round this far from the middle
    home_east_px: float = 480.0  # he looks about from within this ellipse round the middle
    home_south_px: float = 320.0
    glance_after: float = 1.0  # decisions held, with nobody in view...
    linger_per_panda: float = 2.5  # ...and more for each panda that could be seized in view
    # A glance goes three eighths round, unless tracks that are overdue for a look outweigh that.
    usual_glance: float = 18.0
    overdue_after: int = 30
    glance_px: float = 580.0  # past the cone's range, since they will have moved


_STYLE = _Style()


@inlined
def _is_sure(track: Record) -> bool:
    outlasted = track.seen_at - track.since > RULES.roamer_floored_decisions[1]
    return bool((track.look == TURNING) | track.seized | outlasted)


@inlined
def _choose_targets(targets: Array, pages: Array, tracks: Array) -> None:
    """A line for each game, or -1. Any lying panda counts as asleep, unless he saw it floored."""
    candidates, count = scratch(np.int16, ROSTER), 0
    merits = scratch(np.float64, GAMES_AT_ONCE)
    for number in range(len(pages)):
        targets[number], merits[number] = -1, -math.inf
    (now,) = columns(pages, "now", GAMES_AT_ONCE)
    for line in range(ODD_TRACKS):
        _, seen_at, floored = columns(tracks[:, line], "y seen_at floored", GAMES_AT_ONCE)
        fresh = (seen_at >= max(now - _STYLE.pursue_unseen, 1)) & (floored < 1)
        count = enter_games(candidates, count, line, as_bits(fresh) & all_of(pages))
    for place in range(count):
        number, line = entry(candidates, place)
        page, track = pages[number], tracks[number, line]
        walk = max(length(track.x - page.x, track.y - page.y), RULES.attend_px)
        merit = SENSOR.cone_px * _is_sure(track) - walk + (track.seen_at - track.since)
        if merit > merits[number]:
            targets[number], merits[number] = line, merit


@inlined
def _glance(page: Record, tracks: Array) -> int:
    """Turn on round, or toward the pandas that he knows of and has not checked for longest."""
    east, south = bearings(page.heading)
    merit = filled(east, 0)
    for line in range(ODD_TRACKS, TRACKS):
        track = tracks[line]
        ahead, right = facing_frame(east, south, track.x - page.x, track.y - page.y)
        overdue = min(page.now - track.seen_at, _STYLE.overdue_after) * trust(page, track)
        merit = where(in_cone(ahead, right, _STYLE.glance_px), merit + overdue, merit)
    merits = scratch(np.float32, 8)
    put(merits, 0, merit)
    merits[3] += _STYLE.usual_glance
    best = 2
    for bearing in range(3, 7):
        best = where(merits[bearing] > merits[best], bearing, best)
    return STRIDE + best


@inlined
def _scan(page: Record, tracks: Array, seen: Record) -> int:
    east = (seen.to_east - seen.to_west) * SENSOR.place_px / 2
    south = (seen.to_south - seen.to_north) * SENSOR.place_px / 2
    # One incident is sure to be running at the start, which pays for a sweep of the middle line.
    if page.now < _STYLE.sweep_decisions and not page.found:
        way = math.copysign(1.0, seen.heading_east or east)
        way *= -1.0 if -east * way > _STYLE.sweep_px else 1.0
        ahead, right = in_frame(page.heading, way * _SWEEP_AIM_PX, south)
    elif (east * (1 / _STYLE.home_east_px)) ** 2 + (south * (1 / _STYLE.home_south_px)) ** 2 > 1:
        ahead, right = in_frame(page.heading, east, south)
    elif page.now - page.strode_at < _STYLE.glance_after + _STYLE.linger_per_panda * page.in_view:
        return HOLD
    else:
        return _glance(page, tracks)
    return stride_toward(seen, ahead, right)


@inlined
def _rushes(seen: Record) -> int:
    """A bit for each bearing from which something is closing fast."""
    return int(as_bits(lanes_of(seen.edge_closing, 0, 8) >= _RUSHING_SPEED))


@inlined
def _dodge_any_rush(seen: Record, goal: tuple[float, float]) -> int:
    rushes = _rushes(seen)
    while rushes:
        bearing = lowest_bit(rushes)
        rushes &= rushes - 1
        closing, crossing = seen.edge_closing[bearing], seen.edge_crossing[bearing]
        distance = distance_of(seen.edge_near[bearing], SENSOR.periphery_px)
        miss = passes_within(distance, 0.0, -closing, crossing)
        if distance < _STYLE.alarm_px and miss < _STYLE.miss_px:
            forward, sideways = in_field(bearing, -closing, crossing)
            ahead, right = in_field(bearing, distance, 0.0)
            return dodge(seen, (ahead, right, forward, sideways), goal)
    return HOLD


@inlined
def _pursue(page: Record, track: Record, seen: Record) -> int:
    page.found |= _is_sure(track)
    ahead, right = relative(page, track)
    if track.seen_at == page.now and ahead**2 + right**2 <= _STYLE.watch_px**2:
        return HOLD
    return stride_toward(seen, ahead, right)


@inlined
def _decide(pages: Array, tracks: Array, seen: Array, actions: Ints) -> None:
    targets = scratch(np.int64, GAMES_AT_ONCE)
    _choose_targets(targets, pages, tracks)
    pursuers, scanners = scratch(np.int16, ROSTER), scratch(np.int16, ROSTER)
    dodgers = scratch(np.int16, ROSTER)
    pursuing = scanning = dodging = 0
    for number in range(len(pages)):
        actions[number, 0] = HOLD
        able, target = seen[number].floored == 0, targets[number]
        rushed = (_rushes(seen[number]) != 0) & (seen[number].rolling == 0)
        pursuing = enter(pursuers, pursuing, number, target, able & (target >= 0))
        scanning = enter(scanners, scanning, number, 0, able & (target < 0))
        dodging = enter(dodgers, dodging, number, 0, able & rushed)
    for place in range(pursuing):
        number, line = entry(pursuers, place)
        actions[number, 0] = _pursue(pages[number], tracks[number, line], seen[number])
    for place in range(scanning):
        number, _ = entry(scanners, place)
        actions[number, 0] = _scan(pages[number], tracks[number], seen[number])
    for place in range(dodging):
        number, _ = entry(dodgers, place)
        sight = seen[number]
        goal = (sight.centre_ahead * SENSOR.place_px, sight.centre_right * SENSOR.place_px)
        if targets[number] >= 0:
            goal = relative(pages[number], tracks[number, targets[number]])
        escape = _dodge_any_rush(sight, goal)
        if escape != HOLD:
            actions[number, 0] = escape


@kernel
def _decide_all(pages: Array, tracks: Array, seen: Array, actions: Ints) -> None:
    for first in range(0, len(pages), GAMES_AT_ONCE):
        some = slice(first, first + GAMES_AT_ONCE)
        write_up(pages[some], tracks[some], seen[some])
        _decide(pages[some], tracks[some], seen[some], actions[some])


class Honest(Player):
    """It is given no world, only the number of games, so it has nothing to cheat with."""

    def __init__(self, games: int) -> None:
        self.pages = np.zeros(games, PAGE)
        self.tracks = np.zeros((games, TRACKS), TRACK)
        self._actions = ACTIONS.zeros(games)

    def begin(self, games: Ints, seeds: Ints) -> None:
        self.pages[games] = 0
        self.tracks[games] = 0

    def decide(self, observation: Floats, last_action: Array) -> Array:
        expected = (len(self.pages), OBSERVATION_SIZE)
        if observation.shape != expected:
            raise UserError(
                f"Observations must have the shape {expected}, not {observation.shape}."
            )
        seen = as_records(np.ascontiguousarray(observation, np.float32))
        _decide_all(self.pages, self.tracks, seen, self._actions)
        return self._actions

    def state(self) -> State:
        return {"pages": self.pages.copy(), "tracks": self.tracks.copy()}

    def load_state(self, state: State) -> None:
        self.pages[...] = state["pages"]
        self.tracks[...] = state["tracks"]
