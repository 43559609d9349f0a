"""Keeps what each layer computed in play, so that learning need not compute it again.

That saves a quarter of the arithmetic. It holds only while the weights are those that played, so it
serves rounds that are fitted in a single update.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..arena.world import Flags
from .cell import retreat
from .passes import Pass
from .stepping import Room, Step


class Tape(Step):
    """Whoever plays sets `row` before each step."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.row = 0
        self._steps = steps
        self._tracks: dict[object, Tensor] = {}
        self._rooms: dict[object, list[Room]] = {}

    def room(self, owner: object, *shape: int) -> Room:
        if owner not in self._rooms:
            self._tracks[owner] = torch.empty(self._steps, *shape)
            self._rooms[owner] = [Room.of(row) for row in self._tracks[owner].split(1)]
        return self._rooms[owner][self.row]

    def replay(self) -> Pass:
        """A pass over all the steps that were played. Its backward pass uses the tape up."""
        return _Replay(self._tracks)


class _Replay(Pass):
    def __init__(self, tracks: Mapping[object, Tensor]) -> None:
        self._tracks = tracks

    def dense(self, layers: nn.Sequential, inputs: Tensor) -> Tensor:
        for layer in layers:
            if isinstance(layer, nn.Linear):
                inputs = _Dense.apply(self._tracks[layer], inputs, layer.weight, layer.bias)
        return inputs

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        return _Recall.apply(self._tracks, memory, first, inputs, *lstm.parameters()), memory[:0]


class _Dense(torch.autograd.Function):
    """relu(inputs · weightᵀ + bias), whose value is known."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, inputs: Tensor, weight: Tensor, _bias: Tensor) -> Tensor:
        ctx.save_for_backward(outputs, inputs, weight)
        return outputs.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, inputs, weight = ctx.saved_tensors
        to_sums = torch.ops.aten.threshold_backward(gradients[0], outputs, 0)
        to_inputs = to_sums @ weight if ctx.needs_input_grad[1] else None
        return None, to_inputs, _outer(to_sums, inputs), to_sums.sum((0, 1))


class _Recall(torch.autograd.Function):
    """The LSTM's outputs, which are known, with backpropagation through time."""

    @staticmethod
    def forward(
        ctx: Any, tracks: Mapping[object, Tensor], memory: Tensor, first: Flags, *inputs: Tensor
    ) -> Tensor:
        ctx.save_for_backward(memory, *inputs[:3])
        ctx.tracks, ctx.first = tracks, first
        return tracks["output"].detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        memory, inputs, from_input, from_output = ctx.saved_tensors
        # The player cleared its memory on the tape itself, wherever an episode began.
        gates, later = ctx.tracks["gates"], ctx.tracks["memory"][:-1]
        before = [memory.contiguous().numpy(), *later.numpy()]
        to_outputs = gradients[0].clone(memory_format=torch.contiguous_format)
        to_cell = np.zeros(to_outputs.shape[1:], np.float32)
        to_bias = np.zeros(gates.shape[-1], np.float32)
        lasts, begins = np.roll(ctx.first, -1, 0), ctx.first.any(1).tolist()
        arrays = gates.numpy(), to_outputs.numpy()
        to_gates, to_steps = gates.unbind(), to_outputs.unbind()
        for row in reversed(range(len(gates))):
            retreat(arrays[0][row], before[row], lasts[row], arrays[1][row], to_cell, to_bias)
            if row and begins[row]:
                goes_on = torch.from_numpy(~ctx.first[row, :, None])
                to_steps[row - 1].addcmul_(to_gates[row] @ from_output, goes_on)
            elif row:
                to_steps[row - 1].addmm_(to_gates[row], from_output)
        to_inputs = gates @ from_input if ctx.needs_input_grad[3] else None
        to_recurrent = _outer(gates[0], memory[:, 0]) + _outer(gates[1:], later[:, :, 0])
        to_biases = (torch.from_numpy(to_bias),) * 2
        return None, None, None, to_inputs, _outer(gates, inputs), to_recurrent, *to_biases


def _outer(gradient: Tensor, inputs: Tensor) -> Tensor:
    """The gradient to a weight matrix, summed over all steps."""
    return (inputs.flatten(0, -2).T @ gradient.flatten(0, -2)).T
