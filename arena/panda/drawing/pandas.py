"""The pandas themselves: a jointed figure, seen from in front and a little above.

Lengths are field pixels. Limbs and face are placed round the body, so one figure faces every way.
"""

import functools
import math
from enum import Enum, auto

import numpy as np
import pygame

from .pen import GOLD, INK, RED, SKY, WHITE, Colour, Pen, Point, Sprite, arc, polar

_SHADE = (220, 222, 230)
_FUR = (50, 52, 66)
_BLUSH = (255, 176, 178)
_BRIM = (196, 46, 50)
_OUTLINE = 1.7
_FACINGS = 16
_PHASES = 8
_FEET = 8.0  # how far below his place a panda's feet are drawn


class Pose(Enum):
    STAND = auto()
    WALK = auto()
    RUSH = auto()
    SPIN = auto()
    LOOP = auto()
    ROLL = auto()
    SLEEP = auto()
    FLOORED = auto()
    LIE = auto()  # asleep or floored: the sensor cannot tell


LYING_POSES = (Pose.SLEEP, Pose.FLOORED, Pose.LIE)


def hat_pose(floored: bool, rolling: bool, striding: bool) -> Pose:
    return (
        Pose.FLOORED if floored else Pose.ROLL if rolling else Pose.WALK if striding else Pose.STAND
    )


def panda(
    pose: Pose, scale: float, facing: float = math.pi / 2, phase: float = 0.0, hat: bool = False
) -> Sprite:
    """`facing` is in radians, and `phase` counts cycles of the pose's movement."""
    way = round(facing / math.tau * _FACINGS) % _FACINGS
    if pose in LYING_POSES:
        way = 0 if math.cos(facing) >= 0 else _FACINGS // 2
    moving = pose in (Pose.WALK, Pose.RUSH, Pose.LOOP, Pose.ROLL, Pose.SLEEP)
    return _figure(pose, scale, way, int(phase * _PHASES) % _PHASES if moving else 0, hat)


@functools.lru_cache(maxsize=64)
def ghost(pose: Pose, scale: float) -> Sprite:
    figure = panda(pose, scale)
    image = figure.image.copy()
    image.fill((150, 130, 90), special_flags=pygame.BLEND_RGB_MULT)
    image.fill((70, 125, 200), special_flags=pygame.BLEND_RGB_ADD)
    return figure._replace(image=image)


@functools.lru_cache(maxsize=2048)
def _figure(pose: Pose, scale: float, way: int, frame: int, hat: bool) -> Sprite:
    pen = Pen(84 if hat else 68, scale)
    facing, cycle = way * math.tau / _FACINGS, frame * math.tau / _PHASES
    if pose is Pose.ROLL:
        _ball(pen, cycle if math.cos(facing) >= 0 else -cycle)
    elif pose in LYING_POSES:
        _lying(pen, pose, 1 if way == 0 else -1, cycle, hat)
    else:
        _upright(pen, pose, facing, cycle, hat)
    return pen.sprite()


def _turn_from_viewer(facing: float) -> float:
    """Side views are cheated toward the viewer, as in cartoons, to keep the face in sight."""
    turn = math.remainder(math.pi / 2 - facing, math.tau)
    cheated = np.interp(math.degrees(abs(turn)), (0, 90, 113, 135, 180), (0, 42, 56, 140, 180))
    return math.copysign(math.radians(cheated), turn)


def _upright(pen: Pen, pose: Pose, facing: float, cycle: float, hat: bool) -> None:
    turn = _turn_from_viewer(facing)
    gait = {Pose.WALK: 7.0, Pose.LOOP: 7.0, Pose.RUSH: 12.0}.get(pose, 0.0)
    swing = gait * math.sin(cycle)
    lean = 0.009 * swing + (0.38 * math.cos(facing) if pose is Pose.RUSH else 0)
    pen.place((0, _FEET - 0.25 * abs(swing)), lean)

    def joint(forward: float, side: float, up: float) -> Point:
        x = forward * math.cos(facing) + side * math.cos(turn)
        return x, 0.4 * (forward * math.sin(facing) - side * math.sin(turn)) - up

    def arm(side: int) -> None:
        hand = {Pose.SPIN: (0.0, side * 31.0, 33.0), Pose.RUSH: (13.0, side * 21.0, 27.0)}.get(
            pose, (-side * swing, side * 20.0, 15.0)
        )
        pen.stroke(_FUR, (joint(0, side * 13, 27), joint(*hand)), 11)

    near = -1 if turn > 0 else 1
    arm(-near)
    for side in (-1, 1):
        lift = max(0.0, side * gait * math.cos(cycle)) * 0.4
        pen.stroke(_FUR, (joint(0, side * 8, 12), joint(side * swing, side * 9, 3 + lift)), 12)
    _body(pen, (0, -19), 0)
    if math.cos(turn) < 0:
        pen.oval(WHITE, (-13 * math.sin(turn), -11), 4, 4, outline=1.2)
    arm(near)
    _head(pen, (0, -44), turn, pose)
    if hat:
        _hat(pen, (0, -59))


def _body(pen: Pen, at: Point, swell: float) -> None:
    x, y = at
    pen.oval(_SHADE, at, 16.5 + swell, 15, outline=_OUTLINE)
    pen.oval(WHITE, (x - 1, y - 1.5), 14.5 + swell, 13)
    pen.oval(_FUR, (x, y - 9), 15.5, 7.5)


