"""Probe rows: moments from a guide's games, each with its history, frozen for a whole run."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np
import torch

from ...arena.registry import PANDA, make_world
from ...arena.seeds import Purpose
from ...arena.world import Array, Flags, Floats, WorldSpec
from ...students.network import Network, Reading
from ..episodes import Quota, fresh_starts
from ..learning.trainer import Job
from ..players import find_player
from ..rollout import Record, Rollout
from .examiner import yardsticks

# A run reads its rows about 100 times, so one row for this many steps keeps that cheap.
# The arena's steps cost next to nothing, so there it takes more of them.
_STEPS_PER_ROW, _ARENA_STEPS_PER_ROW = 250, 2500
_FEWEST_ROWS, _MOST_ROWS = 256, 9600
_FEWEST_GAMES = 4
_MOST_NUMBERS = 2_000_000  # for images
_MOST_STEPS = 600


@dataclass(frozen=True)
class ProbeRows:
    """Arrays are [time, games, ...]. The guide is the honest teacher in the arena.

    Elsewhere it is the run's teacher, or random play if there is none.
    """

    observation: Floats
    truth: Floats  # only in the arena
    allowed: Flags
    first: Flags
    action: Array
    reward: Floats
    ended: Flags
    live: Flags

    def read_by(self, student: Network) -> Reading:
        """With its memory rebuilt from the start of each game."""
        observation = torch.from_numpy(self.observation).to(student.device)
        allowed = torch.from_numpy(self.allowed).to(student.device) if student.spec.masked else None
        memory = student.blank_memory(observation.shape[1])
        with torch.no_grad():
            return student.forward(observation, memory, self.first, allowed)


def guide_of(job: Job) -> object | None:
    """The teacher that a student is measured against."""
    teacher = yardsticks(job)[1]
    return None if teacher == "none" else teacher


def play_rows(job: Job, spec: WorldSpec) -> ProbeRows:
    """In a world of its own, on seeds of its own. Their number suits the run's budget."""
    # A few long stretches of a long game, or its opening would be all that the rows show.
    fewest = _FEWEST_GAMES * _MOST_STEPS if job.env == PANDA else _FEWEST_ROWS
    steps_per_row = _ARENA_STEPS_PER_ROW if job.env == PANDA else _STEPS_PER_ROW
    rows = int(np.clip(job.recipe.steps // steps_per_row, fewest, _MOST_ROWS))
    rows = min(rows, _MOST_NUMBERS // spec.observation_size)
    with closing(make_world(job.env, max(_FEWEST_GAMES, rows // _MOST_STEPS))) as world:
        steps = max(2, rows // world.size)
        starts = fresh_starts(job.recipe.seed, Purpose.PROBING, world.size * steps)
        guide = find_player(guide_of(job) or "random", job.env, trust=True).make(world)
        rollout = Rollout(world, guide, Quota(world, starts))
        record = Record(world, steps, with_truth=job.env == PANDA)
        for row in range(steps):
            rollout.step(record, row)
    return ProbeRows(**{name: getattr(record, name)[:steps] for name in ProbeRows.__annotations__})
