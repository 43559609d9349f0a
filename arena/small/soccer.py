"""SoccerGrid: fetch the ball, carry it up the pitch and shoot. Only a goal pays."""

import functools
from typing import Literal

import numpy as np

from ..world import Array
from . import canvas
from .base import SmallWorld, one_hots
from .grid import MOVES, STEPS, Region, centre
from .tables import Result, Tables, tabulate

ROWS, COLUMNS = 7, 11
CELLS = ROWS * COLUMNS
CARRIED, SCORED = CELLS, CELLS + 1  # the ball is otherwise on a cell
BALL_STATES = CELLS + 2
KICKOFF, GOAL = (3, 0), (3, 10)
CENTRE_SPOT = 3 * COLUMNS + 5
SHOOT = len(MOVES)
RANGE = 5  # a shot from this far never scores

_BALLS = {"centre": [CENTRE_SPOT], "carried": [CARRIED], "anywhere": range(CARRIED + 1)}


class SoccerSituation(Region):
    ball: Literal["centre", "carried", "anywhere"] = "centre"


def _state(cell: int, ball: int) -> int:
    return cell * BALL_STATES + (CARRIED if ball == cell else ball)


def _results(state: int, action: int) -> list[Result]:
    cell, ball = divmod(state, BALL_STATES)
    row, column = divmod(cell, COLUMNS)
    if ball == SCORED:
        return [Result(state, terminal=True)]
    if action != SHOOT:
        row = min(max(row + STEPS[action][0], 0), ROWS - 1)
        column = min(max(column + STEPS[action][1], 0), COLUMNS - 1)
        return [Result(_state(row * COLUMNS + column, ball))]
    if ball != CARRIED:
        return [Result(state)]
    chance = max(0, 1 - max(abs(row - GOAL[0]), abs(column - GOAL[1])) / RANGE)
    return [Result(_state(cell, SCORED), 1, True, chance), Result(state, 0, True, 1 - chance)]


@functools.cache
def _tables() -> Tables:
    kickoff = _state(KICKOFF[0] * COLUMNS + KICKOFF[1], CENTRE_SPOT)
    return tabulate(CELLS * BALL_STATES, SHOOT + 1, _results, [kickoff])


class SoccerGrid(SmallWorld):
    """The agent sees its row and column, the loose ball's, and whether it carries the ball."""

    situation_type = SoccerSituation
    drills = {  # noqa: RUF012
        "shooting": {"columns": [8, 10], "ball": "carried"},
        "fetching": {"columns": [0, 4], "ball": "centre"},
    }

    def __init__(self, size: int) -> None:
        cells, balls = np.divmod(np.arange(CELLS * BALL_STATES), BALL_STATES)
        observations = one_hots(
            (cells // COLUMNS, ROWS),
            (cells % COLUMNS, COLUMNS),
            (balls // COLUMNS, ROWS),
            (np.where(balls < CELLS, balls % COLUMNS, -1), COLUMNS),
            (balls - CARRIED, 2),
        )
        super().__init__(
            "SoccerGrid-v0",
            size,
            _tables(),
            observations=observations,
            actions=(*MOVES, "shoot"),
            horizon=100,
        )
        self.live_states = np.flatnonzero((balls != SCORED) & (balls != cells))

    def situate(self, situation: SoccerSituation) -> Tables:
        cells = situation.cells(np.ones((ROWS, COLUMNS), bool), KICKOFF)
        starts = [_state(cell, ball) for cell in cells for ball in _BALLS[situation.ball]]
        return _tables()._replace(starts=np.array(starts, np.int64))

    def render(self, game: int) -> Array:
        picture = canvas.Canvas(COLUMNS + 1, ROWS, "#2c7047", cell=48)
        for column in range(COLUMNS):
            picture.box((column, 0), 1, ROWS, "#47a86c" if column % 2 else canvas.GREEN)
        chalk = "#d9f0e1"
        picture.line([(COLUMNS / 2, 0), (COLUMNS / 2, ROWS)], chalk)
        picture.ring((COLUMNS / 2, ROWS / 2), 1.2, chalk)
        picture.line([(COLUMNS, 1), (COLUMNS - 3, 1), (COLUMNS - 3, 6), (COLUMNS, 6)], chalk)
        picture.line([(COLUMNS, 0), (COLUMNS, ROWS)], chalk)
        net = [(COLUMNS, 2.5), (COLUMNS + 0.8, 2.5), (COLUMNS + 0.8, 4.5), (COLUMNS, 4.5)]
        picture.line(net, canvas.WHITE, 0.12)

        cell, ball = divmod(int(self.position[game]), BALL_STATES)
        x, y = centre(divmod(cell, COLUMNS))
        picture.agent((x, y))
        places = {CARRIED: (x + 0.3, y + 0.25), SCORED: (COLUMNS + 0.4, ROWS / 2)}
        place = places.get(ball, centre(divmod(ball, COLUMNS)))
        picture.disc(place, 0.2, canvas.WHITE)
        picture.ring(place, 0.2, canvas.INK, 0.03)
        picture.disc(place, 0.07, canvas.INK)
        return picture.pixels()
