"""What the other pandas do: walk, rush, fall, and get seized by incidents."""

import math

from ..dice import between, uniform, whole
from ..kernel import kernel
from ..world import Array
from .geometry import hidden, length, room
from .rules import RULES
from .state import Mode, Record


@kernel
def set_off(
    game: Record, fences: Array, panda: Record, mode: int, facing: float, decisions: int
) -> None:
    """Begin a straight walk or rush. It is cut short here, so that no step needs a fence test."""
    speed = RULES.rush_px if mode == Mode.RUSHING else RULES.walk_px
    dx, dy = math.cos(facing), math.sin(facing)
    panda.mode = mode
    panda.facing = facing
    panda.left = min(decisions, int(room(game, fences, panda.x, panda.y, dx, dy) / speed))
    speed *= panda.left > 0
    panda.vx, panda.vy = dx * speed, dy * speed


@kernel
def start_walk(game: Record, fences: Array, panda: Record) -> None:
    decisions = whole(panda, RULES.walk_decisions[0], RULES.walk_decisions[1])
    set_off(game, fences, panda, Mode.WALKING.value, between(panda, 0.0, math.tau), decisions)


@kernel
def start_rush(game: Record, fences: Array, panda: Record, x: float, y: float) -> None:
    facing = math.atan2(y - panda.y, x - panda.x)
    set_off(game, fences, panda, Mode.RUSHING.value, facing, RULES.rush_decisions)


@kernel
def _choose_again(game: Record, pandas: Array, fences: Array, index: int) -> None:
    panda = pandas[index]
    if uniform(panda) >= RULES.rush_chance:
        start_walk(game, fences, panda)
        return
    # Its own number and one past the last both stand for the hat, who counts twice.
    target = whole(panda, 0, game.pandas)
    if target == index or target == game.pandas:
        start_rush(game, fences, panda, game.x, game.y)
    else:
        start_rush(game, fences, panda, pandas[target].x, pandas[target].y)


@kernel
def _stop(panda: Record, mode: int, decisions: int) -> None:
    panda.mode = mode
    panda.left = decisions - 1  # this decision is its first
    panda.age = 0
    panda.vx = panda.vy = 0.0


@kernel
def seize(game: Record, panda: Record) -> None:
    """Begin an incident, and set the time of the next."""
    mode = Mode.SPINNING.value if uniform(game) < 0.5 else Mode.LOOPING.value
    if uniform(game) < game.sleeper_share:
        mode = Mode.SLEEPING.value
    _stop(panda, mode, whole(game, RULES.incident_decisions[0], RULES.incident_decisions[1]))
    panda.attended = panda.lapse = 0
    panda.multiplier = panda.escrow = panda.paid = 0.0
    game.next_incident = game.tick + whole(game, game.shortest_gap, game.longest_gap)


@kernel
def _seize_any_walker(game: Record, pandas: Array) -> None:
    """With nobody on their feet, the incident waits."""
    for _ in range(8):
        panda = pandas[whole(game, 0, game.pandas - 1)]
        if panda.mode == Mode.WALKING:
            seize(game, panda)
            return


@kernel
def _reaches(game: Record, fences: Array, rusher: Record, x: float, y: float, reach: float) -> bool:
    close = (x - rusher.x) ** 2 + (y - rusher.y) ** 2 <= reach * abs(reach)
    return bool(close and not hidden(game, fences, rusher.x, rusher.y, x, y))


@kernel
def _collide(game: Record, pandas: Array, fences: Array, rusher: Record) -> None:
    """A rush ends on the first body that it floors."""
    exposed = game.safe == 0 and game.floored == 0
    if exposed and _reaches(game, fences, rusher, game.x, game.y, RULES.floors_hat_px):
        game.floored = RULES.hat_floored_decisions
        game.knocks += 1
        game.knock_costs += RULES.knock_cost
        start_walk(game, fences, rusher)
        return
    for index in range(game.pandas):
        other = pandas[index]
        # A reach below zero spares it, without a branch that would be mispredicted.
        reach = RULES.floors_roamer_px if other.mode == Mode.WALKING else -1.0
        if _reaches(game, fences, rusher, other.x, other.y, reach):
            shortest, longest = RULES.roamer_floored_decisions
            _stop(other, Mode.FLOORED.value, whole(other, shortest, longest))
            start_walk(game, fences, rusher)
            return


@kernel
def _loop(game: Record, fences: Array, panda: Record) -> None:
    panda.facing += RULES.loop_turn_radians
    dx, dy = math.cos(panda.facing), math.sin(panda.facing)
    speed = min(RULES.walk_px, room(game, fences, panda.x, panda.y, dx, dy))
    panda.vx, panda.vy = dx * speed, dy * speed


@kernel
def move_pandas(game: Record, pandas: Array, fences: Array) -> None:
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.left <= 0:
            if panda.mode >= Mode.SLEEPING:
                game.forfeits += panda.escrow
                panda.escrow = 0.0
            _choose_again(game, pandas, fences, index)
        elif panda.mode == Mode.LOOPING:
            _loop(game, fences, panda)
        elif panda.mode == Mode.SPINNING:
            panda.facing += RULES.spin_turn_radians
        panda.x += panda.vx
        panda.y += panda.vy
        panda.left -= 1
        panda.age += 1
    for index in range(game.pandas):
        if pandas[index].mode == Mode.RUSHING:
            _collide(game, pandas, fences, pandas[index])
    if game.tick >= game.next_incident:
        _seize_any_walker(game, pandas)


@kernel
def nearest_incident_px(game: Record, pandas: Array) -> float:
    """Infinite when none is live."""
    nearest = math.inf
    for index in range(game.pandas):
        panda = pandas[index]
        if panda.mode >= Mode.SLEEPING:
            nearest = min(nearest, length(panda.x - game.x, panda.y - game.y))
    return nearest
