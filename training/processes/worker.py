"""The script that a worker process runs. It ends when the leader's pipe closes, however that is.

It imports nothing slow until it is deaf to Ctrl-C.
"""

import importlib
import os
import pickle
import signal
import sys
import threading
import time
from typing import BinaryIO

GRACE_SECONDS = 2.0


def _end_with_leader(pipe: BinaryIO) -> None:
    os.read(pipe.fileno(), 1)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def main() -> None:
    # The leader decides when to stop, so that all can save first.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    # Off standard input: on Windows, a read that waits there stalls the loading of libraries.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        sys.path[:], modules = pickle.load(pipe)
        for module in modules:
            importlib.import_module(module)
        sys.path[:], life = pickle.load(pipe)
    except EOFError, pickle.UnpicklingError:
        return
    threading.Thread(target=_end_with_leader, args=(pipe,), daemon=True).start()
    pickle.loads(life)()
    # Its games are closed, and the leader need not wait for torch to be torn down.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
