"""Drills: episodes that begin where one skill is needed. Nothing else about the game changes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from ..arena.errors import UserError, suggest
from ..arena.settings import Settings, plain
from ..arena.world import Start, World
from .skippable import Skippable


class Drill(Settings):
    """One of the world's drills by name, or a situation of the user's own."""

    name: str = Field(min_length=1)
    situation: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class DrillSettings(Settings):
    # Empty: all of the world's drills.
    practice: tuple[Drill, ...] = Field(default=(), max_length=100)
    # Blocked: each in turn, for equal shares of the time. Interleaved: a random one each episode.
    order: Literal["blocked", "interleaved"] = "interleaved"
    share: float = Field(default=0.5, gt=0, le=1)  # of the episodes
    # Whole games only, after this share of the budget.
    until: float = Field(default=0.5, gt=0, le=1)
    # Steps in a drill; by default the game's own limit.
    limit: int | None = Field(default=None, ge=1)


class Drills(Skippable):
    def __init__(self, settings: DrillSettings, world: World) -> None:
        self.settings = settings
        drills = settings.practice or [Drill(name=name) for name in world.drills]
        if not drills:
            raise UserError(
                f"{world.spec.name} has no drills of its own. "
                "Give each drill in 'practice' a name and a situation."
            )
        self.drills = [(drill.name, _situation(drill, world)) for drill in drills]

    def idle(self, progress: float) -> bool:
        return progress >= self.settings.until

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        settings = self.settings
        # A moment from an earlier episode can only be reached in that episode's situation.
        if self.idle(progress) or start.history is not None or rng.random() >= settings.share:
            return start
        turn = progress / settings.until if settings.order == "blocked" else rng.random()
        name, situation = self.drills[int(turn * len(self.drills))]
        return replace(
            start,
            situation={**start.situation, **situation},
            limit=settings.limit or start.limit,
            label=name,
        )


def _situation(drill: Drill, world: World) -> Mapping[str, Any]:
    if drill.situation is not None:
        world.check_situation(drill.situation, f"drill '{drill.name}'")
        return drill.situation
    for name, situation in world.drills.items():
        if plain(name) == plain(drill.name):
            return situation
    cure = suggest(drill.name, world.drills) if world.drills else "Give it a situation."
    raise UserError(f"{world.spec.name} has no drill '{drill.name}'. {cure}")
