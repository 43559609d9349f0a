"""The growing pendulum: a small body falls softly, and what it learns may serve the adult."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from ..settings import Settings
from ..world import Array, Ints
from . import body, canvas
from .base import SmallWorld

_ANGLE_UNIT = 0.2  # radians in one unit of the observation


class PendulumSituation(Settings):
    size: float = Field(1.0, ge=0.25, le=1)  # smaller bodies are too quick for the time step
    growth: float = Field(0.0, ge=0, le=1)  # added to the size each step, up to 1
    walking: bool = True  # False: the target stays upright


class GrowingPendulum(SmallWorld):
    """A network sees the angle, the spin and the target; a table, their bins. Neither sees size."""

    situation_type = PendulumSituation
    steps_per_second = 1 / body.TIME_STEP
    drills = {"small": {"size": 0.5}, "balancing": {"walking": False}}  # noqa: RUF012

    def __init__(self, size: int, torque_power: float = 2, damping_power: float = 0) -> None:
        targets = np.eye(len(body.TARGETS))[np.arange(body.STATES) % len(body.TARGETS)]
        super().__init__(
            "GrowingPendulum-v0",
            size,
            body.Body(float(torque_power), float(damping_power)),
            observations=np.pad(targets, ((0, 0), (2, 0))),  # `observe` fills in the first two
            actions=("hard left", "left", "rest", "right", "hard right"),
            horizon=400,
        )

    def situate(self, situation: PendulumSituation) -> body.Body:
        adult: body.Body = self.rules
        return adult._replace(
            size=situation.size, growth=situation.growth, walking=situation.walking
        )

    def observe(self) -> None:
        super().observe()
        self.observation[:, 0] = self.games["angle"] / _ANGLE_UNIT
        self.observation[:, 1] = self.games["spin"]

    def ledger(self, games: Ints) -> dict[str, Array]:
        return {name: self.games[name][games] for name in ("leaning_steps", "leaning_hits")}

    def summarise(self, totals: Mapping[str, float], steps: int) -> dict[str, float]:
        return {"leaning_on_target": totals["leaning_hits"] / max(totals["leaning_steps"], 1)}

    def render(self, game: int) -> Array:
        record = self.games[game]
        size, target = record["body_size"], body.TARGETS[record["target"]]
        picture = canvas.Canvas(12, 9)
        pivot = (6.0, 8.0)

        def tip(angle: float, length: float) -> canvas.Point:
            return pivot[0] + length * math.sin(angle), pivot[1] - length * math.cos(angle)

        for middle, half, colour in (
            (0.0, body.FALL_ANGLE, canvas.TILE),
            (target, body.ON_TARGET, canvas.GOLD),
        ):
            arc = [tip(angle, 7.4) for angle in np.linspace(middle - half, middle + half, 24)]
            picture.polygon([pivot, *arc], colour)
        picture.box((0, 8), 12, 1, canvas.INK)
        colour = canvas.PINK if record["terminated"] else canvas.BLUE
        head = tip(record["angle"], 6.4 * size)
        picture.line([pivot, head], colour, 0.24 * size)
        picture.agent(head, colour)
        picture.disc(pivot, 0.25, canvas.MUTED)
        picture.text((1.5, 8.5), f"size {size:.2f}", canvas.WHITE)
        return picture.pixels()
