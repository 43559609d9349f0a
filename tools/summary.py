"""What `train` and `resume` show: progress, then the student's score beside its teachers'."""

import os
import sys
from collections.abc import Callable

import typer

from ..training.loop import Progress
from ..training.standings import standings
from ..training.storage.runs import command
from ..training.train import Interrupted, Report
from .display import live_display
from .tables import score_table

_INTERRUPTED = 130


def run_and_summarise(start: Callable[[Report], Progress]) -> tuple[dict[str, object], str]:
    try:
        with live_display() as report:
            progress = start(report)
    except Interrupted as stop:
        print(stop, file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    if os.environ.get("RANK", "0") != "0":  # under torchrun, the leader reports
        raise typer.Exit
    scores = standings(progress.run)
    data: dict[str, object] = {
        "run": str(progress.run),
        "steps": progress.steps,
        "seconds": progress.seconds,
        "fitted_examples": progress.fitted_examples,
        "model_calls": progress.model_calls,
        "score": scores[0].score,
        "standings": [evaluation.as_dict() for evaluation in scores],
        "events": progress.events,
    }
    lines = [
        f"Trained for {progress.steps:,} steps in {progress.seconds:.0f} s.\n",
        score_table(scores),
        *(f"\n{event['text']}" for event in progress.events if event["kind"] == "held"),
        f"\nSee it play: {command('watch', progress.run)}",
    ]
    return data, "\n".join(lines)
