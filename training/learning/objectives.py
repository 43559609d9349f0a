"""What the learner minimises. Tensors are [steps, windows], and losses are means over steps."""

from dataclasses import dataclass, field

import torch
from torch import Tensor

from ...students.network import ILLEGAL, Network, Reading
from ..recipes.recipe import Learning
from .model import Model, Opinion, read
from .returns import lambda_returns
from .windows import Windows

_LEAST_ERROR = 0.02  # in scaled reward


@dataclass(frozen=True)
class Blend:
    """The weight of each term, for one round."""

    pull: float = 0.0  # toward the teacher's labels
    critic: float = 0.0
    reward: float = 0.0  # the policy gradient
    anchor: float = 0.0
    entropy: float = 0.0


@dataclass
class Loss:
    total: Tensor
    terms: dict[str, Tensor] = field(default_factory=dict)

    def add(self, name: str, weight: float, values: Tensor, where: Tensor) -> None:
        term = (values * where).sum() / where.sum().clamp(min=1e-9)
        self.terms[name] = term.detach()
        if weight:
            self.total = self.total + weight * term


def clipped_surrogate(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO: −min(ρA, clip(ρ, 1 − ε, 1 + ε)A)."""
    ratio = log_ratio.clamp(max=20).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def margin_miss(q: Tensor, label: Tensor, margin: float, softness: float = 0.0) -> Tensor:
    """DQfD (Hester et al., 2018): max over a of (Q(a) + margin·[a ≠ label]) − Q(label).

    With `softness` τ the max is τ·log Σ exp(·/τ). Where the labels vary, the hard max leaves
    their actions tied with all others, and the soft one ranks them by how often they come.
    """
    taught = q.gather(-1, label)
    raised = (q + margin).scatter(-1, label, taught)
    highest = softness * (raised / softness).logsumexp(-1) if softness else raised.amax(-1)
    return (highest - taught[..., 0]) * (taught[..., 0] > ILLEGAL)


def _trust(model: Model, reading: Reading, windows: Windows, doubt: float, loss: Loss) -> Tensor:
    """ADVISOR (Weihs et al., 2021): a label counts as far as pure imitation can predict it."""
    if model.mimic is None:
        return torch.ones(())
    scores = model.mimic(reading.features[: len(windows.label)]).float()
    if model.student.spec.masked:
        scores = scores.masked_fill(~windows.allowed[:-1], ILLEGAL)
    miss = model.student.choices(scores).miss(windows.label)
    loss.add("loss/mimic", 1.0, miss, windows.live)
    trust = (-doubt * miss.detach()).exp()
    loss.add("hand_off/trust", 0.0, trust, windows.live)
    return trust


def policy_loss(
    model: Model,
    frozen: Network | None,
    windows: Windows,
    blend: Blend,
    learning: Learning,
    opinion: Opinion | None = None,
) -> Loss:
    """Cloning, the critic's warm-up and PPO are blends of these terms. `frozen` is the anchor.

    `opinion` is the model's of these windows, if that is known already.
    """
    opinion = opinion or Opinion.of(model, windows)
    reading, choices = opinion.reading, opinion.choices
    loss = Loss(reading.scores.new_zeros(()))
    if blend.pull:
        trust = _trust(model, reading, windows, learning.doubt, loss)
        loss.add("loss/imitation", blend.pull, trust * choices.miss(windows.label), windows.live)
        if learning.dissent:
            unsure = (1 - trust) * choices.entropy()
            loss.add("hand_off/dissent", -blend.pull * learning.dissent, unsure, windows.live)
    if blend.critic:
        error = (reading.value - windows.target).square()
        if model.critic is not None:
            error = error + (opinion.value - windows.target).square()
        weight = blend.critic
        if learning.relative_value:
            weight /= float((error.detach() * windows.own).mean().sqrt()) + _LEAST_ERROR
        loss.add("loss/value", weight, error / 2, windows.own)
    if model.seer is not None:
        error = (model.seer(reading.features).float() - windows.truth[:-1]).square().mean(-1)
        loss.add("loss/foresight", learning.foresight, error, windows.live)
    if blend.reward:
        log_ratio = (opinion.log_probability - windows.log_probability) * windows.own.bool()
        surrogate = clipped_surrogate(log_ratio, windows.advantage, learning.clip)
        loss.add("loss/policy", blend.reward, surrogate, windows.own)
        loss.add("learning/kl", 0.0, log_ratio.detach().square() / 2, windows.own)
    if blend.entropy:
        loss.add("learning/entropy", -blend.entropy, choices.entropy(), windows.live)
    if blend.anchor and frozen is not None:
        with torch.no_grad():
            clone = frozen.choices(read(frozen, windows, len(windows.action)).scores)
        loss.add("hand_off/kl_to_clone", blend.anchor, clone.divergence(choices), windows.live)
    return loss


def q_loss(
    model: Model, frozen: Network | None, windows: Windows, blend: Blend, learning: Learning
) -> Loss:
    """The margin loss, and double Q-learning on λ-returns. `frozen` is the target network."""
    rows = len(windows.observation)
    reading = read(model.student, windows, rows)
    q = reading.scores[:-1]
    loss = Loss(q.new_zeros(()))
    if blend.pull:
        trust = _trust(model, reading, windows, learning.doubt, loss)
        miss = margin_miss(q, windows.label, learning.margin, learning.softness)
        loss.add("loss/imitation", blend.pull, trust * miss, windows.live)
    if blend.critic and frozen is not None:
        with torch.no_grad():
            best = reading.scores[1:].argmax(-1, keepdim=True)
            after = read(frozen, windows, rows).scores[1:].gather(-1, best)[..., 0]
            after = torch.where(windows.ended, windows.end_value, after)
            target = lambda_returns(
                windows.reward, after, windows.ended, learning.discount, learning.trace
            )
        taken = q.gather(-1, windows.action)[..., 0]
        error = torch.nn.functional.huber_loss(taken, target, reduction="none")
        loss.add("loss/value", blend.critic, error, windows.live)
    return loss
