"""Writes a run's folder while it trains: TensorBoard events, the student, history, checkpoints."""

import json
from pathlib import Path

import safetensors
from torch.utils.tensorboard import SummaryWriter

from ..arena.errors import UserError
from ..arena.world import State
from ..students.store import require_known_format, save_student, write_atomically
from .monitor import Monitor
from .packing import pack, unpack
from .runs import CHECKPOINT, HISTORY, STUDENT

FORMAT = 1


def read_checkpoint(run: Path) -> State | None:
    path = run / CHECKPOINT
    if not path.exists():
        return None
    try:
        state = unpack(path.read_bytes())
        require_known_format(state["format"], FORMAT, path)
    except (OSError, safetensors.SafetensorError, KeyError, json.JSONDecodeError):
        raise UserError(f"{path} is damaged. Delete it to train again from the start.") from None
    return state


class Journal:
    def __init__(self, run: Path, monitor: Monitor) -> None:
        self._run, self._monitor = run, monitor
        # Events past the checkpoint would make steps run backward. The history has all the others.
        for stale in run.glob("events.out.tfevents.*"):
            stale.unlink()
        self._board = SummaryWriter(str(run), flush_secs=5)
        self._points = self._events = 0
        self._student_steps = -1

    def catch_up(self) -> None:
        """Write what is new. Nothing here is needed to resume."""
        monitor = self._monitor
        if (self._points, self._events) == (len(monitor.points), len(monitor.events)):
            return
        for point in monitor.points[self._points :]:
            for name, value in point.items():
                if "/" in name:
                    self._board.add_scalar(name, value, point["steps"])
        for event in monitor.events[self._events :]:
            # Indented, so that a rung's name is never read as Markdown.
            self._board.add_text(event["kind"], f"    {event['text']}", event["steps"])
        self._points, self._events = len(monitor.points), len(monitor.events)
        if monitor.guard.steps != self._student_steps:
            self._student_steps = monitor.guard.steps
            weights = monitor.guard.weights or monitor.trainer.weights()
            save_student(self._run / STUDENT, monitor.trainer.card, weights)
            self.write_history()

    def write_history(self) -> None:
        history = {"points": self._monitor.points, "events": self._monitor.events}
        write_atomically(self._run / HISTORY, json.dumps(history).encode())

    def save(self, members: list[State], seconds: float) -> None:
        checkpoint = {"format": FORMAT, "seconds": seconds, "members": members}
        write_atomically(self._run / CHECKPOINT, pack(checkpoint))
        self.write_history()

    def close(self) -> None:
        self._board.close()
