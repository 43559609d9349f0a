"""Starts worker processes, some before it is known that they are needed.

Importing torch takes seconds, which a worker can spend while its leader does the same. So nothing
slow is imported here.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import joblib

from . import worker

Process = subprocess.Popen[bytes]

_MOST_MEMBERS = 8  # that the arena's default has games for
_WORK = "tutelage.training.loop"
_spares: list[Process] = []


def cores() -> int:
    return int(joblib.cpu_count(only_physical_cores=True))


def tell(process: Process, message: object) -> None:
    assert process.stdin is not None
    with suppress(OSError):  # it has died, which connecting will report
        pickle.dump((sys.path, message), process.stdin)
        process.stdin.flush()


def _start(modules: list[str]) -> Process:
    process = subprocess.Popen([sys.executable, "-P", worker.__file__], stdin=subprocess.PIPE)
    tell(process, modules)
    return process


def hire() -> Process:
    """A worker that waits to be told its life."""
    return _spares.pop() if _spares else _start([])


def dismiss_spares() -> None:
    while _spares:
        with _spares.pop() as process:
            process.kill()


@contextmanager
def head_start(members: int | None) -> Iterator[None]:
    """Have workers ready for a team of this size, or by default of one for each core."""
    try:
        if "TORCHELASTIC_RUN_ID" not in os.environ:  # or torchrun has started them
            for _ in range(min(members or cores(), cores(), _MOST_MEMBERS) - 1):
                _spares.append(_start([_WORK]))
        yield
    finally:
        dismiss_spares()
