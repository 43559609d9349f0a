"""The neural student: a policy or a Q-network, with or without memory."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..arena.world import Array, Flags, WorldSpec
from .choices import Choices, Dials, Picks
from .encoder import Encoder, dense_layers
from .notepad import Notepad
from .passes import PLAIN, Pass
from .reflex import Reflex
from .shape import Shape

ILLEGAL = -1e9


class Reading(NamedTuple):
    """What the network makes of each step [time, games, ...]."""

    scores: Tensor  # logits, the means of dials, or Q-values
    value: Tensor  # in scaled reward
    features: Tensor
    memory: Tensor  # after the last step


class Network(nn.Module):
    """Memory is a float32 tensor [games, 2, width]: an LSTM's output and cell, then any notepad."""

    def __init__(self, spec: WorldSpec, shape: Shape, reward_scale: float = 1.0) -> None:
        super().__init__()
        self.spec, self.shape, self.reward_scale = spec, shape, reward_scale
        self.is_q = shape.kind == "qnet"
        takes_notes = shape.memory and (shape.landmarks.kinds or shape.chart.rays)
        self.notepad = Notepad(spec, shape) if takes_notes else None
        self.memory_width = shape.memory + (self.notepad.width if self.notepad else 0)
        self.encoder = Encoder(spec, shape.encoder, self.notepad.size if self.notepad else 0)
        self.lstm = nn.LSTM(self.encoder.size, shape.memory) if shape.memory else None
        inputs = shape.memory + self.encoder.size * bool(shape.head or not shape.memory)
        self.head = dense_layers(inputs, shape.head)
        self.feature_size = (inputs, *shape.head)[-1]
        self.options = spec.actions.dials or sum(spec.actions.choices)
        self.output = nn.Linear(self.feature_size, self.options + (not self.is_q))
        self.log_spread = nn.Parameter(torch.zeros(self.options)) if spec.actions.dials else None
        self.reflex = Reflex(spec, shape.reflex) if shape.reflex.rings else None
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.orthogonal_(layer.weight, 0.01 if layer is self.output else 2**0.5)
                layer.bias.zero_()
        if self.lstm is not None:
            # Gates that start out keeping things for 2 to 100 steps (Tallec and Ollivier, 2018).
            keep = torch.linspace(0, 4.6, self.shape.memory)
            bias = self.get_parameter("lstm.bias_ih_l0").view(4, -1)
            bias[0], bias[1] = -keep / 2, keep
        if self.log_spread is not None:
            self.log_spread.fill_(-0.7)

    @property
    def device(self) -> torch.device:
        return self.output.weight.device

    def blank_memory(self, games: int) -> Tensor:
        return torch.zeros(games, 2, self.memory_width, device=self.device)

    def forward(
        self,
        observation: Tensor,
        memory: Tensor,
        first: Flags | None = None,
        allowed: Tensor | None = None,
        by: Pass = PLAIN,
    ) -> Reading:
        """Read observations [time, games, size]. Memory is cleared where `first` [time, games].

        `memory` is used as it is for the first step: whoever stored it has cleared it.
        """
        weight = self.output.weight
        parts = [self.encoder(observation, weight.dtype)]
        if self.notepad:
            memory, kept = memory.split_with_sizes([self.shape.memory, self.notepad.width], -1)
            notes, kept = by.notes(self.notepad, observation, kept, first)
            parts.append(notes.to(weight.dtype))
        parts = [encoded := by.dense(self.encoder.layers, *parts)]
        if self.lstm is not None:
            recalled, memory = by.recall(self.lstm, encoded, memory, first)
            if self.notepad:
                memory = torch.cat([memory, kept[: memory.shape[0]]], -1)  # none, if not tracked
            parts = [encoded, recalled] if self.shape.head else [recalled]
        features = by.dense(self.head, *parts)
        outputs = by.linear(self.output, features).float()
        scores = outputs[..., : self.options]
        if self.reflex is not None:
            scores = scores + self.reflex(observation, self.encoder.normaliser, by)
        if allowed is not None:
            scores = scores.masked_fill(~allowed, ILLEGAL)
        value = scores.amax(-1) if self.is_q else outputs[..., -1]
        return Reading(scores, value, features, memory)

    def choices(self, scores: Tensor) -> Choices:
        if self.log_spread is not None:
            return Dials(scores, self.log_spread.float())
        return Picks(scores, self.spec.actions.choices)


def arrays_of(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.float().cpu().numpy().copy() for name, tensor in tensors.items()}


def tensors_of(arrays: Mapping[str, Array]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
