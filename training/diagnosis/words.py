"""A verdict in plain words: what it means, the evidence for it, and the cure."""

from collections.abc import Iterator

from ...arena.registry import PANDA
from ..statistics import figure
from .interventions import NEAR_PX, TEACHER_TURN, Push, Showing
from .verdict import BLOWN_UP, Findings, Verdict

MEANINGS = {
    Verdict.HEALTHY: "It has learned to play.",
    Verdict.STATUE: "It has stopped moving, and gains little on standing still.",
    Verdict.AIMLESS: "It moves, but not toward anything that pays.",
    Verdict.NEVER_LEARNED: "It plays much as it did before training.",
    Verdict.DIVERGED: "Its numbers blew up.",
    Verdict.RELAPSED: "It learned to play, and then lost it.",
}


def beginning(found: Findings, began: int | None) -> str:
    if began is None:
        return ""
    if began == 0:
        return "It has been so from the start."
    phase = found.recipe.phases[found.recipe.phase_at(began)[0]]
    return f"It began at about step {began:,}, in the phase '{phase.title}'."


def _score(showing: Showing) -> str:
    return f"{figure(showing.score)} ± {figure(showing.margin)}"


def helpful_push(found: Findings) -> Push | None:
    """The best step bias, if it clearly raises the score."""
    better = [push for push in found.sweep if push.showing.clearly_beats(found.sweep[0].showing)]
    return max(better, key=lambda push: push.showing.score, default=None)


def _of_play(found: Findings, student: Showing) -> Iterator[str]:
    teacher = "the honest teacher" if found.recipe.env == PANDA else "its teacher"
    others = {"random play": found.random, "standing still": found.still, teacher: found.teacher}
    scores = ", ".join(f"{name} {figure(each.score)}" for name, each in others.items() if each)
    yield f"It scores {_score(student)} ({scores})."
    if not found.teacher:
        yield "With no teacher to measure against, healthy means only clearly better than those."
    if student.move_share is not None:
        usual = found.teacher and found.teacher.move_share
        beside = "" if usual is None else f", and {teacher} on {usual:.1%}"
        yield f"It moves on {student.move_share:.1%} of its decisions{beside}."
    if student.aim is not None:
        yield f"Of its strides, {student.aim:.0%} bring an incident nearer; chance is 50%."
    if found.entropy_share is not None:
        yield f"Its entropy is {found.entropy_share:.0%} of random play's."


def _of_interventions(found: Findings) -> Iterator[str]:
    if found.sweep:
        plain, helpful = found.sweep[0], helpful_push(found)
        push = helpful or found.sweep[-2]
        change = (
            f"a step bias that lifts move mass from {plain.move_mass:.1%} to {push.move_mass:.1%} "
            f"takes the score from {figure(plain.showing.score)} to {figure(push.showing.score)}"
        )
        yield f"Effort: {change}, so {'more moves pay' if helpful else 'more moves do not help'}."
    if worth := found.worth:
        what = f"a turn of {TEACHER_TURN} decisions by its teacher"
        if found.recipe.env == PANDA:
            what = f"a directed approach to an incident in sight within {NEAR_PX:.0f} px"
        pays = "better aim pays" if worth.reward > worth.margin else "no gain is shown"
        yield (
            f"Aim: {what} is worth {figure(worth.reward)} ± {figure(worth.margin)}, "
            f"over {worth.moments:,} restored moments, so {pays}."
        )


def _is_unfinished(found: Findings, verdict: Verdict) -> bool:
    ended = verdict is Verdict.DIVERGED or any(each["kind"] == "enough" for each in found.events)
    return found.steps < found.recipe.steps and not ended


def evidence(found: Findings, verdict: Verdict) -> Iterator[str]:
    if _is_unfinished(found, verdict):
        yield f"The run is unfinished, at {found.steps:,} of {found.recipe.steps:,} steps."
    for event in found.events:
        if event["kind"] != "unlock":
            yield f"Step {event['steps']:,}: {event['text']}"
    if found.blow_up:
        steps, name, value = found.blow_up
        yield f"At step {steps:,}, {name} was {value:.3g}, past the limit of {BLOWN_UP[name]:g}."
    if found.student:
        yield from _of_play(found, found.student)
    if found.peak and verdict is not Verdict.HEALTHY:
        yield f"At step {found.peak[0]:,} it scored {figure(found.peak[1])} in development."
    if found.saved:
        yield f"The saved student is an earlier one, and scores {_score(found.saved)}."
    yield from _of_interventions(found)


def _check_the_teacher(found: Findings) -> str:
    if found.recipe.teacher == "none":
        return "Give it a --teacher, or a --ladder whose first rung pays within a few moves."
    return "Run `tutelage audit` on its teacher: a student cannot copy aim that it cannot see."


def _for_a_statue(found: Findings) -> Iterator[str]:
    recipe = found.recipe
    if helpful_push(found):
        yield "It knows where to go but has lost the habit, so keep it moving for longer."
    elif found.sweep:
        yield "Do not pay it to move: its moves are badly aimed, so stopping was right. Teach aim."
    reinforcing = [phase for phase in recipe.phases if phase.objective == "reinforce"]
    if reinforcing and recipe.teacher != "none":
        yield (
            "Clone for longer, and let the pull toward the teacher fade more slowly (fade_over)."
            if any(any(phase.pull) for phase in reinforcing)
            else "Use the default recipe's protected hand-off: a warm_up phase, then a fading pull."
        )
    yield _check_the_teacher(found)
    if reinforcing and not recipe.watching.guard:
        yield "Set guard = true under [watching], to recover from the next collapse."


def cures(found: Findings, verdict: Verdict) -> Iterator[str]:
    if _is_unfinished(found, verdict):
        yield "Let it finish first (`tutelage resume`, if it has stopped)."
    match verdict:
        case Verdict.STATUE:
            yield from _for_a_statue(found)
        case Verdict.AIMLESS:
            yield _check_the_teacher(found)
            yield "Train for longer (--steps): how often to move is learned before where to."
        case Verdict.NEVER_LEARNED:
            rate = max(max(phase.learning_rate) for phase in found.recipe.phases)
            yield f"Check the budget ({found.recipe.steps:,} steps) and learning_rate ({rate:g})."
            yield _check_the_teacher(found)
        case Verdict.DIVERGED:
            yield "Divide learning_rate by ten, and set reward_scale so that returns are about 1."
        case Verdict.RELAPSED:
            yield "Let learning_rate fall to 0 over the last phase, and keep some pull or anchor."
