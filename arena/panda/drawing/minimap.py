"""The whole field in a corner, for when the camera shows only a part of it."""

import pygame

from ..state import Mode
from . import marks
from .camera import Camera
from .pen import GOLD, RED, VIOLET, WHITE, Point, rounded
from .scene import Scene, place_of
from .scenery import fence_ends

_GROUND = (34, 72, 58)
_VIEW = (62, 114, 80)


def draw_minimap(surface: pygame.Surface, camera: Camera, scene: Scene) -> None:
    view, field = surface.get_rect(), camera.bounds
    if view.contains(field):
        return
    box = field.fit(pygame.Rect(0, 0, min(view.width * 0.27, 200), view.height * 0.22))
    box.bottomright = view.right - 10, view.bottom - 10
    shrink = box.width / field.width

    def at(place: Point) -> Point:
        return box.x + place[0] * camera.scale * shrink, box.y + place[1] * camera.scale * shrink

    rounded(surface, _GROUND, box.inflate(8, 8), 6)
    shown = (box.x - field.x * shrink, box.y - field.y * shrink, view.w * shrink, view.h * shrink)
    pygame.draw.rect(surface, _VIEW, box.clip(shown))
    for start, end in fence_ends(scene.fences):
        pygame.draw.line(surface, GOLD, at(start), at(end))
    size = max(box.width, box.height) / 100
    for panda in scene.pandas:
        if panda["mode"] >= Mode.SLEEPING:
            marks.dot(WHITE, 4.6, size).draw(surface, at(place_of(panda)))
            marks.dot(VIOLET, 3.6, size).draw(surface, at(place_of(panda)))
        else:
            marks.dot(WHITE, 1.5, size).draw(surface, at(place_of(panda)))
    marks.dot(RED, 3.4, size).draw(surface, at(place_of(scene.game)))