def _lying(pen: Pen, pose: Pose, side: int, cycle: float, hat: bool) -> None:
    pen.place((0, -8), -side * 1.42)
    for limb in (-1, 1):
        pen.stroke(_FUR, ((limb * 8, 20), (limb * 13, 32)), 12)
        pen.dot(_BLUSH, (limb * 13.3, 33), 2.6)
        pen.stroke(_FUR, ((limb * 12, 3), (limb * 23, 11)), 11)
    _body(pen, (0, 12), 1 + 1.2 * math.sin(cycle))
    pen.place((-side * 15, -11), -side * 0.75)
    _head(pen, (0, 0), 0.0, pose)
    if hat:
        pen.place((-side * 49, 4), -side * 0.5)
        _hat(pen, (0, 0))


def _ball(pen: Pen, angle: float) -> None:
    pen.place((0, -14), angle)
    for paw in (0.5, 1.2, 1.95, 2.65):
        pen.dot(_FUR, polar((0, 0), paw, 20), 7)
    _head(pen, (0, 0), 0.0, Pose.ROLL)
    _hat(pen, (0, -13))


def _head(pen: Pen, at: Point, turn: float, pose: Pose) -> None:
    x, y = at
    for side in (-1, 1):
        ear = x + side * (12 + 6 * abs(math.cos(turn))) - 3 * math.sin(turn), y - 14
        pen.dot(INK, ear, 8.4)
        pen.dot(_FUR, ear, 6.4)
    pen.oval(_SHADE, at, 22, 18.5, outline=_OUTLINE)
    pen.oval(WHITE, (x - 0.6, y - 1.4), 20.8, 16.8)
    if math.cos(turn) < 0:
        return

    def on_face(longitude: float, down: float) -> tuple[Point, float]:
        """A place on the face, and how much narrower things look there."""
        radius = 20.5 * math.sqrt(1 - (down / 19) ** 2)
        narrowed = math.sqrt(max(math.cos(turn + longitude), 0.1))
        return (x + radius * math.sin(turn + longitude), y + down), narrowed

    for side in (-1, 1):
        cheek, narrowed = on_face(side * 0.85, 9.5)
        if narrowed > 0.6:
            pen.oval(_BLUSH, cheek, 3.6 * narrowed, 2.3)
        eye, narrowed = on_face(side * 0.47, 1)
        slant = 0.6 if pose is Pose.RUSH else -0.45
        pen.oval(_FUR, eye, 6.1 * narrowed, 7.6, tilt=side * slant * narrowed)
        _eye(pen, eye, side, narrowed, pose)
    (nose_x, nose_y), _ = on_face(0, 7)
    pen.oval(INK, (nose_x, nose_y), 3.1, 2.2)
    if pose in (Pose.RUSH, Pose.FLOORED, Pose.SPIN, Pose.LOOP):
        pen.oval(RED, (nose_x, nose_y + 6), 3, 2.4, outline=0.9)
    else:
        for side in (-1, 1):
            pen.stroke(INK, arc((nose_x + side * 2.2, nose_y + 2.6), 2.2, 0.2, 2.9), 1.1)


def _eye(pen: Pen, at: Point, side: int, narrowed: float, pose: Pose) -> None:
    x, y = at
    if pose is Pose.FLOORED:
        for angle in (0.0, math.pi / 2):  # a cross, once the head is tilted
            pen.stroke(WHITE, (polar(at, angle, -3.5), polar(at, angle, 3.5)), 1.7)
    elif pose in (Pose.SLEEP, Pose.LIE, Pose.ROLL):
        pen.stroke(WHITE, arc((x, y - 1.5), 3.2, 0.4, 2.74), 1.6)
    elif pose in (Pose.SPIN, Pose.LOOP):
        pen.oval(SKY, at, 4.2 * narrowed, 4.2)
        pen.oval(INK, at, 2.7 * narrowed, 2.7)
        pen.oval(WHITE, at, 1.3 * narrowed, 1.3)
    elif pose is Pose.RUSH:
        wide = side * 3.6 * narrowed
        pen.shape(WHITE, ((x - wide, y + 1.5), (x + wide, y - 3), (x + wide * 0.6, y + 2.5)))
    else:
        pen.oval(WHITE, (x - side * 0.6, y - 0.8), 3.1 * narrowed, 3.4)
        pen.oval(INK, (x - side * 0.9, y - 0.6), 1.9 * narrowed, 2.2)
        pen.dot(WHITE, (x - side * 0.9 - 0.7, y - 1.5), 0.7)


def _hat(pen: Pen, at: Point) -> None:
    x, y = at

    def drum(colour: Colour, low: float, high: float, grow: float = 0.0) -> None:
        wide = 11 + grow
        pen.shape(colour, ((x - wide, low), (x - wide, high), (x + wide, high), (x + wide, low)))
        pen.oval(colour, (x, low), wide, 3.6)

    pen.oval(_BRIM, at, 18, 5.8, outline=_OUTLINE)
    drum(INK, y - 2.5, y - 15, _OUTLINE)
    pen.oval(RED, (x, y - 15), 11, 5, outline=_OUTLINE)
    drum(GOLD, y - 1.5, y - 7)
    drum(RED, y - 7, y - 15)
    pen.oval((255, 136, 116), (x - 4, y - 15.5), 4, 2, tilt=-0.3)
