"""Turns a `State` into safetensors bytes and back. Nothing in them is ever executed."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ...arena.world import Array, State

_TREE = "tree"
_CHECKSUM = "checksum"
_ARRAY = "__array__"


def _checksum(arrays: Mapping[str, Array]) -> Array:
    return np.array([zlib.crc32(arrays[name].data) for name in sorted(arrays)], np.uint32)


def pack(state: State) -> bytes:
    arrays: dict[str, Array] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"A {type(value).__name__} is not plain data, so it cannot be saved.")
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        return {
            _ARRAY: name,
            "dtype": dtype_to_descr(value.dtype),
            "aligned": value.dtype.isalignedstruct,
            "shape": value.shape,
        }

    tree = json.dumps(state, default=set_aside).encode()
    arrays[_TREE] = np.frombuffer(tree, np.uint8)
    return safetensors.numpy.save({**arrays, _CHECKSUM: _checksum(arrays)})


def unpack(content: bytes) -> State:
    """Raises `ValueError` unless `content` is just as `pack` made it."""

    def put_back(node: dict[str, Any]) -> Any:
        if _ARRAY not in node:
            return node
        dtype = descr_to_dtype(node["dtype"])
        if node["aligned"]:  # to numba it is another type without this flag
            dtype = np.dtype([(name, dtype[name]) for name in dtype.names or ()], align=True)
        return arrays[node[_ARRAY]].view(dtype).reshape(node["shape"])

    try:
        arrays = safetensors.numpy.load(content)
        if not np.array_equal(arrays.pop(_CHECKSUM), _checksum(arrays)):
            raise ValueError("The checksum is wrong.")
        state: State = json.loads(arrays[_TREE].tobytes(), object_hook=put_back)
    except (safetensors.SafetensorError, KeyError, TypeError) as error:
        raise ValueError("This is no packed state.") from error
    return state
