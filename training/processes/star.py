"""Sums tensors over the members of a team on one machine, through a socket from each to the leader.

gloo hands every message to threads of its own, and with a member busy on each core those wait
milliseconds for their turn. Here the members do their own talking.
"""

import socket
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ...arena.world import State

LOOPBACK = "127.0.0.1"


class Star:
    """`gather` is the team's, and serves to tell each other's ports."""

    def __init__(self, rank: int, size: int, gather: Callable[[State], Sequence[State]]) -> None:
        self._leads = rank == 0
        if self._leads:
            with socket.create_server((LOOPBACK, 0), backlog=size) as server:
                gather({"port": server.getsockname()[1]})
                self._links = _accept(server, [each["port"] for each in gather({})[1:]])
        else:
            self._links = [socket.create_connection((LOOPBACK, gather({})[0]["port"]))]
            gather({"port": self._links[0].getsockname()[1]})
        for link in self._links:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)

    def add_up(self, tensor: Tensor) -> None:
        """In place, and in the order of ranks. Raises `OSError` if a member is gone."""
        if self._leads:
            part = torch.empty_like(tensor)
            for link in self._links:
                _receive(link, part)
                tensor += part
        for link in self._links:
            link.sendall(tensor.numpy().data)
        if not self._leads:
            _receive(self._links[0], tensor)

    def close(self) -> None:
        for link in self._links:
            link.close()


def _accept(server: socket.socket, ports: list[int]) -> list[socket.socket]:
    links: dict[int, socket.socket] = {}
    while len(links) < len(ports):
        link, (host, port) = server.accept()
        if host == LOOPBACK and port in ports:
            links[port] = link
        else:
            link.close()
    return [links[port] for port in ports]


def _receive(link: socket.socket, tensor: Tensor) -> None:
    left = tensor.numpy().data.cast("B")
    while left:
        if not (count := link.recv_into(left)):
            raise ConnectionError
        left = left[count:]
