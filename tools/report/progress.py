"""A progress bar over trials, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from ...training.processes.trials import Counter


@contextmanager
def trial_progress() -> Iterator[Counter]:
    console = Console(stderr=True)
    columns = ("Trials", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)
        try:
            yield lambda finished, total: bar.update(task, completed=finished, total=total)
        except KeyboardInterrupt:
            console.print("Stopped. Finished trials are kept: run the same command to go on.")
            raise
