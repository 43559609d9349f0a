"""Distributions over actions. Actions are [..., parts]; each result is summed over the parts."""

import functools
import math
from abc import ABC, abstractmethod
from typing import Self

import numpy as np
import torch
from torch import Tensor

from ..arena.kernel import kernel
from ..arena.world import Array, Floats, Ints

# A dial this far from its label counts as much as being e^0.5 times less sure of a discrete one.
_DIAL_TOLERANCE = 0.3


class Choices(ABC):
    @abstractmethod
    def sample(self, draws: Array) -> Array:
        """Actions [games, parts], from uniform numbers of the same shape."""

    @abstractmethod
    def best(self) -> Tensor: ...

    @abstractmethod
    def log_probability(self, action: Tensor) -> Tensor: ...

    @abstractmethod
    def miss(self, label: Tensor) -> Tensor:
        """The imitation loss: 0 when sure of the label, and exp(−miss) acts as its probability."""

    @abstractmethod
    def entropy(self) -> Tensor: ...

    @abstractmethod
    def divergence(self, other: Self) -> Tensor:
        """KL(self ‖ other)."""


@kernel
def _pick(probabilities: Floats, draws: Array, out: Ints) -> None:
    for game in range(len(out)):
        left = draws[game]
        for option in range(probabilities.shape[1]):
            # Rounding can leave a little over, which must not go to an impossible option.
            if probabilities[game, option] > 0:
                out[game] = option
            left -= probabilities[game, option]
            if left < 0:
                break


class Picks(Choices):
    """One categorical choice for each part."""

    def __init__(self, logits: Tensor, sizes: tuple[int, ...]) -> None:
        self._parts = logits.split(list(sizes), -1) if len(sizes) > 1 else (logits,)

    @functools.cached_property
    def _logs(self) -> list[Tensor]:
        return [part.log_softmax(-1) for part in self._parts]

    def probabilities(self) -> Tensor:
        return torch.cat(self._logs, -1).exp()

    def sample(self, draws: Array) -> Array:
        actions = np.zeros(draws.shape, np.int64)
        for index, part in enumerate(self._parts):
            _pick(part.softmax(-1).cpu().numpy(), draws[:, index], actions[:, index])
        return actions

    def best(self) -> Tensor:
        return torch.stack([part.argmax(-1) for part in self._parts], -1)

    def log_probability(self, action: Tensor) -> Tensor:
        return _total(
            [logs.gather(-1, action[..., [index]])[..., 0] for index, logs in enumerate(self._logs)]
        )

    def miss(self, label: Tensor) -> Tensor:
        # A label that the mask forbids teaches nothing.
        miss = -self.log_probability(label)
        return miss * (miss < 1e6)

    def entropy(self) -> Tensor:
        return -_total([(logs.exp() * logs).sum(-1) for logs in self._logs])

    def divergence(self, other: Self) -> Tensor:
        pairs = zip(self._logs, other._logs, strict=True)
        return _total([(ours.exp() * (ours - theirs)).sum(-1) for ours, theirs in pairs])


class Dials(Choices):
    """A Gaussian for each dial, with a spread that does not depend on the state."""

    def __init__(self, mean: Tensor, log_spread: Tensor) -> None:
        self._mean, self._log_spread = mean, log_spread

    def sample(self, draws: Array) -> Array:
        noise = torch.special.ndtri(torch.from_numpy(draws).clamp(min=1e-12)).to(self._mean)
        actions: Array = (self._mean + self._log_spread.exp() * noise).cpu().numpy()
        return actions

    def best(self) -> Tensor:
        return self._mean

    def log_probability(self, action: Tensor) -> Tensor:
        deviation = (action - self._mean) / self._log_spread.exp()
        return -(deviation.square() / 2 + self._log_spread + math.log(math.tau) / 2).sum(-1)

    def miss(self, label: Tensor) -> Tensor:
        # The spread is left out, or cloning would shrink it and leave reward nothing to explore.
        return ((label - self._mean) / _DIAL_TOLERANCE).square().sum(-1) / 2

    def entropy(self) -> Tensor:
        entropy = (self._log_spread + math.log(math.tau * math.e) / 2).sum()
        return entropy.expand(self._mean.shape[:-1])

    def divergence(self, other: Self) -> Tensor:
        log_ratio = self._log_spread - other._log_spread
        shift = (self._mean - other._mean) / other._log_spread.exp()
        return (((2 * log_ratio).exp() + shift.square() - 1) / 2 - log_ratio).sum(-1)


def _total(terms: list[Tensor]) -> Tensor:
    return functools.reduce(torch.add, terms)
