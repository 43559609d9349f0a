"""The honest teacher: it plans from observations and its own notebook, and from nothing else."""

import math
from typing import NamedTuple

import numpy as np

from ..arena.errors import UserError
from ..arena.kernel import kernel, lowest_bit
from ..arena.lanes import as_bits, column, lanes_of
from ..arena.panda.geometry import in_field, in_frame, length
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
    DRAFT,
    ODD_TRACKS,
    PAGE,
    TRACK,
    TRACKS,
    WALKING_TRACKS,
    relative,
    trust,
    write_up,
)

_CACHED_GAMES = 16
_SWEEP_AIM_PX = 300.0
# Faster than any walk, in units of a rush.
_RUSHING_SPEED = 0.3


class _Style(NamedTuple):
    """The planner's free numbers, tuned by cross-entropy search on the full game."""

    alarm_px: float = 92.0  # he dodges a rush this close...
    miss_px: float = 45.0  # ...that would pass within this
    watch_px: float = 180.0
    pursue_unseen: float = 4.0  # decisions for which he walks to what he no longer sees
    sweep_decisions: float = 50.0
    sweep_px: float = 365.0  # a sweep turns round this far from the middle
    home_east_px: float = 480.0  # he looks about from within this ellipse round the middle
    home_south_px: float = 320.0
    glance_after: float = 1.0  # decisions held, with nobody in view...
    linger_per_panda: float = 2.5  # ...and more for each panda that could be seized in view
    # A glance goes three eighths round, unless tracks that are overdue for a look outweigh that.
    usual_glance: float = 18.0
    overdue_after: float = 30.0
    glance_px: float = 580.0  # past the cone's range, since they will have moved


_STYLE = _Style()


@kernel
def _is_sure(track: Record) -> bool:
    outlasted = track.seen_at - track.since > RULES.roamer_floored_decisions[1]
    return bool((track.look == TURNING) | track.seized | outlasted)


@kernel
def _best_candidate(page: Record, tracks: Array) -> int:
    """Any lying panda counts as asleep, unless he saw it floored. Returns its line, or -1."""
    best, best_merit = -1, -math.inf
    for index in range(ODD_TRACKS):
        track = tracks[index]
        if (track.seen_at == 0) | track.floored | (page.now - track.seen_at > _STYLE.pursue_unseen):
            continue
        walk = max(length(track.x - page.x, track.y - page.y), RULES.attend_px)
        merit = SENSOR.cone_px * _is_sure(track) - walk + (track.seen_at - track.since)
        if merit > best_merit:
            best, best_merit = index, merit
    return best


@kernel
def _glance(page: Record, tracks: Array) -> int:
    """Turn on round, or toward the pandas that he knows of and has not checked for longest."""
    best, best_merit = 0, -math.inf
    x = column(tracks, "x", ODD_TRACKS, WALKING_TRACKS)
    y = column(tracks, "y", ODD_TRACKS, WALKING_TRACKS)
    for bearing in range(2, 7):
        merit = _STYLE.usual_glance * (bearing == 3)
        ahead, right = in_frame((page.heading + bearing) & 7, x - page.x, y - page.y)
        faced = as_bits(in_cone(ahead, right, _STYLE.glance_px))
        while faced:
            track = tracks[ODD_TRACKS + lowest_bit(faced)]
            faced &= faced - 1
            merit += min(page.now - track.seen_at, _STYLE.overdue_after) * trust(page, track)
        if merit > best_merit:
            best, best_merit = bearing, merit
    return STRIDE + best


@kernel
def _scan(page: Record, tracks: Array, seen: Record) -> int:
    east = (seen.to_east - seen.to_west) * SENSOR.place_px / 2
    south = (seen.to_south - seen.to_north) * SENSOR.place_px / 2
    # One incident is sure to be running at the start, which pays for a sweep of the middle line.
    if page.now < _STYLE.sweep_decisions and not page.found:
        way = math.copysign(1.0, seen.heading_east or east)
        way *= -1.0 if -east * way > _STYLE.sweep_px else 1.0
        ahead, right = in_frame(page.heading, way * _SWEEP_AIM_PX, south)
    elif length(east / _STYLE.home_east_px, south / _STYLE.home_south_px) > 1:
        ahead, right = in_frame(page.heading, east, south)
    elif page.now - page.strode_at < _STYLE.glance_after + _STYLE.linger_per_panda * page.in_view:
        return HOLD
    else:
        return _glance(page, tracks)
    return stride_toward(seen, ahead, right)


@kernel
def _dodge_any_rush(seen: Record, goal: tuple[float, float]) -> int:
    rushes = as_bits(lanes_of(seen.edge_closing, 0, 8) >= _RUSHING_SPEED)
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


@kernel
def _decide(page: Record, tracks: Array, seen: Record) -> int:
    if seen.floored:
        return HOLD
    target = _best_candidate(page, tracks)
    goal = (seen.centre_ahead * SENSOR.place_px, seen.centre_right * SENSOR.place_px)
    if target >= 0:
        goal = relative(page, tracks[target])
        page.found |= _is_sure(tracks[target])
    escape = HOLD if seen.rolling else _dodge_any_rush(seen, goal)
    if escape != HOLD:
        return escape
    if target < 0:
        return _scan(page, tracks, seen)
    if tracks[target].seen_at == page.now and length(goal[0], goal[1]) <= _STYLE.watch_px:
        return HOLD
    return stride_toward(seen, goal[0], goal[1])


@kernel
def _decide_all(drafts: Array, pages: Array, tracks: Array, seen: Array, actions: Ints) -> None:
    for first in range(0, len(pages), len(drafts)):
        last = min(first + len(drafts), len(pages))
        write_up(drafts, pages[first:last], tracks[first:last], seen[first:last])
        for index in range(first, last):
            actions[index, 0] = _decide(pages[index], tracks[index], seen[index])


class Honest(Player):
    """It is given no world, only the number of games, so it has nothing to cheat with."""

    def __init__(self, games: int) -> None:
        self.pages = np.zeros(games, PAGE)
        self.tracks = np.zeros((games, TRACKS), TRACK)
        self._drafts = np.zeros(_CACHED_GAMES, DRAFT)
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
        _decide_all(self._drafts, self.pages, self.tracks, seen, self._actions)
        return self._actions

    def state(self) -> State:
        return {"pages": self.pages.copy(), "tracks": self.tracks.copy()}

    def load_state(self, state: State) -> None:
        self.pages[...] = state["pages"]
        self.tracks[...] = state["tracks"]
