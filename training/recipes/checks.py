"""Refuses a job that cannot work in its game, before any work is done."""

import itertools

import numpy as np

from ...arena.errors import UserError, suggest
from ...arena.registry import PANDA
from ...arena.world import World
from ...curriculum.ladder import LadderSettings
from ..episodes import Tally
from ..learning.course import Course
from ..learning.trainer import Job
from ..players import find_player

MAX_PARAMETERS = 20_000_000
MAX_ROUND_FLOATS = 500_000_000


def check_job(job: Job, world: World, source: str) -> None:
    recipe, spec = job.recipe, world.spec
    if recipe.student.kind == "table" and not spec.states:
        raise UserError(f"A table needs states that can be listed, and {spec.name} has too many.")
    if recipe.student.kind == "qnet" and len(spec.actions.choices) != 1:
        raise UserError(f"A Q-network needs one Discrete action, which {spec.name} lacks.")
    shape, learning = recipe.student, recipe.learning
    if (recipe.machine.workers or 1) > learning.games:
        raise UserError(f"{source}: each worker needs a game. Lower workers, or raise games.")
    widths = (spec.observation_size, *shape.encoder, 4 * shape.memory, *shape.head)
    layers = itertools.pairwise(filter(None, widths))
    if sum(a * b for a, b in layers) + 4 * shape.memory**2 > MAX_PARAMETERS:
        raise UserError(f"{source}: the student is over the limit of {MAX_PARAMETERS:,} weights.")
    shape.landmarks.columns(spec)
    if shape.chart.rays:
        shape.chart.layout(spec)
    if shape.reflex.rings:
        shape.reflex.layout(spec)
    check_rows(learning.games * learning.window, world, source)
    Course(recipe, world)
    if job.teacher != "none":
        find_player(job.teacher, job.env).make(world)


def check_rows(rows: int, world: World, source: str) -> None:
    if rows * world.spec.observation_size > MAX_ROUND_FLOATS:
        raise UserError(
            f"{source}: {rows:,} steps at once are over the limit of {MAX_ROUND_FLOATS:,} "
            "observed numbers. Lower games, window or store."
        )


def check_ladder(ladder: LadderSettings, job: Job, world: World, source: str) -> None:
    ladder.check(world, source)
    gates = [rung.gate or ladder.gate for rung in ladder.rungs]
    ledger = ("reward", "steps", *world.ledger(np.zeros(0, np.int64)))
    metrics = Tally({name: [1.0] for name in ledger}).figures(world)
    for metric in (gate.metric for gate in gates if gate.metric not in metrics):
        raise UserError(f"{source}: a gate cannot measure '{metric}'. {suggest(metric, metrics)}")
    relative = any(gate.threshold is None for gate in gates)
    if relative and job.teacher == "none" and job.env != PANDA:
        raise UserError(f"{source}: with no teacher to measure against, gates need a threshold.")
