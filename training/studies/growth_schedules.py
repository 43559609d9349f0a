"""The schedules by which the pendulum grows. Like every curriculum, they only choose starts."""

from collections import deque
from dataclasses import replace
from typing import Literal

import numpy as np

from ...arena.world import Start
from ...curriculum.base import Curriculum, Outcome
from ...curriculum.gate import judge

INFANT = 0.5
GROWN_AT = 0.6  # of the budget
SPURT, WINDOW, FALL_FREE = 0.05, 20, 0.7


class Timed(Curriculum):
    """Adult from `GROWN_AT` on: by a little each step, or in one jump between two episodes."""

    def __init__(self, shape: Literal["linear", "jump"], budget: int) -> None:
        self.pace = (1 - INFANT) / GROWN_AT if shape == "linear" else 0.0
        self.budget = budget

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        if progress >= GROWN_AT:
            return start
        body = {"size": INFANT + self.pace * progress, "growth": self.pace / self.budget}
        return replace(start, situation={**start.situation, **body})


class Gated(Curriculum):
    """Grows a little whenever a full window of episodes passes the ladders' gate on not falling."""

    def __init__(self) -> None:
        self.size = INFANT
        self.upright: deque[bool] = deque(maxlen=WINDOW)

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        return replace(start, situation={**start.situation, "size": self.size})

    def hear(self, outcome: Outcome) -> None:
        self.upright.append(not outcome.terminated)
        if len(self.upright) == WINDOW and judge(list(self.upright), FALL_FREE, 0.5).passed:
            self.size = min(self.size + SPURT, 1.0)
            self.upright.clear()
