"""Turns the state that users' hooks save into what a checkpoint holds, and back. No pickle."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import UserError


def pack(value: Any) -> Any:
    """A copy made of lists, arrays and JSON values. Containers are tagged, to keep their type."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.copy()
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return ["scalar", np.array([value])]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return ["dict", [pack(pair) for pair in value.items()]]
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", [pack(item) for item in value]]
    raise UserError(
        f"save_state() returned a {type(value).__name__}, which cannot be stored safely. "
        "Use numbers, strings and numeric arrays, in lists, tuples and dicts."
    )


def unpack(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if not isinstance(value, list):
        return value
    tag, items = value
    if tag == "scalar":
        return items[0]
    return {"dict": dict, "list": list, "tuple": tuple}[tag](map(unpack, items))
