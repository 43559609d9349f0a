"""`diagnose`: whether, when and why a run went wrong."""

import dataclasses
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...arena.errors import UserError
from ...arena.registry import PANDA, built_in_name, make_world
from ...arena.seeds import Purpose
from ...arena.world import Array, Start, World
from ...students.network import ILLEGAL
from ...students.store import Card, build_network, read_student
from ..episodes import fresh_starts
from ..evaluation import games_for
from ..learning.trainer import Job
from ..monitoring.probe_rows import guide_of, play_rows
from ..players import find_player, student_maker
from ..processes.threads import single_threaded
from ..recipes.survey import survey
from ..storage.packing import unpack
from ..storage.runs import CHECKPOINT, STUDENT, existing_run, read_history
from ..train import job_of
from . import words
from .interventions import (
    PUSHES,
    Approach,
    Director,
    TeacherTurn,
    show,
    step_bias_sweep,
    worth_of_direction,
)
from .verdict import Findings, Verdict, judge, onset

_BUILT_IN_EPISODES = 512
_FEWEST_EPISODES, _MOST_EPISODES = 4, 256
_SECONDS = 25.0  # of play in a user's game
_DECISION_SECONDS = 20e-6
# Five players, the sweep, and both sides of the approach.
_PLAYS = 5 + (1 + len(PUSHES)) + 2


@dataclass(frozen=True)
class Diagnosis:
    run: Path
    verdict: Verdict
    began: int | None  # the step; 0 if it was never otherwise
    summary: str
    evidence: list[str]
    cures: list[str]
    findings: Findings

    def as_dict(self) -> dict[str, Any]:
        told = dataclasses.asdict(self)
        found = told.pop("findings")
        measured = {k: v for k, v in found.items() if k not in ("recipe", "points", "events")}
        return told | measured | {"run": str(self.run), "steps": self.findings.steps}


def _episodes(job: Job, points: list[dict[str, float]]) -> int:
    """As many as there is time for: a power of two, so that it seldom varies."""
    if built_in_name(job.env):
        return _BUILT_IN_EPISODES
    pace = survey(job, guide_of(job) or "random")
    length = max(pace.episode_steps, *(p.get("development/episode_steps", 0) for p in points), 1)
    affordable = _SECONDS / (_PLAYS * length * (pace.step_seconds + _DECISION_SECONDS))
    return int(np.clip(2 ** math.floor(math.log2(affordable)), _FEWEST_EPISODES, _MOST_EPISODES))


def _latest_weights(run: Path, card: Card, steps: float) -> dict[str, Array] | None:
    """The checkpoint's student, unless the saved one is later."""
    if card.shape.kind == "table" or not (run / CHECKPOINT).exists():
        return None
    try:
        trainer = unpack((run / CHECKPOINT).read_bytes())["members"][0]["trainer"]
        weights, reached = trainer["learner"]["weights"], trainer["counts"][0]
    except OSError, ValueError, KeyError:
        raise UserError(f"{run / CHECKPOINT} is damaged. Delete it to diagnose the rest.") from None
    own = {k.removeprefix("student."): w for k, w in weights.items() if k.startswith("student.")}
    return own if reached >= steps else None


def _director(job: Job, world: World, found: Findings) -> Director | None:
    if job.env == PANDA:
        return Approach(world)
    if (guide := guide_of(job)) is None:
        return None
    lengths = found.series("development/episode_steps") or [(0, 1)]
    return TeacherTurn(world, find_player(guide, job.env, trust=True).make, lengths[-1][1])


def _examine_student(
    run: Path, job: Job, world: World, starts: Sequence[Start], found: Findings
) -> Findings:
    card, saved = read_student(run / STUDENT)
    weights = _latest_weights(run, card, found.points[-1]["steps"] if found.points else 0) or saved
    if not all(np.isfinite(weight).all() for weight in weights.values()):
        return found
    student = student_maker(card, weights)
    more: dict[str, Any] = {"student": show(world, student(world), starts)}
    if any(not np.array_equal(saved[name], weights[name]) for name in saved):
        more["saved"] = show(world, student_maker(card, saved)(world), starts)
    actions = world.spec.actions
    if card.shape.kind != "table" and actions.choices:
        network, rows = build_network(card, weights), play_rows(job, world.spec)
        if "move" in actions.groups:
            more["sweep"] = step_bias_sweep(network, rows, world, starts)
        if not network.is_q:
            scores = rows.read_by(network).scores
            even = scores * (scores == ILLEGAL)
            entropy, most = (network.choices(each).entropy().mean() for each in (scores, even))
            more["entropy_share"] = float(entropy / most.clamp(min=1e-9))
    if director := _director(job, world, found):
        more["worth"] = worth_of_direction(world, student, director, starts)
    return dataclasses.replace(found, **more)


def examine(run: Path, job: Job) -> Findings:
    """Read a run's history, and have its latest student play beside the yardsticks."""
    history = read_history(run)
    episodes = _episodes(job, history["points"])
    starts = fresh_starts(job.recipe.seed, Purpose.PROBING, episodes, 1)
    with single_threaded(), closing(make_world(job.env, games_for(job.env, episodes))) as world:
        actions = world.spec.actions
        stands = actions.dials or "hold" in actions.groups
        players = {"random": "random", "still": stands and "still", "teacher": guide_of(job)}
        yardsticks: dict[str, Any] = {
            name: show(world, find_player(player, job.env, trust=True).make(world), starts)
            for name, player in players.items()
            if player
        }
        found = Findings(job.recipe, history["points"], history["events"], **yardsticks)
        if found.events and not (run / STUDENT).exists():  # it diverged in its first round
            return found
        return _examine_student(run, job, world, starts, found)


def diagnose(
    run: str | Path | None = None, *, env: Any = None, teacher: Any = None, trust: bool = False
) -> Diagnosis:
    """Diagnose a run, by default the latest, finished or not. Nothing in its folder changes.

    Pass `env` and `teacher` if they were Python objects.
    """
    folder = existing_run(run)
    found = examine(folder, job_of(folder, env=env, teacher=teacher, trust=trust))
    verdict = judge(found)
    began = onset(found, verdict)
    summary = f"{words.MEANINGS[verdict]} {words.beginning(found, began)}".strip()
    told = list(words.evidence(found, verdict)), list(words.cures(found, verdict))
    return Diagnosis(folder, verdict, began, summary, *told, found)
