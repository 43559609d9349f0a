"""Runs a network one step at a time, on the processor in float32, with few calls to torch."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..arena.world import Flags, Floats
from .cell import advance
from .network import Network
from .passes import Pass


class Room(NamedTuple):
    """One step's space for a result, in the three forms that are wanted of it."""

    timed: Tensor  # [1, games, ...]
    tensor: Tensor
    array: Floats

    @classmethod
    def of(cls, timed: Tensor) -> "Room":
        return cls(timed, timed[0], timed.numpy()[0])


def can_step(network: Network) -> bool:
    return network.device.type == "cpu" and network.output.weight.dtype == torch.float32


class Step(Pass):
    """It holds views of the weights, so it follows any change made to them in place."""

    def __init__(self) -> None:
        self._linears = functools.cache(_linears)
        self._gate_weights = functools.cache(gate_weights)

    def room(self, owner: object, *shape: int) -> Room:
        return Room.of(torch.empty(1, *shape))

    def dense(self, layers: nn.Sequential, inputs: Tensor) -> Tensor:
        for layer, weight, bias in self._linears(layers):
            room = self.room(layer, inputs.shape[1], weight.shape[1])
            torch.addmm(bias, inputs[0], weight, out=room.tensor).relu_()
            inputs = room.timed
        return inputs

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        from_input, from_output, bias, other_bias = self._gate_weights(lstm)
        games, _, width = memory.shape
        gates = self.room("gates", games, 4 * width)
        torch.mm(inputs[0], from_input, out=gates.tensor).addmm_(memory[:, 0], from_output)
        after, output = self.room("memory", games, 2, width), self.room("output", games, width)
        before = memory.contiguous().numpy()
        advance(gates.array, bias + other_bias, before, after.array, output.array)
        return output.timed, after.tensor


def _linears(layers: nn.Sequential) -> list[tuple[nn.Linear, Tensor, Tensor]]:
    linears = (layer for layer in layers if isinstance(layer, nn.Linear))
    return [(layer, layer.weight.detach().T, layer.bias.detach()) for layer in linears]


def gate_weights(lstm: nn.LSTM) -> tuple[Tensor, Tensor, Floats, Floats]:
    from_input, from_output, bias, other_bias = (weight.detach() for weight in lstm.parameters())
    return from_input.T, from_output.T, bias.numpy(), other_bias.numpy()
