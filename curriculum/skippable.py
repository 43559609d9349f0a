"""Lets a compiled loop play many episodes without asking a curriculum about each."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from .base import Curriculum


class Bar(NamedTuple):
    """An episode clears it with more reward, or with as much in fewer steps."""

    reward: float
    steps: int = 0


EVERY_EPISODE = Bar(-math.inf)
NO_EPISODE = Bar(math.inf)


def lowest(bars: Iterable[Bar]) -> Bar:
    return min(bars, key=lambda bar: (bar.reward, -bar.steps), default=NO_EPISODE)


class Skippable(Curriculum):
    """A curriculum that says which calls would change nothing. Making them anyway is harmless."""

    def idle(self, progress: float) -> bool:
        """Whether `choose` leaves every start and the dice alone, from now to the end."""
        return True

    def bar(self, progress: float) -> Bar:
        """`hear` ignores the episodes that do not clear this."""
        return NO_EPISODE
