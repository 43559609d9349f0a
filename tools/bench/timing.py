"""What the benchmark's parts share."""

import functools
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...training.storage.runs import read_history

WINDOW = 64
GAMES = 1024  # in training, over all workers
BATCH = 8192


@dataclass(frozen=True)
class Figure:
    key: str  # "name", or "name/case"
    title: str
    value: float
    unit: str = "steps/s"

    def __str__(self) -> str:
        number = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.2f}"
        return f"{self.title:<52}{number:>11} {self.unit}"


def ppo_recipe(width: int, steps: int, games: int = GAMES, batch: int = BATCH) -> dict[str, Any]:
    """Recurrent PPO with the peer's network, window, batch and epochs, and with probes on.

    Like the peer, it plays next to no development episodes.
    """
    phase = {"objective": "reinforce", "steps": steps, "minibatch": batch // WINDOW, "epochs": 1}
    return {
        "format": 1,
        "teacher": "none",
        "student": {"encoder": [width], "memory": width, "head": []},
        "learning": {"games": games, "window": WINDOW, "reward_scale": 0.02},
        "watching": {"evaluations": 1, "episodes": 2, "probes": True, "guard": False},
        "phases": [phase | {"entropy": 0.001}],
    }


def pace(run: Path) -> float:
    """Steps a second, without the first round, which loads kernels, and the last, which scores."""
    points = read_history(run)["points"]
    first, last = points[0], points[-2]
    return float((last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"]))


@dataclass
class Session:
    folder: Path
    quick: bool

    def rate(self, work: Callable[[], float]) -> float:
        """Units a second, where each call of `work` returns its units. The first only warms up."""
        work()
        units, began = 0.0, time.perf_counter()
        while True:
            units += work()
            if (seconds := time.perf_counter() - began) > (0.05 if self.quick else 0.7):
                return units / seconds

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    @functools.cached_property
    def student(self) -> Path:
        """A barely trained run with the default network: how it plays does not change its speed."""
        from ...training.train import train

        watching = {"evaluations": 1, "episodes": 2, "probes": False}
        recipe = {"watching": watching, "phases": [{"objective": "imitate", "steps": 1}]}
        return train(recipe, out=self.new_folder(), workers=1).run
