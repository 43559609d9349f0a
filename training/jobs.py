"""Runs independent trials on local cores or a Dask cluster, and keeps each finished one on disk.

A job takes all that it needs as arguments and returns JSON, so workers need no shared disk.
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
from filelock import FileLock, Timeout

from ..arena.errors import UserError, import_extra

CONNECT_SECONDS = 10

_ADDRESS = re.compile(r"(\w+://)?[^\s/]+:\d{1,5}")
_log = logging.getLogger("tutelage")
# Trials seed libraries' global generators, so a worker with several threads runs them in turn.
_one_at_a_time = threading.Lock()

Progress = Callable[[int, int], None]  # hears the jobs finished and their total


@dataclass(frozen=True)
class Job:
    key: str  # names everything that decides the result: a stored one with this key is reused
    function: Callable[..., Mapping[str, Any]]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Finished:
    values: dict[str, Any]
    seconds: float
    error: str | None = None  # a failed job has no values
    trace: str = ""


def to_json(data: object, indent: int | None = None) -> str:
    """Strict JSON, in which NumPy's arrays and scalars are lists and numbers."""

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        raise TypeError(f"A {type(value).__name__} cannot be stored as JSON.")

    return json.dumps(data, default=plain, allow_nan=False, indent=indent)


def write_json(path: Path, data: object, indent: int | None = None) -> None:
    """Write all of the file or none of it."""
    unfinished = path.with_suffix(".partial")
    unfinished.write_text(to_json(data, indent), encoding="utf-8")
    unfinished.replace(path)


def _failure(error: BaseException, seconds: float) -> Finished:
    trace = "".join(traceback.format_exception(error))
    return Finished({}, seconds, f"{type(error).__name__}: {error}", trace)


def _attempt(index: int, job: Job) -> tuple[int, Finished]:
    with _one_at_a_time:
        began = time.perf_counter()
        try:
            # Through JSON here, so that fresh, remote and stored results are alike.
            values = json.loads(to_json(job.function(*job.arguments)))
        except Exception as error:
            return index, _failure(error, time.perf_counter() - began)
        return index, Finished(values, time.perf_counter() - began)


def _locally(jobs: Mapping[int, Job], workers: int | None) -> Iterator[tuple[int, Finished]]:
    count = min(workers or joblib.cpu_count(), len(jobs))
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        pool = joblib.Parallel(count, return_as="generator_unordered")
    try:
        yield from pool(joblib.delayed(_attempt)(index, job) for index, job in jobs.items())
    except BrokenExecutor:
        raise UserError(
            "A worker process died, perhaps for lack of memory. Finished trials are kept: "
            "run the same command again, with fewer --workers."
        ) from None


def _on_cluster(jobs: Mapping[int, Job], address: str) -> Iterator[tuple[int, Finished]]:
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
        indices = {client.submit(_attempt, *item, pure=False): item[0] for item in jobs.items()}
        # The scheduler gives a lost worker's jobs to another.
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
    except (OSError, ValueError, TypeError):
        return None
    return None if finished.error else finished


def _claim(folder: Path) -> FileLock:
    lock = FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(f"Another command is working in {folder}. Choose another --out.") from None
    except OSError as error:
        raise UserError(
            f"Cannot write in {folder}: {error.strerror}. Choose another --out."
        ) from None
    return lock


def run_jobs(
    jobs: Sequence[Job],
    folder: Path,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> list[Finished]:
    """Every job's result, in order. Those already in `folder` are not run again.

    `workers` is the number of local processes (by default one a core), and `cluster` the address of
    a Dask scheduler to use instead. A job that raises is returned with its error.
    """
    if cluster is not None and not _ADDRESS.fullmatch(cluster):
        raise UserError(f"A cluster's address looks like tcp://HOST:PORT, not '{cluster}'.")
    if workers is not None and workers < 1:
        raise UserError(f"The number of workers must be at least 1, not {workers}.")
    lock = _claim(folder)
    try:
        paths = [folder / f"{hashlib.sha256(j.key.encode()).hexdigest()[:20]}.json" for j in jobs]
        done = {index: found for index, path in enumerate(paths) if (found := _stored(path))}
        waiting = {index: job for index, job in enumerate(jobs) if index not in done}
        if done:
            _log.info("Reusing %d of %d trials from %s.", len(done), len(jobs), folder)
        if waiting:
            report = progress or (lambda finished, total: None)
            report(len(done), len(jobs))
            results = _on_cluster(waiting, cluster) if cluster else _locally(waiting, workers)
            for index, finished in results:
                write_json(paths[index], vars(finished))
                done[index] = finished
                report(len(done), len(jobs))
        return [done[index] for index in range(len(jobs))]
    finally:
        lock.release()
