"""Random numbers for kernels, kept in the `dice` field (uint64) of any record.

The generator is SplitMix64 (Steele, Lea and Flood, 2014). With the state inside the game, a seed
gives the same game in any batch, and saving the game saves its luck.
"""

import math
from typing import Any

import numpy as np

from .kernel import kernel
from .world import Array, Ints


@kernel
def bits(holder: Any) -> np.uint64:
    holder.dice += np.uint64(0x9E3779B97F4A7C15)
    mixed: np.uint64 = holder.dice
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@kernel
def uniform(holder: Any) -> float:
    """In [0, 1)."""
    return float(np.int64(bits(holder) >> np.uint64(11))) * 2.0**-53


@kernel
def between(holder: Any, low: float, high: float) -> float:
    return low + (high - low) * uniform(holder)


@kernel
def below(holder: Any, count: int) -> int:
    return int(uniform(holder) * count)


@kernel
def normal(holder: Any) -> float:
    """By Box and Muller's method."""
    radius = math.sqrt(-2 * math.log(1 - uniform(holder)))
    return radius * math.cos(2 * math.pi * uniform(holder))


@kernel
def whole(holder: Any, low: int, high: int) -> int:
    """From `low` to `high`, both included."""
    return low + below(holder, high - low + 1)


@kernel
def _fill(holders: Array, out: Array) -> None:
    for game in range(len(holders)):
        for column in range(out.shape[1]):
            out[game, column] = uniform(holders[game])


class Dice:
    """A player's dice: one stream for each episode, so its luck does not depend on the batch."""

    def __init__(self, games: int, columns: int) -> None:
        self.holders = np.zeros(games, [("dice", "u8")])
        self._draws = np.zeros((games, columns))

    def seed(self, games: Ints, seeds: Ints) -> None:
        # Inverted, so that they are not the game's own dice.
        self.holders["dice"][games] = ~seeds.astype(np.uint64)

    def roll(self) -> Array:
        """Uniform numbers [games, columns], in a buffer that the next roll reuses."""
        _fill(self.holders, self._draws)
        return self._draws
