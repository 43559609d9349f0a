"""Worlds: the panda game, the small worlds and users' games, behind one batched interface.

Importing this registers the built-in worlds with Gymnasium.
"""

import gymnasium

from .registry import BUILT_IN, make_world

for _name in BUILT_IN:
    gymnasium.register(
        _name,
        entry_point=f"{__name__}.faces:WorldEnv",
        vector_entry_point=f"{__name__}.faces:WorldVectorEnv",
        kwargs={"name": _name},
    )

__all__ = ["make_world"]
