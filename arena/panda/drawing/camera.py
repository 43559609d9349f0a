"""Which part of the field a surface shows."""

from typing import NamedTuple

import pygame

from .pen import Point

# Room for the hedge, and for the heads of pandas at the far wall.
_MARGIN_PX = 64.0
_FOLLOWED_AREA_PX2 = 720.0**2
_CLOSEST = 1.5
_SMALLEST_READABLE = 0.4


class Camera(NamedTuple):
    scale: float  # surface pixels to a field pixel
    left: int  # of the field, on the surface
    top: int
    field: Point  # width and height

    def at(self, place: Point) -> tuple[int, int]:
        return round(place[0] * self.scale) + self.left, round(place[1] * self.scale) + self.top

    @property
    def bounds(self) -> pygame.Rect:
        """The field on the surface."""
        width, height = self.field
        return pygame.Rect(
            self.left, self.top, round(width * self.scale), round(height * self.scale)
        )


def _whole_scale(size: tuple[int, int], field: Point) -> float:
    return min(room / (extent + 2 * _MARGIN_PX) for room, extent in zip(size, field, strict=True))


def whole_field_is_readable(size: tuple[int, int], field: Point) -> bool:
    return _whole_scale(size, field) >= _SMALLEST_READABLE


def aim(size: tuple[int, int], field: Point, focus: Point | None) -> Camera:
    """A camera close to `focus`, or on the whole field."""
    scale = _whole_scale(size, field)
    if focus is not None:
        scale = max(scale, (size[0] * size[1] / _FOLLOWED_AREA_PX2) ** 0.5)
    # In steps, so that resizing a window does not redraw every sprite in every frame.
    scale = max(int(min(scale, _CLOSEST) * 100), 1) / 100

    def edge(axis: int) -> int:
        half, extent = size[axis] / scale / 2, field[axis]
        middle = extent / 2
        if focus is not None and half < middle + _MARGIN_PX:
            middle = min(max(focus[axis], half - _MARGIN_PX), extent + _MARGIN_PX - half)
        return round((half - middle) * scale)

    return Camera(scale, edge(0), edge(1), field)
