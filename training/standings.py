"""A finished run's student beside its teachers, on the same fresh episodes."""

import dataclasses
from pathlib import Path

from ..arena.registry import PANDA
from .evaluation import Evaluation, evaluate
from .train import read_recipe


def standings(run: Path) -> list[Evaluation]:
    """The student comes first. The run's code must be trusted already."""
    recipe = read_recipe(run)
    rivals = ["expert", "honest", "still"] if recipe.env == PANDA else []
    if recipe.teacher not in (*rivals, "none"):
        rivals.append(recipe.teacher)
    student, *others = (evaluate(player, recipe.env) for player in (run, *rivals))
    return [dataclasses.replace(student, player="student"), *others]
