"""A panel's account of what its player chooses: action probabilities, and a student's value."""

import functools
import math

import numpy as np
import pygame

from ...arena.panda.drawing.marks import dot
from ...arena.panda.drawing.pen import Colour, Pen, Sprite, arc, mixed, polar
from ...arena.panda.drawing.scene import Scene
from ...arena.panda.rules import ACTIONS, HOLD, ROLL, STRIDE
from ...arena.world import ActionSpec, Array
from .reel import Moment
from .style import (
    CARD,
    HOLDING,
    MUTED,
    ROLLING,
    STRIDING,
    TEXT,
    WELL,
    draw_bar,
    signed,
    tone,
    write,
)

# By action group: its label, its count in the ledger and its colour.
_GROUPS = {
    "hold": ("hold", "holds", HOLDING),
    "move": ("stride", "strides", STRIDING),
    "dodge": ("roll", "rolls", ROLLING),
}
_RINGS = {STRIDE: (11.5, 23.0, STRIDING), ROLL: (25.0, 32.0, ROLLING)}
_SHADES = 8
_MOST_BARS = 8


def draw_mind(
    surface: pygame.Surface, box: pygame.Rect, unit: float, actions: ActionSpec, moment: Moment
) -> None:
    box = box.copy()
    if moment.value is not None:
        box.width -= round(62 * unit)
        middle = box.right + 36 * unit
        write(surface, "value", 12 * unit, MUTED, center=(middle, box.centery - 12 * unit))
        figure = signed(moment.value, whole=isinstance(moment.sight, Scene))
        at = middle, box.centery + 8 * unit
        write(surface, figure, 19 * unit, TEXT, room=60 * unit, center=at)
    weights = _as_weights(actions, moment.action) if moment.chances is None else moment.chances
    if isinstance(moment.sight, Scene):
        _draw_rose(surface, box, unit, weights, int(moment.sight.game["heading"]), moment.action)
        _draw_groups(surface, box.move(78 * unit, 0).clip(box), unit, moment)
    else:
        _draw_options(surface, box, unit, actions, weights, moment.chances is not None)


def _as_weights(actions: ActionSpec, action: Array | None) -> Array:
    weights = np.zeros(actions.dials or sum(actions.choices))
    if action is not None and actions.dials:
        weights[:] = action[0]
    elif action is not None:
        weights[action[0] + actions.firsts] = 1
    return weights


def _shade(colour: Colour, chance: float) -> Colour:
    """By the square root, so that a chance of a few percent shows."""
    return mixed(WELL, colour, round(math.sqrt(chance) * _SHADES) / _SHADES)


@functools.lru_cache(maxsize=512)
def _petal(unit: float, way: int, inner: float, outer: float, colour: Colour) -> Sprite:
    pen, middle = Pen(outer + 1, unit, CARD), way * math.pi / 4
    near, far = math.pi / 8 - 1 / inner, math.pi / 8 - 1 / outer
    edge = arc((0, 0), inner, middle + near, middle - near)
    pen.shape(colour, edge + arc((0, 0), outer, middle - far, middle + far))
    return pen.sprite()


def _draw_rose(
    surface: pygame.Surface,
    box: pygame.Rect,
    unit: float,
    weights: Array,
    heading: int,
    action: Array | None,
) -> None:
    """Hold in the middle, strides round it and rolls outside, each the way that it goes."""
    centre = chosen = box.left + 32 * unit, float(box.centery)
    dot(_shade(HOLDING, weights[HOLD]), 9.5, unit).draw(surface, centre)
    for first, (inner, outer, colour) in _RINGS.items():
        for bearing in range(8):
            way, shade = (heading + bearing) % 8, _shade(colour, weights[first + bearing])
            _petal(unit, way, inner, outer, shade).draw(surface, centre)
            if action is not None and action[0, 0] == first + bearing:
                chosen = polar(centre, way * math.pi / 4, (inner + outer) / 2 * unit)
    if action is not None:
        dot(TEXT, 2.6, unit, True).draw(surface, chosen)


def _draw_groups(surface: pygame.Surface, box: pygame.Rect, unit: float, moment: Moment) -> None:
    decisions = max(sum(moment.ledger[count] for _, count, _ in _GROUPS.values()), 1)
    caption = "actions so far" if moment.chances is None else "action probabilities"
    write(
        surface,
        caption,
        11 * unit,
        MUTED,
        room=box.width,
        midleft=(box.left, box.centery - 27 * unit),
    )
    for row, (group, (label, count, colour)) in enumerate(_GROUPS.items()):
        share = moment.ledger[count] / decisions
        if moment.chances is not None:
            share = float(moment.chances[list(ACTIONS.groups[group])].sum())
        y = box.centery + (17 * row - 9) * unit
        write(surface, label, 13 * unit, colour, midleft=(box.left, y))
        bar = pygame.Rect(box.left + 47 * unit, y - 4 * unit, box.width - 88 * unit, 9 * unit)
        if bar.width > 0:
            draw_bar(surface, bar, share, colour)
        write(surface, f"{share:.0%}", 13 * unit, TEXT, midright=(box.right, y))


def _draw_options(
    surface: pygame.Surface,
    box: pygame.Rect,
    unit: float,
    actions: ActionSpec,
    weights: Array,
    with_figures: bool,
) -> None:
    """A column for each action or dial, or for the likeliest where there are many."""
    most = min(max(int(box.width / (34 * unit)), 1), _MOST_BARS)
    shown = sorted(np.argsort(-np.abs(weights), kind="stable")[:most].tolist())
    width = box.width / len(shown)
    for column, option in enumerate(shown):
        x, weight = box.left + (column + 0.5) * width, float(np.clip(weights[option], -1, 1))
        bar = pygame.Rect(0, 0, width - 8 * unit, 9 * unit)
        bar.center = round(x), box.centery
        draw_bar(surface, bar, abs(weight), tone(weight) if actions.dials else STRIDING)
        name = actions.names[option] if actions.names else str(option)
        write(surface, name, 12 * unit, MUTED, room=width - 3, center=(x, box.centery + 17 * unit))
        if with_figures or actions.dials:
            figure = signed(weight) if actions.dials else f"{weight:.0%}"
            write(surface, figure, 13 * unit, TEXT, center=(x, box.centery - 17 * unit))
