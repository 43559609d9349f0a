"""Backpropagation, averaging over the team, clipping and the optimiser, for every objective."""

import copy
import math

import torch
from torch import Tensor

from ..arena.errors import UserError
from ..arena.world import State
from ..students.network import arrays_of, tensors_of
from .model import Model
from .muon import Muon
from .recipe import Recipe
from .team import Team


class DivergedError(UserError):
    pass


class Learner:
    """`master` holds the float32 weights. `model` is what computes: a bfloat16 copy, or itself."""

    def __init__(self, master: Model, recipe: Recipe, team: Team) -> None:
        self.master = self.model = master
        if recipe.machine.precision == "bfloat16":
            self.model = copy.deepcopy(master)
            self.model.student.encoder.normaliser = master.student.encoder.normaliser
            for parameter in self.model.parameters():
                parameter.data = parameter.data.bfloat16()
        self._team, self._clip = team, recipe.learning.gradient_clip
        self._weights = list(master.parameters())
        self._working = list(self.model.parameters())
        sizes = [weight.numel() for weight in self._weights]
        # One buffer, so that the team shares all gradients in one message.
        self._gradient = self._weights[0].new_zeros(sum(sizes))
        for weight, piece in zip(self._weights, self._gradient.split(sizes), strict=True):
            weight.grad = piece.view_as(weight)
        self.optimisers = _optimisers(master, recipe.learning.optimiser == "muon")

    def update(self, loss: Tensor, learning_rate: float) -> float:
        """Take one step, and return the gradient's norm before clipping."""
        gradients = torch.autograd.grad(loss, self._working, materialize_grads=True)
        self._gradient.copy_(torch.cat([gradient.flatten() for gradient in gradients]))
        if self._team.size > 1:
            self._gradient.copy_(self._team.add_up(self._gradient.cpu()) / self._team.size)
        norm = float(self._gradient.norm())
        if not math.isfinite(norm):
            raise DivergedError(
                "The loss is no longer finite. Lower learning_rate or reward_scale in the recipe."
            )
        if norm > self._clip:
            self._gradient.mul_(self._clip / norm)
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()
        self.refresh()
        return norm

    @torch.no_grad()
    def refresh(self) -> None:
        if self.model is not self.master:
            for working, weight in zip(self._working, self._weights, strict=True):
                working.copy_(weight)

    def forget_momentum(self) -> None:
        for optimiser in self.optimisers:
            optimiser.state.clear()

    def state(self) -> State:
        return {
            "weights": arrays_of(self.master.state_dict()),
            "optimisers": [
                [arrays_of(slots) for slots in optimiser.state_dict()["state"].values()]
                for optimiser in self.optimisers
            ],
        }

    def load_state(self, state: State) -> None:
        self.master.load_state_dict(tensors_of(state["weights"]))
        for optimiser, saved in zip(self.optimisers, state["optimisers"], strict=True):
            slots = dict(enumerate(map(tensors_of, saved)))
            optimiser.load_state_dict({**optimiser.state_dict(), "state": slots})
        self.refresh()


def _optimisers(model: Model, with_muon: bool) -> list[torch.optim.Optimizer]:
    """Muon takes the student's hidden matrices, and Adam all else."""
    hidden = [
        weight
        for name, weight in model.student.named_parameters()
        if with_muon and weight.ndim == 2 and not name.startswith("output")
    ]
    rest = [weight for weight in model.parameters() if all(weight is not h for h in hidden)]
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Adam(rest, betas=(0.9, 0.99), eps=1e-6, fused=True)
    ]
    if hidden:
        optimisers.append(Muon(hidden))
    return optimisers
