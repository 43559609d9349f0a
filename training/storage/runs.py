"""Run folders on disk."""

import itertools
import json
import os
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...arena.errors import UserError
from ...arena.files import LOCK, locked

RUNS = Path("runs")
RECIPE = "recipe.toml"
STUDENT = "student.safetensors"
CHECKPOINT = "checkpoint.safetensors"
HISTORY = "history.json"


def command(name: str, run: Path) -> str:
    """A `tutelage` command on a run, quoted so that it can be pasted into this system's shell."""
    words = ["tutelage", name, str(run.absolute() if str(run).startswith("-") else run)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def latest_run() -> Path:
    """The run under `runs/` that was begun last."""
    recipes = sorted(RUNS.glob(f"*/{RECIPE}"), key=lambda path: (path.stat().st_mtime_ns, path))
    if not recipes:
        raise UserError(f"There is no run under {RUNS}/. Name one, or run `tutelage train` first.")
    return recipes[-1].parent


def existing_run(run: str | Path | None) -> Path:
    folder = latest_run() if run is None else Path(run)
    if not (folder / RECIPE).is_file():
        raise UserError(f"{folder} is not a run folder: it has no {RECIPE}.")
    return folder


def student_file(path: Path) -> Path:
    """Of a run folder, or the file itself."""
    file = path / STUDENT if path.is_dir() else path
    if not file.is_file():
        raise UserError(
            f"There is no student at {file}. Name a student file, or a run that has begun to train."
        )
    return file


def read_history(run: Path) -> dict[str, Any]:
    """A run's measurements: "points", each with its "steps" and scalars, and its "events"."""
    try:
        history: dict[str, Any] = json.loads((run / HISTORY).read_bytes())
    except OSError, ValueError:
        raise UserError(f"{run} has no readable {HISTORY}. Let it train for longer.") from None
    return history


def _numbered_folder() -> Path:
    RUNS.mkdir(exist_ok=True)
    taken = [int(path.name) for path in RUNS.iterdir() if path.name.isdecimal()]
    for number in itertools.count(max(taken, default=0) + 1):
        try:
            (RUNS / f"{number:03}").mkdir()
        except FileExistsError:  # another run took it just now
            continue
        return RUNS / f"{number:03}"
    raise AssertionError


def _require_empty(folder: Path) -> None:
    # A start that was killed early leaves these, and nothing of worth.
    if any(path.name not in (LOCK, f"{RECIPE}.partial") for path in folder.iterdir()):
        cure = f"run `{command('resume', folder)}`, or " * (folder / RECIPE).exists()
        raise UserError(f"{folder} is not empty, and nothing is overwritten: {cure}choose another.")


@contextmanager
def new_run(out: str | Path | None) -> Iterator[Path]:
    """An empty folder, locked: `out`, or the next number under `runs/`."""
    try:
        folder = _numbered_folder() if out is None else Path(out)
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make the folder {error.filename}: {error.strerror}.") from None
    _require_empty(folder)
    with locked(folder):
        _require_empty(folder)
        yield folder
