"""Two guessers of a teacher's labels, alike but for one thing: one is told what a student is not.

Both start from a clone that has read the observation history. The informed one also gets the true
state, if the game has one, and hindsight: what was done, seen and paid in the steps that followed.
The clone played those steps, so they say nothing of a label unless the teacher knew more than it.
"""

import copy
import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...arena.world import ActionSpec
from ...students.encoder import dense_layers
from ..learning.learner import Learner
from ..learning.model import read
from ..learning.network_trainer import NetworkTrainer
from ..monitoring.agreement import options_of
from .questions import questions

_WIDTH, _HINDSIGHT_WIDTH = 64, 32
_UPDATES, _UPDATE_STEPS = 600, 1024
_LEARNING_RATE = 6e-3
_CHECKS = 8


class Clues(NamedTuple):
    """Every tensor is [time, windows, ...]."""

    scores: Tensor  # the clone's own guess
    history: Tensor  # its features
    truth: Tensor
    outcome: Tensor  # the action, and what came of it
    label: Tensor
    live: Tensor

    def pick(self, windows: Tensor) -> Clues:
        return Clues(*(tensor[:, windows] for tensor in self))


def paced(turns: float, seconds: float) -> Iterator[float]:
    """Progress from 0 toward 1: by the count of turns, or by the clock if that is ahead."""
    yield 0.0  # the first turn may compile kernels, so the clock starts after it
    began = time.monotonic()
    for turn in itertools.count(1):
        progress = max(turn / turns, (time.monotonic() - began) / seconds)
        if progress >= 1:
            return
        yield progress


def _standardised(values: Tensor) -> Tensor:
    if not values.numel():
        return values
    return ((values - values.mean((0, 1))) / (values.std((0, 1)) + 1e-6)).clamp(-8, 8)


@torch.no_grad()
def gather_clues(trainer: NetworkTrainer, rounds: int, seconds: float) -> Clues:
    """The clone plays on unaided. Window w of the result comes from game w mod games."""
    student, actions = trainer.student, trainer.world.spec.actions
    gathered = []
    for _ in paced(rounds, seconds):
        played = trainer.collector.collect(None, valued=False)
        reading = read(student, played, len(played.action))
        seen = student.encoder.layers(student.encoder(played.observation, reading.features.dtype))
        action = played.action
        if actions.choices:
            taken = torch.from_numpy(options_of(action.numpy(), actions))
            action = torch.zeros_like(reading.scores).scatter(-1, taken, 1.0)
        outcome = [played.reward[..., None], played.ended[..., None], action, seen[1:]]
        history = torch.cat([reading.features, seen[:-1]], -1).float()
        labels = played.label.clone(), played.live.clone()
        outcomes = torch.cat([part.float() for part in outcome], -1)
        gathered.append(
            Clues(reading.scores, history, played.truth[:-1].clone(), outcomes, *labels)
        )
    clues = Clues(*(torch.cat(tensors, 1) for tensors in zip(*gathered, strict=True)))
    clues.outcome[..., :1] = _standardised(clues.outcome[..., :1])
    return clues._replace(truth=_standardised(clues.truth))


class Guesser(nn.Module):
    """Corrects the clone's guess."""

    def __init__(self, clues: Clues, informed: bool) -> None:
        super().__init__()
        inputs = clues.history.shape[-1] + informed * (clues.truth.shape[-1] + _HINDSIGHT_WIDTH)
        self.hindsight = nn.LSTM(clues.outcome.shape[-1], _HINDSIGHT_WIDTH) if informed else None
        self.layers = dense_layers(inputs, (_WIDTH, _WIDTH))
        self.output = nn.Linear(_WIDTH, clues.scores.shape[-1])
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, clues: Clues) -> Tensor:
        known = clues.history
        if self.hindsight is not None:
            hindsight = self.hindsight(clues.outcome.flip(0))[0].flip(0)
            known = torch.cat([known, clues.truth, hindsight], -1)
        scores: Tensor = clues.scores + self.output(self.layers(known))
        return scores


def losses(scores: Tensor, clues: Clues, actions: ActionSpec) -> Tensor:
    """Each question's loss [questions, windows]."""
    asked = questions(scores, clues.label, actions)
    return torch.stack([(question.loss * clues.live).sum(0) for question in asked])


def fit_guesser(
    guesser: Guesser,
    fitting: Clues,
    checking: Clues,
    weights: Tensor,
    actions: ActionSpec,
    seconds: float,
) -> None:
    """Each question counts by its weight. It ends as it was when it did best on `checking`."""

    def loss(clues: Clues) -> Tensor:
        return weights @ losses(guesser(clues), clues, actions).mean(1)

    @torch.no_grad()
    def check() -> tuple[float, dict[str, Tensor]]:
        return float(loss(checking)), copy.deepcopy(guesser.state_dict())

    learner, rng = Learner(guesser), np.random.default_rng(0)
    steps, count = fitting.live.shape
    checks: list[tuple[float, dict[str, Tensor]]] = []
    for progress in paced(_UPDATES, seconds):
        if progress * _CHECKS >= len(checks):
            checks.append(check())
        windows = torch.from_numpy(rng.integers(count, size=_UPDATE_STEPS // steps))
        learner.update(loss(fitting.pick(windows)), _LEARNING_RATE * (1 - progress))
    guesser.load_state_dict(min([*checks, check()], key=lambda pair: pair[0])[1])
