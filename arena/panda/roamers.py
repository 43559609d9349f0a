"""What the other pandas do: walk, rush, fall, and get seized by incidents."""

import math

import numpy as np

from ..columns import columns
from ..dice import between, uniform, whole
from ..kernel import inlined
from ..lanes import as_bits, scratch
from ..world import Array
from .geometry import direction
from .obstacles import hidden, room
from .rosters import GAMES_AT_ONCE, ROSTER, all_of, enter, enter_games, entry, most_pandas
from .rules import RULES
from .state import Mode, Record


@inlined
def _set_off(
    game: Record, fences: Array, panda: Record, speed: float, dx: float, dy: float, decisions: int
) -> None:
    """Begin a straight walk or rush. It is cut short here, so that no step needs a fence test."""
    panda.left = int(room(game, fences, panda.x, panda.y, dx, dy, decisions * speed) / speed)
    speed *= panda.left > 0
    panda.vx, panda.vy = dx * speed, dy * speed


@inlined
def start_walk(game: Record, fences: Array, panda: Record) -> None:
    decisions = whole(panda, RULES.walk_decisions[0], RULES.walk_decisions[1])
    facing = between(panda, 0.0, math.tau)
    panda.mode, panda.facing = Mode.WALKING.value, facing
    dx, dy = direction(facing)
    _set_off(game, fences, panda, RULES.walk_px, dx, dy, decisions)


@inlined
def rush_along(game: Record, fences: Array, panda: Record, facing: float) -> None:
    panda.mode, panda.facing = Mode.RUSHING.value, facing
    dx, dy = math.cos(facing), math.sin(facing)
    _set_off(game, fences, panda, RULES.rush_px, dx, dy, RULES.rush_decisions)


@inlined
def start_rush(game: Record, fences: Array, panda: Record, x: float, y: float) -> None:
    rush_along(game, fences, panda, math.atan2(y - panda.y, x - panda.x))


@inlined
def _choose_again(game: Record, pandas: Array, fences: Array, index: int) -> None:
    panda = pandas[index]
    if uniform(panda) >= RULES.rush_chance:
        start_walk(game, fences, panda)
        return
    # Its own number and one past the last both stand for the hat, who counts twice.
    target = whole(panda, 0, game.pandas)
    if target == index or target == game.pandas:
        x, y = game.x, game.y
    else:
        other = pandas[target]
        # Pandas take their turns in order, so one before it will have moved by then.
        x, y = (other.x + other.vx, other.y + other.vy) if target < index else (other.x, other.y)
    start_rush(game, fences, panda, x, y)


@inlined
def _stop(panda: Record, mode: int, decisions: int) -> None:
    panda.mode = mode
    panda.left = decisions - 1  # this decision is its first
    panda.age = 0
    panda.vx = panda.vy = 0.0


@inlined
def seize(game: Record, panda: Record) -> None:
    """Begin an incident, and set the time of the next."""
    mode = Mode.SPINNING.value if uniform(game) < 0.5 else Mode.LOOPING.value
    if uniform(game) < game.sleeper_share:
        mode = Mode.SLEEPING.value
    _stop(panda, mode, whole(game, RULES.incident_decisions[0], RULES.incident_decisions[1]))
    panda.attended = panda.lapse = 0
    panda.multiplier = panda.escrow = panda.paid = 0.0
    game.next_incident = game.tick + whole(game, game.shortest_gap, game.longest_gap)


@inlined
def _seize_any_walker(game: Record, pandas: Array) -> int:
    """Returns its index, or -1: with nobody on their feet, the incident waits."""
    for _ in range(8):
        index = whole(game, 0, game.pandas - 1)
        if pandas[index].mode == Mode.WALKING:
            seize(game, pandas[index])
            return index
    return -1


@inlined
def _within(rusher: Record, body: Record, reach: float) -> bool:
    return bool((body.x - rusher.x) ** 2 + (body.y - rusher.y) ** 2 <= np.float32(reach * reach))


@inlined
def _reaches(game: Record, fences: Array, rusher: Record, body: Record, reach: float) -> bool:
    return _within(rusher, body, reach) and not hidden(
        game, fences, rusher.x, rusher.y, body.x, body.y
    )


