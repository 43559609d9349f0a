"""Backpropagation, averaging over the team, clipping and the optimiser, for every objective."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...arena.errors import UserError
from ...arena.world import State
from ...students.network import arrays_of, tensors_of
from ..processes.team import Team
from .optimisers import Adam, Muon, Optimiser
from .precision import flushing_denormals
from .symmetry import Symmetry


class DivergedError(UserError):
    pass


class Learner:
    """`master` holds the float32 weights. `working` computes: a bfloat16 copy, or else `master`.

    Only the `hidden` matrices `decay`. With `muon` they go to that, and all else to Adam.
    """

    def __init__(
        self,
        master: nn.Module,
        working: nn.Module | None = None,
        *,
        hidden: Sequence[Tensor] = (),
        muon: bool = False,
        decay: float = 0.0,
        clip: float = 1.0,
        team: Team | None = None,
        symmetry: Symmetry | None = None,
    ) -> None:
        self._master, self._team, self._clip = master, team or Team(), clip
        self._symmetry = symmetry
        self._weights = list(master.parameters())
        self._working = list((master if working is None else working).parameters())
        sizes = [weight.numel() for weight in self._weights]
        # One buffer, so that the team shares all gradients in one message.
        self._gradient = self._weights[0].new_zeros(sum(sizes))
        for weight, piece in zip(self._weights, self._gradient.split(sizes), strict=True):
            weight.grad = piece.view_as(weight)
        self._decaying, self._decay = [weight.detach() for weight in hidden if decay], decay
        apart = hidden if muon else ()
        rest = [weight for weight in self._weights if all(weight is not each for each in apart)]
        self.optimisers: list[Optimiser] = [Adam(rest), Muon(apart)] if apart else [Adam(rest)]

    @flushing_denormals()
    def update(self, loss: Tensor, learning_rate: float) -> float:
        """Take one step, and return the gradient's norm before clipping."""
        gradients = torch.autograd.grad(loss, self._working, materialize_grads=True)
        self._gradient.copy_(torch.cat([gradient.flatten() for gradient in gradients]))
        if self._team.size > 1:
            self._gradient.copy_(self._team.add_up(self._gradient.cpu())).div_(self._team.size)
        if self._symmetry:
            self._symmetry.even_out(self._gradient)
        norm = float(self._gradient.norm())
        if not math.isfinite(norm):
            raise DivergedError(
                "The loss is no longer finite. Lower learning_rate or reward_scale in the recipe."
            )
        if norm > self._clip:
            self._gradient.mul_(self._clip / norm)
        for weight in self._decaying:
            weight.mul_(1 - learning_rate * self._decay)
        for optimiser in self.optimisers:
            optimiser.step(learning_rate)
        self.refresh()
        return norm

    @torch.no_grad()
    def refresh(self) -> None:
        if self._working[0] is not self._weights[0]:
            for working, weight in zip(self._working, self._weights, strict=True):
                working.copy_(weight)

    def forget_momentum(self) -> None:
        for optimiser in self.optimisers:
            optimiser.state.clear()

    def state(self) -> State:
        return {
            "weights": arrays_of(self._master.state_dict()),
            "optimisers": [
                [arrays_of(slots) for slots in optimiser.state.values()]
                for optimiser in self.optimisers
            ],
        }

    def load_state(self, state: State) -> None:
        self._master.load_state_dict(tensors_of(state["weights"]))
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            optimiser.state = {
                weight: {name: slot.to(weight) for name, slot in tensors_of(slots).items()}
                for weight, slots in zip(optimiser.weights, saved, strict=bool(saved))
            }
        self.refresh()
