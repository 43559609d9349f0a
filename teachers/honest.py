"""The honest teacher: it plans from observations and its own notebook, and from nothing else."""

import math
from typing import NamedTuple

import numpy as np

from ..arena.errors import UserError
from ..arena.kernel import kernel
from ..arena.panda.geometry import EAST, SOUTH, in_frame, length
from ..arena.panda.rules import ACTIONS, HOLD, RULES, STRIDE
from ..arena.panda.sensor import (
    LYING,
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
from .notebook import PAGE, TRACK, TRACKS, relative, trust, write_up


class Style(NamedTuple):
    """The planner's free numbers, tuned by search on the full game."""

    alarm_px: float = 95.0
    miss_px: float = 42.0
    sure_after: float = 70.0  # lying this long, it is surely asleep
    rest: float = 120.0  # after a sure incident was first seen, no other is looked for
    doubtful_px: float = 520.0
    home_px: float = 200.0
    rest_home_px: float = 200.0
    home_stretch: float = 1.0
    glance_every: float = 4.0
    glance_per_panda: float = 1.0
    rest_glance: float = 30.0
    sweep_until: float = 40.0
    sweep_from: float = 230.0
    sweep_for: float = 0.0
    sweep_px: float = 450.0
    track_pull: float = 0.0
    turn: float = 3.5
    watch_px: float = 175.0
    crowd_walk: float = 0.0
    peek_at: float = 100.0


@kernel
def _is_sure(style: Style, track: Record) -> bool:
    lasted = track.seen_at - track.since
    return bool(track.look == TURNING or track.seized or lasted >= style.sure_after)


@kernel
def _best_candidate(style: Style, page: Record, tracks: Array, resting: bool) -> int:
    best, best_merit = -1, -math.inf
    for index in range(TRACKS):
        track = tracks[index]
        if (track.look != LYING and track.look != TURNING) or track.floored:
            continue
        sure = _is_sure(style, track)
        distance = length(track.x - page.x, track.y - page.y)
        if not sure and (resting or distance > style.doubtful_px):
            continue
        merit = 1000 * sure + 200 * trust(page, track) - max(distance, RULES.attend_px)
        merit += 0.1 * (track.seen_at - track.since)
        if merit > best_merit:
            best, best_merit = index, merit
    return best


@kernel
def _search(style: Style, page: Record, tracks: Array, seen: Record, resting: bool) -> int:
    unit = SENSOR.place_px
    east = (seen.to_east - seen.to_west) * unit / 2
    south = (seen.to_south - seen.to_north) * unit / 2
    quiet = page.now - page.incident_at
    sweeping = (
        page.now < style.sweep_until
        if page.incident_at == 0
        else (style.sweep_from < quiet < style.sweep_from + style.sweep_for)
    )
    if sweeping:
        way = 1.0 if seen.heading_east > 0 or (seen.heading_east == 0 and east > 0) else -1.0
        if -east * way > style.sweep_px:
            way = -way
        ahead, right = in_frame(page.heading, way * 300, south)
        return stride_toward(seen, ahead, right)
    home = style.rest_home_px if resting else style.home_px
    if length(east / style.home_stretch, south) > home:
        return stride_toward(seen, seen.centre_ahead * unit, seen.centre_right * unit)
    wait = style.glance_every + style.glance_per_panda * page.in_view
    if resting:
        wait += style.rest_glance
    if page.now - page.strode_at < wait - 1:
        return HOLD
    if page.in_view >= 10 - style.crowd_walk and seen.obstacle_near[0] < 0.5:
        return STRIDE
    best, best_merit = int(style.turn), 1.0
    for bearing in range(2, 7):
        merit = 1.0 * (bearing == int(style.turn))
        for index in range(TRACKS):
            track = tracks[index]
            ahead, right = relative(page, track)
            ahead, right = in_frame(bearing, ahead, right)
            if in_cone(ahead, right, SENSOR.cone_px):
                merit += (
                    style.track_pull * trust(page, track) * min(page.now - track.seen_at, 30) / 10
                )
        if merit > best_merit:
            best, best_merit = bearing, merit
    return STRIDE + best


@kernel
def _decide(style: Style, page: Record, tracks: Array, seen: Record) -> int:
    write_up(page, tracks, seen)
    resting = page.incident_at > 0 and page.now - page.incident_at < style.rest
    target = _best_candidate(style, page, tracks, resting)
    goal = (seen.centre_ahead * SENSOR.place_px, seen.centre_right * SENSOR.place_px)
    if target >= 0:
        goal = relative(page, tracks[target])
        if _is_sure(style, tracks[target]):
            page.incident_at = tracks[target].since
    if seen.floored:
        return HOLD
    for bearing in range(8):
        closing, crossing = seen.edge_closing[bearing], seen.edge_crossing[bearing]
        if closing < 0.3 or seen.rolling:
            continue
        distance = distance_of(seen.edge_near[bearing], SENSOR.periphery_px)
        if (
            distance < style.alarm_px
            and passes_within(distance, 0.0, -closing, crossing) < style.miss_px
        ):
            ahead, right = EAST[bearing], SOUTH[bearing]
            forward, sideways = (
                -closing * ahead - crossing * right,
                crossing * ahead - closing * right,
            )
            return dodge(seen, (ahead * distance, right * distance, forward, sideways), goal)
    if target < 0:
        return _search(style, page, tracks, seen, resting)
    if tracks[target].seen_at == page.now and length(goal[0], goal[1]) <= style.watch_px:
        return HOLD
    return stride_toward(seen, goal[0], goal[1])


@kernel
def _decide_all(style: Style, pages: Array, tracks: Array, seen: Array, actions: Ints) -> None:
    for index in range(len(pages)):
        actions[index, 0] = _decide(style, pages[index], tracks[index], seen[index])


class Honest(Player):
    """It is given no world, only the number of games, so it has nothing to cheat with."""

    def __init__(self, games: int, style: Style = Style()) -> None:  # noqa: B008
        self.style = style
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
        _decide_all(self.style, self.pages, self.tracks, seen, self._actions)
        return self._actions

    def state(self) -> State:
        return {"pages": self.pages.copy(), "tracks": self.tracks.copy()}

    def load_state(self, state: State) -> None:
        self.pages[...] = state["pages"]
        self.tracks[...] = state["tracks"]
