"""One player's card: its name and score, its game, its choices and its ledger."""

import functools
import textwrap

import pygame

from ...arena.panda import drawing
from ...arena.panda.drawing.marks import draw_label
from ...arena.panda.drawing.pen import rounded
from ...arena.panda.drawing.scene import Instant, Scene
from .mind import draw_mind
from .pictures import Picture
from .reel import Moment, Reel
from .show import Show
from .style import BACKGROUND, CARD, GAIN, MUTED, TEXT, WELL, signed, tone, write

_COSTS = {"strides": "stride_costs", "rolls": "roll_costs", "knocks": "knock_costs"}
_MOST_PARTS = 5


def draw_panel(
    surface: pygame.Surface, box: pygame.Rect, unit: float, show: Show, reel: Reel
) -> bool:
    """`unit` scales the frame's text and spacing. Returns whether the camera followed the hat."""
    index = min(show.index, reel.last)
    moment = reel.moments[index]
    inner = box.inflate(-24 * unit, 0)
    wide = box.width > 720 * unit
    top, foot = round(44 * unit), round((80 if wide else 124) * unit)
    stage = pygame.Rect(box.left, box.top + top, box.width, max(box.height - top - foot, 1))

    # The card's two ends only: the game covers the rest.
    for edge, height in ((box.top, 2 * top), (stage.bottom - top, foot + top)):
        rounded(surface, CARD, pygame.Rect(box.left, edge, box.width, height), round(10 * unit))
    middle = box.top + top / 2
    score = signed(moment.total, whole=show.is_arena)
    used = write(surface, score, 25 * unit, tone(moment.total), midright=(inner.right, middle))
    room = used.left - inner.left - 10 * unit
    write(surface, reel.name, 21 * unit, TEXT, room=room, midleft=(inner.left, middle))

    view = surface.subsurface(stage.clip(surface.get_rect()))
    followed = _draw_game(view, show, reel, index)
    _draw_captions(view, unit, show, reel)

    mind = pygame.Rect(inner.left, stage.bottom + 3 * unit, inner.width, 76 * unit)
    ledger = pygame.Rect(inner.left, mind.bottom, inner.width, 42 * unit)
    if wide:
        mind.width = round(inner.width * 0.46)
        ledger = pygame.Rect(inner.centerx, mind.top, inner.width // 2, mind.height)
    else:
        pygame.draw.line(surface, WELL, ledger.topleft, ledger.topright)
    # A human's next action is not known yet, and nobody has one at the end.
    thought = reel.moments[index - 1] if moment.action is None and index > reel.first else moment
    draw_mind(surface, mind, unit, reel.world.spec.actions, thought)
    _draw_ledger(surface, ledger, unit, moment, index)
    return followed


def _draw_game(view: pygame.Surface, show: Show, reel: Reel, index: int) -> bool:
    moment = reel.moments[index]
    before, after = reel.moments[max(index - 1, 0)].sight, moment.sight
    if isinstance(before, Scene) and isinstance(after, Scene):
        now = Instant(before, after, min(show.playhead - index + 1, 1))
        ghosts = moment.ghosts if show.ghosts else ()
        return drawing.draw(view, now, sensed=show.sensed, follow=show.follow, ghosts=ghosts)
    view.fill(CARD)
    if isinstance(after, Picture):
        image = _fitted(after, view.size)
        view.blit(image, image.get_rect(center=view.get_rect().center))
    return False


@functools.lru_cache(maxsize=16)
def _fitted(picture: Picture, room: tuple[int, int]) -> pygame.Surface:
    image = pygame.Surface(picture.size)
    image.blit(pygame.image.frombuffer(picture.rgb().data, picture.size, "RGB"))
    size = image.get_rect().fit((0, 0), room).size
    # A tiny frame is pixel art, which smoothing would blur.
    blocky = size[0] >= 4 * picture.size[0]
    return (pygame.transform.scale if blocky else pygame.transform.smoothscale)(image, size)


def _draw_captions(view: pygame.Surface, unit: float, show: Show, reel: Reel) -> None:
    box, size = view.get_rect(), round(15 * unit)
    if notice := reel.notice:
        draw_label(view, (box.centerx, 20 * unit), notice, size - 2, BACKGROUND, TEXT)
    elif show.sensed:
        draw_label(
            view, (box.centerx, 20 * unit), "only what he senses", size - 2, TEXT, BACKGROUND
        )
    if reel.ended and show.playhead >= reel.last:
        total, per = reel.moments[-1].total, reel.world.spec.score_steps
        words = f"return {signed(total)} in {reel.last:,} step{'s' * (reel.last > 1)}"
        if show.is_arena and per:
            words = f"{signed(total * per / reel.last, whole=True)} a minute"
        draw_label(view, (box.centerx, box.bottom - 30 * unit), words, size + 4, BACKGROUND, GAIN)
    elif reel is show.human and show.keyboard and not show.keyboard.engaged:
        draw_label(view, (box.centerx, 48 * unit), "Press a key to begin", size, BACKGROUND, GAIN)
        # Joined by hard spaces, so that a key stays on one line with what it does.
        keys = (f"{key}: {does}".replace(" ", "\xa0") for key, does in show.keyboard.legend)
        lines = textwrap.wrap("     ".join(keys), max(int(1.8 * box.width / size), 20))
        for row, line in enumerate(reversed(lines)):
            at = box.centerx, box.bottom - (18 + 24 * row) * unit
            draw_label(view, at, line, size - 2, TEXT, BACKGROUND)


def _draw_ledger(
    surface: pygame.Surface, box: pygame.Rect, unit: float, moment: Moment, index: int
) -> None:
    ledger = moment.ledger
    if isinstance(moment.sight, Scene):
        parts = [("pay", signed(ledger["pay"], whole=True), tone(ledger["pay"]))]
        for label, name in _COSTS.items():
            parts.append((label, signed(-ledger[name], whole=True), tone(-round(ledger[name]))))
        # Forfeited escrow was never paid, so it is no part of the score.
        parts.append(("forfeited", f"{ledger['forfeits']:.0f}", MUTED))
    else:
        parts = [
            ("steps", f"{index:,}", TEXT),
            ("reward", signed(moment.reward), tone(moment.reward)),
        ]
        parts += [(name.replace("_", " "), f"{part:.4g}", TEXT) for name, part in ledger.items()]
    parts = parts[:_MOST_PARTS]
    width = box.width / len(parts)
    for column, (label, figure, colour) in enumerate(parts):
        x = box.left + (column + 0.5) * width
        write(surface, label, 12 * unit, MUTED, room=width, center=(x, box.centery - 8 * unit))
        write(surface, figure, 16 * unit, colour, room=width, center=(x, box.centery + 10 * unit))
