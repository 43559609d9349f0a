"""Incidents that might have been, from which training learns what a search is likely to earn.

A search finds a real incident once in a few hundred steps, so its reward is nearly all chance.
Phantoms are drawn as the next incident will be, and each stands for a small share of it. They lie
where they began, change nothing in the game, and pay when he first sees their spot.
"""

import numpy as np

from ..kernel import inlined, kernel
from ..world import Array, Flags, Ints
from .geometry import in_frame, length
from .hat import multiplier_at, sees
from .rules import RULES
from .sensor import SENSOR
from .state import Mode, Record
from .truth import POINTS, watch_pay

_PER_INCIDENT = 32
_DURATIONS = range(RULES.incident_decisions[0], RULES.incident_decisions[1] + 1)
# Past this age, no incident can still be watched for long enough to pay.
_LIFE = _DURATIONS[-1] - RULES.release_decisions
# What an incident pays on average, by its age when the watch begins.
_PAY = np.array(
    [
        multiplier_at(age) * np.mean([watch_pay(lasts - age, 0) for lasts in _DURATIONS])
        for age in range(_LIFE + 2)
    ]
)
_REACH_PX = 900.0  # the critic is told less and less of those out to here
_LEAST_UNFOUND = 0.05

PHANTOM = np.dtype([("x", "f4"), ("y", "f4"), ("born", "i4"), ("share", "f4")])
# In the full game, those of at most two incidents are there at once.
MOST_PHANTOMS = 2 * _PER_INCIDENT
SEARCH = np.dtype(
    [
        ("haunted", "?"),
        ("found", "?"),  # he has seen the latest real incident
        ("incident", "i4"),  # the panda that has it
        ("began", "i4"),
        ("next_incident", "i4"),  # as the game had it a step ago
        ("opens", "i4"),  # the first tick on which the awaited incident could begin
        ("drawn", "i4"),  # its phantoms so far
        ("turn", "i4"),  # the panda that had the last one
        ("count", "i4"),  # the phantoms that he has yet to see
        ("unfound", "f4"),  # the chance that his search has missed the awaited incident so far
    ],
    align=True,
)
# What the critic is told. Pay is in `POINTS`.
OUTLOOK = np.dtype(
    [
        (name, "f4")
        for name in (
            "pay",  # of the phantoms that the last step showed him
            "just_found",  # it showed him the real incident
            "unfound",
            "since_opening",
            "near_opening",
            "open",
            # The pay of those that he has yet to see.
            "waiting",
            "in_range",
            "in_reach",
            "reach_ahead",
            "reach_right",
        )
    ]
)


@inlined
def _add(search: Record, phantoms: Array, panda: Record, now: int, share: float) -> None:
    if search.count < len(phantoms):
        phantom = phantoms[search.count]
        phantom.x, phantom.y, phantom.born, phantom.share = panda.x, panda.y, now, share
        search.count += 1


@inlined
def _note_incident(search: Record, game: Record, pandas: Array) -> None:
    search.began, search.next_incident, search.found = game.tick, game.next_incident, False
    for index in range(game.pandas):
        if pandas[index].mode >= Mode.SLEEPING and pandas[index].age == 0:
            search.incident = index


@inlined
def _await_next(search: Record, game: Record) -> None:
    search.opens, search.drawn = search.began + game.shortest_gap, 0


@inlined
def _draw(search: Record, phantoms: Array, game: Record, pandas: Array) -> None:
    """Evenly over the ticks on which the incident could begin, and over the walkers in turn."""
    span = game.longest_gap - game.shortest_gap
    if game.tick > search.opens + span:
        _await_next(search, game)
    if game.tick == search.opens:
        search.unfound = 1
    if game.tick < search.opens + (search.drawn + 0.5) * span / _PER_INCIDENT:
        return
    search.drawn += 1
    for _ in range(game.pandas):
        search.turn = (search.turn + 1) % game.pandas
        if pandas[search.turn].mode == Mode.WALKING:
            _add(search, phantoms, pandas[search.turn], game.tick, 1 / _PER_INCIDENT)
            return


@inlined
def _look(outlook: Record, search: Record, phantoms: Array, game: Record, fences: Array) -> None:
    """Pay for the phantoms that he sees, and tell the critic of the rest."""
    for index in range(search.count - 1, -1, -1):
        phantom = phantoms[index]
        ahead, right = in_frame(game.heading, phantom.x - game.x, phantom.y - game.y)
        distance, age = max(length(ahead, right), 1.0), game.tick - phantom.born
        walk = max(distance - RULES.attend_px, 0.0) / RULES.stride_px
        pay = phantom.share * _PAY[min(int(age + walk), len(_PAY) - 1)] / POINTS
        if sees(game, fences, phantom, SENSOR.cone_px):
            outlook.pay += pay
            search.unfound = max(search.unfound - phantom.share, _LEAST_UNFOUND)
        elif age < _LIFE:
            near = min(max((_REACH_PX - distance) / (_REACH_PX - SENSOR.cone_px), 0.0), 1.0)
            outlook.waiting += 2 * pay
            outlook.in_range += 3 * pay * (distance <= SENSOR.cone_px)
            outlook.in_reach += 3 * pay * near
            outlook.reach_ahead += 3 * pay * near * ahead / distance
            outlook.reach_right += 3 * pay * near * right / distance
            continue
        search.count -= 1
        phantoms[index] = phantoms[search.count]


@inlined
def _sum_up(outlook: Record, search: Record, game: Record) -> None:
    since = (game.tick - search.opens) / _LIFE
    outlook.unfound, outlook.since_opening = search.unfound, since
    outlook.near_opening, outlook.open = max(1 - 2 * abs(since), 0.0), since >= 0


@kernel
def begin_searches(
    outlooks: Array,
    searches: Array,
    phantoms: Array,
    games: Array,
    pandas: Array,
    chosen: Ints,
    haunted: Flags,
) -> None:
    """Their records must be all zeros. The first incident could be with any panda."""
    for place in range(len(chosen)):
        number = chosen[place]
        search, game = searches[number], games[number]
        search.haunted, search.unfound, outlooks[number].unfound = haunted[place], 1, 1
        if search.haunted:
            _note_incident(search, game, pandas[number])
            _await_next(search, game)
            for index in range(game.pandas):
                _add(search, phantoms[number], pandas[number, index], 0, 1 / game.pandas)
            _sum_up(outlooks[number], search, game)


@kernel
def follow_searches(
    outlooks: Array, searches: Array, phantoms: Array, games: Array, pandas: Array, fences: Array
) -> None:
    """After a step. `outlooks` must be all zeros."""
    for number in range(len(games)):
        outlook, search, game = outlooks[number], searches[number], games[number]
        if not search.haunted:
            outlook.unfound = 1
            continue
        if game.next_incident != search.next_incident:
            _note_incident(search, game, pandas[number])
        _draw(search, phantoms[number], game, pandas[number])
        _look(outlook, search, phantoms[number], game, fences[number])
        real = pandas[number, search.incident]
        sought = real.mode >= Mode.SLEEPING and not search.found
        if sought and sees(game, fences[number], real, SENSOR.cone_px):
            search.found, outlook.just_found, search.unfound, search.count = True, 1, 1, 0
            _await_next(search, game)
        _sum_up(outlook, search, game)
