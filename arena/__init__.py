"""Worlds: the panda game, the small worlds and users' games, behind one batched interface.

Importing this registers the built-in worlds with Gymnasium.
"""

import warnings

import gymnasium

from .registry import BUILT_IN, make_world

# The dice kernels are meant to serve any record that has dice, which numba would warn of.
warnings.filterwarnings("ignore", r"(?s).*has been considered a subtype of Record\(dice\[")

for _name in BUILT_IN:
    gymnasium.register(
        _name,
        entry_point=f"{__name__}.faces:WorldEnv",
        vector_entry_point=f"{__name__}.faces:WorldVectorEnv",
        kwargs={"name": _name},
    )

__all__ = ["make_world"]
