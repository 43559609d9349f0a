"""Lays out a new game from its seed and situation."""

import math
from typing import NamedTuple, get_args

import numpy as np

from ..dice import between, bits, uniform, whole
from ..kernel import inlined
from ..world import Array
from .obstacles import fence_axes, is_open_ground, room
from .roamers import rush_along, seize, start_rush, start_walk
from .rules import RULES
from .situation import FirstIncident, FirstRush, Situation
from .state import GAME, Record

_ANYWHERE = get_args(FirstIncident).index("anywhere")
_INCOMING, _WITNESSED = (get_args(FirstRush).index(name) for name in ("incoming", "witnessed"))

# Where a panda is put: bearing from his heading, its spread (radians), nearest and farthest (px).
_SPOTS = {
    "anywhere": (0, 0, 0, 0),
    "ahead": (0, 0.9, 220, 480),
    "behind": (math.pi, 1.2, 200, 450),
    "near": (0, math.pi, 60, 250),
    "far": (0, math.pi, 550, 900),
    "beside": (0, 0.8, 60, 170),
}
_INCIDENT_SPOTS = np.array([_SPOTS[name] for name in get_args(FirstIncident)], float)
_RUSHER_SPOT = np.array([0, math.pi, 150, 300], float)
_VICTIM_SPOT = np.array([0, 0.7, 220, 420], float)
_TRIES = 50


class Layout(NamedTuple):
    """A situation in the form that kernels take."""

    game: Array  # one blank record
    pandas: int
    fences: int
    first_incident: int
    first_rush: int


def layout_of(situation: Situation) -> Layout:
    game = np.zeros(1, GAME)
    for name in ("width", "height", "pandas", "fences", "sleeper_share"):
        game[name] = getattr(situation, name)
    game["shortest_gap"], game["longest_gap"] = situation.incident_every
    return Layout(
        game,
        situation.pandas,
        situation.fences,
        get_args(FirstIncident).index(situation.first_incident),
        get_args(FirstRush).index(situation.first_rush),
    )


@inlined
def _build_fences(game: Record, fences: Array) -> None:
    """Fences keep clear of the walls and, where there is room, of each other."""
    wanted, half = game.fences, RULES.fence_px / 2
    margin = half + 60
    for index in range(wanted):
        game.fences = index
        x = y = 0.0
        for _ in range(_TRIES):
            x = between(game, margin, game.width - margin)
            y = between(game, margin, game.height - margin)
            if is_open_ground(game, fences, x, y, half + 40):
                break
        fence = fences[index]
        fence.upright = uniform(game) < 0.5
        across, along = fence_axes(fence, x, y)
        fence.across, fence.low, fence.high = across, along - half, along + half
    game.fences = wanted


@inlined
def _free_place(game: Record, fences: Array) -> tuple[float, float]:
    edge = RULES.body_radius_px
    x = y = 0.0
    for _ in range(_TRIES):
        x, y = between(game, edge, game.width - edge), between(game, edge, game.height - edge)
        if is_open_ground(game, fences, x, y, 0.0):
            break
    return x, y


@inlined
def _put(game: Record, fences: Array, panda: Record, spot: Array) -> None:
    """Move a panda to a spot with a clear line to the hat, turning or moving him if he has none."""
    bearing, spread, nearest, farthest = spot[0], spot[1], spot[2], spot[3]
    for attempt in range(2 * _TRIES):
        angle = game.heading * math.tau / 8 + bearing + between(game, -spread, spread)
        dx, dy = math.cos(angle), math.sin(angle)
        distance = room(game, fences, game.x, game.y, dx, dy, between(game, nearest, farthest))
        panda.x, panda.y = game.x + dx * distance, game.y + dy * distance
        if distance >= nearest:
            return
        if attempt % 8 == 7:
            game.x, game.y = _free_place(game, fences)


@inlined
def _stage_collision(game: Record, fences: Array, rusher: Record, victim: Record) -> None:
    """The rush comes from the hat's side, and lands on the first decision."""
    _put(game, fences, victim, _VICTIM_SPOT)
    start_walk(game, fences, victim)
    facing = math.atan2(victim.y - game.y, victim.x - game.x)
    rusher.x = victim.x - math.cos(facing) * RULES.floors_roamer_px
    rusher.y = victim.y - math.sin(facing) * RULES.floors_roamer_px
    rush_along(game, fences, rusher, facing)


@inlined
def lay_out(game: Record, pandas: Array, fences: Array, first_incident: int, rush: int) -> None:
    """`game` holds its situation and its seed, in `dice`, and is otherwise zero."""
    _build_fences(game, fences)
    game.x, game.y = _free_place(game, fences)
    game.heading = whole(game, 0, 7)
    for index in range(game.pandas):
        panda = pandas[index]
        # Dice of its own keep its life the same, as far as can be, whatever the hat does.
        panda.dice = bits(game)
        panda.x, panda.y = _free_place(game, fences)
        start_walk(game, fences, panda)
    if first_incident != _ANYWHERE:
        _put(game, fences, pandas[0], _INCIDENT_SPOTS[first_incident])
    seize(game, pandas[0])
    if rush == _INCOMING:
        _put(game, fences, pandas[1], _RUSHER_SPOT)
        start_rush(game, fences, pandas[1], game.x, game.y)
    elif rush == _WITNESSED:
        _stage_collision(game, fences, pandas[1], pandas[2])
