"""Writes a run's folder while it trains: TensorBoard events, the student, history, checkpoints."""

import json
from pathlib import Path

from ...arena.files import write_atomically
from ...students.store import save_student
from ..monitoring.monitor import Monitor
from .board import Board
from .checkpoints import Checkpoint, write_checkpoint
from .dashboard import layout
from .runs import HISTORY, STUDENT


class Journal:
    def __init__(self, run: Path, monitor: Monitor) -> None:
        self._run, self._monitor = run, monitor
        self._board = Board(run)
        self._points = self._events = 0
        self._student_steps = -1
        self._scalars: set[str] = set()

    def catch_up(self) -> None:
        """Write what is new. Nothing here is needed to resume."""
        monitor = self._monitor
        if (self._points, self._events) == (len(monitor.points), len(monitor.events)):
            return
        for point in monitor.points[self._points :]:
            for name, value in point.items():
                if "/" in name:
                    self._board.add_scalar(name, value, point["steps"])
        self._lay_out({name for point in monitor.points[self._points :] for name in point})
        for event in monitor.events[self._events :]:
            # Indented, so that a rung's name is never read as Markdown.
            self._board.add_text(event["kind"], f"    {event['text']}", event["steps"])
        self._points, self._events = len(monitor.points), len(monitor.events)
        if monitor.guard.steps != self._student_steps:
            self._student_steps = monitor.guard.steps
            weights = monitor.guard.weights or monitor.trainer.weights()
            save_student(self._run / STUDENT, monitor.trainer.card, weights)
            self.write_history()

    def _lay_out(self, scalars: set[str]) -> None:
        """TensorBoard shows the latest layout, so charts join it as their scalars appear."""
        if not scalars <= self._scalars:
            self._scalars |= scalars
            self._board.add_custom_scalars(layout(self._scalars))

    def write_history(self) -> None:
        history = {"points": self._monitor.points, "events": self._monitor.events}
        write_atomically(self._run / HISTORY, json.dumps(history).encode())

    def save(self, checkpoint: Checkpoint) -> None:
        write_checkpoint(self._run, self._monitor.trainer, checkpoint)
        self.write_history()

    def close(self) -> None:
        self._board.close()
