"""The lawn, the hedge round it, and the bamboo fences."""

import functools
import random
from collections.abc import Iterator

import numpy as np
import pygame

from ...world import Array
from .camera import Camera
from .pen import GOLD, WHITE, Colour, Pen, Point, Sprite, polar

LAWN = (128, 192, 104)
SHADOW = (38, 84, 62)
_MOWN = (121, 186, 100)
_TUFT = (98, 166, 90)
_HEDGE = (40, 92, 68)
_LEAVES = ((52, 114, 76), (64, 132, 82), (84, 152, 90))
_BAMBOO = ((226, 200, 122), (206, 174, 98), (150, 116, 66))
_TILE_PX = 960
_STRIPE_PX = 120
_BUSH_PX = 58
_STAKE_PX = 13.0


@functools.lru_cache(maxsize=4)
def _tile(scale: float) -> pygame.Surface:
    side = round(_TILE_PX * scale)
    tile = pygame.Surface((side, side))
    tile.fill(LAWN)
    for left in range(0, _TILE_PX, 2 * _STRIPE_PX):
        tile.fill(_MOWN, (round(left * scale), 0, round(_STRIPE_PX * scale), side))
    plants = [_tuft(scale)] * 4 + [_flower(scale, WHITE), _flower(scale, (255, 196, 214))]
    dice = random.Random(4)
    for x in range(0, _TILE_PX, 160):
        for y in range(0, _TILE_PX, 160):
            at = (x + dice.uniform(16, 144)) * scale, (y + dice.uniform(16, 144)) * scale
            dice.choice(plants).draw(tile, at)
    return tile


def _tuft(scale: float) -> Sprite:
    pen = Pen(14, scale, _TUFT)
    for side in (-1, 0, 1):
        pen.stroke(_TUFT, ((side * 3, 0), (side * 7, -11 + 3 * abs(side))), 2.6)
    return pen.sprite()


def _flower(scale: float, colour: Colour) -> Sprite:
    pen = Pen(8, scale, LAWN)
    for petal in range(5):
        pen.dot(colour, polar((0, 0), petal * 1.257, 3.8), 2.6)
    pen.dot(GOLD, (0, 0), 2.3)
    return pen.sprite()


@functools.lru_cache(maxsize=32)
def _bush(scale: float, variety: int) -> Sprite:
    pen, dice = Pen(52, scale, _HEDGE), random.Random(variety)
    radius = dice.uniform(34, 40)
    pen.dot(_HEDGE, (0, 4), radius + 2)
    pen.dot(_LEAVES[0], (0, 0), radius)
    pen.oval(_LEAVES[1], (-3, -6), radius - 8, radius - 11)
    root = dice.uniform(-14, 8), dice.uniform(-18, 0)
    for leaf in range(3):
        angle = variety + leaf * 0.8
        pen.oval(_LEAVES[2], polar(root, angle, 10), 9, 2.8, tilt=angle)
    return pen.sprite()


def draw_ground(surface: pygame.Surface, camera: Camera) -> None:
    view, field, tile = surface.get_rect(), camera.bounds, _tile(camera.scale)
    if not field.contains(view):
        surface.fill(_HEDGE)
    surface.set_clip(field.inflate(40 * camera.scale, 40 * camera.scale))
    for x in range(field.left % tile.width - tile.width, view.width, tile.width):
        for y in range(field.top % tile.height - tile.height, view.height, tile.height):
            surface.blit(tile, (x, y))
    surface.set_clip(None)


def draw_hedge(surface: pygame.Surface, camera: Camera) -> None:
    near = surface.get_rect().inflate(100 * camera.scale, 100 * camera.scale)
    for place, variety in _bushes(camera.field):
        if near.collidepoint(at := camera.at(place)):
            _bush(camera.scale, variety).draw(surface, at)


@functools.lru_cache(maxsize=4)
def _bushes(field: Point) -> list[tuple[Point, int]]:
    (width, height), out, dice = field, 40, random.Random(1)
    xs = np.linspace(-out, width + out, round(width / _BUSH_PX) + 2).tolist()
    ys = np.linspace(-out, height + out, round(height / _BUSH_PX) + 2).tolist()
    places = [(x, y) for y in ys for x in (xs if y in (ys[0], ys[-1]) else (xs[0], xs[-1]))]
    return [(place, dice.randrange(6)) for place in places]


def fence_ends(fences: Array) -> list[tuple[Point, Point]]:
    return [
        ((across, low), (across, high)) if upright else ((low, across), (high, across))
        for across, low, high, upright in fences[["across", "low", "high", "upright"]].tolist()
    ]


@functools.lru_cache(maxsize=16)
def _stake(scale: float, height: int) -> Sprite:
    pen = Pen(height + 10, scale, (92, 70, 48))
    light, dark, knot = _BAMBOO
    pen.stroke((92, 70, 48), ((0, 0), (0, -height)), 14.5)
    pen.stroke(dark, ((0, 0), (0, -height)), 11.5)
    pen.stroke(light, ((-1.5, -1), (-1.5, -height)), 7)
    for share in (0.25, 0.65):
        pen.stroke(knot, ((-5.5, -height * share), (5.5, -height * share)), 2)
    pen.oval(knot, (0, -height - 1), 3.8, 2.6)
    return pen.sprite()


def stakes(fences: Array, scale: float) -> Iterator[tuple[Point, Sprite]]:
    """A fence is a row of stakes, so that each can stand before or behind a panda."""
    for (x0, y0), (x1, y1) in fence_ends(fences):
        gaps = max(round((x1 - x0 + y1 - y0) / _STAKE_PX), 1)
        for index in range(gaps + 1):
            place = x0 + (x1 - x0) * index / gaps, y0 + (y1 - y0) * index / gaps
            yield place, _stake(scale, (36, 31, 34)[index % 3])
