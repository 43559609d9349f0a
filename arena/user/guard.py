"""Surrounds calls into users' code, so that a failure or a hang shows their line."""

import functools
import inspect
import linecache
import logging
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from ..errors import UserError

PATIENCE_SECONDS = 20.0

_OURS = tuple(
    str(Path(__file__).parents[2] / part)
    for part in ("arena", "teachers", "students", "curriculum", "training", "tools")
)
_LIBRARIES = (*(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")), "<frozen")
_running: set[Guard] = set()


class Guard:
    """A reusable context. Whoever calls one game after another keeps `game` up to date."""

    def __init__(self, doing: str, moment: Callable[[int], str] = lambda game: "") -> None:
        self.doing = doing
        self.moment = moment  # words for where a game is: its seed and step
        self.game = 0
        self.calls = 0
        self.thread = 0

    def __enter__(self) -> Self:
        _start_watchdog()
        self.calls += 1
        self.thread = threading.get_ident()
        _running.add(self)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        _running.discard(self)
        if isinstance(error, Exception | SystemExit) and not isinstance(error, UserError):
            if isinstance(error, SyntaxError) and error.filename and error.lineno:
                lines = _quote(error.filename, error.lineno)
            else:
                lines = _users_lines(traceback.extract_tb(trace))
            raise UserError(
                f"{self.doing} failed{self.moment(self.game)}: "
                f"{type(error).__name__}: {error}{lines}"
            ) from error

    def fault(self, game: int, problem: str, source: Any, cure: str) -> UserError:
        """An error for a bad value that the function or class `source` gave us."""
        return UserError(f"{self.doing} {problem}{self.moment(game)}. {cure}{_definition(source)}")


def _quote(file: str, line: int) -> str:
    return f'\n  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}'.rstrip()


def _users_lines(stack: Sequence[traceback.FrameSummary]) -> str:
    """The last few frames that the user wrote, or failing that, the last in a library."""
    foreign = [frame for frame in stack if not frame.filename.startswith((*_OURS, "<frozen"))]
    theirs = [frame for frame in foreign if not frame.filename.startswith(_LIBRARIES)]
    return "".join(_quote(f.filename, f.lineno or 0) for f in theirs[-3:] or foreign[-1:])


def _definition(source: Any) -> str:
    code = getattr(inspect.unwrap(getattr(source, "func", source)), "__code__", None)
    return _quote(code.co_filename, code.co_firstlineno) if code else ""


@functools.cache
def _start_watchdog() -> None:
    threading.Thread(target=_watch, name="tutelage-watchdog", daemon=True).start()


def _watch() -> None:
    """Speak up when one call outlasts our patience, and again each time its age doubles."""
    waits: dict[tuple[Guard, int, int], tuple[float, float]] = {}
    while True:
        time.sleep(min(1.0, PATIENCE_SECONDS / 4))
        now = time.monotonic()
        calls = [(guard, guard.calls, guard.game) for guard in _running.copy()]
        waits = {call: waits.get(call, (now, PATIENCE_SECONDS)) for call in calls}
        for (guard, count, game), (began, patience) in waits.items():
            frame = sys._current_frames().get(guard.thread)
            if now - began >= patience and frame is not None:
                waits[guard, count, game] = (began, 2 * patience)
                stack = traceback.extract_stack(frame)
                ours = [i for i, entry in enumerate(stack) if entry.filename.startswith(_OURS)]
                logging.getLogger("tutelage").warning(
                    "%s has not returned for %.0f s%s. Press Ctrl-C twice to stop. It is at:%s",
                    guard.doing,
                    now - began,
                    guard.moment(game),
                    _users_lines(stack[max(ours, default=0) :]),
                )
