"""Runs a network one step at a time, on the processor, with few calls to torch."""

import functools
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..arena.world import Flags, Floats
from .cell import Stored, advance
from .network import Network
from .passes import Pass


def stored(tensor: Tensor) -> Stored:
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


class Room(NamedTuple):
    """One step's space for a result, in the three forms that are wanted of it."""

    timed: Tensor  # [1, games, ...]
    tensor: Tensor
    array: Stored

    @classmethod
    def of(cls, timed: Tensor) -> Room:
        return cls(timed, timed[0], stored(timed)[0])


def can_step(network: Network) -> bool:
    return network.device.type == "cpu"


class Step(Pass):
    """It holds views of the weights, so it follows any change made to them in place."""

    def __init__(self) -> None:
        self._linears = functools.cache(_linears)
        self._gate_weights = functools.cache(gate_weights)

    def room(self, owner: object, like: Tensor, *shape: int) -> Room:
        return Room.of(like.new_empty(1, *shape))

    def dense(self, layers: nn.Sequential, inputs: Tensor) -> Tensor:
        for layer, weight, bias in self._linears(layers):
            room = self.room(layer, inputs, inputs.shape[1], weight.shape[1])
            torch.addmm(bias, inputs[0], weight, out=room.tensor).relu_()
            inputs = room.timed
        return inputs

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        from_input, from_output, *biases = self._gate_weights(lstm)
        games, _, width = memory.shape
        gates, shown = self.room("gates", inputs, games, 4 * width), memory[:, 0].to(inputs.dtype)
        torch.mm(inputs[0], from_input, out=gates.tensor).addmm_(shown, from_output)
        after = self.room("memory", memory, games, 2, width)
        output = self.room("output", inputs, games, width)
        before, bias = memory.contiguous().numpy(), summed(*biases)
        advance(gates.array, bias, before, after.array, output.array, np.empty_like(bias))
        return output.timed, after.tensor


def _linears(layers: nn.Sequential) -> list[tuple[nn.Linear, Tensor, Tensor]]:
    linears = (layer for layer in layers if isinstance(layer, nn.Linear))
    return [(layer, layer.weight.detach().T, layer.bias.detach()) for layer in linears]


def gate_weights(lstm: nn.LSTM) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    from_input, from_output, bias, other_bias = (weight.detach() for weight in lstm.parameters())
    return from_input.T, from_output.T, bias, other_bias


def summed(bias: Tensor, other_bias: Tensor) -> Floats:
    return (bias.float() + other_bias).numpy()
