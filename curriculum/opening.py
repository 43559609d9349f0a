"""The teacher plays the opening of an episode, and hands over earlier and earlier."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from ..arena.errors import UserError
from ..arena.settings import Settings
from ..arena.world import Start, State, World
from .base import Outcome
from .skippable import EVERY_EPISODE, NO_EPISODE, Bar, Skippable


class OpeningSettings(Settings):
    # The first openings; by default half the time limit.
    steps: int | None = Field(default=None, ge=1)
    share: float = Field(default=0.5, gt=0, le=1)  # of the episodes
    # Openings have shrunk to nothing by this much budget.
    until: float = Field(default=0.5, gt=0, le=1)


class Opening(Skippable):
    def __init__(self, settings: OpeningSettings, world: World) -> None:
        self.settings = settings
        self.longest = float(settings.steps or (world.spec.horizon or 0) // 2)
        if not self.longest:
            raise UserError(
                f"{world.spec.name} states no time limit to measure the teacher's opening by. "
                "Set 'steps' under [opening]."
            )

    def idle(self, progress: float) -> bool:
        return progress >= self.settings.until

    def bar(self, progress: float) -> Bar:
        return NO_EPISODE if self.idle(progress) else EVERY_EPISODE

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        midway = start.history is not None or start.state is not None or start.limit is not None
        if self.idle(progress) or midway or rng.random() >= self.settings.share:
            return start
        return replace(start, opening=round(self.longest * (1 - progress / self.settings.until)))

    def hear(self, outcome: Outcome) -> None:
        # A teacher that finishes the game by itself leaves the student nothing to play.
        if outcome.start.opening and outcome.steps <= outcome.start.opening:
            self.longest = min(self.longest, max(0.9 * self.longest, outcome.steps - 1))

    def state(self) -> State:
        return {"longest": self.longest}

    def load_state(self, state: State) -> None:
        self.longest = state["longest"]
