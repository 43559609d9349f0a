"""What the hat does, and what he is paid for it."""

import math

from ..kernel import kernel
from ..world import Array
from .geometry import EAST, SOUTH, hidden, in_frame, room
from .roamers import nearest_incident_px
from .rules import HOLD, ROLL, RULES, STRIDE
from .sensor import in_cone
from .state import Mode, Record


@kernel
def _advance(game: Record, fences: Array, way: int, distance: float) -> None:
    distance = min(distance, room(game, fences, game.x, game.y, EAST[way], SOUTH[way]))
    game.x += EAST[way] * distance
    game.y += SOUTH[way] * distance


@kernel
def _stride(game: Record, pandas: Array, fences: Array, bearing: int) -> None:
    before = nearest_incident_px(game, pandas)
    game.heading = (game.heading + bearing) & 7
    _advance(game, fences, game.heading, RULES.stride_px)
    game.stride_costs += RULES.stride_cost
    if before < math.inf:
        game.live_strides += 1
        game.aimed_strides += nearest_incident_px(game, pandas) < before


@kernel
def act(game: Record, pandas: Array, fences: Array, action: int) -> None:
    game.holds += action == HOLD
    game.strides += STRIDE <= action < ROLL
    game.rolls += action >= ROLL
    if game.floored > 0 or (action >= ROLL and game.cooldown > 0):
        action = HOLD
    game.did = action
    game.floored = max(game.floored - 1, 0)
    game.cooldown = max(game.cooldown - 1, 0)
    game.safe = max(game.safe - 1, 0)
    if action >= ROLL:
        _advance(game, fences, (game.heading + action - ROLL) & 7, RULES.roll_px)
        game.safe = RULES.roll_safe_decisions
        game.cooldown = RULES.roll_cooldown_decisions
        game.roll_costs += RULES.roll_cost
    elif action >= STRIDE:
        _stride(game, pandas, fences, action - STRIDE)


@kernel
def sees(game: Record, fences: Array, panda: Record, reach: float) -> bool:
    ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
    return in_cone(ahead, right, reach) and not hidden(
        game, fences, game.x, game.y, panda.x, panda.y
    )


@kernel
def _attend(game: Record, panda: Record) -> None:
    if panda.multiplier == 0:
        panda.multiplier = RULES.half_value_age / (RULES.half_value_age + panda.age)
    rate = RULES.escrow_rate / (1 + panda.attended / RULES.half_rate_decisions)
    panda.escrow += rate * panda.multiplier
    panda.attended += 1
    panda.lapse = 0
    if panda.attended == RULES.release_decisions:
        panda.escrow += RULES.bounty * panda.multiplier
    if panda.attended >= RULES.release_decisions:
        pay = min(panda.escrow, RULES.incident_pay_cap - panda.paid)
        panda.paid += pay
        panda.escrow = 0.0
        game.pay += pay


@kernel
def _look_away(game: Record, panda: Record) -> None:
    panda.lapse += 1
    if panda.lapse > RULES.lapse_decisions and panda.attended < RULES.release_decisions:
        game.forfeits += panda.escrow
        panda.escrow = 0.0
        panda.attended = 0


@kernel
def settle_incidents(game: Record, pandas: Array, fences: Array) -> None:
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode < Mode.SLEEPING:
            continue
        if game.floored == 0 and sees(game, fences, panda, RULES.attend_px):
            _attend(game, panda)
        else:
            _look_away(game, panda)


@kernel
def points(game: Record) -> float:
    """The ledger's balance. A step's reward is its change. Forfeits were never paid."""
    return float(game.pay - game.stride_costs - game.roll_costs - game.knock_costs)
