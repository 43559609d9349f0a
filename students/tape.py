"""Keeps what each layer computed in play, so that learning need not compute it again.

That saves a quarter of the arithmetic. It holds only while the weights are those that played, so it
serves rounds that are fitted in a single update.
"""

from collections.abc import Mapping, Sequence

from torch import Tensor, nn

from ..arena.world import Flags
from .notepad import Notepad
from .passes import Pass
from .stepping import Room, Step
from .unrolling import Trace, Unrolled


class Tape(Step):
    """Whoever plays sets `row` before each step."""

    def __init__(self, steps: int) -> None:
        super().__init__()
        self.row = 0
        self._steps = steps
        self._tracks: dict[object, Tensor] = {}
        self._rooms: dict[object, list[Room]] = {}

    def room(self, owner: object, like: Tensor, *shape: int) -> Room:
        if owner not in self._rooms:
            self._tracks[owner] = like.new_empty(self._steps, *shape)
            self._rooms[owner] = [Room.of(row) for row in self._tracks[owner].split(1)]
        return self._rooms[owner][self.row]

    def notes(
        self, notepad: Notepad, observation: Tensor, kept: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        notes, kept = notepad.read(observation, kept, first)
        return self.room(notepad, notes, *notes.shape[1:]).timed.copy_(notes), kept

    def replay(self) -> Pass:
        """A pass over all the steps that were played. Its backward pass uses the tape up."""
        return _Replay(self._tracks)


class _Replay(Unrolled):
    def __init__(self, tracks: Mapping[object, Tensor]) -> None:
        self._tracks = tracks

    def notes(
        self, notepad: Notepad, observation: Tensor, kept: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        return self._tracks[notepad], kept[:0]

    def dense(self, layers: nn.Sequential, *parts: Tensor) -> Tensor:
        return self.own_dense(layers, parts)

    def outputs(self, layer: nn.Linear, parts: Sequence[Tensor]) -> Tensor:
        return self._tracks[layer]

    def recall(
        self, lstm: nn.LSTM, inputs: Tensor, memory: Tensor, first: Flags | None
    ) -> tuple[Tensor, Tensor]:
        assert first is not None
        trace = Trace(*(self._tracks[name] for name in Trace._fields))
        trace.memory.numpy()[:-1][first[1:]] = 0
        return trace.recall(lstm, inputs, memory, first)
