"""Anti-aliased sprites and text. Nothing here needs a display."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import pygame

Colour = tuple[int, int, int]
Point = tuple[float, float]

INK = (36, 38, 50)
WHITE = (253, 251, 245)
GOLD = (255, 204, 64)
RED = (236, 72, 64)
VIOLET = (150, 92, 240)
SKY = (132, 214, 255)

_OVERSAMPLING = 3
_CIRCLE = [(math.cos(i * math.tau / 32), math.sin(i * math.tau / 32)) for i in range(32)]


class Sprite(NamedTuple):
    image: pygame.Surface
    left: int  # of the image, from the sprite's origin
    top: int

    def draw(self, surface: pygame.Surface, at: Point, opacity: float = 1.0) -> None:
        self.image.set_alpha(round(255 * opacity))
        surface.blit(self.image, (round(at[0]) + self.left, round(at[1]) + self.top))


class Pen:
    """Draws one sprite within `reach` of its origin, too large, and then shrinks it.

    `fringe` is the colour into which its edges fade: that of its outline.
    """

    def __init__(self, reach: float, scale: float, fringe: Colour = INK) -> None:
        self._half = math.ceil(reach * scale) + 1
        self._zoom = scale * _OVERSAMPLING
        side = 2 * self._half * _OVERSAMPLING
        self._canvas = pygame.Surface((side, side), pygame.SRCALPHA)
        self._canvas.fill((*fringe, 0))
        self.place((0, 0))

    def place(self, origin: Point, tilt: float = 0.0) -> None:
        """What follows is drawn about `origin`, turned clockwise by `tilt` radians."""
        middle = self._half * _OVERSAMPLING
        self._origin = middle + origin[0] * self._zoom, middle + origin[1] * self._zoom
        self._turn = math.cos(tilt) * self._zoom, math.sin(tilt) * self._zoom

    def shape(self, colour: Colour, points: Iterable[Point]) -> None:
        (left, top), (cos, sin) = self._origin, self._turn
        placed = [(left + x * cos - y * sin, top + x * sin + y * cos) for x, y in points]
        pygame.draw.polygon(self._canvas, colour, placed)

    def oval(
        self, colour: Colour, at: Point, rx: float, ry: float, tilt: float = 0, outline: float = 0
    ) -> None:
        if outline:
            self.oval(INK, at, rx + outline, ry + outline, tilt)
        (x, y), cos, sin = at, math.cos(tilt), math.sin(tilt)
        self.shape(
            colour,
            (
                (x + rx * u * cos - ry * v * sin, y + rx * u * sin + ry * v * cos)
                for u, v in _CIRCLE
            ),
        )

    def dot(self, colour: Colour, at: Point, radius: float) -> None:
        (left, top), (cos, sin), (x, y) = self._origin, self._turn, at
        centre = left + x * cos - y * sin, top + x * sin + y * cos
        pygame.draw.circle(self._canvas, colour, centre, max(radius * self._zoom, 1))

    def stroke(self, colour: Colour, points: Iterable[Point], width: float) -> None:
        """A line with round ends and joints."""
        last = None
        for point in points:
            self.dot(colour, point, width / 2)
            if last is not None:
                across = math.atan2(point[1] - last[1], point[0] - last[0]) + math.pi / 2
                corners = ((last, 1), (point, 1), (point, -1), (last, -1))
                self.shape(colour, (polar(end, across, side * width / 2) for end, side in corners))
            last = point

    def sprite(self) -> Sprite:
        image = pygame.transform.smoothscale(self._canvas, (2 * self._half, 2 * self._half))
        used = image.get_bounding_rect()
        return Sprite(image.subsurface(used).copy(), used.x - self._half, used.y - self._half)


def polar(centre: Point, angle: float, radius: float) -> Point:
    return centre[0] + radius * math.cos(angle), centre[1] + radius * math.sin(angle)


def arc(centre: Point, radius: float, start: float, end: float) -> list[Point]:
    pieces = max(math.ceil(abs(end - start) / 0.08), 1)
    return [polar(centre, start + (end - start) * i / pieces, radius) for i in range(pieces + 1)]


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def mixed(start: Colour, end: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
    return red, green, blue


def rounded(surface: pygame.Surface, colour: Colour, box: pygame.Rect, radius: int) -> None:
    """A rectangle with smooth corners."""
    radius = min(radius, (min(box.size) - 1) // 2)
    if radius >= 2:
        for x in (box.left + radius, box.right - radius - 1):
            for y in (box.top + radius, box.bottom - radius - 1):
                pygame.draw.aacircle(surface, colour, (x, y), radius)
    pygame.draw.rect(surface, colour, box, border_radius=radius + 1 if radius >= 2 else 0)


@functools.lru_cache(maxsize=64)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    # A user's game may quit pygame as it closes, and fonts do not outlive that.
    pygame.register_quit(_font.cache_clear)
    return pygame.font.Font(None, round(size * 1.45 * _OVERSAMPLING))


@functools.lru_cache(maxsize=1024)
def lettering(words: str, size: int, colour: Colour, outlined: bool = False) -> Sprite:
    """Text about `size` pixels high, with its origin at its centre."""

    def written(ink: Colour) -> pygame.Surface:
        # Shrunk like the sprites, since small hinted letters are unevenly spaced.
        large = _font(size).render(words or " ", True, ink)
        return pygame.transform.smoothscale_by(large, 1 / _OVERSAMPLING)

    image = written(colour)
    if outlined:
        edge = max(size // 9, 1)
        face, shadow = image, written(INK)
        image = pygame.Surface(face.get_rect().inflate(2 * edge, 2 * edge).size, pygame.SRCALPHA)
        for x, y in _CIRCLE[::2]:
            image.blit(shadow, (round(edge + edge * x), round(edge + edge * y)))
        image.blit(face, (edge, edge))
    return Sprite(image, -(image.width // 2), -(image.height // 2))
