"""Replays a lineage's advice into windows that a newborn network can clone."""

import dataclasses
from collections.abc import Sequence
from contextlib import closing

import torch

from ...arena.world import Start
from ..episodes import Quota
from ..processes.team import Team
from .collector import Collector
from .model import Model
from .trainer import Job
from .windows import Windows


def advice_windows(job: Job, model: Model, advice: Sequence[Start], team: Team) -> Windows | None:
    """One window for each sequence. None if no member of the team has any advice."""
    if not team.totals(len(advice))[0]:
        return None
    # A member without advice still takes part in the updates, with nothing live.
    starts = list(advice) or [Start(0)]
    lengths = torch.tensor([start.history.watched if start.history else 0 for start in starts])
    learning = job.recipe.learning.model_copy(update={"window": max(int(lengths.max()), 1)})
    with closing(job.training_world(len(starts))) as world:
        windows = Collector(world, model, Quota(world, starts), None, learning).collect(None, False)
    advised = (torch.arange(learning.window)[:, None] < lengths).to(windows.live.device)
    same_episode = windows.first[:-1].cumsum(0) == 1
    return dataclasses.replace(windows, label=windows.action, live=advised & same_episode)
