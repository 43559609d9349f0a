"""The one λ-return, for PPO's advantages and for Q-learning's multi-step targets."""

import numpy as np
import torch
from torch import Tensor

from ...arena.kernel import kernel
from ...arena.world import Flags, Floats


@kernel
def _fill(
    reward: Floats, after: Floats, cut: Flags, discount: float, trace: float, out: Floats
) -> None:
    steps, games = reward.shape
    for step in range(steps - 1, -1, -1):
        for game in range(games):
            future = after[step, game]
            if step < steps - 1 and not cut[step, game]:
                future += trace * (out[step + 1, game] - future)
            out[step, game] = reward[step, game] + discount * future


def lambda_returns(
    reward: Tensor, after: Tensor, cut: Tensor, discount: float, trace: float
) -> Tensor:
    """G[t] = r[t] + γ((1 − λ)·after[t] + λ·G[t+1]), with λ = 0 where `cut` and on the last row.

    All are [time, games]. `after` is the value of what the step led to: 0 at a true end, and the
    final observation's value at a time-out.
    """
    out = np.empty(reward.shape, np.float32)
    rewards, afters, cuts = (tensor.cpu().contiguous().numpy() for tensor in (reward, after, cut))
    _fill(rewards, afters, cuts, discount, trace, out)
    return torch.from_numpy(out).to(reward.device)
