"""The true state that a training-only critic and the audit may see, in the hat's own frame."""

import math

import numpy as np

from ..kernel import inlined
from ..world import Array
from .geometry import in_frame, length
from .hat import sees
from .obstacles import hidden
from .rules import RULES
from .sensor import SENSOR, bearing_of
from .state import Mode, Record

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
# Training has the student predict all of these, and telling a sleeper matters most.
_EMPHASIS = 2.0


@inlined
def prospect(panda: Record, walk_px: float) -> tuple[float, float, float]:
    """The pay, spare decisions and multiplier of watching an incident after this long a walk."""
    delay = max(walk_px, 0.0) / RULES.stride_px
    multiplier = panda.multiplier or RULES.half_value_age / (
        RULES.half_value_age + panda.age + delay
    )
    released = panda.attended >= RULES.release_decisions
    attended = panda.attended if released or panda.lapse + delay <= RULES.lapse_decisions else 0
    watch = panda.left - max(delay - 1, 0.0)
    slack = watch - max(RULES.release_decisions - attended, 0)
    if slack < 0:
        return 0.0, slack, multiplier
    half = RULES.half_rate_decisions
    pay = RULES.escrow_rate * half * math.log1p(watch / (half + attended))
    if not released:
        pay += RULES.bounty
    return pay * multiplier + panda.escrow * (attended > 0), slack, multiplier


@inlined
def _describe_company(truth: Record, game: Record, pandas: Array, fences: Array) -> None:
    nearest = math.inf
    for index in range(game.pandas):
        panda = pandas[index]
        ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
        squared = ahead * ahead + right * right
        if squared > SENSOR.cone_px**2:
            continue
        truth.crowd[bearing_of(ahead, right)] += 0.5
        lying = panda.mode == Mode.FLOORED or panda.mode == Mode.SLEEPING
        if lying and squared < nearest and sees(game, fences, panda, SENSOR.cone_px):
            nearest = squared
            truth.lying_asleep = _EMPHASIS if panda.mode == Mode.SLEEPING else -_EMPHASIS
            truth.lying_left = panda.left / 100


@inlined
def describe(truth: Record, game: Record, pandas: Array, fences: Array) -> None:
    """Fill in `truth`, which must be all zeros."""
    _describe_company(truth, game, pandas, fences)
    wait = game.next_incident - game.tick
    truth.next_incident = wait / 200
    truth.next_incident_soon = max(0.0, 1 - wait / 50)
    truth.hat_floored = game.floored / RULES.hat_floored_decisions
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode < Mode.SLEEPING:
            continue
        ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
        distance = max(length(ahead, right), 1e-3)
        pay, slack, multiplier = prospect(panda, distance - RULES.attend_px)
        if pay / 100 < truth.worth:
            continue
        truth.live = 1
        truth.toward_ahead = ahead / distance
        truth.toward_right = right / distance
        truth.distance = distance / SENSOR.cone_px
        truth.hidden = hidden(game, fences, game.x, game.y, panda.x, panda.y)
        truth.visible = sees(game, fences, panda, SENSOR.cone_px)
        truth.attending = truth.visible * (distance <= RULES.attend_px)
        truth.asleep = panda.mode == Mode.SLEEPING
        truth.left = panda.left / 100
        truth.slack = min(max(slack / 20, -1.0), 1.0)
        truth.multiplier = multiplier
        truth.progress = min(panda.attended / RULES.release_decisions, 1.0)
        truth.worth = pay / 100
