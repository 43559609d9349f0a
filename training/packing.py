"""Turns a `State` into safetensors bytes and back. Nothing in them is ever executed."""

import json
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from ..arena.world import Array, State

_TREE = "tree"
_ARRAY = "__array__"


def pack(state: State) -> bytes:
    arrays: dict[str, Array] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"A {type(value).__name__} is not plain data, so it cannot be saved.")
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
        return {_ARRAY: name, "dtype": dtype_to_descr(value.dtype), "shape": value.shape}

    tree = json.dumps(state, default=set_aside).encode()
    return safetensors.numpy.save({**arrays, _TREE: np.frombuffer(tree, np.uint8)})


def unpack(content: bytes) -> State:
    arrays = safetensors.numpy.load(content)

    def put_back(node: dict[str, Any]) -> Any:
        if _ARRAY not in node:
            return node
        return arrays[node[_ARRAY]].view(descr_to_dtype(node["dtype"])).reshape(node["shape"])

    state: State = json.loads(arrays[_TREE].tobytes(), object_hook=put_back)
    return state
