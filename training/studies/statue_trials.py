"""One trial of the statue study: take a clone, hand it over to reward, and see what is left."""

import functools
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arena.panda.world import PandaWorld
from ...arena.seeds import Purpose
from ...arena.world import Start, State
from ...curriculum.ladder import read_ladder
from ...students.network import tensors_of
from ..diagnosis.interventions import Approach, Showing, show, step_bias_sweep, worth_of_direction
from ..diagnosis.verdict import Findings, Verdict, judge
from ..episodes import fresh_starts
from ..learning.network_trainer import NetworkTrainer
from ..learning.trainer import Job
from ..monitoring.monitor import Monitor
from ..monitoring.probe_rows import play_rows
from ..players import find_player
from ..processes.team import Team
from ..processes.threads import single_threaded
from ..recipes.resolve import merged, resolve

# Plain PPO has no KL to the clone, so the arm that reverses it is given a light one.
ANCHOR = {"anchor": (0.01, 0), "fade_over": 1 / 3}
# Written out, so that tuning the default recipe leaves the study as it is.
_PROTECTED_LEARNING = {
    **{"games": 1024, "window": 80, "optimiser": "muon", "discount": 0.995, "trace": 0.8},
    **{"value_weight": 1.0, "critic": "privileged", "foresight": 3.0},
}
_PROTECTED_PHASES: list[dict[str, Any]] = [
    {"objective": "warm_up", "steps": 1, "learning_rate": 4e-3, "minibatch": 32}
    | {"teacher_share": 0.5},
    {"objective": "reinforce", "steps": 5, "learning_rate": (4e-3, 0)}
    | {"pull": (0.1, 0), "fade_over": 0.5},
]
PUSH = 0.2
EPISODES = 512
_GRID = 40
_GATE_CHECKS = 10  # few, since they come out of a short budget
_QUICK = {"steps": 4000, "games": 16, "episodes": 4}


@dataclass(frozen=True)
class Arm:
    steps: int
    teacher: str = "expert"
    protected: bool = False
    ladder: bool = False
    anchored: bool = False
    trainer: type[NetworkTrainer] = NetworkTrainer
    learning: Mapping[str, float] = field(default_factory=dict)
    intervene: bool = False


@functools.cache
def _preset(name: str) -> dict[str, Any]:
    return resolve(name, workers=1).recipe.model_dump(exclude_none=True)


def _job(changes: Mapping[str, Any], seed: int, steps: int | None, quick: bool) -> Job:
    """The `statue` preset, with no guard and no development scores."""
    watching = {"evaluations": 1, "episodes": 2, "guard": False}
    recipe = merged(merged(_preset("statue"), {"watching": watching, "ladder": None}), changes)
    if quick:
        recipe, steps = merged(recipe, {"learning": {"games": _QUICK["games"]}}), _QUICK["steps"]
    return resolve(recipe, seed=seed, steps=steps)


@functools.cache
def _clone(teacher: str, seed: int, quick: bool) -> State:
    """Its weights and optimiser, shared by all arms that a process runs on this seed."""
    job = _job({"teacher": teacher, "phases": _preset("statue")["phases"][:1]}, seed, None, quick)
    trainer = NetworkTrainer(job, PandaWorld(job.recipe.learning.games), Team())
    while trainer.steps < job.recipe.steps:
        trainer.advance()
    return trainer.learner.state()


def _hand_off(arm: Arm, seed: int, quick: bool) -> Job:
    phases = [_preset("statue")["phases"][-1] | (ANCHOR if arm.anchored else {})]
    learning: Mapping[str, Any] = arm.learning
    if arm.protected:
        phases, learning = _PROTECTED_PHASES, _PROTECTED_LEARNING
    changes: dict[str, Any] = {"teacher": arm.teacher, "phases": phases, "learning": learning}
    if arm.ladder:
        changes["ladder"] = read_ladder("arena").model_dump() | {"check_every": 1 / _GATE_CHECKS}
        if quick:
            changes["ladder"] = merged(changes["ladder"], {"gate": {"episodes": 2}})
    return _job(changes, seed, arm.steps, quick)


def _starts(seed: int, quick: bool, times: int = 1) -> list[Start]:
    return fresh_starts(
        seed, Purpose.EVALUATION, times * (_QUICK["episodes"] if quick else EPISODES)
    )


@functools.cache
def _yardstick(player: str, seed: int, quick: bool) -> Showing:
    starts = _starts(seed, quick)
    world = PandaWorld(len(starts))
    return show(world, find_player(player).make(world), starts)


def _interventions(trainer: NetworkTrainer, seed: int, quick: bool) -> dict[str, Any]:
    starts = _starts(seed, quick)
    world = PandaWorld(len(starts))
    rows = play_rows(trainer.job, world.spec)
    # The float32 weights, since bfloat16 would round the bias.
    push = step_bias_sweep(trainer.master.student, rows, world, starts, [PUSH])[-1]
    worth = worth_of_direction(world, trainer.player, Approach(world), _starts(seed, quick, 2))
    return {
        "pushed_mass": 100 * push.move_mass,
        "pushed_score": push.showing.score,
        "approach": worth and worth.reward,
    }


@single_threaded()
def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    # Not the clone's seed, or the hand-off would play the clone's games again.
    job = _hand_off(arm, seed + 2**32, quick)
    trainer = arm.trainer(job, PandaWorld(job.recipe.learning.games), Team())
    clone, learner = _clone(arm.teacher, seed, quick), trainer.learner
    if arm.protected:  # its critic and its optimiser are new
        trainer.master.load_state_dict(tensors_of(clone["weights"]), strict=False)
        learner.refresh()
    else:
        learner.load_state(clone)
    monitor = Monitor(trainer)
    with closing(monitor.examiner):
        while not monitor.finished:
            monitor.round(0.0)
    starts = _starts(seed, quick)
    world = PandaWorld(len(starts))
    student = show(world, trainer.player(world), starts)
    random, still, honest = (
        _yardstick(name, seed, quick) for name in ("random", "still", "honest")
    )
    found = Findings(job.recipe, monitor.points, [], random, still, honest, student)
    steps, masses = np.array(found.series("probe/move_mass")).T
    grid = np.linspace(0, job.recipe.steps, _GRID + 1)
    return {
        "steps": grid,
        "masses": 100 * np.interp(grid, steps, masses),
        "first_mass": 100 * masses[0],
        "mass": 100 * masses[-1],
        "strides": 100 * (student.move_share or 0),
        "score": student.score,
        "aim": student.aim and 100 * student.aim,
        "statue": float(judge(found) is Verdict.STATUE),
        **(_interventions(trainer, seed, quick) if arm.intervene else {}),
    }
