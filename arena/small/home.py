"""GridHome: find the way across a flat with a slippery floor."""

import numpy as np

from .grid import GridWorld
from .layouts import draw_home

START, GOAL = (1, 1), (2, 7)
SHAPE = (11, 13)

HOMES = {
    "A": """
        #############
        #....#......#
        #....#......#
        #....#......#
        #.##.####.###
        #...........#
        #.#######.#.#
        #.#.....#.#.#
        #.#.###.#.#.#
        #...#.......#
        #############
    """,
    "B": """
        #############
        #..#........#
        #..#....#...#
        #..#.###....#
        #...........#
        ###.#####.###
        #....#......#
        #.##.#.####.#
        #.#..#....#.#
        #...........#
        #############
    """,
}


class GridHome(GridWorld):
    """`layout` is "A", "B" or the number of a generated home."""

    drills = {  # noqa: RUF012
        "near_goal": {"rows": [1, 3], "columns": [6, 11]},
        "hallway": {"rows": [4, 5]},
    }

    def __init__(self, size: int, layout: str | int = "A") -> None:
        if isinstance(layout, str) and layout in HOMES:
            walls = np.array([list(row) for row in HOMES[layout].split()]) == "#"
        else:
            walls = draw_home(layout, SHAPE, START, GOAL)  # type: ignore[arg-type]
        super().__init__("GridHome-v0", size, walls, START, {GOAL: 1}, horizon=60, slip=0.05)
