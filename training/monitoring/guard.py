"""The collapse guard: keeps the best student so far, and notices a statue forming."""

import math
from dataclasses import dataclass, field

from ...arena.world import Array

# A student that moves less than this share as much as its teacher has stopped.
STOPPED_SHARE = 1 / 3
# One that closes less than this share of the gap from a baseline to its teacher has not learned.
LEARNED_SHARE = 1 / 4
MOST_RESCUES = 3
# Between evaluations, a stopped student is scored again when its move mass falls by this factor.
_FURTHER_FALL = 0.7


@dataclass
class Kept:
    """The best of the students offered to it, by their scores on the development episodes."""

    weights: dict[str, Array] = field(default_factory=dict)
    score: float = -math.inf
    steps: int = 0
    move_mass: float = 0.0
    record: float = -math.inf  # the highest score offered
    record_error: float = 0.0

    def prefers(self, score: float, error: float) -> bool:
        """Within noise of the record, the later student wins, or luck would pick an early one."""
        if score > self.record:
            self.record, self.record_error = score, error
        # A record without spread, such as a perfect score, was no luck.
        noise = min(math.hypot(error, self.record_error), 5 * self.record_error)
        return score >= self.record - noise

    def clearly_beats(self, score: float, error: float) -> bool:
        return score < self.record - 2 * math.hypot(error, self.record_error)


@dataclass
class Guard(Kept):
    """A statue can outscore a clumsy clone, so the student to go back to is kept apart."""

    haven: Kept = field(default_factory=Kept)  # the best student that was no statue
    collapses: int = 0
    looked_at: float = 1.0  # the move mass at the last evaluation, while it stays stopped
    bar: float | None = None  # a stopped student under this score is a statue; found when needed

    def has_stopped(self, scalars: dict[str, float]) -> bool:
        """With no teacher, it is measured against its own best days."""
        usual = scalars.get("probe/teacher_moves", self.haven.move_mass)
        return scalars.get("probe/move_mass", 1.0) < STOPPED_SHARE * usual

    def wants_a_look(self, scalars: dict[str, float]) -> bool:
        if not self.has_stopped(scalars):
            self.looked_at = 1.0
            return False
        return scalars["probe/move_mass"] < _FURTHER_FALL * self.looked_at

    def set_bar(self, still: float, teacher: float) -> None:
        """Where the teacher does no better than standing still, holding is no fault."""
        self.bar = still + LEARNED_SHARE * (teacher - still) if teacher > still else -math.inf

    def is_statue(self, score: float, error: float) -> bool:
        """Of a student that has stopped: it lost by that, or gains little on standing still."""
        return self.haven.clearly_beats(score, error) or (self.bar is not None and score < self.bar)
