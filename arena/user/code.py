"""Imports the code that users name as FILE.py:NAME or module:NAME, and remembers who named it."""

import hashlib
import importlib
import importlib.util
import inspect
import logging
import os
import re
import sys
from annotationlib import Format
from collections.abc import Callable, Mapping
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import platformdirs

from ..errors import UserError, suggest
from ..registry import built_in_name
from .guard import Guard

_REFERENCE = re.compile(r"(.+\.py|[\w.]+):(\w[\w./-]*)", re.IGNORECASE)
_IMPORT = re.compile(rb"^\s*(?:from|import)\s+([\w.]+)", re.MULTILINE)


def names_code(reference: str) -> bool:
    """Whether using `reference` imports a user's code. Gymnasium's module:Id does too."""
    return _REFERENCE.fullmatch(reference) is not None and not built_in_name(reference)


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Annotations are left unread, since they may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING).parameters


def load(reference: str) -> Any:
    """The object that `reference` names."""
    module, name = load_module(reference)
    if not hasattr(module, name):
        offered = [
            key
            for key, value in vars(module).items()
            if callable(value) and getattr(value, "__module__", None) == module.__name__
        ]
        hint = suggest(name, offered) if offered else "It defines no function or class."
        raise UserError(f"{split(reference)[0]} has no '{name}'. {hint}")
    return getattr(module, name)


def load_module(reference: str) -> tuple[ModuleType, str]:
    """The imported module of `reference`, and the name after its colon."""
    place, name = split(reference)
    file = _source(place)
    if file is None:
        what = "file" if _is_file(place) else "module"
        raise UserError(f"There is no {what} {place} (looking from {Path.cwd()}). Check its name.")
    with Guard(f"Importing {place}"):
        if _is_file(place):
            return _import_file(file), name
        if _is_local(place) and str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))
        return importlib.import_module(place), name


def absolute(reference: str) -> str:
    """The same reference, in a form that works from any folder where there is one."""
    if not names_code(reference):
        return reference
    place, name = split(reference)
    if _is_file(place):
        return f"{Path(place).expanduser().resolve()}:{name}"
    file = _source(place)
    if file and _is_local(place) and file.name == f"{place}.py":
        return f"{file}:{name}"
    return reference


def fingerprint(reference: str) -> str:
    """A digest of `sources`, or "" if there are none."""
    text = b"".join(found := sources(reference).values()).replace(b"\r\n", b"\n")
    return hashlib.sha256(text).hexdigest()[:16] if found else ""


def sources(reference: str) -> dict[Path, bytes]:
    """The named file, and then the neighbours that it imports. Nothing is executed."""
    file = _source(split(reference)[0]) if names_code(reference) else None
    if file is None:
        return {}
    found: dict[Path, bytes] = {}
    waiting = [file]
    while waiting:
        path = waiting.pop()
        if path not in found and path.is_file():
            found[path] = path.read_bytes()
            for module in _IMPORT.findall(found[path]):
                target = file.parent.joinpath(*module.decode().strip(".").split("."))
                waiting += [Path(f"{target}.py"), target / "__init__.py"]
    return found


def remember(reference: str) -> None:
    """Note that this user named this code on this machine, so that their runs may import it."""
    if not names_code(reference):
        return
    try:
        note = _note(reference)
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    except OSError as error:
        logging.getLogger("tutelage").warning(
            "Cannot note that you named %s (%s). Later commands will need --trust.",
            reference,
            error.strerror,
        )


def require_trust(reference: str, trusted: bool) -> None:
    """Refuse code that a stored file names, unless the user has named it too, or trusts it."""
    if names_code(reference) and not trusted and not _note(reference).exists():
        raise UserError(
            f"This would import {reference}, which you have not named on this machine. "
            "Importing runs its code. Read it, then pass --trust."
        )


def _note(reference: str) -> Path:
    # By file, since the same module name may mean other code in another folder.
    place, name = split(absolute(reference))
    key = hashlib.sha256(os.fsencode(f"{_source(place)}\n{place}\n{name}")).hexdigest()
    home = os.environ.get("TUTELAGE_HOME") or platformdirs.user_data_dir("tutelage")
    return Path(home) / "trusted" / key


def split(reference: str) -> tuple[str, str]:
    """The file or module, and the name in it."""
    match = _REFERENCE.fullmatch(reference)
    if match is None:
        raise UserError(f"'{reference}' names no code. Write FILE.py:NAME or module:NAME.")
    return match[1], match[2]


def _is_file(place: str) -> bool:
    return place.lower().endswith(".py")


def _is_local(module: str) -> bool:
    found = PathFinder.find_spec(module.partition(".")[0], [str(Path.cwd())])
    return found is not None and (found.origin is not None or "." in module)


def _source(place: str) -> Path | None:
    """Where the code is, found without importing any of it."""
    if _is_file(place):
        file = Path(place).expanduser().resolve()
        return file if file.is_file() else None
    top, *inner = place.split(".")
    if _is_local(place):
        found = PathFinder.find_spec(top, [str(Path.cwd())])
    else:
        try:
            found = importlib.util.find_spec(top)
        except ValueError:  # no name, or a script's __main__
            return None
    if found is None:
        return None
    for folder in found.submodule_search_locations or ():
        target = Path(folder, *inner)
        for file in (target / "__init__.py", target.with_suffix(".py")):
            if file.is_file():
                return file.resolve()
    return Path(found.origin or top).resolve() if found.has_location else Path(top)


def _import_file(file: Path) -> ModuleType:
    # Under its own name where that is free, so that a neighbour which imports it shares it.
    for name in (file.stem, f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"):
        known = sys.modules.get(name)
        if known is None:
            break
        if Path(getattr(known, "__file__", None) or "").resolve() == file:
            return known
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
