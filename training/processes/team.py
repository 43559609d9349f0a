"""The processes that train one student together, and how they talk.

Each has its own games and one thread, which beats torch's threads at these sizes, and they average
their gradients. Rank 0 is the leader, and alone writes the run. `launch` starts them.
"""

import datetime
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ...arena.errors import UserError
from ...arena.world import State
from ..storage.packing import pack, unpack
from .star import Star

# A member may spend long alone, in a slow game.
PATIENCE = datetime.timedelta(hours=1)


class MemberLostError(UserError):
    def __init__(self, message: str = "A worker process died.") -> None:
        super().__init__(message)


class Team:
    """Every member makes the same calls in the same order. `Team()` is one process alone."""

    def __init__(
        self,
        rank: int = 0,
        size: int = 1,
        connect: Callable[[], Any] = object,
        one_machine: bool = True,
    ) -> None:
        self.rank, self.size = rank, size
        # Called for the first message, so that nobody waits while the others start up.
        self._connect = connect
        self._group: Any = None
        self._one_machine = one_machine
        self._star: Star | None = None

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, total: int) -> int:
        """Each member's part of `total`, rounded up."""
        return -(-total // self.size)

    def add_up(self, tensor: Tensor) -> Tensor:
        """Sum in place over the team."""
        if self.size == 1:
            return tensor
        if not self._one_machine:
            return self._call("allreduce", tensor)
        try:
            self._star = self._star or Star(self.rank, self.size, self.gather)
            self._star.add_up(tensor)
        except OSError as error:
            raise MemberLostError from error
        return tensor

    def totals(self, *counts: int) -> list[int]:
        if self.size == 1:
            return list(counts)
        return self.add_up(torch.tensor(counts, dtype=torch.int64)).tolist()

    def collect(self, state: State) -> list[State]:
        """The leader gets every member's state, by rank, and the others nothing."""
        if self.leads:
            return [state, *(self._receive(rank) for rank in range(1, self.size))]
        self._send(state, 0)
        return []

    def deal(self, states: Sequence[State]) -> State:
        """Each member gets its own of the leader's `states`."""
        if not self.leads:
            return self._receive(0)
        for rank in range(1, self.size):
            self._send(states[rank], rank)
        return states[0]

    def gather(self, state: State) -> list[State]:
        """Everybody gets every member's state, by rank."""
        states: list[State] = self.deal([{"all": self.collect(state)}] * self.size)["all"]
        return states

    def leave(self) -> None:
        """Hang up, so that nobody waits for this member any longer."""
        if self._star:
            self._star.close()
        self._group = self._star = None

    def _send(self, state: State, rank: int) -> None:
        content = torch.frombuffer(bytearray(pack(state)), dtype=torch.uint8)
        self._call("send", torch.tensor([len(content)]), rank, 0)
        self._call("send", content, rank, 0)

    def _receive(self, rank: int) -> State:
        length = self._call("recv", torch.tensor([0]), rank, 0)
        content = torch.empty(int(length), dtype=torch.uint8)
        return unpack(self._call("recv", content, rank, 0).numpy().tobytes())

    def _call(self, operation: str, tensor: Tensor, *arguments: int) -> Tensor:
        try:
            if self._group is None:
                self._group = self._connect()
            getattr(self._group, operation)([tensor], *arguments).wait(PATIENCE)
        except RuntimeError as error:
            raise MemberLostError from error
        return tensor
