"""The records that hold a game: one `GAME`, a row of `PANDA`s and a row of `FENCE`s.

x grows to the right and y downward, so angles run clockwise.
"""

from enum import IntEnum
from typing import Any

import numpy as np

# One element of a record array; numba passes it by reference.
Record = Any

MAX_PANDAS = 256
MAX_FENCES = 32


class Mode(IntEnum):
    WALKING = 0
    RUSHING = 1
    FLOORED = 2
    # Incidents, from here on.
    SLEEPING = 3
    SPINNING = 4
    LOOPING = 5


PANDA = np.dtype(
    [
        ("dice", "u8"),
        ("x", "f4"),
        ("y", "f4"),
        ("vx", "f4"),
        ("vy", "f4"),
        ("facing", "f4"),  # radians
        ("mode", "i2"),
        ("left", "i2"),  # decisions until the mode ends
        ("age", "i2"),  # decisions since it was floored or seized
        # The hat's account with this panda's incident.
        ("attended", "i2"),
        ("lapse", "i2"),
        ("multiplier", "f4"),  # 0 until first attended
        ("escrow", "f4"),
        ("paid", "f4"),
    ],
    align=True,
)

# A line from `low` to `high` along one axis, at `across` on the other.
FENCE = np.dtype([("across", "f4"), ("low", "f4"), ("high", "f4"), ("upright", "?")], align=True)

LEDGER_POINTS = ("pay", "forfeits", "stride_costs", "roll_costs", "knock_costs")
LEDGER_COUNTS = ("holds", "strides", "rolls", "knocks", "live_strides", "aimed_strides")

GAME = np.dtype(
    [
        ("dice", "u8"),
        # The situation.
        ("width", "f4"),
        ("height", "f4"),
        ("pandas", "i4"),
        ("fences", "i4"),
        ("shortest_gap", "i4"),
        ("longest_gap", "i4"),
        ("sleeper_share", "f4"),
        # The clock.
        ("tick", "i4"),
        ("next_incident", "i4"),
        # The hat.
        ("x", "f4"),
        ("y", "f4"),
        ("heading", "i4"),  # eighths of a turn
        ("did", "i4"),  # the last action as carried out: a hold, if he could not act
        ("cooldown", "i4"),
        ("safe", "i4"),
        ("floored", "i4"),
        *((name, "f8") for name in LEDGER_POINTS),
        *((name, "i4") for name in LEDGER_COUNTS),
    ],
    align=True,
)
