"""Runs independent trials on local cores or a Dask cluster, and keeps each finished one on disk.

A trial takes all that it needs as arguments and returns JSON, so workers need no shared disk.
"""

import hashlib
import json
import logging
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from ...arena.errors import UserError, import_extra
from ...arena.files import locked, write_atomically

CONNECT_SECONDS = 10

_ADDRESS = re.compile(r"(\w+://)?[^\s/]+:\d{1,5}")
_log = logging.getLogger("tutelage")
# Trials seed libraries' global generators, so a worker with several threads runs them in turn.
_one_at_a_time = threading.Lock()

Counter = Callable[[int, int], None]  # hears the trials finished and their total


@dataclass(frozen=True)
class Trial:
    key: str  # names everything that decides the result: a stored one with this key is reused
    function: Callable[..., Mapping[str, Any]]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Finished:
    values: dict[str, Any]
    seconds: float
    error: str | None = None  # a failed trial has no values
    trace: str = ""


def to_json(data: object, indent: int | None = None) -> str:
    """Strict JSON, in which NumPy's arrays and scalars are lists and numbers."""

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")

    return json.dumps(data, default=plain, allow_nan=False, indent=indent)


def write_json(path: Path, data: object, indent: int | None = None) -> None:
    write_atomically(path, to_json(data, indent).encode())


def _failure(error: BaseException, seconds: float) -> Finished:
    trace = "".join(traceback.format_exception(error))
    return Finished({}, seconds, f"{type(error).__name__}: {error}", trace)


def _attempt(index: int, trial: Trial) -> tuple[int, Finished]:
    with _one_at_a_time:
        began = time.perf_counter()
        try:
            # Through JSON here, so that fresh, remote and stored results are alike.
            values = json.loads(to_json(trial.function(*trial.arguments)))
        except Exception as error:
            return index, _failure(error, time.perf_counter() - began)
        return index, Finished(values, time.perf_counter() - began)


def _locally(trials: Mapping[int, Trial], workers: int | None) -> Iterator[tuple[int, Finished]]:
    count = min(workers or joblib.cpu_count(), len(trials))
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(count, return_as="generator_unordered")
    try:
        yield from pool(joblib.delayed(_attempt)(index, trial) for index, trial in trials.items())
    except BrokenExecutor:
        raise UserError(
            "A worker process died, perhaps for lack of memory. Finished trials are kept: "
            "run the same command again, with fewer --workers."
        ) from None


def _on_cluster(trials: Mapping[int, Trial], address: str) -> Iterator[tuple[int, Finished]]:
    dask = import_extra("distributed", "cluster")
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"No Dask scheduler answers at '{address}' ({error}). "
            "Give the address that `dask scheduler` prints."
        ) from None
    with client:
        if not client.nthreads():
            _log.warning("The cluster has no workers yet. Waiting for one.")
        indices = {client.submit(_attempt, *item, pure=False): item[0] for item in trials.items()}
        # The scheduler gives a lost worker's trials to another.
        for future in dask.as_completed(indices, loop=client.loop):
            try:
                yield future.result()
            except dask.KilledWorker as error:
                yield indices[future], _failure(error, 0.0)
            except dask.CancelledError:
                raise UserError(
                    f"The scheduler at '{address}' has gone. Finished trials are kept: "
                    "run the same command again."
                ) from None
            future.release()


def _stored(path: Path) -> Finished | None:
    """The result in `path`, unless it is missing, damaged or a failure, which is tried again."""
    try:
        finished = Finished(**json.loads(path.read_text(encoding="utf-8")))
    except OSError, ValueError, TypeError:
        return None
    return None if finished.error else finished


def run_trials(
    trials: Sequence[Trial],
    folder: Path,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Counter | None = None,
) -> list[Finished]:
    """Every trial's result, in order. Those already in `folder` are not run again.

    `workers` is the number of local processes (by default one a core), and `cluster` the address of
    a Dask scheduler to use instead. A trial that raises is returned with its error.
    """
    if cluster is not None and not _ADDRESS.fullmatch(cluster):
        raise UserError(f"A cluster's address looks like tcp://HOST:PORT, not '{cluster}'.")
    if workers is not None and workers < 1:
        raise UserError(f"The number of workers must be at least 1, not {workers}.")
    with locked(folder):
        paths = [folder / f"{hashlib.sha256(j.key.encode()).hexdigest()[:20]}.json" for j in trials]
        done = {index: found for index, path in enumerate(paths) if (found := _stored(path))}
        waiting = {index: trial for index, trial in enumerate(trials) if index not in done}
        if done:
            _log.info("Reusing %d of %d trials from %s.", len(done), len(trials), folder)
        if waiting:
            report = progress or (lambda finished, total: None)
            report(len(done), len(trials))
            results = _on_cluster(waiting, cluster) if cluster else _locally(waiting, workers)
            for index, finished in results:
                write_json(paths[index], vars(finished))
                done[index] = finished
                report(len(done), len(trials))
        return [done[index] for index in range(len(trials))]
