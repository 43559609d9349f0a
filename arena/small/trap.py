"""TrapGrid: candy near the start ends the episode, and hides a far bigger prize."""

from .grid import GridWorld, bordered
from .layouts import draw_candy

START, GOAL = (5, 1), (5, 13)
CANDY = [(2, 3), (5, 5), (8, 3)]
GOAL_PRIZE, CANDY_PRIZE = 10.0, 0.3
HORIZON = 120


class TrapGrid(GridWorld):
    """`layout` is the number of a generated placing of the candy."""

    drills = {  # noqa: RUF012
        "near_goal": {"columns": [10, 13]},
        "past_candy": {"columns": [6, 9]},
    }

    def __init__(self, size: int, layout: int | None = None) -> None:
        walls = bordered(11, 15)
        candy = CANDY if layout is None else draw_candy(layout, walls, START, GOAL, HORIZON)
        prizes = {GOAL: GOAL_PRIZE, **dict.fromkeys(candy, CANDY_PRIZE)}
        super().__init__("TrapGrid-v0", size, walls, START, prizes, horizon=HORIZON)
