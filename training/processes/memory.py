"""Keeps freed memory in the process while it trains.

glibc hands large blocks back to the system at once, so each update would fault its buffers in
again, which can take a third of the time.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

# The parameters of mallopt(3), as malloc.h numbers them.
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4
_KEEPING = {_TRIM_THRESHOLD: 2**31 - 1, _MMAP_MAX: 0}
# The highest that glibc's own thresholds go. Once set, they no longer adapt.
_USUAL = {_TRIM_THRESHOLD: 2**26, _MMAP_THRESHOLD: 2**25, _MMAP_MAX: 2**16}


def _set(parameters: dict[int, int]) -> None:
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for parameter, value in parameters.items():
            libc.mallopt(parameter, value)
        libc.malloc_trim(0)


@contextmanager
def keeping_memory() -> Iterator[None]:
    _set(_KEEPING)
    try:
        yield
    finally:
        _set(_USUAL)
