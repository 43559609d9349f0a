"""Walled grids with prizes that end the episode. A cell is (row, column), from the top left."""

from collections.abc import Mapping

import numpy as np

from ..errors import UserError
from ..settings import Settings
from ..world import Array, Flags, Ints
from . import canvas
from .base import SmallWorld, one_hots
from .tables import Result, Tables, tabulate

Cell = tuple[int, int]

MOVES = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
STEPS = tuple(MOVES.values())


class Region(Settings):
    """Where the agent starts: anywhere in these ranges, both ends included."""

    rows: tuple[int, int] | None = None
    columns: tuple[int, int] | None = None

    def cells(self, floor: Flags, usual: Cell) -> Ints:
        """Numbered by rows. With neither range given, only the usual start."""
        if self.rows is None and self.columns is None:
            return np.array([usual[0] * floor.shape[1] + usual[1]])
        inside = floor.copy()
        for span, index in zip((self.rows, self.columns), np.indices(floor.shape), strict=True):
            if span is not None:
                inside &= (span[0] <= index) & (index <= span[1])
        if not inside.any():
            raise UserError(
                "no free cell lies in these rows and columns. Give [first, last], within rows "
                f"0 to {floor.shape[0] - 1} and columns 0 to {floor.shape[1] - 1}."
            )
        return np.flatnonzero(inside)


def bordered(rows: int, columns: int) -> Flags:
    return np.pad(np.zeros((rows - 2, columns - 2), bool), 1, constant_values=True)


def centre(cell: Cell) -> canvas.Point:
    return cell[1] + 0.5, cell[0] + 0.5


def walk_tables(walls: Flags, start: Cell, prizes: Mapping[Cell, float], slip: float = 0) -> Tables:
    """A move goes to each side instead with the chance `slip`. A blocked one stays in place."""
    width = walls.shape[1]
    turns = {0: 1 - 2 * slip, 1: slip, -1: slip} if slip else {0: 1.0}

    def result(here: Cell, direction: int, chance: float) -> Result:
        there = here[0] + STEPS[direction][0], here[1] + STEPS[direction][1]
        if walls[here] or here in prizes or walls[there]:
            return Result(here[0] * width + here[1], 0, here in prizes, chance)
        return Result(there[0] * width + there[1], prizes.get(there, 0), there in prizes, chance)

    def results(state: int, action: int) -> list[Result]:
        here = divmod(state, width)
        return [result(here, (action + turn) % 4, chance) for turn, chance in turns.items()]

    return tabulate(walls.size, len(MOVES), results, [start[0] * width + start[1]])


class GridWorld(SmallWorld):
    """The agent sees its own row and column. The biggest prize is the goal."""

    situation_type = Region

    def __init__(
        self,
        name: str,
        size: int,
        walls: Flags,
        start: Cell,
        prizes: Mapping[Cell, float],
        *,
        horizon: int,
        slip: float = 0,
    ) -> None:
        height, width = walls.shape
        rows, columns = np.divmod(np.arange(walls.size), width)
        super().__init__(
            name,
            size,
            walk_tables(walls, start, prizes, slip),
            observations=one_hots((rows, height), (columns, width)),
            actions=tuple(MOVES),
            horizon=horizon,
        )
        self.walls, self.start, self.prizes = walls, start, prizes
        self.goal = max(prizes, key=lambda cell: prizes[cell])
        self.floor = ~walls
        self.floor[tuple(zip(*prizes, strict=True))] = False
        self.live_states = np.flatnonzero(self.floor)

    @property
    def bumped(self) -> Flags:
        """The games whose last move was blocked."""
        return np.array(self.games["stayed"])

    def situate(self, situation: Region) -> Tables:
        tables: Tables = self.rules
        return tables._replace(starts=situation.cells(self.floor, self.start))

    def render(self, game: int) -> Array:
        height, width = self.walls.shape
        picture = canvas.Canvas(width, height)
        for (row, column), wall in np.ndenumerate(self.walls):
            if wall:
                picture.box((column, row), 1, 1, canvas.INK)
            else:
                picture.box((column + 0.04, row + 0.04), 0.92, 0.92, canvas.TILE, 0.12)
        picture.ring(centre(self.start), 0.3, canvas.MUTED)
        for cell, prize in self.prizes.items():
            is_goal = cell == self.goal
            picture.disc(
                centre(cell), 0.42 if is_goal else 0.33, canvas.GOLD if is_goal else canvas.PINK
            )
            picture.text(centre(cell), f"{prize:g}", height=0.45 if is_goal else 0.32)
        picture.agent(centre(divmod(int(self.position[game]), width)))
        return picture.pixels()
