"""A diagnosis as a page, and as text."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, PercentFormatter

from ...training.diagnosis import Diagnosis
from ...training.diagnosis.verdict import Findings, Verdict
from .page import COLOURS, Page, Tone

_GREY = COLOURS[-1]
_SOUNDNESS = {
    "probe/entropy": "Entropy",
    "learning/kl_peak": "Largest KL of an update",
    "learning/explained_variance": "Explained variance",
    "loss/value": "Value loss",
    "probe/dead_units": "Dead units",
    "probe/weight_size": "Size of the weights",
}


def bullets(heading: str, lines: list[str]) -> str:
    items = [textwrap.fill(x, 100, initial_indent="  - ", subsequent_indent="    ") for x in lines]
    return "\n".join(["", heading, *items, ""]) if lines else ""


def diagnosis_text(diagnosis: Diagnosis) -> str:
    headline = f"{diagnosis.run}: {diagnosis.verdict.upper()}\n{diagnosis.summary}\n"
    return headline + bullets("Evidence", diagnosis.evidence) + bullets("Cure", diagnosis.cures)


def _over_time(axes: Axes, diagnosis: Diagnosis, title: str, *names: str) -> None:
    """One line for each scalar whose name begins with one of `names`, with the onset marked."""
    found = diagnosis.findings
    scalars = dict.fromkeys(key for point in found.points for key in point if key.startswith(names))
    for name in scalars:
        steps, values = zip(*found.series(name), strict=True)
        label = name.partition("/")[2].replace("_", " ")
        axes.plot(steps, values, marker="." * (len(steps) < 30), label=label)
    if len(scalars) > 1:
        axes.legend(fontsize=8)
    if diagnosis.began:
        axes.axvline(diagnosis.began, color=_GREY, linewidth=1, linestyle="--")
    axes.set_title(title, loc="left", fontsize=10)
    axes.set(xlabel="Steps", xlim=(0, max(found.steps, 1)))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def _level(axes: Axes, name: str, value: float) -> None:
    axes.axhline(value, color=_GREY, linestyle=":", linewidth=1)
    axes.text(0.99, value, name, ha="right", va="bottom", transform=axes.get_yaxis_transform())


def _story(page: Page, diagnosis: Diagnosis) -> None:
    found = diagnosis.findings
    moves = found.series("probe/move_mass")
    marked = " The dashed line is where the trouble began." * bool(diagnosis.began)
    with page.canvas(f"On the development episodes and the fixed probe rows.{marked}") as drawing:
        axes = drawing.subplots(1, 1 + bool(moves), squeeze=False)[0]
        _over_time(axes[0], diagnosis, "Score", "development/score")
        _level(
            axes[0], "random" if found.baseline is found.random else "still", found.baseline.score
        )
        if found.teacher:
            _level(axes[0], "teacher", found.teacher.score)
        if moves:
            _over_time(axes[1], diagnosis, "Move mass", "probe/move_mass", "move_mass/")
            for _, share in found.series("probe/teacher_moves")[-1:]:
                _level(axes[1], "teacher", share)
            axes[1].set_ylim(bottom=0)
            axes[1].yaxis.set_major_formatter(PercentFormatter(1))


def _effort_and_aim(page: Page, found: Findings) -> None:
    caption = "On the latest student, with 95% intervals. A sweep begins with no bias."
    with page.canvas(caption, 3.0) as drawing:
        panels = drawing.subplots(1, bool(found.sweep) + bool(found.worth), squeeze=False)[0]
        if found.sweep:
            masses = [push.move_mass for push in found.sweep]
            scores = [push.showing.score for push in found.sweep]
            panels[0].errorbar(masses, scores, [p.showing.margin for p in found.sweep], marker="o")
            panels[0].set_title("Effort: does a push to move pay?", loc="left", fontsize=10)
            panels[0].set(xlabel="Move mass under a step bias", ylabel="Score")
            panels[0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        if worth := found.worth:
            panels[-1].bar(0, worth.reward, 0.5, yerr=worth.margin, color=COLOURS[2], capsize=4)
            panels[-1].axhline(0, color=_GREY, linewidth=1)
            panels[-1].set_xticks([0], [f"{worth.moments:,} restored moments"])
            panels[-1].set_title("Aim: does being shown the way pay?", loc="left", fontsize=10)
            panels[-1].set(xlim=(-1, 1), ylabel="Reward gained each time")


def _panels(page: Page, diagnosis: Diagnosis, heading: str, titles: dict[str, str]) -> None:
    known = {key for point in diagnosis.findings.points for key in point}
    titles = {name: t for name, t in titles.items() if any(key.startswith(name) for key in known)}
    if not titles:
        return
    page.heading(heading)
    rows = -(-len(titles) // 3)
    with page.canvas("The same scalars are in TensorBoard.", 2.5 * rows) as drawing:
        for place, (name, title) in enumerate(titles.items(), 1):
            _over_time(drawing.add_subplot(rows, 3, place), diagnosis, title, name)


def diagnosis_page(diagnosis: Diagnosis) -> Page:
    found, healthy = diagnosis.findings, diagnosis.verdict is Verdict.HEALTHY
    page = Page(f"Verdict: {diagnosis.verdict}", f"{diagnosis.run}, after {found.steps:,} steps")
    page.notice(diagnosis.summary, Tone.GOOD if healthy else Tone.BAD)
    players = {"Its score": found.student, "Teacher": found.teacher, "Standing still": found.still}
    players["Random play"] = found.random
    page.facts({name: showing.score for name, showing in players.items() if showing})
    if found.points:
        _story(page, diagnosis)
    for heading, lines in (("Evidence", diagnosis.evidence), ("Cure", diagnosis.cures)):
        if lines:
            page.heading(heading)
        for line in lines:
            page.text(line)
    if found.sweep or found.worth:
        page.heading("Effort or aim?")
        _effort_and_aim(page, found)
    habits = {"recall/": "Recall of the teacher", "advantage/": "Advantage", "probe/aim": "Aim"}
    _panels(page, diagnosis, "What it learned", habits)
    _panels(page, diagnosis, "Was learning sound?", _SOUNDNESS)
    return page
