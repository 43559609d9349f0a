"""What needs a process of its own to be measured: start-up, memory and compiling."""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import tomli_w

from .playing import arena_rate
from .timing import GAMES, WINDOW, Figure, Session, pace, ppo_recipe

_MEMORY_SAMPLE_SECONDS = 0.2


class _Cost(NamedTuple):
    seconds: float
    megabytes: float  # the most that was resident, workers included


def _run(*arguments: object, **environment: str) -> _Cost:
    command = [sys.executable, "-m", "tutelage.tools", *map(str, arguments)]
    environment = {**os.environ, "SDL_VIDEODRIVER": "dummy", **environment}
    with tempfile.TemporaryFile() as errors:
        began, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=errors)
        while process.returncode is None:
            with suppress(psutil.NoSuchProcess):
                team = (process, *process.children(recursive=True))
                peak = max(peak, sum(member.memory_info().rss for member in team))
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_MEMORY_SAMPLE_SECONDS)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read().decode(errors='replace')}")
    return _Cost(time.perf_counter() - began, peak / 1e6)


def commands(session: Session) -> Iterator[Figure]:
    """From the command to its exit, kernels cached. The window is SDL's invisible one."""
    cases: dict[str, tuple[str, list[object]]] = {
        "help": ("--help", ["--help"]),
        "watch": ("watch honest, to the first frame", ["watch", "honest", "--seconds", 0.001]),
        "evaluate": ("evaluate honest", ["evaluate", "honest"]),
        "evaluate_student": ("evaluate RUN", ["evaluate", session.student]),
    }
    for name, (title, arguments) in cases.items():
        seconds = statistics.median(
            _run(*arguments).seconds for _ in range(1 if session.quick else 3)
        )
        yield Figure(f"command_seconds/{name}", f"tutelage {title}", seconds, "s")
    if importlib.util.find_spec("onnxscript"):
        cost = _run("export", session.student, "--out", session.new_folder() / "student.onnx")
        yield Figure("command_seconds/export", "tutelage export", cost.seconds, "s")
    cost, _ = _train(session, 1)
    title = "tutelage train: start-up, one round and final scores"
    yield Figure("command_seconds/train", title, cost.seconds, "s")


def _train(
    session: Session, rounds: int, games: int = GAMES, **environment: str
) -> tuple[_Cost, Path]:
    folder = session.new_folder()
    recipe = ppo_recipe(64, rounds * games * WINDOW, games)
    (folder / "recipe.toml").write_text(tomli_w.dumps(recipe))
    return _run(
        "train", folder / "recipe.toml", "--out", folder / "run", **environment
    ), folder / "run"


def scaling(session: Session) -> Iterator[Figure]:
    """Ratios of ten times the work to once. A rate that holds up gives 1."""

    def ratio(name: str, title: str, value: float) -> Figure:
        return Figure(f"ten_times/{name}", f"Ten times the {title}", value, "×")

    rounds = 3 if session.quick else 30
    (small, short), (large, long) = _train(session, rounds), _train(session, 10 * rounds)
    yield Figure("train_megabytes", "Peak memory of `tutelage train`", small.megabytes, "MB")
    yield ratio("steps_memory", "steps: peak memory", large.megabytes / small.megabytes)
    yield ratio("steps_rate", "steps: training steps/s", pace(long) / pace(short))
    wide = _train(session, 2 + rounds // 3, 10 * GAMES)[1]
    yield ratio("games_rate", "games: training steps/s", pace(wide) / pace(short))
    rate = arena_rate(session, 200, pandas=10)
    yield ratio("games_sim_rate", "games: arena steps/s", arena_rate(session, 2000) / rate)
    crowded = arena_rate(session, 200, pandas=100)
    yield ratio("pandas_sim_rate", "pandas: panda steps/s", 10 * crowded / rate)


def compiling(session: Session) -> Iterator[Figure]:
    """The first commands ever, each with an empty kernel cache."""
    cost = _run("watch", "honest", "--seconds", 0.001, TUTELAGE_CACHE=str(session.new_folder()))
    yield Figure("first_ever_seconds/watch", "The first ever `watch honest`", cost.seconds, "s")
    cost, _ = _train(session, 1, TUTELAGE_CACHE=str(session.new_folder()))
    yield Figure(
        "first_ever_seconds/train", "The first ever `train` of one round", cost.seconds, "s"
    )
