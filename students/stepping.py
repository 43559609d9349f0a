"""Runs a network one step at a time, on the processor, with few calls to torch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ..arena.world import Flags, Floats
from .cell import Stored, advance
from .network import Network
from .passes import Pass, joined
from .products import add_product, turned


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
    """It holds copies of the weights, laid out for speed: call `refresh` after they change."""

    def __init__(self) -> None:
        self._held: dict[tuple[object, object], Any] = {}

    def refresh(self) -> None:
        self._held.clear()

    def held[Part, Made](self, make: Callable[[Part], Made], part: Part) -> Made:
        if (make, part) not in self._held:
            self._held[make, part] = make(part)
        made: Made = self._held[make, part]
        return made

    def linear(self, layer: nn.Linear, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, *self.held(_laid_out, layer))

    def room(self, owner: object, like: Tensor, *shape: int) -> Room:
        return Room.of(like.new_empty(1, *shape))

    def dense(self, layers: nn.Sequential, *parts: Tensor) -> Tensor:
        for layer, weight, bias in self.held(_linears, layers):
            room = self.room(layer, bias, parts[0].shape[1], len(bias))
            activate(room.tensor, [part[0] for part in parts], weight, bias)
            parts = (room.timed,)
        return joined(parts)

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        from_input, from_output, bias = self.held(gate_weights, lstm)
        games, _, width = memory.shape
        gates, shown = self.room("gates", inputs, games, 4 * width), memory[:, 0].to(inputs.dtype)
        add_product(torch.mm(shown, from_output, out=gates.tensor), inputs[0], from_input)
        after = self.room("memory", memory, games, 2, width)
        output = self.room("output", inputs, games, width)
        advance(gates.array, bias, memory.contiguous().numpy(), after.array, output.array)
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


def _laid_out(layer: nn.Linear) -> tuple[Tensor, Tensor]:
    return turned(layer.weight).T, layer.bias.detach()


def _linears(layers: nn.Sequential) -> list[tuple[nn.Linear, Tensor, Tensor]]:
    found = (layer for layer in layers if isinstance(layer, nn.Linear))
    return [(layer, turned(layer.weight), layer.bias.detach()) for layer in found]


def gate_weights(lstm: nn.LSTM) -> tuple[Tensor, Tensor, Floats]:
    from_input, from_output, bias, other_bias = lstm.parameters()
    return turned(from_input), turned(from_output), (bias.float() + other_bias).detach().numpy()
