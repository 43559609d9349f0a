"""A run's TensorBoard events.

`SummaryWriter` writes from a thread, where a full disk would end in a traceback. This does not.
"""

import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary


class Board:
    def __init__(self, run: Path) -> None:
        # Events past the checkpoint would make steps run backward. The history has all the others.
        for stale in run.glob("events.out.tfevents.*"):
            stale.unlink()
        file = run / f"events.out.tfevents.{time.time_ns()}"
        self._records = RecordWriter(file.open("wb", buffering=0))
        self._add(file_version="brain.Event:2")

    def _add(self, **content: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **content).SerializeToString())

    def add_scalar(self, name: str, value: float, steps: float) -> None:
        self._add(step=int(steps), summary=summary.scalar(name, value))

    def add_text(self, name: str, text: str, steps: float) -> None:
        self._add(step=int(steps), summary=summary.text(name, text))

    def add_custom_scalars(self, layout: Any) -> None:
        self._add(summary=summary.custom_scalars(layout))

    def close(self) -> None:
        self._records.close()
