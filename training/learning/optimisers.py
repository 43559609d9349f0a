"""Adam and Muon, without `torch.optim.Optimizer`, whose first use imports torch's compiler."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from torch.optim.adam import adam

from .precision import has_fast_bfloat16

Slots = dict[str, Tensor]

_MOMENTUM = 0.9
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


class Optimiser(ABC):
    def __init__(self, weights: Sequence[Tensor]) -> None:
        self.weights = list(weights)
        self.state: dict[Tensor, Slots] = {}  # empty until the first step

    @abstractmethod
    def step(self, learning_rate: float) -> None: ...

    def _slots(self, *moments: str) -> list[Slots]:
        for weight in self.weights:
            if weight not in self.state:
                self.state[weight] = {name: torch.zeros_like(weight) for name in moments}
        return [self.state[weight] for weight in self.weights]


class Adam(Optimiser):
    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        slots = self._slots("exp_avg", "exp_avg_sq")
        for weight, own in zip(self.weights, slots, strict=True):
            if "step" not in own:
                own["step"] = weight.new_zeros(())
        means, squares, steps = (
            [own[name] for own in slots] for name in ("exp_avg", "exp_avg_sq", "step")
        )
        adam(
            self.weights, [_gradient(weight) for weight in self.weights], means, squares, [], steps,
            fused=True, lr=learning_rate, beta1=_MOMENTUM, beta2=0.99, eps=1e-6,
            weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip


class Muon(Optimiser):
    """As torch's, but matrices with the same shorter side are made orthogonal as one batch.

    torch takes each alone, where the calls cost more than the arithmetic, and always in bfloat16.
    """

    def __init__(self, weights: Sequence[Tensor]) -> None:
        super().__init__(weights)
        halved = weights[0].is_cuda or has_fast_bfloat16()
        self._dtype = torch.bfloat16 if halved else torch.float32

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        batches = defaultdict(list)
        for weight, slots in zip(self.weights, self._slots("momentum_buffer"), strict=True):
            momentum = slots["momentum_buffer"].lerp_(_gradient(weight), 1 - _MOMENTUM)
            update = _gradient(weight).lerp(momentum, _MOMENTUM)
            update = (update / update.norm().clamp(min=1e-7)).to(self._dtype)
            tall = (weight, update) if len(weight) > weight.shape[1] else (weight.T, update.T)
            batches[min(weight.shape)].append(tall)
        for batch in batches.values():
            # Rows of zeros change nothing in the iteration.
            updates = pad_sequence([update for _, update in batch], batch_first=True)
            for (weight, _), update in zip(batch, _orthogonal(updates), strict=True):
                weight.add_(update[: len(weight)], alpha=-learning_rate * 0.2 * len(weight) ** 0.5)


def _gradient(weight: Tensor) -> Tensor:
    assert weight.grad is not None
    return weight.grad


def _orthogonal(tall: Tensor) -> Tensor:
    """X ← aX + X(bG + cG²), where G = XᵀX (Jordan et al., 2024)."""
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_ITERATIONS):
        gram = tall.mT @ tall
        tall = tall.baddbmm(tall, gram.baddbmm(gram, gram, beta=b, alpha=c), beta=a)
    return tall
