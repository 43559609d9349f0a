"""The honest teacher's notebook: all that it has worked out from its own observations."""

import numpy as np

from ..arena.kernel import kernel, lowest_bit
from ..arena.panda.geometry import in_field, in_frame
from ..arena.panda.rules import RULES
from ..arena.panda.sensor import (
    IMPACT,
    LYING,
    RUSHER,
    SECTOR_RADIANS,
    SENSOR,
    bearing_of,
    distance_of,
)
from ..arena.panda.state import Record
from ..arena.world import Array

# The first lines are for pandas that lie or turn, and the rest for those on their feet.
ODD_TRACKS = 4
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
def _place_of(page: Record, seen: Record, look: int, sector: int) -> tuple[float, float]:
    distance = distance_of(seen.cone_near[look, sector], SENSOR.cone_px)
    # Within a sector the angle is small enough for the first terms of its sine and cosine.
    angle = seen.cone_side[look, sector] * SECTOR_RADIANS
    cosine, sine = 1 - angle * angle / 2, angle - angle * angle * angle * (1 / 6)
    ahead = _SECTOR_COSINES[sector] * cosine - _SECTOR_SINES[sector] * sine
    right = _SECTOR_SINES[sector] * cosine + _SECTOR_COSINES[sector] * sine
    dx, dy = in_field(page.heading, ahead * distance, right * distance)
    return page.x + dx, page.y + dy


@kernel
def _nearest(tracks: Array, first: int, last: int, x: float, y: float) -> tuple[int, float]:
    """The nearest track on these lines, and its squared distance."""
    # The least of (distance's bits, line) needs no branches, which would be mispredicted.
    least = np.iinfo(np.int64).max
    here_x, here_y = np.float32(x), np.float32(y)
    for index in range(first, last):
        dx, dy = tracks[index].x - here_x, tracks[index].y - here_y
        least = min(least, int(np.float32(dx * dx + dy * dy).view(np.uint32)) * TRACKS + index)
    return least % TRACKS, float(np.uint32(least // TRACKS).view(np.float32))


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
def _walker_near(page: Record, tracks: Array, x: float, y: float) -> int:
    """The line of the panda that could have walked here since it was last seen, or -1."""
    index, squared = _nearest(tracks, ODD_TRACKS, TRACKS, x, y)
    unseen = page.now - tracks[index].seen_at
    reach = RULES.rush_px + 1 + RULES.walk_px * unseen
    return index if (tracks[index].seen_at > 0) & (unseen > 0) & (squared <= reach * reach) else -1


@kernel
def _note_walker(page: Record, tracks: Array, x: float, y: float) -> None:
    index = _walker_near(page, tracks, x, y)
    track = tracks[index if index >= 0 else _stalest(tracks, ODD_TRACKS, TRACKS)]
    track.x, track.y, track.seen_at = x, y, page.now
    page.in_view += 1


@kernel
def _note_odd(page: Record, tracks: Array, look: int, x: float, y: float) -> Record:
    index, squared = _nearest(tracks, 0, ODD_TRACKS, x, y)
    track = tracks[index]
    if track.look != look or squared > (_SAME_SPOT_PX if look == LYING else _LOOP_PX) ** 2:
        track = tracks[_stalest(tracks, 0, ODD_TRACKS)]
        track.look, track.since, track.floored, track.seized = look, page.now, False, False
        walker = _walker_near(page, tracks, x, y)
        if walker >= 0:
            track.seized = tracks[walker].seen_at == page.now - 1
            _strike_out(tracks[walker])
    track.x, track.y, track.seen_at = x, y, page.now
    return track


@kernel
def _note_cone(page: Record, tracks: Array, seen: Record) -> None:
    page.in_view = 0
    shown = 0
    for look in range(IMPACT + 1):
        for sector in range(SENSOR.sectors):
            shown |= (seen.cone_near[look, sector] > 0) << (look * SENSOR.sectors + sector)
    while shown:
        look, sector = divmod(lowest_bit(shown), SENSOR.sectors)
        shown &= shown - 1
        x, y = _place_of(page, seen, look, sector)
        if look <= RUSHER:
            _note_walker(page, tracks, x, y)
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
def write_up(page: Record, tracks: Array, seen: Record) -> None:
    """Add one observation. It assumes nothing about which action was taken."""
    page.now += 1
    page.x, page.y = seen.to_west * SENSOR.place_px, seen.to_north * SENSOR.place_px
    page.heading = bearing_of(seen.heading_east, seen.heading_south)
    page.strode_at = max(page.strode_at, page.now * int(seen.striding))
    _note_cone(page, tracks, seen)
    _strike_out_gone(page, tracks, seen.striding + seen.rolling > 0)
