"""The true state that a training-only critic and the audit may see, in the hat's own frame."""

import math

import numpy as np

from ..columns import columns
from ..kernel import inlined
from ..lanes import as_bits, lanes_of, put, roots, scratch, where
from ..world import Array
from .geometry import EAST, SOUTH, facing_frame, in_frame, length
from .hat import multiplier_at, sees
from .obstacles import hidden
from .rosters import GAMES_AT_ONCE, ROSTER, enter_games, entry, most_pandas
from .rules import RULES
from .sensor import SENSOR, in_cone
from .state import Mode, Record
from .survey import hats_of

TRUTH = np.dtype(
    [
        (name, "f4")
        for name in (
            "next_incident",
            "next_incident_soon",
            "hat_floored",
            # The live incident that could pay most. All zero when there is none.
            "live",
            "toward_ahead",
            "toward_right",
            "distance",
            "hidden",
            "visible",
            "attending",
            "asleep",
            "left",
            "slack",  # its time left, less the walk and the dwell still needed
            "multiplier",
            "progress",
            "worth",  # the pay still to come from walking there now
            # The nearest lying panda that he can see. Both are zero when there is none.
            "lying_asleep",  # positive for a sleeper, negative for a floored one
            "lying_left",
        )
    ]
    + [("crowd", "f4", 8)]  # pandas within the cone's range, at each bearing
)
TRUTH_SIZE = TRUTH.itemsize // 4
POINTS = 100.0  # the unit of `worth`
# Training has the student predict all of these, and telling a sleeper matters most.
_EMPHASIS = 2.0
_CROWDS = 8 * GAMES_AT_ONCE  # by bearing, then game
_COS_SIXTEENTH_TURN = math.cos(math.tau / 16)


@inlined
def watch_pay(watch: float, attended: int) -> float:
    """What so many more decisions of a watch pay, before its multiplier."""
    if watch < max(RULES.release_decisions - attended, 0):
        return 0.0
    half = RULES.half_rate_decisions
    pay = RULES.escrow_rate * half * math.log1p(watch / (half + attended))
    return pay + RULES.bounty * (attended < RULES.release_decisions)


@inlined
def prospect(panda: Record, walk_px: float) -> tuple[float, float, float]:
    """The pay, spare decisions and multiplier of watching an incident after this long a walk."""
    delay = max(walk_px, 0.0) / RULES.stride_px
    multiplier = panda.multiplier or multiplier_at(panda.age + delay)
    released = panda.attended >= RULES.release_decisions
    attended = panda.attended if released or panda.lapse + delay <= RULES.lapse_decisions else 0
    watch = panda.left - max(delay - 1, 0.0)
    slack = watch - max(RULES.release_decisions - attended, 0)
    if slack < 0:
        return 0.0, slack, multiplier
    pay = watch_pay(watch, attended) * multiplier
    return pay + panda.escrow * (attended > 0), slack, multiplier


@inlined
def _count_crowds(truths: Array, games: Array, pandas: Array, odd: Array) -> int:
    """Also enters those who lie or turn in the roster `odd`, and returns their count."""
    hats, crowds, count = hats_of(games), scratch(np.float32, _CROWDS), 0
    for at in range(_CROWDS):
        crowds[at] = 0
    for index in range(most_pandas(games)):
        x, y = columns(pandas[:, index], "x y", GAMES_AT_ONCE)
        (mode,) = columns(pandas[:, index], "mode", GAMES_AT_ONCE)
        there = hats.pandas > index
        is_odd = hats.real & as_bits(there & (mode >= Mode.FLOORED.value))
        count = enter_games(odd, count, index, is_odd)
        ahead, right = facing_frame(hats.east, hats.south, x - hats.x, y - hats.y)
        distance = roots(ahead * ahead + right * right)
        near = there & (distance <= SENSOR.cone_px)
        for bearing in range(8):
            along = ahead * EAST[bearing] + right * SOUTH[bearing]
            more = where(near & (along > distance * _COS_SIXTEENTH_TURN), 0.5, 0)
            at = bearing * GAMES_AT_ONCE
            put(crowds, at, lanes_of(crowds, at, GAMES_AT_ONCE) + more)
    for number in range(len(games)):
        for bearing in range(8):
            truths[number].crowd[bearing] = crowds[bearing * GAMES_AT_ONCE + number]
    return int(count)


@inlined
def _describe_incident(truth: Record, game: Record, fences: Array, panda: Record) -> None:
    """Unless one that could pay more is there already."""
    ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
    distance = max(length(ahead, right), 1e-3)
    pay, slack, multiplier = prospect(panda, distance - RULES.attend_px)
    if pay / POINTS < truth.worth:
        return
    truth.live = 1
    truth.toward_ahead = ahead / distance
    truth.toward_right = right / distance
    truth.distance = distance / SENSOR.cone_px
    truth.hidden = hidden(game, fences, game.x, game.y, panda.x, panda.y)
    truth.visible = in_cone(ahead, right, SENSOR.cone_px) * (1 - truth.hidden)
    truth.attending = truth.visible * (distance <= RULES.attend_px)
    truth.asleep = panda.mode == Mode.SLEEPING
    truth.left = panda.left / 100
    truth.slack = min(max(slack / 20, -1.0), 1.0)
    truth.multiplier = multiplier
    truth.progress = min(panda.attended / RULES.release_decisions, 1.0)
    truth.worth = pay / POINTS


@inlined
def describe(truths: Array, games: Array, pandas: Array, fences: Array) -> None:
    """Fill in `truths`, which must be all zeros, for at most `GAMES_AT_ONCE` games."""
    odd, nearest = scratch(np.int16, ROSTER), scratch(np.float64, GAMES_AT_ONCE)
    for number in range(len(games)):
        truth, game = truths[number], games[number]
        wait = game.next_incident - game.tick
        truth.next_incident = wait / 200
        truth.next_incident_soon = max(0.0, 1 - wait / 50)
        truth.hat_floored = game.floored / RULES.hat_floored_decisions
        nearest[number] = math.inf
    for place in range(_count_crowds(truths, games, pandas, odd)):
        number, index = entry(odd, place)
        truth, game, panda = truths[number], games[number], pandas[number, index]
        if panda.mode >= Mode.SLEEPING:
            _describe_incident(truth, game, fences[number], panda)
        distance = length(panda.x - game.x, panda.y - game.y)
        nearer = (panda.mode <= Mode.SLEEPING) & (distance < nearest[number])
        if nearer and sees(game, fences[number], panda, SENSOR.cone_px):
            nearest[number] = distance
            truth.lying_asleep = _EMPHASIS if panda.mode == Mode.SLEEPING else -_EMPHASIS
            truth.lying_left = panda.left / 100
