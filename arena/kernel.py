"""Compiles kernels with numba, and caches them under a key made from their sources.

numba's own cache misses a change to a callee or a constant in another file, and writes beside the
source, which may be read-only.
"""

import functools
import hashlib
import logging
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

_OPTIONS = {"error_model": "numpy", "_nrt": False, "forceinline": True}
_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def cache_root() -> Path:
    return Path(os.environ.get("TUTELAGE_CACHE") or platformdirs.user_cache_dir("tutelage"))


@functools.cache
def source_key(file: Path) -> str:
    """A digest of a module and of every module that it reaches through relative imports."""
    sources: dict[Path, str] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        if path in sources or not path.is_file():
            continue
        sources[path] = path.read_text(encoding="utf-8")
        for dots, module, names in _RELATIVE_IMPORT.findall(sources[path]):
            target = path.parents[len(dots) - 1].joinpath(*module.split("."))
            waiting += [target.with_suffix(".py"), target / "__init__.py"]
            waiting += [target / f"{name}.py" for name in re.findall(r"\w+", names)]
    checks = f"bounds checked: {numba.config.BOUNDSCHECK}"
    return hashlib.sha256("".join([checks, *sources.values()]).encode()).hexdigest()[:16]


class _CompileNotice(numba.core.event.Listener):  # type: ignore[misc]
    """numba raises this event only for a function that is not in its cache."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("tutelage."):
            self.given = True
            logging.getLogger("tutelage").info("Compiling kernels. This happens only once.")

    def on_end(self, event: Any) -> None:
        pass


numba.core.event.register("numba:compile", _CompileNotice())


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """A compiled function that allocates nothing, so arrays pass without reference counting."""
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_root() / source_key(Path(function.__code__.co_filename)))
    compiled = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS, **options)
    try:
        return cast(Function, compiled(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def loose_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """One that may fuse multiplications with additions, so its last bits vary by processor."""
    return kernel(function, fastmath={"contract"})


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiled only into the kernels that call it, which is quicker. Python gets it as it is."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


@kernel
def lowest_bit(bits: int) -> int:
    return int(trailing_zeros(bits))
