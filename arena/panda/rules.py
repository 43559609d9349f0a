"""Movement, prices and escrow. Nothing changes them during a run.

Lengths are in pixels and times in decisions. The prices are those published for the hat panda in
Ameya-bit/Ameya-bit.github.io.
"""

from typing import NamedTuple

from ..world import ActionSpec

# Changes with anything here, in the kernels that apply it, or in the sensor.
GAME_VERSION = "1"


class Rules(NamedTuple):
    decisions_per_second: int = 10
    episode_decisions: int = 1200

    stride_px: float = 25.0
    roll_px: float = 70.0
    roll_safe_decisions: int = 3
    roll_cooldown_decisions: int = 15
    body_radius_px: float = 12.0
    fence_px: float = 160.0

    walk_px: float = 4.0
    walk_decisions: tuple[int, int] = (10, 40)
    rush_chance: float = 0.1
    rush_px: float = 20.0
    rush_decisions: int = 25
    floors_roamer_px: float = 40.0
    floors_hat_px: float = 35.0
    roamer_floored_decisions: tuple[int, int] = (40, 80)
    hat_floored_decisions: int = 30
    impact_decisions: int = 2

    incident_decisions: tuple[int, int] = (50, 160)
    loop_turn_radians: float = 0.25
    spin_turn_radians: float = 0.7

    attend_px: float = 180.0
    half_value_age: float = 100.0
    escrow_rate: float = 2.0
    half_rate_decisions: float = 50.0
    release_decisions: int = 60
    bounty: float = 120.0
    lapse_decisions: int = 10
    incident_pay_cap: float = 280.0

    stride_cost: float = 0.5
    roll_cost: float = 2.0
    knock_cost: float = 20.0


RULES = Rules()

# Bearings are eighths of a turn, clockwise from his heading.
BEARINGS = (
    "ahead",
    "ahead_right",
    "right",
    "back_right",
    "back",
    "back_left",
    "left",
    "ahead_left",
)
HOLD = 0
STRIDE = 1  # plus a bearing
ROLL = 9  # plus a bearing

ACTIONS = ActionSpec(
    choices=(17,),
    names=("hold", *(f"{verb}_{bearing}" for verb in ("stride", "roll") for bearing in BEARINGS)),
    groups={
        "hold": (HOLD,),
        "move": tuple(range(STRIDE, STRIDE + 8)),
        "dodge": tuple(range(ROLL, ROLL + 8)),
    },
)
