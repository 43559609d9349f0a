"""Runs stored by each release still open, on any processor. `stored/make.py` wrote them."""

import json
import shutil
from pathlib import Path

import pytest

from tutelage.training.evaluation import evaluate
from tutelage.training.recipes.resolve import resolve
from tutelage.training.storage.runs import RECIPE, STUDENT
from tutelage.training.train import resume

RUNS = sorted(recipe.parent for recipe in Path(__file__).parent.glob(f"stored/*/*/{RECIPE}"))
each_run = pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}-{run.name}")


def test_there_are_stored_runs():
    assert {"arena", "qnet", "table"} <= {run.name for run in RUNS}


@each_run
def test_a_stored_student_scores_as_it_did(run):
    """Other arithmetic may change some moves, so the two intervals need only overlap."""
    low, high = json.loads((run / "score.json").read_text())
    result = evaluate(run / STUDENT, episodes=32)
    assert result.score_low <= high + 1e-6 and low <= result.score_high + 1e-6


@each_run
def test_a_stored_run_resumes_from_its_checkpoint(run, tmp_path):
    steps = []
    progress = resume(
        shutil.copytree(run, tmp_path / "run"), report=lambda p: steps.append(p.steps)
    )
    assert progress.finished and steps[0] > 2000


@each_run
def test_a_stored_recipe_resolves(run):
    assert resolve(run / RECIPE).recipe.steps == 2200
