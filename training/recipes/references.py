"""The code that a game or a teacher stands for: who named it, and whether it has changed."""

import logging
from collections.abc import Mapping
from typing import Any

from ...arena.errors import UserError
from ...arena.registry import built_in_name
from ...arena.user import code

# What a recipe or a student says of an object that was passed in from Python.
FROM_PYTHON = "python"


def _is_code(reference: Any) -> bool:
    return isinstance(reference, str) and not built_in_name(reference)


def named(reference: Any) -> Any:
    """The user has named this themselves. Returns it in a form that works from any folder."""
    if not _is_code(reference):
        return reference
    code.remember(reference)
    return code.absolute(reference)


def require_trust(reference: str, trust: bool) -> None:
    """For a reference that was read from a file."""
    if reference == FROM_PYTHON:
        raise UserError(
            "The game or teacher was a Python object, which a file cannot hold. "
            "Name it again: with --env FILE.py:NAME, or with env= and teacher= from Python."
        )
    if _is_code(reference):
        code.require_trust(reference, trust)


def fingerprints(*references: str) -> dict[str, str]:
    digests = {ref: code.fingerprint(ref) for ref in references if _is_code(ref)}
    return {reference: digest for reference, digest in digests.items() if digest}


def note_changes(recorded: Mapping[str, str]) -> None:
    for reference, digest in recorded.items():
        if code.fingerprint(reference) != digest:
            logging.getLogger("tutelage").warning("%s has changed since the run began.", reference)
