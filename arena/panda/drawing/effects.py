"""What floats above the pandas: snores, stars, dust, ghosts, and points won and lost."""

import math
from collections.abc import Sequence

import pygame

from . import marks
from .camera import Camera
from .pandas import Pose, ghost
from .pen import GOLD, SKY, WHITE, Point, lettering, polar
from .scene import NEWS_DECISIONS, Ghost, Happening, Instant

# The wording, colour and type size of each figure that floats up.
_FIGURES = {
    Happening.PAY: ("+{:.0f}", GOLD, 50),
    Happening.FORFEIT: ("{:.0f} forfeited", (222, 222, 236), 22),
    Happening.KNOCK: ("−{:.0f}", (255, 110, 96), 40),
    Happening.ROLL: ("−{:.0f}", SKY, 22),
}
_BURST_DECISIONS = 4
_COIN_DECISIONS = 10


def draw_trimmings(
    surface: pygame.Surface, camera: Camera, place: Point, pose: Pose, facing: float, tick: float
) -> None:
    (x, y), scale = place, camera.scale
    head = x - math.copysign(16, math.cos(facing))
    if pose is Pose.SPIN:
        marks.whirl(scale, int(tick * 3) % 16).draw(surface, camera.at(place))
    for index in range(3):
        if pose is Pose.SLEEP:
            rise = (tick / 22 + index / 3) % 1
            snore = lettering("Z", marks.type_size(13 + 14 * rise, scale), WHITE, True)
            at = camera.at((head + 30 * rise, y - 38 - 52 * rise))
            snore.draw(surface, at, min(4 * (1 - rise), 1))
        elif pose is Pose.FLOORED:
            dx, dy = polar((0, 0), tick * 0.5 + index * math.tau / 3, 22)
            marks.star(GOLD, 7, scale).draw(surface, camera.at((head + dx, y - 42 + 0.3 * dy)))
        elif pose is Pose.RUSH:
            age = (tick * 0.6 + index / 3) % 1
            at = camera.at(polar((x, y + 2 - 8 * age), facing, -26 - 48 * age))
            marks.dot(WHITE, 6 + round(7 * age), scale).draw(surface, at, 0.85 * (1 - age))


def draw_ghosts(surface: pygame.Surface, camera: Camera, ghosts: Sequence[Ghost]) -> None:
    for each in ghosts:
        pose = Pose.FLOORED if each.floored else Pose.SLEEP if each.lying else Pose.STAND
        ghost(pose, camera.scale).draw(surface, camera.at(each.place), 0.7 * each.trust)


def draw_news(surface: pygame.Surface, camera: Camera, now: Instant) -> None:
    scale = camera.scale
    for news in now.after.news:
        age, (x, y) = now.tick - news.tick + 1, news.place
        if news.what in (Happening.KNOCK, Happening.IMPACT) and age < _BURST_DECISIONS:
            burst = marks.star(WHITE, 22 + 6 * int(age), scale, 9)
            burst.draw(surface, camera.at((x, y - 24)), min(2 - 2 * age / _BURST_DECISIONS, 1))
        if news.what is Happening.PAY and age < _COIN_DECISIONS:
            for coin in range(12):
                angle, speed = -math.pi * (coin + 0.5) / 12, 17 + 7 * (coin % 3)
                at = camera.at(polar((x, y - 20 + 1.7 * age * age), angle, speed * age))
                opacity = min((_COIN_DECISIONS - age) / 3, 1)
                marks.dot(GOLD, 7, scale, True).draw(surface, at, opacity)
        if news.what in _FIGURES:
            wording, colour, size = _FIGURES[news.what]
            words = wording.format(abs(news.points))
            figure = lettering(words, marks.type_size(size, scale), colour, True)
            height = 50 + size + 16 * math.sqrt(age)
            box = figure.image.get_rect(center=camera.at((x, y - height)))
            if surface.get_rect().collidepoint(camera.at(news.place)):
                box.clamp_ip(surface.get_rect())
            figure.draw(surface, box.center, min((NEWS_DECISIONS - age) / 4, 1))
