"""The tabular learners, their loop, and training small worlds through recipes."""

import signal
from pathlib import Path

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.small.base import SmallWorld
from tutelage.arena.small.home import GridHome
from tutelage.arena.small.pendulum import GrowingPendulum
from tutelage.arena.small.piano import Piano
from tutelage.arena.small.soccer import SoccerGrid
from tutelage.arena.small.tables import Result, tabulate
from tutelage.arena.small.trap import TrapGrid
from tutelage.curriculum.base import Curriculum
from tutelage.curriculum.coach import Coach, CoachSettings
from tutelage.curriculum.drills import Drills, DrillSettings
from tutelage.curriculum.lineage import Lineage, LineageSettings
from tutelage.students.table import TablePlayer, TableSettings
from tutelage.teachers.solvers import value_iteration
from tutelage.training.evaluation import evaluate
from tutelage.training.recipes.resolve import PRESETS, resolve
from tutelage.training.studies import blindfold
from tutelage.training.tabular import TableRun
from tutelage.training.train import Interrupted, resume, train

RECIPES = Path(__file__).parents[1] / "examples/recipes"


class Wage(SmallWorld):
    """One state, which pays 1 a step until time runs out."""

    def __init__(self, terminal=False):
        tables = tabulate(1, 1, lambda *_: [Result(0, 1, terminal)], [0])
        super().__init__("Wage", 1, tables, observations=np.eye(1), actions=["work"], horizon=3)

    def render(self, game):
        raise NotImplementedError


def learned(world, steps, curricula=(), **settings):
    run = TableRun(world, TableSettings(**settings), steps, 0, curricula)
    run.advance(steps)
    return run.table.values()


@pytest.mark.parametrize("method", ["plain", "replay", "dyna", "rmax"])
@pytest.mark.parametrize(("terminal", "value"), [(False, 10), (True, 1)])
def test_a_time_out_bootstraps_and_an_ending_does_not(method, terminal, value):
    values = learned(Wage(terminal), 2000, method=method, discount=0.9)
    assert values[0, 0] == pytest.approx(value, abs=0.02)


@pytest.mark.parametrize("method", ["replay", "dyna", "rmax"])
def test_planning_finds_the_exact_values(method):
    world = TrapGrid(1)
    values = learned(world, 5000, method=method, discount=0.9, initial=10, rate=0.5, exploration=0)
    start = world.tables.starts[0]
    exact = value_iteration(world.tables, 0.9)[start].max()
    assert values[start].max() == pytest.approx(exact, abs=0.02)


def test_a_linear_step_moves_each_of_three_features_by_the_whole_error():
    values = learned(Piano(1), 1, linear=True, rate=0.1, initial=3, discount=0)
    assert values.min() in (pytest.approx(3 - 0.9), pytest.approx(3 - 0.6))
    with pytest.raises(UserError, match="flags"):
        learned(GrowingPendulum(1), 1, linear=True)


@pytest.mark.parametrize(
    "make",
    [
        lambda world: [Drills(DrillSettings(limit=9), world)],
        lambda world: [Coach(CoachSettings(), world)],
        lambda world: [Lineage(LineageSettings(lives=3, ties="shortest"), world)],
    ],
)
def test_skipping_python_and_pausing_change_nothing(make):
    world = TrapGrid(1)
    paused = TableRun(world, TableSettings(), 5000, 0, make(world))
    paused.curve(250, 1)
    # A plain curriculum has to be asked and told about every episode.
    asked = learned(world, 5000, [*make(world), Curriculum()])
    assert asked.any() and np.array_equal(paused.table.values(), asked)


def test_the_navigator_needs_touch_and_its_own_home():
    def arrival(arm):
        arms = blindfold.STUDY.arms
        return np.mean([blindfold.trial(arms[arm], seed, False)["arrival"] for seed in range(4)])

    assert arrival("Touch in A") > 0.7 > 0.5 > max(arrival("Blind in A"), arrival("Touch in B"))


def test_a_table_that_does_not_fit_is_refused():
    with pytest.raises(UserError, match="does not fit"):
        TablePlayer({"values": learned(GridHome(1), 1)}, SoccerGrid(1))


def test_a_table_clones_the_solver(tmp_path):
    train("clone", env="SoccerGrid", student="table", steps=2000, out=tmp_path / "run")
    assert evaluate(tmp_path / "run", episodes=8).figures["optimum_share"] == 1


@pytest.mark.parametrize("student", ["table", "qnet"])
def test_resuming_is_exact_with_every_curriculum(student, tmp_path):
    recipe = {name: {} for name in ("drills", "coach", "opening", "lineage")}
    recipe["watching"] = {"guard": False, "probes": False, "evaluations": 1, "episodes": 2}
    choices = {"env": "TrapGrid", "teacher": "expert", "student": student, "steps": 4000}
    stops = [0.1, 0.35, 0.7]

    def stop(progress):
        if stops and progress.steps >= stops[0] * progress.budget:
            stops.pop(0)
            signal.raise_signal(signal.SIGINT)

    train(recipe, out=tmp_path / "alone", **choices)
    with pytest.raises(Interrupted):
        train(recipe, out=tmp_path / "stopped", report=stop, **choices)
    while stops:
        with pytest.raises(Interrupted):
            resume(tmp_path / "stopped", report=stop)
    resume(tmp_path / "stopped")
    alone, stopped = (tmp_path / run / "student.safetensors" for run in ("alone", "stopped"))
    assert alone.read_bytes() == stopped.read_bytes()


@pytest.mark.parametrize(
    ("control", "recipe", "steps"),
    [("soccer-whole", "soccer-drills", 40_000), ("trap-no-inheritance", "trap-lineage", None)],
)
def test_a_table_gains_from_the_example_curricula(control, recipe, steps, tmp_path):
    def total(name):
        choices = {"student": "table", "steps": steps}
        return sum(
            train(RECIPES / f"{name}.toml", out=tmp_path / f"{name}{n}", seed=n, **choices).score
            for n in range(4)
        )

    assert total(recipe) > total(control)


@pytest.mark.parametrize("student", ["recurrent", "qnet", "table"])
def test_every_small_preset_resolves(student):
    for name in {path.stem.partition(".")[0] for path in (PRESETS / "small").iterdir()}:
        assert resolve(name, env="Piano", student=student).recipe.student.kind == student
