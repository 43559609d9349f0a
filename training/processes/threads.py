"""Keeps torch to one thread.

At these sizes its threads gain little, and on a busy machine they spin while they wait for one
another, which can take tens of times as long.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def single_threaded() -> Iterator[None]:
    """Scripted players and tables need no torch, so this never imports it."""
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) and (threads := torch.get_num_threads()) > 1:
            stack.callback(torch.set_num_threads, threads)
            torch.set_num_threads(1)
        yield
