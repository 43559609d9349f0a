"""A network's layers over a window, on the processor.

In float32 its LSTM is quicker than torch's own, above all when episodes begin mid-window.
In bfloat16 it keeps the cell in float32, or slow counts would round away.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..arena.world import Flags
from .cell import advance, retreat
from .passes import Pass, joined
from .products import add_product, put_product, turned
from .stepping import activate, gate_weights, stored, widths

# Steps that are taken at a time: enough to pay for the calls, and they stay in the cache.
_CACHED_STEPS = 2048
_FEWEST_STEPS = 1024  # that repay our own dense layers


class Trace(NamedTuple):
    """What an LSTM computed [time, games, ...]. The backward pass uses it up."""

    gates: Tensor
    memory: Tensor  # after each step, and cleared if an episode begins with the next
    output: Tensor

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags
    ) -> tuple[Tensor, Tensor]:
        outputs = _Recall.apply(self, memory, first, inputs, *lstm.parameters())
        return outputs, memory[:0]


class Unrolled(Pass):
    def dense(self, layers: nn.Sequential, *parts: Tensor) -> Tensor:
        if parts[0].dtype == torch.float32 and parts[0].shape[:2].numel() >= _FEWEST_STEPS:
            return self.own_dense(layers, parts)
        return super().dense(layers, *parts)

    def own_dense(self, layers: nn.Sequential, parts: Sequence[Tensor]) -> Tensor:
        for layer in layers:
            if isinstance(layer, nn.Linear):
                outputs = self.outputs(layer, parts)
                parts = (_Dense.apply(outputs, layer.weight, layer.bias, *parts),)
        return joined(parts)

    def outputs(self, layer: nn.Linear, parts: Sequence[Tensor]) -> Tensor:
        weight, bias = turned(layer.weight), layer.bias.detach()
        outputs = bias.new_empty(*parts[0].shape[:2], len(bias))
        for rows in _cached_rows(outputs):
            given = [_flat(part.detach()[rows]) for part in parts]
            activate(_flat(outputs[rows]), given, weight, bias)
        return outputs

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        assert first is not None
        memory = memory.contiguous()
        return _trace(lstm, inputs.detach(), memory, first).recall(lstm, inputs, memory, first)


def _trace(lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags) -> Trace:
    from_input, from_output, bias = gate_weights(lstm)
    steps, games = first.shape
    trace = Trace(
        inputs.new_empty(steps, games, 4 * lstm.hidden_size),
        torch.empty(steps, *memory.shape),
        inputs.new_empty(steps, games, lstm.hidden_size),
    )
    gates, after, output = map(stored, trace)
    begins = np.count_nonzero(first, 1)
    befores = [memory.numpy(), *after]
    shown = [memory[:, 0], *trace.memory[:, :, 0].unbind()]
    products = trace.gates.unbind()
    for rows in _cached_rows(inputs):
        put_product(_flat(trace.gates[rows]), _flat(inputs[rows]), from_input)
        for row in range(steps)[rows]:
            if row and begins[row]:
                befores[row][first[row]] = 0
            products[row].addmm_(shown[row].to(inputs.dtype), from_output)
            advance(gates[row], bias, befores[row], after[row], output[row])
    return trace


class _Recall(torch.autograd.Function):
    """The outputs of a `Trace`, with backpropagation through time."""

    @staticmethod
    def forward(ctx: Any, trace: Trace, memory: Tensor, first: Flags, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(memory, *inputs[:3])
        ctx.trace, ctx.first = trace, first
        return trace.output.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        memory, inputs, from_input, from_output = ctx.saved_tensors
        gates, later = ctx.trace.gates, ctx.trace.memory[:-1]
        befores = [memory.contiguous().numpy(), *later.numpy()]
        to_outputs = gradients[0].clone(memory_format=torch.contiguous_format)
        to_cell = np.zeros(to_outputs.shape[1:], np.float32)
        to_bias = np.zeros(gates.shape[-1], np.float32)
        lasts, begins = np.roll(ctx.first, -1, 0), np.count_nonzero(ctx.first, 1)
        squashed, to_shown = stored(gates), stored(to_outputs)
        to_gates, to_steps = gates.unbind(), to_outputs.unbind()
        to_inputs = inputs.new_empty(inputs.shape)
        to_input_weights, to_recurrent = (torch.zeros(w.T.shape) for w in (from_input, from_output))
        for rows in reversed(_cached_rows(gates)):
            for row in reversed(range(len(gates))[rows]):
                retreat(squashed[row], befores[row], lasts[row], to_shown[row], to_cell, to_bias)
                if row and begins[row]:
                    goes_on = torch.from_numpy(~ctx.first[row, :, None])
                    to_steps[row - 1].addcmul_(to_gates[row] @ from_output, goes_on)
                elif row:
                    to_steps[row - 1].addmm_(to_gates[row], from_output)
            torch.mm(_flat(gates[rows]), from_input, out=_flat(to_inputs[rows]))
            add_product(to_input_weights, _flat(inputs[rows].detach()).T, _flat(gates[rows]))
            to_recurrent += _flat(later[rows, :, 0].to(gates.dtype)).T @ _flat(gates[1:][rows])
        to_recurrent += memory[:, 0].to(gates.dtype).T @ gates[0]
        to_biases = (torch.from_numpy(to_bias),) * 2
        return None, None, None, to_inputs, to_input_weights.T, to_recurrent.T, *to_biases


class _Dense(torch.autograd.Function):
    """relu(parts · weightᵀ + bias), whose value is known."""

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, weight: Tensor, _bias: Tensor, *parts: Tensor) -> Tensor:
        ctx.save_for_backward(outputs, weight, *parts)
        return outputs.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        outputs, weight, *parts = (saved.detach() for saved in ctx.saved_tensors)
        pieces = zip(parts, weight.split(widths(parts), 1), ctx.needs_input_grad[3:], strict=True)
        sources = [_Source(*piece) for piece in pieces]
        to_bias = torch.zeros(len(weight))
        for rows in _cached_rows(outputs):
            to_sums = torch.ops.aten.threshold_backward(gradients[0][rows], outputs[rows], 0)
            to_sums = _flat(to_sums)
            to_bias += to_sums.sum(0)
            for source in sources:
                source.take(rows, to_sums)
        to_weight = torch.cat([source.to_weight for source in sources], 1)
        return None, to_weight, to_bias, *(source.to_part for source in sources)


class _Source:
    """A part of a layer's inputs, with the gradients to it and to its share of the weight."""

    def __init__(self, part: Tensor, weight: Tensor, is_learned: bool) -> None:
        self._part, self._weight = part, weight.contiguous()
        self.to_part = part.new_empty(part.shape) if is_learned else None
        self.to_weight = torch.zeros(weight.shape) if is_learned else torch.zeros(weight.T.shape).T

    def take(self, rows: slice, to_sums: Tensor) -> None:
        """What is sensed has more zeros than the gradient has, and what is learned has fewer."""
        given = _flat(self._part[rows])
        if self.to_part is None:
            add_product(self.to_weight.T, given.T, to_sums)
        else:
            add_product(self.to_weight, to_sums.T, given)
            put_product(_flat(self.to_part[rows]), to_sums, self._weight)


def _cached_rows(steps: Tensor) -> list[slice]:
    stride = max(1, _CACHED_STEPS // steps.shape[1])
    return [slice(row, row + stride) for row in range(0, len(steps), stride)]


def _flat(steps: Tensor) -> Tensor:
    return steps.flatten(0, 1)
