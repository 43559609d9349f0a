"""The 3 × 3 grid: cells 0 to 8 by rows, with a goal in the corner and a hazard above it."""

import numpy as np

from ..world import Array
from . import canvas
from .base import SmallWorld, one_hots
from .grid import MOVES, STEPS, centre
from .tables import Result, tabulate

SIDE = 3
START, HAZARD, GOAL = 0, 5, 8
PRIZES = {GOAL: 10.0, HAZARD: -10.0}
MOVE_LIMIT = 24


class ThreeByThree(SmallWorld):
    """With `swapped`, the commands left and right each have the other's effect."""

    steps_per_second = 2

    def __init__(self, size: int, swapped: bool = False) -> None:
        def results(cell: int, command: int) -> list[Result]:
            if cell in PRIZES:
                return [Result(cell, 0, True)]
            step = np.multiply(STEPS[command], (1, -1 if swapped else 1))
            row, column = np.clip(divmod(cell, SIDE) + step, 0, SIDE - 1)
            there = int(row * SIDE + column)
            return [Result(there, PRIZES.get(there, -1.0), there in PRIZES)]

        cells = np.arange(SIDE * SIDE)
        super().__init__(
            "ThreeByThree-v0",
            size,
            tabulate(len(cells), len(MOVES), results, [START]),
            observations=one_hots((cells, len(cells))),
            actions=tuple(MOVES),
            horizon=MOVE_LIMIT,
        )
        self.live_states = np.setdiff1d(cells, list(PRIZES))

    def render(self, game: int) -> Array:
        picture = canvas.Canvas(SIDE, SIDE, cell=130)
        for cell in range(SIDE * SIDE):
            row, column = divmod(cell, SIDE)
            colour = {GOAL: canvas.GOLD, HAZARD: canvas.PINK}.get(cell, canvas.TILE)
            picture.box((column + 0.03, row + 0.03), 0.94, 0.94, colour, 0.1)
            picture.text((column + 0.14, row + 0.15), str(cell), height=0.14)
            if cell in PRIZES:
                picture.text(centre((row, column)), f"{PRIZES[cell]:+g}", height=0.32)
        picture.agent(centre(divmod(int(self.position[game]), SIDE)))
        return picture.pixels()
