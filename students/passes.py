"""How a network's layers are run. This way suits any length of time, device and precision."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..arena.world import Flags
from .notepad import Notepad

# Packed batches are padded to a multiple of this, since each new shape is compiled afresh.
_COLUMN_BLOCK = 16


class Pass:
    """Inputs are [time, games, size]."""

    def held[Part, Made](self, make: Callable[[Part], Made], part: Part) -> Made:
        """Something that is made from a part's weights alone."""
        return make(part)

    def linear(self, layer: nn.Linear, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs, layer.weight, layer.bias)

    def notes(
        self, notepad: Notepad, observation: Tensor, kept: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        return notepad.read(observation, kept, first)

    def dense(self, layers: nn.Sequential, *parts: Tensor) -> Tensor:
        """The first layer reads the `parts` side by side."""
        outputs: Tensor = layers(joined(parts))
        return outputs

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        """The LSTM's outputs, and the memory after them. With `first`, that is not tracked."""
        if first is not None and first[1:].any():
            return _recall_in_pieces(lstm, inputs, memory, first), memory[:0]
        return _recall(lstm, inputs, memory)


PLAIN = Pass()


def joined(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(list(parts), -1)


def _recall(lstm: nn.LSTM, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
    """In float32, whatever the weights are in."""
    before = tuple(part.contiguous() for part in memory[None].unbind(2))
    # What the module calls, without its checks, which are a tenth of a single step.
    weights = tuple(weight.float() for weight in lstm.all_weights[0])
    recalled, output, cell = torch.lstm(
        inputs.float(), before, weights, True, 1, 0.0, lstm.training, False, False
    )
    # Stored part by part, so that the next step takes each without a copy.
    return recalled.to(inputs.dtype), torch.cat([output, cell]).transpose(0, 1)


def _recall_in_pieces(lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags) -> Tensor:
    """Give each episode that begins mid-window a column of its own, with a blank memory."""
    steps, games = first.shape
    begins = first.copy()
    begins[0] = False
    time = np.arange(steps)[:, None]
    began_at = np.maximum.accumulate(begins * time)
    new_column = games - 1 + begins.cumsum().reshape(steps, games)
    column = np.where(began_at > 0, np.take_along_axis(new_column, began_at, 0), range(games))
    extra = -(-int(begins.sum()) // _COLUMN_BLOCK) * _COLUMN_BLOCK
    rows = torch.from_numpy((time - began_at) * (games + extra) + column).to(inputs.device)
    packed = inputs.new_zeros(steps * (games + extra), inputs.shape[-1])
    packed = packed.index_copy(0, rows.flatten(), inputs.flatten(0, 1))
    memory = torch.cat([memory, memory.new_zeros(extra, *memory.shape[1:])])
    recalled, _ = _recall(lstm, packed.unflatten(0, (steps, -1)), memory)
    return recalled.flatten(0, 1).index_select(0, rows.flatten()).view(steps, games, -1)
