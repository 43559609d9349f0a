import math
from pathlib import Path

import numpy as np
import pytest
import torch

from tutelage.arena.registry import make_world
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.monitoring.guard import MOST_RESCUES, Guard
from tutelage.training.monitoring.monitor import Monitor
from tutelage.training.monitoring.probes import Probes
from tutelage.training.processes.team import Team
from tutelage.training.processes.threads import single_threaded
from tutelage.training.recipes.resolve import resolve
from tutelage.training.storage.packing import pack, unpack

GAMES = Path(__file__).parents[1] / "examples/benchmarks/verdicts.py"
CLONING = 12_800


@pytest.fixture
def monitor(tiny, request):
    """A student that has just cloned a teacher who waits 97% of the time."""
    recipe = tiny(
        ladder=getattr(request, "param", None),
        student={"memory": 0},
        learning={"reward_scale": 1},
        watching={"probes": True, "guard": True, "episodes": 16},
        phases=[
            {"objective": "imitate", "steps": CLONING, "learning_rate": 0.05},
            {"objective": "reinforce", "steps": 3200},
        ],
    )
    job = resolve(recipe, env=f"{GAMES}:Pond", teacher=f"{GAMES}:angler")
    with single_threaded():
        watching = Monitor(NetworkTrainer(job, make_world(job.env, 8), Team()))
        while watching.trainer.steps < CLONING:
            watching.round(0)
        yield watching


def freeze(monitor):
    with torch.no_grad():
        monitor.trainer.student.output.bias[0] += 100
    points = len(monitor.points)
    while len(monitor.points) == points:
        monitor.round(0)


def finish(monitor):
    while not monitor.finished:
        monitor.round(0)
    return monitor.points[-1]


def test_a_student_that_rightly_holds_is_left_alone(monitor):
    last = finish(monitor)
    assert last["probe/move_mass"] < 0.06
    assert last["development/score"] > 2
    assert not monitor.events


def test_a_statue_is_named_at_the_next_probe_and_undone(monitor):
    best = monitor.guard.weights
    freeze(monitor)
    assert [event["kind"] for event in monitor.events] == ["collapse"]
    assert monitor.guard.weights is best
    assert all(np.array_equal(best[name], now) for name, now in monitor.trainer.weights().items())
    monitor.load_state(unpack(pack(monitor.state())))
    assert monitor.trainer.advance()["hand_off/pull"] > 0
    last = finish(monitor)
    assert last["development/score"] > 2
    assert last["hand_off/pull"] == 0
    assert len(monitor.events) == 1


def test_after_its_last_rescue_it_says_so_and_still_keeps_the_best(monitor):
    for _ in range(MOST_RESCUES + 1):
        freeze(monitor)
    assert finish(monitor)["development/score"] == 0
    assert len(monitor.events) == MOST_RESCUES + 1
    assert "can do no more" in monitor.events[-1]["text"]
    assert monitor.guard.score > 2


def test_a_statue_that_outscores_its_clone_is_still_a_statue():
    guard = Guard()
    guard.haven.prefers(-30, 3)
    guard.set_bar(still=-14, teacher=200)
    assert guard.is_statue(6, 3)
    assert not guard.is_statue(80, 3)
    guard.set_bar(still=10, teacher=5)
    assert guard.bar == -math.inf


@pytest.mark.parametrize(
    "monitor",
    [{"rungs": [{"name": "low"}], "gate": {"threshold": 1e6, "episodes": 2}, "check_every": 1}],
    indirect=True,
)
def test_below_the_top_of_a_ladder_standing_still_is_no_collapse(monitor):
    freeze(monitor)
    assert finish(monitor)["probe/move_mass"] < 1e-6
    assert [event["kind"] for event in monitor.events] == ["held"]


def test_a_statue_is_caught_by_its_own_strides_when_the_probe_rows_flatter_it(tiny, monkeypatch):
    flattering = {"probe/move_mass": 0.15, "probe/teacher_moves": 0.15}
    monkeypatch.setattr(Probes, "measure", lambda _: flattering)
    phases = [{"objective": "reinforce", "steps": 256, "learning_rate": 0}]
    job = resolve(tiny(watching={"probes": True, "guard": True, "episodes": 8}, phases=phases))
    watching = Monitor(NetworkTrainer(job, make_world(job.env, 8), Team()))
    freeze(watching)
    finish(watching)
    assert [event["kind"] for event in watching.events] == ["collapse"]


def test_an_untaught_student_is_not_taken_back_to_its_random_beginning(tiny):
    phases = [{"objective": "reinforce", "steps": 256, "learning_rate": 0}]
    watched = {"probes": True, "guard": True, "episodes": 8}
    job = resolve(tiny(teacher="none", watching=watched, phases=phases))
    watching = Monitor(NetworkTrainer(job, make_world(job.env, 8), Team()))
    freeze(watching)
    assert finish(watching)["development/move_share"] == 0
    assert not watching.events
