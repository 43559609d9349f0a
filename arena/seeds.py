"""Random streams that never overlap, one for each purpose."""

from enum import IntEnum

import numpy as np

from .world import Ints

_PURPOSE_SHIFT = 59


class Purpose(IntEnum):
    TRAINING = 0
    GATING = 1
    DEVELOPMENT = 2
    RESERVED = 3
    EVALUATION = 4
    PROBING = 5
    LEARNING = 6  # weights, sampling and shuffling rather than episodes


def stream(seed: int, purpose: Purpose, *keys: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(purpose, *keys)))


def episode_seeds(rng: np.random.Generator, purpose: Purpose, count: int) -> Ints:
    """Seeds for episodes. Their top bits hold the purpose, so two purposes never share one."""
    return rng.integers(1 << _PURPOSE_SHIFT, size=count) | (int(purpose) << _PURPOSE_SHIFT)


def short_seed(seed: int) -> int:
    """The same in 31 bits, which is all that many games accept. Purposes still never overlap."""
    return seed if seed < 1 << 31 else (seed >> _PURPOSE_SHIFT & 7) << 28 | seed % (1 << 28)
