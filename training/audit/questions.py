"""Splits the loss of predicting a teacher into questions, so that holds drown no rare action."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...arena.world import ActionSpec
from ...students.choices import Picks
from ..monitoring.agreement import action_groups, by_part, options_of

_LEAST_CHANCE = 1e-6


class Question(NamedTuple):
    """Tensors are [time, games]."""

    group: str
    asks: str  # "when" to choose from the group, "which" of it, or "how much" of a dial
    loss: Tensor  # log-loss, or a dial's squared error
    cases: Tensor  # how many of the teacher's choices here bear on it


def _surprise(chance: Tensor) -> Tensor:
    return -(chance + _LEAST_CHANCE).log()


def questions(scores: Tensor, label: Tensor, actions: ActionSpec) -> Iterator[Question]:
    """`scores` are logits, or the means of dials."""
    if actions.dials:
        for dial, error in enumerate((scores - label).square().unbind(-1)):
            name = actions.names[dial] if actions.names else f"dial {dial}"
            yield Question(name, "how much", error, torch.ones_like(error))
        return
    probabilities = Picks(scores, actions.choices).probabilities()
    taught = torch.from_numpy(options_of(label.numpy(), actions))
    exact = probabilities.gather(-1, taught)
    groups = action_groups(actions) or {"any action": np.ones(scores.shape[-1], bool)}
    for name, member in groups.items():
        parts = torch.from_numpy(by_part(member, actions))
        chosen, mass = torch.from_numpy(member)[taught], probabilities @ parts
        if not member.all():
            loss = _surprise(torch.where(chosen, mass, (1 - mass).clamp(min=0)))
            yield Question(name, "when", loss.sum(-1), chosen.sum(-1))
        if parts.sum(0).max() > 1:
            loss = (_surprise(exact) - _surprise(mass)) * chosen
            yield Question(name, "which", loss.sum(-1), chosen.sum(-1))


def blind_scores(label: Tensor, actions: ActionSpec) -> Tensor:
    """The best guess that looks at nothing, from labels [rows, parts]."""
    if actions.dials:
        return label.mean(0)
    taught = torch.from_numpy(options_of(label.numpy(), actions)).flatten()
    return (torch.bincount(taught, minlength=sum(actions.choices)) + 0.01).log()
