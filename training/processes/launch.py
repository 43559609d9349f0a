"""Forms a team: from processes of our own, one for each core, or from those of `torchrun`."""

import datetime
import functools
import os
import pickle
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import cloudpickle
from torch import distributed

from ...arena.errors import UserError
from . import worker
from .spares import dismiss_spares, hire, tell
from .star import LOOPBACK
from .team import PATIENCE, MemberLostError, Team

dist: Any = distributed  # it declares few of its names for type checkers

# Members connect only once all of them are up.
_CONNECTING = datetime.timedelta(minutes=1)


def _group(store: Any, rank: int, size: int, address: str = LOOPBACK) -> Any:
    """A gloo group that listens on `address` alone."""
    gloo = dist.ProcessGroupGloo
    options = gloo._Options()
    options._timeout = _CONNECTING
    options._threads = 1
    options._devices = [gloo.create_device(hostname=address)]
    group = gloo(store, rank, size, options)
    group.set_timeout(PATIENCE)
    return group


def _store(folder: str) -> Any:
    """The folder must outlast the workers: without it, this waits for minutes, holding the GIL."""
    return dist.FileStore(str(Path(folder, "store")))


def _lead(folder: str, members: Sequence[subprocess.Popen[bytes]]) -> Any:
    store, size = _store(folder), len(members) + 1
    while all(member.poll() is None for member in members):
        if store.add("ready", 0) == len(members):
            store.set("go", "")
            return _group(store, 0, size)
        time.sleep(0.01)
    raise MemberLostError


def _follow(folder: str, rank: int, size: int) -> Any:
    store = _store(folder)
    store.add("ready", 1)
    store.wait(["go"], PATIENCE)
    return _group(store, rank, size)


def _serve(task: bytes, folder: str, rank: int, size: int) -> None:
    """A worker's life. It leaves a user's mistake for the leader to report."""
    team = Team(rank, size, functools.partial(_follow, folder, rank, size))
    try:
        pickle.loads(task)(team)
    except MemberLostError:
        pass
    except UserError as error:
        Path(folder, f"error-{rank}").write_text(str(error), "utf-8")


def _pickled(task: Callable[[Team], object]) -> bytes:
    try:
        return bytes(cloudpickle.dumps(task))
    except Exception as error:
        raise UserError(
            f"The game or teacher cannot be sent to other processes ({error}). "
            "Name it as FILE.py:NAME, or train with one worker."
        ) from error


def _dismiss(members: Sequence[subprocess.Popen[bytes]]) -> None:
    """Each gets a moment to close its games, which may be processes themselves."""
    for member in members:
        assert member.stdin is not None
        with suppress(OSError):
            member.stdin.close()
    for member in members:
        try:
            member.wait(2 * worker.GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            member.kill()
            member.wait()


@contextmanager
def local_team(size: int, task: Callable[[Team], object]) -> Iterator[Team]:
    """Start `size` − 1 processes that run `task`, and lead them. None outlives this one.

    They are fresh interpreters that never import the main script, so it needs no guard.
    """
    if size == 1:
        dismiss_spares()
        yield Team()
        return
    content = _pickled(task)
    members: list[subprocess.Popen[bytes]] = []
    with tempfile.TemporaryDirectory(prefix="tutelage-", ignore_cleanup_errors=True) as folder:
        team = Team(0, size, functools.partial(_lead, folder, members))
        try:
            members.extend(hire() for _ in range(1, size))
            dismiss_spares()
            for rank, member in enumerate(members, 1):
                tell(member, pickle.dumps(functools.partial(_serve, content, folder, rank, size)))
            yield team
        except MemberLostError:
            for reason in sorted(Path(folder).glob("error-*")):
                raise UserError(reason.read_text("utf-8")) from None
            raise
        finally:
            team.leave()
            _dismiss(members)


def launched_size() -> int | None:
    """The size of the team, if `torchrun` started this process."""
    return int(os.environ["WORLD_SIZE"]) if dist.is_torchelastic_launched() else None


def _address_toward(host: str, port: int) -> str:
    """Ours, on the network that leads to `host`. A datagram socket sends nothing to connect."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((host, port))
        return str(probe.getsockname()[0])


def _join_launched(rank: int, size: int, one_machine: bool) -> Any:
    host, port = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    torchrun_serves = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    if one_machine and not torchrun_serves:
        host = LOOPBACK
    serves = rank == 0 and not torchrun_serves
    # Left to itself, a TCPStore listens on every interface.
    listener = socket.create_server((host, port)).detach() if serves else None
    store = dist.TCPStore(host, port, None, serves, PATIENCE, master_listen_fd=listener)
    attempt = dist.PrefixStore(f"tutelage/{os.environ['TORCHELASTIC_RESTART_COUNT']}", store)
    attempt.set(f"ready {rank}", "")
    attempt.wait([f"ready {member}" for member in range(size)])
    return _group(attempt, rank, size, LOOPBACK if one_machine else _address_toward(host, port))


@functools.cache
def launched_team() -> Team | None:
    """The team that `torchrun` started, if it did."""
    if (size := launched_size()) is None:
        return None
    rank, one_machine = int(os.environ["RANK"]), int(os.environ["LOCAL_WORLD_SIZE"]) == size
    return Team(rank, size, functools.partial(_join_launched, rank, size, one_machine), one_machine)
