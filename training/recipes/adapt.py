"""Fills in what a recipe leaves open, to suit this machine and this game."""

from collections.abc import Mapping
from typing import Any

import torch

from ...arena.errors import UserError
from ...arena.registry import PANDA, built_in_name
from ...arena.world import World
from ..learning.precision import has_fast_bfloat16
from ..learning.trainer import Job
from ..processes.launch import launched_size
from ..processes.spares import cores
from .recipe import Machine, Recipe
from .suit import suited

# Smaller shares of the batch spend their time on overhead.
_LEAST_GAMES_PER_WORKER = 128


def _machine(job: Job, most_workers: int) -> Machine:
    given = job.recipe.machine
    on_cpu = given.device == "cpu"
    if not on_cpu and (torch.device(given.device).index or 0) >= torch.cuda.device_count():
        raise UserError(f"torch finds no {given.device} device here. Leave out --device.")
    workers = max(1, min(cores(), most_workers)) if on_cpu else 1
    low = on_cpu and job.env == PANDA and has_fast_bfloat16()
    return Machine(
        workers=launched_size() or given.workers or workers,
        precision=given.precision or ("bfloat16" if low else "float32"),
        device=given.device,
    )


def adapt(job: Job, world: World, own: Mapping[str, Any]) -> Recipe:
    """`world` is one game to try things in. `own` is what the user wrote, which must stand."""
    recipe, most_workers = job.recipe, job.recipe.learning.games // _LEAST_GAMES_PER_WORKER
    # A recipe that states its format has been resolved already.
    if not built_in_name(job.env) and "format" not in own:
        recipe, most_workers = suited(job, world, own)
    return recipe.model_copy(update={"machine": _machine(job, most_workers)})