@inlined
def _collide(game: Record, pandas: Array, fences: Array, rusher: Record) -> None:
    """A rush ends on the first body that it floors."""
    if _reaches(game, fences, rusher, game, RULES.floors_hat_px) and game.safe == game.floored == 0:
        game.floored = RULES.hat_floored_decisions
        game.knocks += 1
        game.knock_costs += RULES.knock_cost
        start_walk(game, fences, rusher)
        return
    near = 0  # counted first, since that needs no branch
    for index in range(game.pandas):
        near += _within(rusher, pandas[index], RULES.floors_roamer_px)
    if near == 1:  # itself
        return
    for index in range(game.pandas):
        other = pandas[index]
        if other.mode == Mode.WALKING and _reaches(
            game, fences, rusher, other, RULES.floors_roamer_px
        ):
            shortest, longest = RULES.roamer_floored_decisions
            _stop(other, Mode.FLOORED.value, whole(other, shortest, longest))
            start_walk(game, fences, rusher)
            return


@inlined
def _loop(game: Record, fences: Array, panda: Record) -> None:
    panda.facing += RULES.loop_turn_radians
    dx, dy = math.cos(panda.facing), math.sin(panda.facing)
    speed = room(game, fences, panda.x, panda.y, dx, dy, RULES.walk_px)
    panda.vx, panda.vy = dx * speed, dy * speed


@inlined
def _enter_busy(roster: Array, games: Array, pandas: Array) -> int:
    """Those who are rushing or seized, or about to choose again."""
    count = 0
    (crowd,) = columns(games, "pandas", GAMES_AT_ONCE)
    for index in range(most_pandas(games)):
        mode, left = columns(pandas[:, index], "mode left", GAMES_AT_ONCE)
        straight = (mode != Mode.RUSHING.value) & (mode < Mode.SLEEPING.value) & (left > 0)
        busy = as_bits(crowd > index) & ~as_bits(straight) & all_of(games)
        count = enter_games(roster, count, index, busy)
    return count


@inlined
def _steer(games: Array, pandas: Array, fences: Array, busy: Array) -> None:
    turners, choosers = scratch(np.int16, ROSTER), scratch(np.int16, ROSTER)
    turning = choosing = 0
    for place in range(len(busy)):
        number, index = entry(busy, place)
        panda = pandas[number, index]
        done, turns = panda.left <= 0, panda.mode >= Mode.SPINNING
        turning = enter(turners, turning, number, index, turns & (not done))
        choosing = enter(choosers, choosing, number, index, done)
    for place in range(turning):
        number, index = entry(turners, place)
        if pandas[number, index].mode == Mode.LOOPING:
            _loop(games[number], fences[number], pandas[number, index])
        else:
            pandas[number, index].facing += RULES.spin_turn_radians
    for place in range(choosing):
        number, index = entry(choosers, place)
        game, panda = games[number], pandas[number, index]
        if panda.mode >= Mode.SLEEPING:
            game.forfeits += panda.escrow
            panda.escrow = 0.0
        _choose_again(game, pandas[number], fences[number], index)


@inlined
def move_pandas(games: Array, pandas: Array, fences: Array, incidents: Array) -> int:
    """Enters those that are then incidents in a roster, and returns their count."""
    busy = scratch(np.int16, ROSTER)
    busy = busy[: _enter_busy(busy, games, pandas)]
    _steer(games, pandas, fences, busy)
    for number in range(len(games)):
        for index in range(games[number].pandas):
            panda = pandas[number, index]
            panda.x, panda.y = panda.x + panda.vx, panda.y + panda.vy
            panda.left, panda.age = panda.left - 1, panda.age + 1
    rushers, rushing, live = scratch(np.int16, ROSTER), 0, 0
    for place in range(len(busy)):
        number, index = entry(busy, place)
        mode = pandas[number, index].mode
        rushing = enter(rushers, rushing, number, index, mode == Mode.RUSHING)
        live = enter(incidents, live, number, index, mode >= Mode.SLEEPING)
    for place in range(rushing):
        number, index = entry(rushers, place)
        _collide(games[number], pandas[number], fences[number], pandas[number, index])
    for number in range(len(games)):
        if games[number].tick >= games[number].next_incident:
            index = _seize_any_walker(games[number], pandas[number])
            live = enter(incidents, live, number, index, index >= 0)
    return live
