"""Carries a user's game and teacher to a worker that cannot see their disk."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...arena.user import code
from ..learning.trainer import Job


@dataclass(frozen=True)
class Parcel:
    """Source files by their place in the parcel, and the job's fields that name one of them."""

    files: dict[str, bytes]
    references: dict[str, str]


def pack_code(job: Job) -> Parcel:
    """Each FILE.py:NAME with the neighbours that it imports. Installed modules stay behind."""
    parcel = Parcel({}, {})
    folders: dict[Path, int] = {}
    for field, reference in (("env", job.env), ("teacher", job.teacher)):
        if not isinstance(reference, str) or not code.names_code(reference):
            continue
        place, name = code.split(reference)
        if (file := Path(place)).is_absolute():
            folder = folders.setdefault(file.parent, len(folders))
            parcel.references[field] = f"{folder}/{file.name}:{name}"
            for path, source in code.sources(reference).items():
                parcel.files[f"{folder}/{path.relative_to(file.parent).as_posix()}"] = source
    return parcel


@contextmanager
def unpacked(job: Job, parcel: Parcel, folder: Path) -> Iterator[Job]:
    """The job with its code in `folder`. It is then forgotten, since workers outlive edits."""
    folder = folder.resolve()
    for place, source in parcel.files.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        (folder / place).write_bytes(source)
    moved = {field: f"{folder}/{reference}" for field, reference in parcel.references.items()}
    try:
        yield replace(job, env=moved.get("env", job.env), teacher=moved.get("teacher", job.teacher))
    finally:
        sys.path[:] = [entry for entry in sys.path if not Path(entry).is_relative_to(folder)]
        for name, module in list(sys.modules.items()):
            if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(folder)):
                del sys.modules[name]
