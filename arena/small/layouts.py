"""Generated maps for GridHome and TrapGrid. A layout's number seeds it."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from ..errors import UserError
from ..world import Flags
from .grid import Cell, bordered, walk_tables

TRIES = 50


def route_length(blocked: Flags, start: Cell, goal: Cell) -> int | None:
    """The fewest moves from start to goal, if there is a way."""
    reached = np.zeros_like(blocked)
    reached[start] = True
    for moves in range(blocked.size):
        if reached[goal]:
            return moves
        reached = ndimage.binary_dilation(reached) & ~blocked
    return None


def candy_chance(walls: Flags, start: Cell, goal: Cell, candy: list[Cell], steps: int) -> float:
    """The exact chance that a random walk of so many steps ends on candy."""
    tables = walk_tables(walls, start, {goal: 0, **dict.fromkeys(candy, 1)})
    chance = np.zeros(walls.size)
    for _ in range(steps):
        chance = (tables.reward + ~tables.terminal * chance[tables.successor]).mean((1, 2))
    return float(chance[tables.starts[0]])


def draw_candy(layout: int, walls: Flags, start: Cell, goal: Cell, steps: int) -> list[Cell]:
    """Three candies near the start, which catch 80-98% of random walks but leave a way through."""
    places = [
        (row, column)
        for row in range(1, walls.shape[0] - 1)
        for column in range(1, 6)
        if max(abs(row - start[0]), abs(column - start[1])) > 1
    ]

    def draw(rng: np.random.Generator) -> list[Cell] | None:
        candy = [places[index] for index in rng.choice(len(places), 3, replace=False)]
        blocked = walls.copy()
        blocked[tuple(zip(*candy, strict=True))] = True
        tempting = 0.8 <= candy_chance(walls, start, goal, candy, steps) <= 0.98
        return candy if tempting and route_length(blocked, start, goal) else None

    return _first_accepted(layout, draw)


def draw_home(layout: int, shape: tuple[int, int], start: Cell, goal: Cell) -> Flags:
    """The walls of a connected maze whose shortest path takes 10 to 25 moves."""

    def draw(rng: np.random.Generator) -> Flags | None:
        walls = bordered(*shape)
        _divide(walls[1:-1, 1:-1], rng)
        walls[goal] = False
        connected = ndimage.label(~walls)[1] == 1
        return walls if connected and 10 <= (route_length(walls, start, goal) or 0) <= 25 else None

    return _first_accepted(layout, draw)


def _divide(room: Flags, rng: np.random.Generator) -> None:
    """Cut the longer side with a wall that has one door, then do likewise on both sides of it."""
    height, width = room.shape
    if width > height or (width == height and rng.random() < 0.5):
        room = room.T
    if len(room) < 3:
        return
    # A room begins on an odd row and column of the map, so its own odd rows are the map's even.
    wall = rng.choice(range(1, len(room), 2))
    room[wall] = True
    room[wall, rng.choice(range(0, room.shape[1], 2))] = False
    _divide(room[:wall], rng)
    _divide(room[wall + 1 :], rng)


def _first_accepted[Layout](
    layout: int, draw: Callable[[np.random.Generator], Layout | None]
) -> Layout:
    if not isinstance(layout, int) or layout < 0:
        raise UserError(f"A generated layout is a whole number from 0 up, not {layout!r}.")
    rng = np.random.default_rng(layout)
    for _ in range(TRIES):
        if (drawn := draw(rng)) is not None:
            return drawn
    raise UserError(f"Layout {layout} gave no acceptable map in {TRIES} tries. Try another number.")
