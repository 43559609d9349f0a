"""The honest teacher's notebook: all that it has worked out from its own observations."""

import math

import numpy as np

from ..arena.kernel import kernel
from ..arena.panda.geometry import in_field, in_frame
from ..arena.panda.rules import RULES
from ..arena.panda.sensor import (
    IMPACT,
    LYING,
    RUSHER,
    SECTOR_RADIANS,
    SENSOR,
    TURNING,
    WALKER,
    bearing_of,
    distance_of,
    in_cone,
)
from ..arena.panda.state import Record
from ..arena.world import Array

TRACKS = 16
# A track is trusted less as it ages, and not at all after this many decisions.
FORGOTTEN_AFTER = 80

TRACK = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("seen_at", "i4"),  # 0: an empty line
        ("since", "i4"),  # when it was first seen with this look
        ("look", "i1"),
        ("missed", "i1"),  # looks at its place that found nothing
        ("floored", "?"),  # he saw the impact
        ("seized", "?"),  # he saw it begin, with no impact
    ],
    align=True,
)

PAGE = np.dtype(
    [
        ("now", "i4"),  # observations so far
        ("x", "f4"),
        ("y", "f4"),
        ("heading", "i4"),
        ("strode_at", "i4"),
        ("in_view", "i4"),  # pandas on their feet in the cone
        ("incident_at", "i4"),  # when he first saw the last sure incident; 0: none yet
    ],
    align=True,
)

_SECTOR_MIDDLES = (np.arange(SENSOR.sectors) - (SENSOR.sectors - 1) / 2) * SECTOR_RADIANS
_SECTOR_COSINES, _SECTOR_SINES = np.cos(_SECTOR_MIDDLES), np.sin(_SECTOR_MIDDLES)
_SAME_SPOT_PX = 6.0
_LOOP_PX = 45.0
# A stride can put a fence in the way for a moment, so it takes several to strike out a track.
_MISSES_WHILE_WALKING = 5


@kernel
def trust(page: Record, track: Record) -> float:
    return max(0.0, 1 - float(page.now - track.seen_at) / FORGOTTEN_AFTER) * (track.seen_at > 0)


@kernel
def relative(page: Record, track: Record) -> tuple[float, float]:
    return in_frame(page.heading, track.x - page.x, track.y - page.y)


@kernel
def _place_of(page: Record, seen: Record, look: int, sector: int) -> tuple[float, float]:
    distance = distance_of(seen.cone_near[look, sector], SENSOR.cone_px)
    # Within a sector the angle is small enough for the first terms of its sine and cosine.
    angle = seen.cone_side[look, sector] * SECTOR_RADIANS
    cosine, sine = 1 - angle * angle / 2, angle - angle * angle * angle / 6
    ahead = _SECTOR_COSINES[sector] * cosine - _SECTOR_SINES[sector] * sine
    right = _SECTOR_SINES[sector] * cosine + _SECTOR_COSINES[sector] * sine
    dx, dy = in_field(page.heading, ahead * distance, right * distance)
    return page.x + dx, page.y + dy


@kernel
def _nearest(tracks: Array, look: int, x: float, y: float, before: int) -> tuple[int, float]:
    """The nearest track of this look last seen before `before`, and its squared distance."""
    best, best_squared = 0, math.inf
    for index in range(TRACKS):
        track = tracks[index]
        squared = (track.x - x) ** 2 + (track.y - y) ** 2
        fits = (track.look == look) & (track.seen_at > 0) & (track.seen_at < before)
        if fits & (squared < best_squared):
            best, best_squared = index, squared
    return best, best_squared


@kernel
def _stalest(tracks: Array) -> int:
    stalest = 0
    for index in range(TRACKS):
        if tracks[index].seen_at < tracks[stalest].seen_at:
            stalest = index
    return stalest


@kernel
def _track_for(page: Record, tracks: Array, look: int, x: float, y: float) -> Record:
    """The track that this sighting continues, or a new one."""
    if look != WALKER:
        index, squared = _nearest(tracks, look, x, y, page.now + 1)
        if squared <= (_SAME_SPOT_PX if look == LYING else _LOOP_PX) ** 2:
            return tracks[index]
    index, squared = _nearest(tracks, WALKER, x, y, page.now)
    unseen = page.now - tracks[index].seen_at
    known = squared <= (RULES.rush_px + RULES.walk_px * unseen) ** 2
    track = tracks[index if known else _stalest(tracks)]
    if not known or look != WALKER:
        track.look = look
        track.since = page.now
        track.floored = False
        track.seized = known and unseen == 1
    return track


@kernel
def _note_cone(page: Record, tracks: Array, seen: Record) -> None:
    page.in_view = 0
    for look in range(IMPACT + 1):
        for sector in range(SENSOR.sectors):
            if seen.cone_near[look, sector] == 0:
                continue
            x, y = _place_of(page, seen, look, sector)
            noted = WALKER if look == RUSHER else LYING if look == IMPACT else look
            track = _track_for(page, tracks, noted, x, y)
            track.x, track.y, track.seen_at, track.missed = x, y, page.now, 0
            track.floored |= look == IMPACT
            page.in_view += noted == WALKER


@kernel
def _strike_out_missing(page: Record, tracks: Array, moved: bool) -> None:
    for index in range(TRACKS):
        track = tracks[index]
        if (track.look != LYING and track.look != TURNING) or track.seen_at == page.now:
            continue
        ahead, right = relative(page, track)
        if in_cone(ahead, right, SENSOR.cone_px):
            track.missed += 1 if moved else _MISSES_WHILE_WALKING
        if track.missed >= _MISSES_WHILE_WALKING or trust(page, track) == 0:
            track.look, track.seen_at = WALKER, 0


@kernel
def write_up(page: Record, tracks: Array, seen: Record) -> None:
    """Add one observation. It assumes nothing about which action was taken."""
    page.now += 1
    page.x, page.y = seen.to_west * SENSOR.place_px, seen.to_north * SENSOR.place_px
    page.heading = bearing_of(seen.heading_east, seen.heading_south)
    if seen.striding:
        page.strode_at = page.now
    _note_cone(page, tracks, seen)
    _strike_out_missing(page, tracks, seen.striding + seen.rolling > 0)
