"""The live summary of a run in the terminal."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..training.loop import Progress

_SPARKS = "▁▂▃▄▅▆▇█"
_REDRAW_SECONDS = 0.5
_LOG_SECONDS = 10.0
# Scalar, title and format.
_ROWS = (
    ("development/score", "score", ".4g"),
    ("probe/move_mass", "move mass", ".1%"),
    ("development/aim", "aim", ".0%"),
    ("ladder/gate_margin", "gate margin", "+.3g"),
)


def _series(progress: Progress, name: str) -> list[float]:
    return [point[name] for point in progress.points if name in point]


def _sparkline(values: list[float], width: int = 40) -> str:
    values = values[:: -(-len(values) // width)]
    low, span = min(values), max(values) - min(values) or 1
    return "".join(_SPARKS[round((value - low) / span * (len(_SPARKS) - 1))] for value in values)


def _headline(progress: Progress) -> str:
    rate = progress.steps / max(progress.seconds, 1e-9)
    return (
        f"{progress.phase}: {progress.steps:,} of {progress.budget:,} steps, "
        f"{rate:,.0f} a second, {progress.seconds:.0f} s"
    )


def _figures(progress: Progress) -> list[tuple[str, str, str]]:
    """Title, latest value and sparkline."""
    latest = progress.points[-1] if progress.points else {}
    rows = [
        (title, format(values[-1], style), _sparkline(values))
        for name, title, style in _ROWS
        if (values := _series(progress, name)) and (name in latest or "ladder" not in name)
    ]
    mix = [f"{name[4:]} {share:.0%}" for name, share in latest.items() if name.startswith("mix/")]
    return [*rows, ("rungs", ", ".join(mix), "")] if mix else rows


def _panel(progress: Progress) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for title, value, sparks in _figures(progress):
        table.add_row(Text(title, "dim"), Text.assemble((f"{value:<7} ", "bold"), (sparks, "cyan")))
    bar = ProgressBar(progress.budget, progress.steps, width=60)
    return Group(Text(_headline(progress)), bar, Text(), table)


@contextmanager
def live_display() -> Iterator[Callable[[Progress], None]]:
    """Gives a `report` for `train`. Away from a terminal it prints a line now and then."""
    console = Console(stderr=True, markup=False, highlight=False)
    pause = _REDRAW_SECONDS if console.is_terminal else _LOG_SECONDS
    shown_at, events = -pause, -1

    def report(progress: Progress) -> None:
        nonlocal shown_at, events
        if events < 0:
            logging.getLogger("tutelage").info("Training in %s", progress.run)
        for event in progress.events[max(events, 0) :]:
            style = "green" if event["kind"] == "unlock" else "yellow"
            console.print(f"Step {event['steps']:,}: {event['text']}", style=style, soft_wrap=True)
        events = len(progress.events)
        if time.monotonic() - shown_at < pause and not progress.finished:
            return
        shown_at = time.monotonic()
        if console.is_terminal:
            live.update(_panel(progress), refresh=True)
        else:
            figures = [f"{title} {value}" for title, value, _ in _figures(progress)]
            console.print("; ".join([_headline(progress), *figures]), soft_wrap=True)

    with Live(console=console, auto_refresh=False) as live:
        yield report
