"""The physics of the growing pendulum, and the bins through which a table sees it."""

import math
from typing import NamedTuple

import numpy as np

from ..dice import below, between, normal
from ..kernel import kernel
from .game import Record, game_type

GRAVITY = 9.8
TIME_STEP = 0.02
ADULT_MASS = 15.0
ADULT_TORQUE = 40.0
TORQUES = (-1.0, -1 / 3, 0.0, 1 / 3, 1.0)  # as shares of the limit
TORQUE_NOISE = 0.05
TARGETS = (-0.15, 0.0, 0.15)
UPRIGHT = 1  # among the targets
STRIDE_STEPS = 40
ON_TARGET = 0.05
FALL_ANGLE = math.pi / 5
TOP_SPIN = 3.0  # for the bins only
ANGLE_BINS, SPIN_BINS = 17, 15
STATES = ANGLE_BINS * SPIN_BINS * len(TARGETS)

GAME = game_type(
    angle=np.float64,
    spin=np.float64,
    target=np.int64,
    body_size=np.float64,
    growth=np.float64,
    walking=np.bool_,
    damage=np.float64,  # from every fall that this record has had, in any episode
    leaning_steps=np.int64,  # with a target other than upright
    leaning_hits=np.int64,  # those of them that were on it
)


class Body(NamedTuple):
    torque_power: float  # the torque limit and the damping go as the size to these powers
    damping_power: float
    size: float = 1.0
    growth: float = 0.0
    walking: bool = True


@kernel
def _bin(value: float, limit: float, bins: int) -> int:
    return min(max(int((value + limit) / (2 * limit) * bins), 0), bins - 1)


@kernel
def _position(game: Record) -> int:
    cell = _bin(game.angle, FALL_ANGLE, ANGLE_BINS) * SPIN_BINS
    return int((cell + _bin(game.spin, TOP_SPIN, SPIN_BINS)) * len(TARGETS) + game.target)


@kernel
def begin(body: Body, game: Record, state: int) -> None:
    if state < 0:
        game.angle = between(game, -0.05, 0.05)
        game.spin = between(game, -0.1, 0.1)
        game.target = UPRIGHT
    else:  # in the middle of that state's bins
        cell, game.target = divmod(state, len(TARGETS))
        game.angle = FALL_ANGLE * ((2 * (cell // SPIN_BINS) + 1) / ANGLE_BINS - 1)
        game.spin = TOP_SPIN * ((2 * (cell % SPIN_BINS) + 1) / SPIN_BINS - 1)
    game.body_size, game.growth, game.walking = body.size, body.growth, body.walking
    game.leaning_steps = game.leaning_hits = 0
    game.position = _position(game)


@kernel
def advance(body: Body, game: Record, action: int) -> None:
    size = game.body_size
    limit = ADULT_TORQUE * size**body.torque_power
    torque = limit * (TORQUES[action] + TORQUE_NOISE * normal(game))
    torque -= size**body.damping_power * game.spin
    inertia = ADULT_MASS * size**5
    game.spin += TIME_STEP * (GRAVITY / size * math.sin(game.angle) + torque / inertia)
    game.angle += TIME_STEP * game.spin

    on_target = abs(game.angle - TARGETS[game.target]) < ON_TARGET
    game.terminated = abs(game.angle) > FALL_ANGLE
    game.reward = -5.0 if game.terminated else 3.0 if on_target else 1.0
    if game.terminated:
        game.damage += size**4
    if game.target != UPRIGHT:
        game.leaning_steps += 1
        game.leaning_hits += on_target

    if game.walking and game.steps % STRIDE_STEPS == 0:
        game.target = (game.target + 1 + below(game, len(TARGETS) - 1)) % len(TARGETS)
    game.body_size = min(size + game.growth, 1.0)
    game.position = _position(game)
