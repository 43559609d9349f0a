"""The small signs that make the game readable: rings, stars, coins, labels and arrows."""

import functools
import math

import pygame

from .pen import (
    GOLD,
    INK,
    VIOLET,
    WHITE,
    Colour,
    Pen,
    Point,
    Sprite,
    arc,
    lettering,
    polar,
    rounded,
)
from .scenery import SHADOW

RING_PX = 54.0
_cached = functools.lru_cache(maxsize=256)


def type_size(size: float, scale: float) -> int:
    """Text shrinks less than the field does, so that it stays legible."""
    return max(round(size * math.sqrt(scale)), 9)


@_cached
def shadow(scale: float, half_width: float) -> Sprite:
    pen = Pen(half_width + 2, scale, SHADOW)
    pen.oval(SHADOW, (0, 8), half_width, 8)
    return pen.sprite()


@_cached
def dot(colour: Colour, radius: float, scale: float, outlined: bool = False) -> Sprite:
    pen = Pen(radius + 2, scale, INK if outlined else colour)
    pen.oval(colour, (0, 0), radius, radius, outline=1.6 * outlined)
    return pen.sprite()


@_cached
def paw_print(scale: float, heading: int) -> Sprite:
    pen = Pen(12, scale, SHADOW)
    pen.place((0, 0), heading * math.pi / 4)
    pen.oval(SHADOW, (-2, 0), 4, 4.8)
    for toe in (-0.8, 0, 0.8):
        pen.dot(SHADOW, polar((-2, 0), toe, 7.4), 2.1)
    return pen.sprite()


@_cached
def star(colour: Colour, radius: float, scale: float, points: int = 5) -> Sprite:
    pen = Pen(radius + 4, scale)
    for fill, grow in ((INK, 2.6), (colour, 0.0)):
        reach = radius + grow, radius * 0.52 + grow * 0.6
        pen.shape(
            fill, (polar((0, 0), i * math.pi / points, reach[i % 2]) for i in range(2 * points))
        )
    return pen.sprite()


@_cached
def ring(scale: float, filled: float) -> Sprite:
    """An incident's ring, which turns gold as the watch goes on."""
    pen = Pen(RING_PX + 8, scale)
    pen.stroke(INK, arc((0, 0), RING_PX, 0, math.tau), 13)
    pen.stroke(VIOLET, arc((0, 0), RING_PX, 0, math.tau), 9)
    if filled:
        pen.stroke(GOLD, arc((0, 0), RING_PX, -math.pi / 2, math.tau * (filled - 0.25)), 9.5)
    return pen.sprite()


@_cached
def whirl(scale: float, sixteenths: int) -> Sprite:
    pen = Pen(44, scale, WHITE)
    for half, height in ((0, -6), (math.pi, -34)):
        start = sixteenths * math.tau / 16 + half
        sweep = arc((0, 0), 38, start, start + 2.2)
        pen.stroke(WHITE, ((x, height + 0.25 * y) for x, y in sweep), 3)
    return pen.sprite()


@_cached
def pointer(colour: Colour, radius: float, turns_32: int) -> Sprite:
    """A badge with a beak, in surface pixels."""
    pen = Pen(2.1 * radius, 1.0, WHITE)
    pen.place((0, 0), turns_32 * math.tau / 32)
    for fill, size in ((WHITE, radius + 1.5), (colour, radius)):
        pen.shape(fill, (polar((0, 0), -1, size), (1.75 * size, 0), polar((0, 0), 1, size)))
        pen.dot(fill, (0, 0), size)
    return pen.sprite()


@_cached
def dart(colour: Colour, length: float, scale: float, turns_32: int) -> Sprite:
    pen = Pen(length + 4, scale)
    pen.place((0, 0), turns_32 * math.tau / 32)
    points = [(length * x, length * y) for x, y in ((1, 0), (-0.7, 0.7), (-0.3, 0), (-0.7, -0.7))]
    pen.stroke(INK, [*points, points[0]], 3.5)
    pen.shape(colour, points)
    return pen.sprite()


def draw_label(
    surface: pygame.Surface, at: Point, words: str, size: int, colour: Colour, ground: Colour
) -> None:
    text = lettering(words, size, colour)
    box = text.image.get_rect(center=at).inflate(size, size // 3)
    rounded(surface, ground, box, size)
    text.draw(surface, box.center)
