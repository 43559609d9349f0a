"""What the seven studies from andrewboldi/developmental-rl share."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..statistics import time_to_threshold
from ..tabular import TableRun
from .declaration import Curve, Measure

SOURCE = "andrewboldi/developmental-rl"
SUCCESS = Curve("success", "Share of greedy episodes won")

_QUICK_SHARE = 5


def scaled(budget: int, quick: bool) -> int:
    return budget // _QUICK_SHARE if quick else budget


def seeds(count: int) -> Sequence[int]:
    return range(100, 100 + count)


def learning_curve(run: TableRun, every: int, random_ties: bool = False) -> dict[str, Any]:
    """For a game that pays 1 for a win: 20 greedy episodes a checkpoint, and the first at 90%."""
    steps, games = run.curve(every, 20, random_ties)
    success = [played["total_reward"].mean() for played in games]
    t90 = time_to_threshold(steps, success, 0.9, run.budget)
    return {"steps": steps, "success": success, "t90": t90}


def t90(published: Mapping[str, float], budget: int) -> Measure:
    return Measure("t90", "Steps to 90% success", published, budget=budget)
