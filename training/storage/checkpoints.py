"""A run's checkpoint: every member's state, with the recipe and the game that it belongs to."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...arena.errors import UserError
from ...arena.files import require_known_format, write_atomically
from ...arena.world import State
from ...students.store import Card, require_same_game
from ..learning.trainer import Trainer
from ..recipes.recipe import Recipe
from .packing import pack, unpack
from .runs import CHECKPOINT, RECIPE

FORMAT = 1
# These say where and how a run computes, and nothing saved depends on them.
_FREE: Any = {"env": True, "teacher": True, "code": True, "machine": {"device", "precision"}}


class CheckpointError(UserError):
    """The checkpoint cannot be used as things stand."""


@dataclass(frozen=True)
class Checkpoint:
    seconds: float  # of training so far
    members: list[State]


def write_checkpoint(run: Path, trainer: Trainer, checkpoint: Checkpoint) -> None:
    about = {"recipe": trainer.recipe.model_dump(), "card": trainer.card.model_dump_json()}
    write_atomically(run / CHECKPOINT, pack({"format": FORMAT, **about, **vars(checkpoint)}))


def read_checkpoint(run: Path, trainer: Trainer) -> Checkpoint | None:
    """Kernels trust what they are given, so a state that may not fit `trainer` is refused."""
    try:
        return _read(run, trainer) if (run / CHECKPOINT).exists() else None
    except UserError as error:
        raise CheckpointError(str(error)) from None


def _read(run: Path, trainer: Trainer) -> Checkpoint:
    path = run / CHECKPOINT
    try:
        saved = unpack(path.read_bytes())
        found = saved["format"]
    except ValueError, KeyError:
        raise UserError(f"{path} is damaged. Delete it to train again from the start.") from None
    require_known_format(found, FORMAT, path)
    require_same_game(Card.model_validate_json(saved["card"]).world, trainer.world.spec)
    # Through validation, so that 0 and 0.0 are alike and a later release adds its defaults.
    before, now = (
        Recipe.parse(recipe, str(path)).model_dump(exclude=_FREE)
        for recipe in (saved["recipe"], trainer.recipe.model_dump())
    )
    for place, old, new in _changes(before, now, ""):
        change = f"{run / RECIPE}{place} was {old!r} at the checkpoint, and is {new!r} now."
        if not (isinstance(old, float) and isinstance(new, float)):
            raise UserError(f"{change} Put it back: only rates and weights may change in a run.")
        logging.getLogger("tutelage").warning(change)
    return Checkpoint(saved["seconds"], saved["members"])


def _changes(old: Any, new: Any, place: str) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _changes(old[key], new[key], f"{place}, {key}")
    elif isinstance(old, tuple) and isinstance(new, tuple) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from _changes(*pair, f"{place} {number}")
    elif old != new:
        yield place, old, new
