"""The honest teacher's notebook: all that it has worked out from its own observations."""

import math

import numpy as np

from ..arena.kernel import inlined, kernel
from ..arena.lanes import Lanes, as_bits, filled, lanes_of, only, put, scratch, where
from ..arena.panda.geometry import in_frame
from ..arena.panda.rosters import GAMES_AT_ONCE, ROSTER, enter, enter_indices, entry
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
# Working space for one game. For the walker in each sector: its place, and the nearest track to it.
_DRAFT = np.dtype([(name, "f4", _SECTORS) for name in ("x", "y", "line", "squared")])

# The middle of each sector as a unit vector in the field, for each heading.
_MIDDLES = np.add.outer(
    np.arange(8) * math.tau / 8, (np.arange(_SECTORS) - (_SECTORS - 1) / 2) * SECTOR_RADIANS
).ravel()
_MIDDLES_EAST, _MIDDLES_SOUTH = np.array([np.cos(_MIDDLES), np.sin(_MIDDLES)], np.float32)
_NOWHERE = -1e6
_SAME_SPOT_PX = 6.0
_LOOP_PX = 45.0


@kernel
def trust(page: Record, track: Record) -> float:
    return max(0.0, 1 - float(page.now - track.seen_at) * (1 / FORGOTTEN_AFTER)) * bool(
        track.seen_at
    )


@inlined
def relative(page: Record, track: Record) -> tuple[float, float]:
    return in_frame(page.heading, track.x - page.x, track.y - page.y)


@kernel
def _places(page: Record, seen: Record, look: int, sector: int, count: int) -> tuple[Lanes, Lanes]:
    """Where the bodies are that `count` sectors show."""
    cell, middle = look * _SECTORS + sector, page.heading * _SECTORS + sector
    distance = distance_of(lanes_of(seen.cone_near, cell, count), SENSOR.cone_px)
    # Within a sector the angle is small enough for the first terms of its sine and cosine.
    angle = lanes_of(seen.cone_side, cell, count) * SECTOR_RADIANS
    cosine, sine = 1 - angle * angle * 0.5, angle - angle * angle * (angle * (1 / 6))
    east = lanes_of(_MIDDLES_EAST, middle, count) * distance
    south = lanes_of(_MIDDLES_SOUTH, middle, count) * distance
    return page.x + east * cosine - south * sine, page.y + south * cosine + east * sine


@inlined
def _nearest(tracks: Array, first: int, last: int, x: Lanes, y: Lanes) -> tuple[Lanes, Lanes]:
    """The nearest track on these lines, and its squared distance."""
    line, least = filled(x, first), filled(x, np.float32(math.inf))
    for index in range(first, last):
        dx, dy = tracks[index].x - x, tracks[index].y - y
        squared = dx * dx + dy * dy
        line = where(squared < least, index, line)
        least = min(least, squared)
    return line, least


@inlined
def _stalest(tracks: Array, first: int, last: int) -> int:
    least = np.iinfo(np.int64).max
    for index in range(first, last):
        least = min(least, tracks[index].seen_at * TRACKS + index)
    return least % TRACKS


@inlined
def _strike_out(track: Record) -> None:
    track.seen_at, track.x = 0, _NOWHERE


@inlined
def _could_have_come(page: Record, track: Record, squared: float) -> bool:
    """Whether it could have gone this far since it was last seen."""
    unseen = page.now - track.seen_at
    reach = RULES.rush_px + 1 + RULES.walk_px * unseen
    return bool((track.seen_at > 0) & (unseen > 0) & (squared <= reach * reach))


@inlined
def _follow(page: Record, track: Record, x: float, y: float, squared: float) -> bool:
    """Move a track here, if it could have come."""
    came = _could_have_come(page, track, squared)
    # Writing to a spare costs less than a branch.
    moved = where(came, track, scratch(TRACK, 1)[0])
    moved.x, moved.y, moved.seen_at = x, y, page.now
    return came


@inlined
def _note_newcomer(page: Record, tracks: Array, x: float, y: float) -> None:
    track = tracks[_stalest(tracks, ODD_TRACKS, TRACKS)]
    track.x, track.y, track.seen_at = x, y, page.now


@inlined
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


