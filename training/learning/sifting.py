"""Fits only some of a round's windows, chosen by how much each would move the policy.

A skilled player is sure of most of its steps, and those teach it next to nothing. Each window that
is drawn counts for the inverse of its chance, so losses nearly keep their expected gradients.
"""

from dataclasses import replace

import numpy as np
import torch

from ...arena.world import Array, Ints
from .windows import Windows

# Of the mean size, added to every window's: the critic and the side tasks need the dull ones too.
_FLOOR = 0.4


def chances(sizes: Array, count: int) -> Array:
    """In proportion to the positive `sizes`, but at most 1, and adding up to `count`."""
    rising = np.sort(sizes)
    # The factor if the largest 0, 1, 2... were certain. Too few or too many make it too small.
    factors = (count - np.arange(count)) / rising.cumsum()[::-1][:count]
    return np.asarray(np.minimum(sizes * factors.max(), 1))


def draw(chance: Array, count: int, rng: np.random.Generator) -> Ints:
    """Exactly `count` places, each with its chance (systematic sampling: Madow, 1949)."""
    return np.searchsorted(chance.cumsum()[:-1], rng.random() + np.arange(count), "right")


def sifted(windows: Windows, count: int, discrete: bool, rng: np.random.Generator) -> Windows:
    """`count` of the windows, with weights in place of the flags `live` and `own`."""
    push = windows.advantage
    if discrete:  # the gradient to the scores shrinks as the action grows certain
        push = push * windows.log_probability.expm1()
    sizes = push.square().sum(0).sqrt().nan_to_num(0, 0).double().cpu().numpy()
    chance = chances(sizes + _FLOOR * (sizes.mean() or 1), count)
    drawn = draw(chance, count, rng)
    picked = windows.pick(torch.from_numpy(drawn))
    weights = torch.from_numpy(count / len(windows) / chance[drawn]).to(push)
    return replace(picked, live=picked.live * weights, own=picked.own * weights)
