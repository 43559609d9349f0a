"""Pictures of the panda game. Nothing here needs a display."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pygame

from ...world import Array
from .camera import aim, whole_field_is_readable
from .minimap import draw_minimap
from .pen import between
from .scene import Ghost, Instant, capture
from .sensed_view import draw_sensed
from .true_view import draw_true

if TYPE_CHECKING:
    from ..world import PandaWorld

_RENDER_SIZE = (1024, 604)


def draw(
    surface: pygame.Surface,
    now: Instant,
    *,
    sensed: bool = False,
    follow: bool | None = None,
    ghosts: Sequence[Ghost] = (),
) -> bool:
    """Fill `surface` with the true world, or with only what he senses.

    The camera follows him or shows the whole field; by default, the latter if it can be read at
    this size. Returns whether it followed.
    """
    field = float(now.after.game["width"]), float(now.after.game["height"])
    if follow is None:
        follow = not whole_field_is_readable(surface.size, field)
    focus = between(now.before.focus, now.after.focus, now.share) if follow else None
    camera = aim(surface.size, field, focus)
    if sensed:
        draw_sensed(surface, camera, now, ghosts)
    else:
        draw_true(surface, camera, now, ghosts)
        draw_minimap(surface, camera, now.after)
    return follow


def render(world: PandaWorld, game: int) -> Array:
    """One game's whole field as an RGB image [height, width, 3]."""
    surface, scene = pygame.Surface(_RENDER_SIZE), capture(world, game)
    draw(surface, Instant(scene, scene), follow=False)
    return pygame.surfarray.array3d(surface).transpose(1, 0, 2).copy()
