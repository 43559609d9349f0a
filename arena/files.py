"""Files that survive a crash, and folders with one writer."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from .errors import UserError

LOCK = ".lock"


def _replace(new: Path, old: Path) -> None:
    """Windows refuses while a viewer or a virus scanner is reading the old file."""
    for _ in range(20):
        with suppress(PermissionError):
            return os.replace(new, old)  # noqa: PTH105
        time.sleep(0.05)
    return os.replace(new, old)  # noqa: PTH105


def write_atomically(path: Path, content: bytes) -> None:
    """Whatever happens, `path` holds either all of the old content or all of the new."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. Any earlier version of it is intact."
        ) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def require_known_format(found: int, newest: int, source: object) -> None:
    if found > newest:
        raise UserError(
            f"{source} has format {found}, and this Tutelage reads up to {newest}. Upgrade it."
        )


@contextmanager
def locked(folder: Path) -> Iterator[Path]:
    """Be the only writer of a folder. The system drops the lock of a process that dies."""
    lock = filelock.FileLock(folder / LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise UserError(
            f"Another process is working in {folder}. Let it finish, or choose another --out."
        ) from None
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from None
    try:
        yield folder
    finally:
        lock.release()
