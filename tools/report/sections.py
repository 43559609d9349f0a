"""The sections that studies and comparisons share: measures, curves and failed trials."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import FuncFormatter, NullFormatter

from ...training.statistics import figure, with_interval
from .page import COLOURS, Page

Data = Mapping[str, Any]


def _ticks() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{round(value, 9) + 0.0:,.10g}")


def interval_text(estimate: Data) -> str:
    return with_interval(estimate["value"], estimate["low"], estimate["high"])


def add_measure(page: Page, measure: Data) -> None:
    """Every seed as a dot, with the estimate and the published figure; then the same as a table."""
    arms = measure["arms"]
    if not arms:
        return
    published = [arm["published"] for arm in arms.values()]
    any_published = any(value is not None for value in published)
    page.heading(measure["label"])
    caption = f"A dot is a seed. The bar is the {measure['statistic']} with its 95% interval."
    with page.figure(caption, 0.9 + 0.3 * len(arms)) as axes:
        for row, arm in enumerate(arms.values()):
            spread = np.linspace(-0.25, 0.25, len(arm["values"]) + 2)[1:-1]
            axes.plot(arm["values"], row + spread, ".", color=COLOURS[5], alpha=0.6)
            axes.plot([arm["low"], arm["high"]], [row, row], "-", color=COLOURS[0], linewidth=2.5)
        rows = np.arange(len(arms))
        values = [arm["value"] for arm in arms.values()]
        axes.plot(values, rows, "o", color=COLOURS[0], label="measured")
        if any_published:
            marks = np.array(published, float)
            axes.plot(marks, rows, "D", color=COLOURS[1], fillstyle="none", label="published")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        axes.set_yticks(rows, list(arms))
        axes.set(ylim=(len(arms) - 0.5, -0.5), xlabel=measure["label"])
        if measure["log"] and min(min(arm["values"]) for arm in arms.values()) > 0:
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(NullFormatter())
        axes.xaxis.set_major_formatter(_ticks())
    columns = {
        "Arm": list(arms),
        "Published": published,
        "Measured [95% interval]": [interval_text(arm) for arm in arms.values()],
        "Deviation": [figure(arm["deviation"]) for arm in arms.values()],
        "Seeds": [len(arm["values"]) for arm in arms.values()],
        "Never arrived": [arm["never"] for arm in arms.values()],
    }
    used = {name: cells for name, cells in columns.items() if any(c is not None for c in cells)}
    page.table(list(used), list(zip(*used.values(), strict=True)))


def add_curve(page: Page, curve: Data, levels: Mapping[str, float] | None = None) -> None:
    """Each arm's line and band, over dotted lines at the named `levels`."""
    if not curve["arms"]:
        return
    page.heading(curve["title"])
    with page.figure("Bands are 95% bootstrap intervals over seeds.") as axes:
        lines = []
        for arm in curve["arms"].values():
            lines += axes.plot(arm["x"], arm["value"], marker="o" if len(arm["x"]) < 12 else "")
            colour = lines[-1].get_color()
            axes.fill_between(arm["x"], arm["low"], arm["high"], color=colour, alpha=0.15, lw=0)
        for name, level in (levels or {}).items():
            axes.axhline(level, color=COLOURS[-1], linestyle=":", linewidth=1)
            axes.text(0.01, level, name, va="bottom", transform=axes.get_yaxis_transform())
        axes.set(xlabel=curve["x_label"], ylabel=curve["label"])
        axes.xaxis.set_major_formatter(_ticks())
        axes.legend(lines, list(curve["arms"]), loc="upper left", bbox_to_anchor=(1, 1))


def add_failures(page: Page, failures: Sequence[Data]) -> None:
    if failures:
        page.heading("Failed trials")
        rows = [[each["arm"], str(each["seed"]), each["error"]] for each in failures]
        page.table(["Arm", "Seed", "Error"], rows)
        page.details("The first one's traceback", failures[0]["trace"])


def failure_lines(failures: Sequence[Data]) -> list[str]:
    """One line for each distinct error of each arm."""
    seeds: dict[tuple[str, str], list[str]] = {}
    for each in failures:
        seeds.setdefault((each["arm"], each["error"]), []).append(str(each["seed"]))
    return [
        f"Failed: {arm}, seed {', '.join(which)}: {error}" for (arm, error), which in seeds.items()
    ]
