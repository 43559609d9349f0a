"""What the hat does, and what he is paid for it."""

import math

import numpy as np

from ..kernel import inlined, kernel
from ..lanes import scratch, where
from ..world import Array, Ints
from .geometry import EAST, SOUTH, in_frame, length
from .obstacles import hidden, room
from .rosters import ROSTER, enter, entry
from .rules import HOLD, ROLL, RULES, STRIDE
from .sensor import in_cone
from .state import Mode, Record


@inlined
def _advance(game: Record, fences: Array, way: int, distance: float) -> None:
    distance = room(game, fences, game.x, game.y, EAST[way], SOUTH[way], distance)
    game.x += EAST[way] * distance
    game.y += SOUTH[way] * distance


@inlined
def _stride(game: Record, pandas: Array, fences: Array, bearing: int) -> None:
    x, y = game.x, game.y
    game.heading = (game.heading + bearing) & 7
    _advance(game, fences, game.heading, RULES.stride_px)
    game.stride_costs += RULES.stride_cost
    before = after = math.inf  # to the nearest incident
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode >= Mode.SLEEPING:
            before = min(before, length(panda.x - x, panda.y - y))
            after = min(after, length(panda.x - game.x, panda.y - game.y))
    game.live_strides += before < math.inf
    game.aimed_strides += after < before


@inlined
def _roll(game: Record, fences: Array, bearing: int) -> None:
    _advance(game, fences, (game.heading + bearing) & 7, RULES.roll_px)
    game.safe = RULES.roll_safe_decisions
    game.cooldown = RULES.roll_cooldown_decisions
    game.roll_costs += RULES.roll_cost


@inlined
def act(games: Array, pandas: Array, fences: Array, actions: Ints) -> None:
    movers, count = scratch(np.int16, ROSTER), 0
    for number in range(len(games)):
        game, action = games[number], actions[number, 0]
        game.holds += action == HOLD
        game.strides += (action >= STRIDE) & (action < ROLL)
        game.rolls += action >= ROLL
        unable = (game.floored > 0) | ((action >= ROLL) & (game.cooldown > 0))
        game.did = where(unable, HOLD, action)
        game.floored = max(game.floored - 1, 0)
        game.cooldown = max(game.cooldown - 1, 0)
        game.safe = max(game.safe - 1, 0)
        count = enter(movers, count, number, 0, game.did != HOLD)
    for place in range(count):
        number, _ = entry(movers, place)
        game = games[number]
        if game.did >= ROLL:
            _roll(game, fences[number], game.did - ROLL)
        else:
            _stride(game, pandas[number], fences[number], game.did - STRIDE)


@kernel
def sees(game: Record, fences: Array, panda: Record, reach: float) -> bool:
    ahead, right = in_frame(game.heading, panda.x - game.x, panda.y - game.y)
    return in_cone(ahead, right, reach) and not hidden(
        game, fences, game.x, game.y, panda.x, panda.y
    )


@inlined
def multiplier_at(age: float) -> float:
    return RULES.half_value_age / (RULES.half_value_age + age)


@inlined
def _attend(game: Record, panda: Record) -> None:
    if panda.multiplier == 0:
        panda.multiplier = multiplier_at(panda.age)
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


@inlined
def _look_away(game: Record, panda: Record) -> None:
    panda.lapse += 1
    if panda.lapse > RULES.lapse_decisions and panda.attended < RULES.release_decisions:
        game.forfeits += panda.escrow
        panda.escrow = 0.0
        panda.attended = 0


@inlined
def settle_incident(game: Record, fences: Array, panda: Record) -> None:
    if game.floored == 0 and sees(game, fences, panda, RULES.attend_px):
        _attend(game, panda)
    else:
        _look_away(game, panda)


@inlined
def points(game: Record) -> float:
    """The ledger's balance. A step's reward is its change. Forfeits were never paid."""
    return float(game.pay - game.stride_costs - game.roll_costs - game.knock_costs)
