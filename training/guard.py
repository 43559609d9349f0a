"""The collapse guard: keeps the best student so far, and notices a statue forming."""

import math
from dataclasses import dataclass, field

from ..arena.world import Array

# Move mass under this share of the best student's is a reason to look at the score at once.
_SUSPECT_SHARE = 1 / 3


@dataclass
class Guard:
    weights: dict[str, Array] = field(default_factory=dict)  # of the best student
    score: float = -math.inf  # its score on the development episodes
    steps: int = 0
    move_mass: float = 0.0
    record: float = -math.inf  # the highest score seen
    record_error: float = 0.0

    def suspects(self, move_mass: float | None) -> bool:
        return move_mass is not None and move_mass < _SUSPECT_SHARE * self.move_mass

    def sees_statue(self, move_mass: float | None, score: float, error: float) -> bool:
        """It has stopped moving, and is clearly worse for it."""
        worse = score < self.record - 2 * math.hypot(error, self.record_error)
        return self.suspects(move_mass) and worse

    def prefers(self, score: float, error: float) -> bool:
        """Within noise of the record, the later student wins, or luck would pick an early one."""
        if score > self.record:
            self.record, self.record_error = score, error
        return score >= self.record - min(error, self.record_error) * math.sqrt(2)
