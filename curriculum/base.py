"""The one interface of all curricula: choose a start, hear an outcome."""

from dataclasses import dataclass

import numpy as np

from ..arena.world import Array, Floats, Ints, Start, State


@dataclass(frozen=True)
class Outcome:
    """A finished episode. The arrays are there only for a curriculum that `wants_moves`."""

    start: Start
    total_reward: float
    steps: int
    terminated: bool  # False: it ran out of time
    # One row a step from the start on, the watched part of its history included.
    actions: Array | None = None  # [steps, parts]
    rewards: Floats | None = None
    positions: Ints | None = None  # the states acted from, where they can be listed


class Curriculum:
    """On its own, whole games and nothing else. The others refine the start that it is given."""

    wants_moves = False

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        """The start to play instead of `start`. `progress` runs from 0 to 1 over the budget."""
        return start

    def hear(self, outcome: Outcome) -> None:
        """Learn how an episode went."""

    def state(self) -> State:
        return {}

    def load_state(self, state: State) -> None:
        """Go back to a `state()`."""
