"""From what was measured on a run to a verdict, and the step where the trouble began."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from ..monitoring.guard import LEARNED_SHARE, STOPPED_SHARE
from ..recipes.recipe import Recipe
from .interventions import Push, Showing, Worth

# Sound runs stay far below these.
BLOWN_UP = {
    "learning/kl_peak": 2.0,
    "loss/value": 1e3,
    "learning/gradient_norm": 1e4,
    "probe/weight_size": 3.0,
    "probe/dead_units": 0.9,
}
_RANDOM_ENTROPY = 0.85  # of the most that there can be
_FEW_MOVES = 0.05  # where there is no teacher to compare with
_SLIDE_FROM = 0.8  # a fall begins where this share of the level before it is last seen


class Verdict(StrEnum):
    HEALTHY = "healthy"
    STATUE = "statue"
    AIMLESS = "aimless"
    NEVER_LEARNED = "never learned"
    DIVERGED = "diverged"
    RELAPSED = "relapsed"


@dataclass(frozen=True)
class Findings:
    """All that is known of a run. `student` is its latest, which may not be the saved one."""

    recipe: Recipe
    points: list[dict[str, float]]
    events: list[dict[str, Any]]
    random: Showing
    still: Showing | None = None  # where something stands still
    teacher: Showing | None = None  # in the arena, always the honest one
    student: Showing | None = None  # None if the run diverged before it saved anything
    saved: Showing | None = None  # where the guard kept an earlier student
    entropy_share: float | None = None  # of a discrete policy, on the probe rows
    sweep: list[Push] = field(default_factory=list)
    worth: Worth | None = None

    def series(self, name: str) -> list[tuple[int, float]]:
        return [(int(point["steps"]), point[name]) for point in self.points if name in point]

    @property
    def steps(self) -> int:
        return int(max((each["steps"] for each in (*self.points, *self.events)), default=0))

    @property
    def baseline(self) -> Showing:
        """The better of the players that know nothing."""
        return max(self.random, self.still or self.random, key=lambda each: each.score)

    @property
    def bar(self) -> float:
        """The score that a healthy student must reach."""
        gap = max(self.teacher.score - self.baseline.score, 0) if self.teacher else 0
        return self.baseline.score + LEARNED_SHARE * gap

    @property
    def blow_up(self) -> tuple[int, str, float] | None:
        """The first scalar past its limit: step, name and value."""
        past = [
            (steps, name, value)
            for name, limit in BLOWN_UP.items()
            for steps, value in self.series(name)
            if value > limit
        ]
        return min(past, default=None)

    @property
    def peak(self) -> tuple[int, float] | None:
        """The best development score, if it was healthy beyond doubt."""
        errors = dict(self.series("development/error"))
        least = max(self.bar, self.baseline.score + self.baseline.margin)
        scores = self.series("development/score")
        good = [(steps, score) for steps, score in scores if score - 3 * errors[steps] > least]
        return max(good, key=lambda pair: pair[1], default=None)


def _has_learned(found: Findings, student: Showing) -> bool:
    baseline, teacher = found.baseline, found.teacher
    if student.clearly_beats(baseline):
        return student.score >= found.bar
    # Where the teacher cannot beat standing still, holding is the skill.
    nothing_to_gain = teacher is not None and not teacher.clearly_beats(baseline)
    as_good = not baseline.clearly_beats(student) and student.clearly_beats(found.random)
    return nothing_to_gain and as_good


def _has_stopped(found: Findings, student: Showing) -> bool:
    usual = found.teacher and found.teacher.move_share
    few = STOPPED_SHARE * usual if usual else _FEW_MOVES
    return student.move_share is not None and student.move_share < few


def judge(found: Findings) -> Verdict:
    """The score decides whether it is healthy, so holding a lot is never a fault by itself."""
    student = found.student
    if student is None or any(event["kind"] == "diverged" for event in _latest_events(found)):
        return Verdict.DIVERGED
    if _has_learned(found, student):
        return Verdict.HEALTHY
    if found.blow_up:
        return Verdict.DIVERGED
    if _has_stopped(found, student):
        return Verdict.STATUE
    if found.peak:
        return Verdict.RELAPSED
    if found.entropy_share is None:
        has_habits = student.clearly_beats(found.random)
    else:
        has_habits = found.entropy_share < _RANDOM_ENTROPY
    moves = student.move_share is not None
    return Verdict.AIMLESS if moves and has_habits else Verdict.NEVER_LEARNED


def _latest_events(found: Findings) -> list[dict[str, Any]]:
    last = found.points[-1]["steps"] if found.points else 0
    return [event for event in found.events if event["steps"] >= last]


def _statue_began(found: Findings) -> int | None:
    # A statue may carry on the guide's walks on the probe rows. Then only its own play shows it.
    for name in ("probe/move_mass", "development/move_share"):
        if masses := found.series(name):
            usual = found.points[-1].get("probe/teacher_moves") or max(m for _, m in masses)
            if masses[-1][1] < STOPPED_SHARE * usual:
                break
    else:
        return None
    moving = [steps for steps, mass in masses if mass >= STOPPED_SHARE * usual]
    if not moving:
        return 0
    # It fell from the level at which its phase found it.
    phase = found.recipe.phase_at(moving[-1])[0]
    began = sum(earlier.steps for earlier in found.recipe.phases[:phase])
    level = min(masses, key=lambda pair: abs(pair[0] - began))[1]
    high = [s for s, mass in masses if s <= moving[-1] and mass >= _SLIDE_FROM * level]
    return max(high, default=moving[-1])


def onset(found: Findings, verdict: Verdict) -> int | None:
    """The step at which it began: 0 if it was never otherwise, None if nothing did or is known."""
    match verdict:
        case Verdict.HEALTHY:
            return None
        case Verdict.DIVERGED:
            return found.blow_up[0] if found.blow_up else found.steps
        case Verdict.STATUE:
            return _statue_began(found)
        case Verdict.RELAPSED if found.peak:
            return found.peak[0]
    return 0
