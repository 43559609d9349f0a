"""The errors that are the user's to fix, and helpers for wording them."""

import difflib
import importlib
from collections.abc import Iterable
from types import ModuleType


class UserError(ValueError):
    """A mistake in what the user gave us. The message names the cause and the cure."""


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name nearest to `name`, or lists them all."""
    names = list(valid)
    nearest = difflib.get_close_matches(name.strip().lower(), names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UserError(
            f"This needs {module}, from the '{extra}' extra. Run: {install_command(extra)}"
        ) from error


def install_command(extra: str) -> str:
    """pip finds Tutelage installed, from wherever it came, and adds only what the extra needs."""
    return f'python -m pip install "tutelage[{extra}]"'
