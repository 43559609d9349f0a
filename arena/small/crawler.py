"""The crawler: a box that drags itself along with a two-jointed arm.

The rules are those of scottn66/robot-arm-sim. Points are complex numbers, x + iy, measured from the
body's rear bottom corner with the body level.
"""

import math

import numpy as np

from ..errors import UserError
from ..world import Array
from . import canvas
from .base import SmallWorld, one_hots
from .tables import Result, tabulate

WIDTH, HEIGHT, ARM, HAND = 80, 40, 60, 40
SHOULDER = complex(WIDTH, HEIGHT)
ACTIONS = {"arm_down": (-1, 0), "arm_up": (1, 0), "hand_down": (0, -1), "hand_up": (0, 1)}
RACE_STEPS = 1_500
MAX_BUCKETS = 64

_TRACK = 1_400  # a little beyond what the best gait covers in a race
_UNITS_A_CELL = 30
_PICTURE_WIDTH, _GROUND = 12, 6.2


def distance_gained(before: complex, after: complex) -> float:
    """How far the body moves when the tip goes from `before` to `after`."""
    if before.imag >= 0 and after.imag >= 0:
        return 0.0
    if before.imag < 0 and after.imag < 0:
        return abs(before) - abs(after)
    crossing = before.real - before.imag * (after - before).real / (after - before).imag
    return crossing - abs(after) if before.imag >= 0 else abs(before) - crossing


class Crawler(SmallWorld):
    """An episode is a race of `horizon` steps; its return is the distance."""

    steps_per_second = 60

    def __init__(
        self, size: int, arms: int = 36, hands: int = 52, horizon: int = RACE_STEPS
    ) -> None:
        if not (2 <= arms <= MAX_BUCKETS and 2 <= hands <= MAX_BUCKETS and horizon >= 1):
            raise UserError(
                f"A crawler's joints have 2 to {MAX_BUCKETS} positions and its horizon is at "
                f"least 1, not arms={arms}, hands={hands}, horizon={horizon}."
            )
        arm, hand = np.divmod(np.arange(arms * hands), hands)
        self.elbows = (
            SHOULDER + ARM * np.exp(1j * np.linspace(-math.pi / 6, math.pi / 6, arms))[arm]
        )
        self.tips = self.elbows + HAND * np.exp(1j * np.linspace(-5 * math.pi / 6, 0, hands))[hand]
        tips, moves = self.tips.tolist(), list(ACTIONS.values())

        def results(state: int, action: int) -> list[Result]:
            new_arm = min(max(state // hands + moves[action][0], 0), arms - 1)
            new_hand = min(max(state % hands + moves[action][1], 0), hands - 1)
            successor = new_arm * hands + new_hand
            return [Result(successor, distance_gained(tips[state], tips[successor]))]

        super().__init__(
            "Crawler-v0",
            size,
            tabulate(arms * hands, len(ACTIONS), results, [arms // 2 * hands + hands // 2]),
            observations=one_hots((arm, arms), (hand, hands)),
            actions=tuple(ACTIONS),
            horizon=horizon,
        )

    def render(self, game: int) -> Array:
        distance, steps = float(self.games["total_reward"][game]), int(self.games["steps"][game])
        picture = canvas.Canvas(_PICTURE_WIDTH, 7.4)
        _draw_track(picture, distance, steps)
        rear = 2.5
        picture.box((0, _GROUND), _PICTURE_WIDTH, 1.2, canvas.TILE)
        picture.line([(0, _GROUND), (_PICTURE_WIDTH, _GROUND)], canvas.INK, 0.04)
        nearest = int(distance // 50) * 50
        for marker in range(nearest - 100, nearest + 400, 50):
            x = rear + (marker - distance) / _UNITS_A_CELL
            picture.line([(x, _GROUND), (x, _GROUND + 0.3)], canvas.INK, 0.04)
            picture.text((x, _GROUND + 0.65), f"{marker:,}")

        elbow, tip = self.elbows[self.position[game]], self.tips[self.position[game]]
        # A tip below the ground lifts the front of the body instead.
        tilt = abs(tip) / tip if tip.imag < 0 else 1

        def placed(*points: complex) -> list[canvas.Point]:
            turned = [point * tilt / _UNITS_A_CELL for point in points]
            return [(rear + point.real, _GROUND - point.imag) for point in turned]

        picture.polygon(placed(0, WIDTH, SHOULDER, HEIGHT * 1j), canvas.BLUE)
        (eye,) = placed(SHOULDER - 16 - 13j)
        picture.disc(eye, 0.2, canvas.WHITE)
        picture.disc((eye[0] + 0.06, eye[1]), 0.1, canvas.INK)
        picture.line(placed(SHOULDER, elbow, tip), canvas.INK, 0.16)
        shoulder_at, elbow_at, tip_at = placed(SHOULDER, elbow, tip)
        picture.disc(shoulder_at, 0.16, canvas.GOLD)
        picture.disc(elbow_at, 0.16, canvas.GOLD)
        picture.disc(tip_at, 0.13, canvas.PINK if tip.imag < 0 else canvas.MUTED)
        return picture.pixels()


def _draw_track(picture: canvas.Canvas, distance: float, steps: int) -> None:
    """The whole race on a fixed scale, so that pictures side by side show who leads."""
    left, length = 0.6, _PICTURE_WIDTH - 1.2
    speed = distance / max(steps, 1)
    title = f"distance {distance:,.0f} after {steps:,} steps, {speed:.2f} a step"
    picture.text((_PICTURE_WIDTH / 2, 0.55), title, height=0.5)
    picture.box((left, 1.2), length, 0.3, canvas.TILE)
    covered = length * min(max(distance / _TRACK, 0), 1)
    picture.box((left, 1.2), covered, 0.3, canvas.BLUE)
    for marker in range(0, _TRACK + 1, 200):
        x = left + length * marker / _TRACK
        picture.line([(x, 1.5), (x, 1.65)], canvas.MUTED, 0.04)
        picture.text((x, 1.9), f"{marker:,}", height=0.32)
    picture.disc((left + covered, 1.35), 0.24, canvas.GOLD)
