"""The honest teacher's notebook: all that it has worked out from its own observations."""

import math

import numpy as np

from ..arena.kernel import kernel, lowest_bit
from ..arena.lanes import Lanes, as_bits, filled, lanes_of, put, where
from ..arena.panda.geometry import in_field, in_frame
from ..arena.panda.rules import RULES
from ..arena.panda.sensor import (
    IMPACT,
    LYING,
    RUSHER,
    SECTOR_RADIANS,
    SENSOR,
    WALKER,
    bearing_of,
    distance_of,
)
from ..arena.panda.state import Record
from ..arena.world import Array

# The first lines are for pandas that lie or turn, and the rest for those on their feet.
ODD_TRACKS = 4
WALKING_TRACKS = 12
TRACKS = ODD_TRACKS + WALKING_TRACKS
# A track is trusted less as it ages, and not at all after this many decisions.
FORGOTTEN_AFTER = 80

TRACK = np.dtype(
    [
        ("x", "f4"),
        ("y", "f4"),
        ("seen_at", "i4"),  # 0: an empty line
        ("since", "i4"),  # when it was first seen with this look
        ("look", "i1"),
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
        ("found", "?"),  # he has seen an incident for sure
    ],
    align=True,
)

_SECTORS = SENSOR.sectors
_CELLS = (IMPACT + 1) * _SECTORS
# Working space for one game. For the walker in each sector: its place, and the nearest track to it.
DRAFT = np.dtype([(name, "f8", _SECTORS) for name in ("x", "y", "line", "squared")])

_SECTOR_MIDDLES = (np.arange(SENSOR.sectors) - (SENSOR.sectors - 1) / 2) * SECTOR_RADIANS
_SECTOR_COSINES, _SECTOR_SINES = np.cos(_SECTOR_MIDDLES), np.sin(_SECTOR_MIDDLES)
_NOWHERE = -1e6
_SAME_SPOT_PX = 6.0
_LOOP_PX = 45.0


@kernel
def trust(page: Record, track: Record) -> float:
    return max(0.0, 1 - float(page.now - track.seen_at) / FORGOTTEN_AFTER) * bool(track.seen_at)


@kernel
def relative(page: Record, track: Record) -> tuple[float, float]:
    return in_frame(page.heading, track.x - page.x, track.y - page.y)


@kernel
def _place(
    page: Record, near: Lanes, side: Lanes, east: Lanes, south: Lanes
) -> tuple[Lanes, Lanes]:
    """Of what a sector shows, whose middle points (east, south) from a heading due east."""
    distance = distance_of(near, SENSOR.cone_px)
    # Within a sector the angle is small enough for the first terms of its sine and cosine.
    angle = side * SECTOR_RADIANS
    cosine, sine = 1 - angle * angle / 2, angle - angle * angle * angle * (1 / 6)
    ahead, right = east * cosine - south * sine, south * cosine + east * sine
    dx, dy = in_field(page.heading, ahead * distance, right * distance)
    return page.x + dx, page.y + dy


