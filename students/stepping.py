"""Runs a network one step at a time, on the processor, with few calls to torch."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..arena.world import Flags, Floats
from .cell import Stored, advance
from .network import Network
from .passes import Pass, joined
from .products import add_product, turned

_Turn = Callable[[Tensor], Tensor]  # transposes a weight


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
        self._hold(lambda weight: weight.detach().T)

    def copy_weights(self) -> None:
        """Copies are quicker than views. From now on, call this after each change to them."""
        self._hold(turned)

    def _hold(self, turn: _Turn) -> None:
        self._linears = functools.cache(functools.partial(_linears, turn=turn))
        self._gate_weights = functools.cache(functools.partial(gate_weights, turn=turn))

    def room(self, owner: object, like: Tensor, *shape: int) -> Room:
        return Room.of(like.new_empty(1, *shape))

    def dense(self, layers: nn.Sequential, *parts: Tensor) -> Tensor:
        for layer, weight, bias in self._linears(layers):
            room = self.room(layer, bias, parts[0].shape[1], len(bias))
            activate(room.tensor, [part[0] for part in parts], weight, bias)
            parts = (room.timed,)
        return joined(parts)

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        from_input, from_output, *biases = self._gate_weights(lstm)
        games, _, width = memory.shape
        gates, shown = self.room("gates", inputs, games, 4 * width), memory[:, 0].to(inputs.dtype)
        add_product(torch.mm(shown, from_output, out=gates.tensor), inputs[0], from_input)
        after = self.room("memory", memory, games, 2, width)
        output = self.room("output", inputs, games, width)
        before, bias = memory.contiguous().numpy(), summed(*biases)
        advance(gates.array, bias, before, after.array, output.array)
        return output.timed, after.tensor


def activate(out: Tensor, parts: Sequence[Tensor], weight: Tensor, bias: Tensor) -> None:
    """relu(parts · weight + bias). It is quicker to split the weight than to join the parts."""
    out.copy_(bias)
    shares = weight.split_with_sizes(widths(parts)) if len(parts) > 1 else [weight]
    for part, rows in zip(parts, shares, strict=True):
        add_product(out, part, rows)
    out.relu_()


def widths(parts: Sequence[Tensor]) -> list[int]:
    return [part.shape[-1] for part in parts]


def _linears(layers: nn.Sequential, turn: _Turn) -> list[tuple[nn.Linear, Tensor, Tensor]]:
    found = (layer for layer in layers if isinstance(layer, nn.Linear))
    return [(layer, turn(layer.weight), layer.bias.detach()) for layer in found]


def gate_weights(lstm: nn.LSTM, turn: _Turn) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    from_input, from_output, bias, other_bias = lstm.parameters()
    return turn(from_input), turn(from_output), bias.detach(), other_bias.detach()


def summed(bias: Tensor, other_bias: Tensor) -> Floats:
    return (bias.float() + other_bias).numpy()
