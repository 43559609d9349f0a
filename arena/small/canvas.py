"""Smooth shapes for the small worlds' pictures, placed in cells rather than pixels."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..world import Array

Point = tuple[float, float]  # (x, y), from the top left

PAPER, TILE, INK, MUTED = "#f6f3ec", "#e9e4d8", "#2b3040", "#9aa0ae"
BLUE, GOLD, PINK, GREEN, WHITE = "#2f6fde", "#f2b632", "#e8618c", "#3f9d63", "#ffffff"

_OVERSAMPLING = 2


class Canvas:
    def __init__(self, width: float, height: float, ground: str = PAPER, cell: int = 40) -> None:
        self.scale = cell * _OVERSAMPLING
        size = round(width * self.scale), round(height * self.scale)
        self.image = Image.new("RGB", size, ground)
        self.pen = ImageDraw.Draw(self.image)

    def box(
        self, corner: Point, width: float, height: float, colour: str, rounding: float = 0
    ) -> None:
        corners = self._pixels([corner, (corner[0] + width, corner[1] + height)])
        self.pen.rounded_rectangle(corners, rounding * self.scale, colour)

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        self.pen.circle(self._pixels([centre])[0], radius * self.scale, colour)

    def ring(self, centre: Point, radius: float, colour: str, width: float = 0.06) -> None:
        thickness = round(width * self.scale)
        self.pen.circle(self._pixels([centre])[0], radius * self.scale, None, colour, thickness)

    def line(self, points: Sequence[Point], colour: str, width: float = 0.06) -> None:
        self.pen.line(self._pixels(points), colour, round(width * self.scale), joint="curve")

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self.pen.polygon(self._pixels(points), colour)

    def text(self, centre: Point, text: str, colour: str = INK, height: float = 0.4) -> None:
        font = ImageFont.load_default(height * self.scale)
        self.pen.text(self._pixels([centre])[0], text, colour, font, anchor="mm")

    def agent(self, centre: Point, colour: str = BLUE) -> None:
        x, y = centre
        self.disc(centre, 0.36, colour)
        for side in (-0.13, 0.13):
            self.disc((x + side, y - 0.06), 0.1, WHITE)
            self.disc((x + side, y - 0.05), 0.05, INK)

    def pixels(self) -> Array:
        return np.array(self.image.reduce(_OVERSAMPLING))

    def _pixels(self, points: Sequence[Point]) -> list[Point]:
        return [(x * self.scale, y * self.scale) for x, y in points]
