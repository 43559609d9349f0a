"""torch's Muon, made quick for small matrices and for processors without bfloat16."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from .precision import has_fast_bfloat16


class Muon(torch.optim.Muon):
    """Matrices with the same shorter side go through the Newton-Schulz iteration as one batch.

    torch takes each alone, where the calls cost more than the arithmetic, and always in bfloat16.
    """

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        super().__init__(matrices, weight_decay=0.0, momentum=0.9, adjust_lr_fn="match_rms_adamw")
        halved = matrices[0].is_cuda or has_fast_bfloat16()
        self._dtype = torch.bfloat16 if halved else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        settings = self.param_groups[0]
        batches = defaultdict(list)
        for weight in settings["params"]:
            slots = self.state[weight]
            if not slots:
                slots["momentum_buffer"] = torch.zeros_like(weight)
            momentum = slots["momentum_buffer"].lerp_(weight.grad, 1 - settings["momentum"])
            update = weight.grad.lerp(momentum, settings["momentum"])
            update = (update / update.norm().clamp(min=settings["eps"])).to(self._dtype)
            tall = (weight, update) if len(weight) > weight.shape[1] else (weight.T, update.T)
            batches[min(weight.shape)].append(tall)
        for batch in batches.values():
            # Rows of zeros change nothing in the iteration.
            updates = pad_sequence([update for _, update in batch], batch_first=True)
            for (weight, _), update in zip(batch, self._orthogonal(updates), strict=True):
                weight.add_(update[: len(weight)], alpha=-settings["lr"] * 0.2 * len(weight) ** 0.5)

    def _orthogonal(self, tall: Tensor) -> Tensor:
        """X ← aX + X(bG + cG²), where G = XᵀX (Jordan et al., 2024)."""
        a, b, c = self.param_groups[0]["ns_coefficients"]
        for _ in range(self.param_groups[0]["ns_steps"]):
            gram = tall.mT @ tall
            tall = tall.baddbmm(tall, gram.baddbmm(gram, gram, beta=b, alpha=c), beta=a)
        return tall