@kernel
def _nearest(tracks: Array, first: int, last: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The nearest track on these lines, and its squared distance."""
    line, least = filled(x, first), filled(x, math.inf)
    for index in range(first, last):
        dx, dy = tracks[index].x - x, tracks[index].y - y
        squared = dx * dx + dy * dy
        line = where(squared < least, index, line)
        least = where(squared < least, squared, least)
    return line, least


@kernel
def _stalest(tracks: Array, first: int, last: int) -> int:
    least = np.iinfo(np.int64).max
    for index in range(first, last):
        least = min(least, tracks[index].seen_at * TRACKS + index)
    return least % TRACKS


@kernel
def _strike_out(track: Record) -> None:
    track.seen_at, track.x = 0, _NOWHERE


@kernel
def _could_have_come(page: Record, track: Record, squared: float) -> bool:
    """Whether it could have gone this far since it was last seen."""
    unseen = page.now - track.seen_at
    reach = RULES.rush_px + 1 + RULES.walk_px * unseen
    return bool((track.seen_at > 0) & (unseen > 0) & (squared <= reach * reach))


@kernel
def _note_walker(
    page: Record, tracks: Array, x: float, y: float, line: float, squared: float
) -> None:
    track = tracks[int(line)]
    if not _could_have_come(page, track, squared):
        track = tracks[_stalest(tracks, ODD_TRACKS, TRACKS)]
    track.x, track.y, track.seen_at = x, y, page.now
    page.in_view += 1


@kernel
def _note_odd(page: Record, tracks: Array, look: int, x: float, y: float) -> Record:
    line, squared = _nearest(tracks, 0, ODD_TRACKS, x, y)
    track = tracks[int(line)]
    if track.look != look or squared > (_SAME_SPOT_PX if look == LYING else _LOOP_PX) ** 2:
        track = tracks[_stalest(tracks, 0, ODD_TRACKS)]
        track.look, track.since, track.floored, track.seized = look, page.now, False, False
        line, squared = _nearest(tracks, ODD_TRACKS, TRACKS, x, y)
        walker = tracks[int(line)]
        if _could_have_come(page, walker, squared):
            track.seized = walker.seen_at == page.now - 1
            _strike_out(walker)
    track.x, track.y, track.seen_at = x, y, page.now
    return track


@kernel
def _draft_walkers(draft: Record, page: Record, tracks: Array, seen: Record) -> None:
    near, side = lanes_of(seen.cone_near, 0, _SECTORS), lanes_of(seen.cone_side, 0, _SECTORS)
    east, south = lanes_of(_SECTOR_COSINES, 0, _SECTORS), lanes_of(_SECTOR_SINES, 0, _SECTORS)
    x, y = _place(page, near, side, east, south)
    line, squared = _nearest(tracks, ODD_TRACKS, TRACKS, x, y)
    put(draft.x, 0, x)
    put(draft.y, 0, y)
    put(draft.line, 0, line)
    put(draft.squared, 0, squared)


@kernel
def _note_cone(draft: Record, page: Record, tracks: Array, seen: Record) -> None:
    page.in_view = 0
    shown = as_bits(lanes_of(seen.cone_near, 0, _CELLS) > 0)
    while shown:
        look, sector = divmod(lowest_bit(shown), _SECTORS)
        shown &= shown - 1
        if look == WALKER:
            x, y = draft.x[sector], draft.y[sector]
            _note_walker(page, tracks, x, y, draft.line[sector], draft.squared[sector])
            continue
        near, side = seen.cone_near[look, sector], seen.cone_side[look, sector]
        x, y = _place(page, near, side, _SECTOR_COSINES[sector], _SECTOR_SINES[sector])
        if look == RUSHER:
            line, squared = _nearest(tracks, ODD_TRACKS, TRACKS, x, y)
            _note_walker(page, tracks, x, y, line, squared)
        else:
            track = _note_odd(page, tracks, LYING if look == IMPACT else look, x, y)
            track.floored |= look == IMPACT


@kernel
def _strike_out_gone(page: Record, tracks: Array, moved: bool) -> None:
    """One that vanishes while he stands has got up. After a step, a fence may be in the way."""
    for index in range(ODD_TRACKS):
        track = tracks[index]
        unseen = page.now - track.seen_at
        if (track.seen_at > 0) & (((unseen == 1) & (not moved)) | (unseen > FORGOTTEN_AFTER)):
            _strike_out(track)


@kernel
def _turn_page(page: Record, seen: Record) -> None:
    page.now += 1
    page.x, page.y = seen.to_west * SENSOR.place_px, seen.to_north * SENSOR.place_px
    page.heading = bearing_of(seen.heading_east, seen.heading_south)
    page.strode_at = max(page.strode_at, page.now * int(seen.striding))


@kernel
def write_up(drafts: Array, pages: Array, tracks: Array, seen: Array) -> None:
    """Add an observation to each notebook. It assumes nothing about which action was taken.

    Each stage is done for all games before the next, so that their arithmetic overlaps.
    """
    for game in range(len(pages)):
        _turn_page(pages[game], seen[game])
    for game in range(len(pages)):
        _draft_walkers(drafts[game], pages[game], tracks[game], seen[game])
    for game in range(len(pages)):
        _note_cone(drafts[game], pages[game], tracks[game], seen[game])
        _strike_out_gone(pages[game], tracks[game], seen[game].striding + seen[game].rolling > 0)
