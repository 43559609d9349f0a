"""Times the product through each interface that users call, and the peer if it is installed."""

import pkgutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from ...arena.errors import UserError, suggest
from .timing import Figure, Session

# Each is imported only when asked for.
PARTS = {
    "sim": "playing:sim",
    "gymnasium": "playing:gymnasium_faces",
    "ppo": "learning:ppo",
    "students": "learning:students",
    "evaluate": "playing:evaluate",
    "viewer": "playing:viewer",
    "commands": "processes:commands",
    "scaling": "processes:scaling",
    "compiling": "processes:compiling",
}
_ONLY_IF_NAMED = ("compiling",)
_QUICK = ("sim", "gymnasium", "ppo")


def bench(
    parts: Sequence[str] = (), quick: bool = False, report: Callable[[Figure], None] | None = None
) -> list[Figure]:
    """Run the named `PARTS`, by the wall clock. `report` hears each figure as it is measured.

    `quick` makes every measurement too short to trust, and by default runs only the first three.
    """
    for part in parts:
        if part not in PARTS:
            raise UserError(f"The benchmark has no part '{part}'. {suggest(part, PARTS)}")
    usual = _QUICK if quick else [part for part in PARTS if part not in _ONLY_IF_NAMED]
    figures = []
    with tempfile.TemporaryDirectory(prefix="tutelage-") as folder:
        session = Session(Path(folder), quick)
        for part in parts or usual:
            for figure in pkgutil.resolve_name(f"{__name__}.{PARTS[part]}")(session):
                figures.append(figure)
                if report:
                    report(figure)
    return figures


def as_dict(figures: Iterable[Figure]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for figure in figures:
        name, _, case = figure.key.partition("/")
        data[name] = data.get(name, {}) | {case: figure.value} if case else figure.value
    return data
