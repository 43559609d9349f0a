"""The record that holds one game of a small world, and two more kinds of luck for it."""

import math
import warnings
from typing import Any

import numpy as np

from ..dice import uniform
from ..kernel import kernel

# One row of a structured array. Kernels read and write its fields by name.
Record = Any

# The dice kernels may serve a record through their version for bare dice, which is as intended.
warnings.filterwarnings("ignore", r"(?s).*Record\(dice.* subtype of Record\(dice")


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


@kernel
def below(holder: Record, count: int) -> int:
    return int(uniform(holder) * count)


@kernel
def normal(holder: Record) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(holder)))
    return radius * math.cos(2 * math.pi * uniform(holder))
