"""The record that holds one game of a small world."""

from typing import Any

import numpy as np

# One row of a structured array. Kernels read and write its fields by name.
Record = Any


def game_type(**own_fields: type) -> np.dtype[Any]:
    """The fields that every game has, followed by a world's own."""
    shared = {
        "dice": np.uint64,
        "position": np.int64,
        "steps": np.int64,
        "reward": np.float64,  # of the last step
        "total_reward": np.float64,
        "terminated": np.bool_,
    }
    return np.dtype(list((shared | own_fields).items()), align=True)
