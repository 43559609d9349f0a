"""The part of a student's memory that has no weights, and reads only observations.

Each page keeps some numbers from step to step, and gives the first layer notes on them.
"""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from ..arena.mirror import Image, side_by_side
from ..arena.world import Flags, Floats, WorldSpec
from .chart import ChartPage
from .landmarks import LandmarksPage
from .shape import Shape


class Page(Protocol):
    senses: slice  # of a flat observation
    keeps: int  # an even count of numbers, which are zeros when an episode begins
    image: Image  # of its notes, in a mirror

    def take(
        self, sights: Floats, first: Flags, kept: Floats, notes: Floats, at: tuple[int, int]
    ) -> None:
        """Go through `sights` [time, games, senses]. Its own `kept` and `notes` begin `at`."""

    def traced(self, sights: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        """One step's notes and what is then kept, by the same code, for an exporter to follow."""


class Notepad:
    """What it keeps is [games, 2, width], so that it can ride beside the LSTM's memory."""

    def __init__(self, spec: WorldSpec, shape: Shape) -> None:
        self._pages: list[Page] = []
        if shape.landmarks.kinds:
            self._pages.append(LandmarksPage(spec, shape.landmarks))
        if shape.chart.rays:
            self._pages.append(ChartPage(spec, shape.chart))
        self.width = sum(page.keeps for page in self._pages) // 2
        self.image = side_by_side(*(page.image for page in self._pages))
        self.size = len(self.image)

    def read(self, observation: Tensor, kept: Tensor, first: Flags | None) -> tuple[Tensor, Tensor]:
        """Notes [time, games, size], and what is kept after the last step."""
        if torch.compiler.is_exporting():
            return self.traced(observation, kept)
        steps, games, _ = observation.shape
        after, notes = kept.cpu().numpy().copy(), np.zeros((steps, games, self.size), np.float32)
        first = np.zeros((steps, games), bool) if first is None else first
        rows, at = after.reshape(games, 2 * self.width), (0, 0)
        for page in self._pages:
            page.take(observation[..., page.senses].float().cpu().numpy(), first, rows, notes, at)
            at = at[0] + page.keeps, at[1] + len(page.image)
        return torch.from_numpy(notes).to(kept.device), torch.from_numpy(after).to(kept.device)

    def traced(self, observation: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        shares = kept.flatten(1).split_with_sizes([page.keeps for page in self._pages], 1)
        results = [
            page.traced(observation[0, :, page.senses].float(), share)
            for page, share in zip(self._pages, shares, strict=True)
        ]
        notes, after = (torch.cat(parts, 1) for parts in zip(*results, strict=True))
        return notes[None], after.view_as(kept)