@inlined
def _enter_shown(roster: Array, count: int, number: int, seen: Record, look: int) -> int:
    """Its entries' indices are cells of the cone."""
    shown = as_bits(lanes_of(seen.cone_near, look * _SECTORS, _SECTORS) > 0)
    return enter_indices(roster, count, number, look * _SECTORS, shown)


@inlined
def _note_walkers(pages: Array, tracks: Array, seen: Array) -> None:
    drafts, walkers, count = scratch(_DRAFT, GAMES_AT_ONCE), scratch(np.int16, ROSTER), 0
    for number in range(len(pages)):
        before, count = count, _enter_shown(walkers, count, number, seen[number], WALKER)
        pages[number].in_view = count - before
        x, y = _places(pages[number], seen[number], WALKER, 0, _SECTORS)
        put(drafts[number].x, 0, x)
        put(drafts[number].y, 0, y)
    for number in range(len(pages)):
        draft = drafts[number]
        x, y = lanes_of(draft.x, 0, _SECTORS), lanes_of(draft.y, 0, _SECTORS)
        line, squared = _nearest(tracks[number], ODD_TRACKS, TRACKS, x, y)
        put(draft.line, 0, line)
        put(draft.squared, 0, squared)
    newcomers, new = scratch(np.int16, ROSTER), 0
    for place in range(count):
        number, sector = entry(walkers, place)
        page, draft = pages[number], drafts[number]
        track = tracks[number, int(draft.line[sector]) % TRACKS]
        known = _follow(page, track, draft.x[sector], draft.y[sector], draft.squared[sector])
        new = enter(newcomers, new, number, sector, not known)
    for place in range(new):
        number, sector = entry(newcomers, place)
        draft = drafts[number]
        _note_newcomer(pages[number], tracks[number], draft.x[sector], draft.y[sector])


@inlined
def _place(page: Record, seen: Record, cell: int) -> tuple[float, float]:
    x, y = _places(page, seen, cell // _SECTORS, cell % _SECTORS, 1)
    return only(x), only(y)


@inlined
def _note_others(pages: Array, tracks: Array, seen: Array) -> None:
    rushers, odd, rushing, count = scratch(np.int16, ROSTER), scratch(np.int16, ROSTER), 0, 0
    for number in range(len(pages)):
        rushing = _enter_shown(rushers, rushing, number, seen[number], RUSHER)
        for look in range(LYING, IMPACT + 1):
            count = _enter_shown(odd, count, number, seen[number], look)
    for place in range(rushing):
        number, cell = entry(rushers, place)
        page, lines = pages[number], tracks[number]
        x, y = _place(page, seen[number], cell)
        line, squared = _nearest(lines, ODD_TRACKS, TRACKS, x, y)
        page.in_view += 1
        if not _follow(page, lines[int(line)], x, y, squared):
            _note_newcomer(page, lines, x, y)
    for place in range(count):
        number, cell = entry(odd, place)
        x, y = _place(pages[number], seen[number], cell)
        look = cell // _SECTORS
        track = _note_odd(pages[number], tracks[number], where(look == IMPACT, LYING, look), x, y)
        track.floored |= look == IMPACT


@inlined
def _strike_out_gone(page: Record, tracks: Array, moved: bool) -> None:
    """One that vanishes while he stands has got up. After a step, a fence may be in the way."""
    for index in range(ODD_TRACKS):
        track = tracks[index]
        unseen = where(track.seen_at > 0, page.now - track.seen_at, 0)
        if (unseen == where(moved, -1, 1)) | (unseen > FORGOTTEN_AFTER):
            _strike_out(track)


@inlined
def _turn_page(page: Record, seen: Record) -> None:
    page.now += 1
    page.x, page.y = seen.to_west * SENSOR.place_px, seen.to_north * SENSOR.place_px
    page.heading = bearing_of(seen.heading_east, seen.heading_south)
    page.strode_at = max(page.strode_at, page.now * int(seen.striding))


@inlined
def write_up(pages: Array, tracks: Array, seen: Array) -> None:
    """Add an observation to each of at most `GAMES_AT_ONCE` notebooks.

    It assumes nothing about which action was taken.
    """
    for number in range(len(pages)):
        _turn_page(pages[number], seen[number])
    _note_walkers(pages, tracks, seen)
    _note_others(pages, tracks, seen)
    for number in range(len(pages)):
        moved = seen[number].striding + seen[number].rolling > 0
        _strike_out_gone(pages[number], tracks[number], moved)
