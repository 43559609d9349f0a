"""The processes that train one student together: one for each core, or those of `torchrun`.

Each has its own games and one thread, which beats torch's threads at these sizes, and they average
their gradients. Rank 0 is the leader, and alone writes the run.
"""

import datetime
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cloudpickle
import torch
from torch import Tensor
from torch import distributed as dist

from ..arena.errors import UserError
from ..arena.world import State
from .packing import pack, unpack

_LOOPBACK = "127.0.0.1"
# A member may spend long alone, in a slow game.
_PATIENCE = datetime.timedelta(hours=1)


class MemberLostError(RuntimeError):
    pass


class Team:
    def __init__(self, rank: int = 0, size: int = 1, group: Any = None) -> None:
        self.rank, self.size, self._group = rank, size, group

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, total: int) -> int:
        """Each member's part of `total`, rounded up."""
        return -(-total // self.size)

    def add_up(self, tensor: Tensor) -> Tensor:
        """Sum in place over the team."""
        if self.size > 1:
            _wait(self._group.allreduce([tensor]))
        return tensor

    def totals(self, *counts: int) -> list[int]:
        if self.size == 1:
            return list(counts)
        return self.add_up(torch.tensor(counts, dtype=torch.int64)).tolist()

    def gather(self, state: State) -> list[State]:
        """Every member's state, by rank."""
        if self.size == 1:
            return [state]
        own = torch.frombuffer(bytearray(pack(state)), dtype=torch.uint8)
        lengths = self.totals(*(len(own) * (rank == self.rank) for rank in range(self.size)))
        states = []
        for rank, length in enumerate(lengths):
            content = own if rank == self.rank else torch.empty(length, dtype=torch.uint8)
            _wait(self._group.broadcast(content, rank))
            states.append(unpack(content.numpy().tobytes()))
        return states


def _wait(work: Any) -> None:
    try:
        work.wait()
    except RuntimeError as error:
        raise MemberLostError from error


def _connect(store: Any, rank: int, size: int, loopback: bool = True) -> Team:
    gloo: Any = dist.ProcessGroupGloo
    options = gloo._Options()
    options._timeout = _PATIENCE
    options._threads = 1
    device = gloo.create_device(hostname=_LOOPBACK) if loopback else gloo.create_default_device()
    options._devices = [device]
    return Team(rank, size, gloo(store, rank, size, options))


def launched_size() -> int | None:
    """The size of the team, if `torchrun` started this process."""
    return int(os.environ["WORLD_SIZE"]) if dist.is_torchelastic_launched() else None


def launched_team() -> Team:
    store, rank, size = next(dist.rendezvous("env://"))
    one_machine = int(os.environ["LOCAL_WORLD_SIZE"]) == size
    return _connect(store, rank, size, one_machine)


@contextmanager
def local_team(size: int, task: Callable[[Team], object]) -> Iterator[Team]:
    """Start `size` − 1 processes that run `task`, and lead them. None outlives this one.

    They are fresh interpreters that never import the main script, so it needs no guard.
    """
    if size == 1:
        yield Team()
        return
    message = cloudpickle.dumps(sys.path) + cloudpickle.dumps(task)
    with tempfile.TemporaryDirectory(prefix="tutelage-", ignore_cleanup_errors=True) as folder:
        members = [
            subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, folder, str(rank), str(size)],
                stdin=subprocess.PIPE,
            )
            for rank in range(1, size)
        ]
        try:
            team = _connect(dist.FileStore(str(Path(folder, "store")), size), 0, size)
            for member in members:
                assert member.stdin is not None
                member.stdin.write(message)
                member.stdin.flush()
            yield team
        except (MemberLostError, BrokenPipeError):
            reasons = [path.read_text("utf-8") for path in sorted(Path(folder).glob("error-*"))]
            raise UserError(reasons[0] if reasons else "A worker process died.") from None
        finally:
            for member in members:
                member.kill()
                member.communicate()


def _exit_with_leader() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _serve(folder: str, rank: int, size: int) -> None:
    # The leader decides when to stop, so that all can save first.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    team = _connect(dist.FileStore(str(Path(folder, "store")), size), rank, size)
    try:
        sys.path[:] = cloudpickle.load(sys.stdin.buffer)
        task = cloudpickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_with_leader, daemon=True).start()
        task(team)
    except UserError as error:
        Path(folder, f"error-{rank}").write_text(str(error), "utf-8")
    except (MemberLostError, EOFError):
        pass


if __name__ == "__main__":
    # Under its proper name, so that its classes are those that the task knows.
    from .team import _serve as serve

    serve(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
