"""The whole picture: the panels, the timeline under them, and the help over them."""

import math
from typing import NamedTuple

import pygame

from ...arena.panda.drawing.marks import dot
from ...arena.panda.drawing.pen import rounded
from .panel import draw_panel
from .show import Show
from .style import BACKGROUND, CARD, GAIN, HOLDING, MUTED, TEXT, WELL, draw_bar, write

_PANEL = (330, 480)  # the size that a panel's text is made for
_GAP = 8

KEYS = (
    ("Space", "pause"),
    ("Comma, period", "step back, step on"),
    ("Backspace", "rewind while held"),
    ("Click the bar", "go to a moment"),
    ("Minus, plus", "slower, faster"),
    ("N", "next seed"),
    ("R", "this seed again"),
    ("H", "this help"),
    ("Esc", "quit"),
)
ARENA_KEYS = (
    ("V", "true world, or only what he senses"),
    ("G", "the notebook's ghosts"),
    ("Z", "whole field, or follow the hat"),
)


class Drawn(NamedTuple):
    """What the controls need to know about the picture."""

    timeline: pygame.Rect
    followed: bool


def draw_screen(surface: pygame.Surface, show: Show, interactive: bool = False) -> Drawn:
    count, (width, height) = len(show.reels), surface.size

    def fit(columns: int) -> float:
        return min(width / columns / _PANEL[0], height / math.ceil(count / columns) / _PANEL[1])

    columns = max((math.ceil(count / rows) for rows in range(1, count + 1)), key=fit)
    rows = math.ceil(count / columns)
    unit = round(min(max(fit(columns) ** 0.5, 0.5), fit(columns), 1.6) * 20) / 20
    bar_unit = max(min(unit, width / 640), 0.75)
    bar = pygame.Rect(0, 0, width - 4 * _GAP, 32 * bar_unit)
    bar.midbottom = width // 2, height
    cell = (width - _GAP) // columns, bar.top // rows

    surface.fill(BACKGROUND)
    for number, reel in enumerate(show.reels):
        row, column = divmod(number, columns)
        box = pygame.Rect(
            column * cell[0] + _GAP, row * cell[1] + _GAP, cell[0] - _GAP, cell[1] - _GAP
        )
        followed = draw_panel(surface, box, unit, show, reel)
    return Drawn(_draw_timeline(surface, bar, bar_unit, show, interactive), followed)


def _draw_timeline(
    surface: pygame.Surface, bar: pygame.Rect, unit: float, show: Show, interactive: bool
) -> pygame.Rect:
    size, y = 13 * unit, bar.centery
    minutes, seconds = divmod(show.index / show.pace, 60)
    clock = f"{minutes:.0f}:{seconds:04.1f}" if show.is_arena else f"{show.index:,}"
    write(surface, clock, size, TEXT, midleft=bar.midleft)
    left, right = bar.left + 52 * unit, float(bar.right)
    if interactive:
        state = "paused" if show.paused else f"{show.speed:g}×"
        write(surface, state, size, GAIN if show.paused else MUTED, midleft=(left, y))
        left += 58 * unit
        right = write(surface, "H for help", size, TEXT, midright=(right, y)).left - 16 * unit
    game = "" if show.is_arena else show.world.spec.name
    about = "  ·  ".join(filter(None, (game, show.rung, f"seed {show.seed}")))
    right = write(surface, about, size, MUTED, room=bar.width * 0.4, midright=(right, y)).left

    line = pygame.Rect(left, y - 2 * unit, max(right - left - 16 * unit, 1), 5 * unit)
    share = show.playhead / show.length
    draw_bar(surface, line, share, HOLDING)
    dot(TEXT, 5.5, unit).draw(surface, (line.left + share * line.width, line.centery))
    return line.inflate(0, bar.height - line.height)


def draw_help(surface: pygame.Surface, show: Show) -> None:
    legend = show.keyboard.legend if show.keyboard else []
    lines = [*legend, *(ARENA_KEYS if show.is_arena else ()), *KEYS]
    unit = min(surface.height / (28 * len(lines) + 100), surface.width / 500, 1.15)
    card = pygame.Rect(0, 0, 470 * unit, (28 * len(lines) + 72) * unit)
    card.center = surface.get_rect().center
    rounded(surface, WELL, card.inflate(4, 4), round(14 * unit))
    rounded(surface, CARD, card, round(12 * unit))
    write(surface, "Keys", 21 * unit, TEXT, center=(card.centerx, card.top + 30 * unit))
    for row, (keys, does) in enumerate(lines):
        x, y = card.left + 150 * unit, card.top + (68 + 28 * row) * unit
        write(surface, keys, 15 * unit, GAIN, midright=(x, y))
        write(surface, does, 15 * unit, TEXT, room=290 * unit, midleft=(x + 20 * unit, y))
