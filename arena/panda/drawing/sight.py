"""The ground that his cone and his peripheral band cover, less the fences' shadows."""

import math

import numpy as np
import pygame

from ...world import Array
from .camera import Camera
from .pen import Colour, Point
from .scenery import fence_ends

_RAY_RADIANS = 0.06
_HAIR_RADIANS = 1e-4


def visible_edge(eye: Point, start: float, span: float, reach: float, fences: Array) -> Array:
    """The far edge [points, 2] of what can be seen over `span` radians, clockwise from `start`."""
    angles = np.linspace(0, span, math.ceil(span / _RAY_RADIANS) + 1)
    ends = np.array(fence_ends(fences)).reshape(-1, 2, 2) - eye
    near, along = ends[:, 0], ends[:, 1] - ends[:, 0]
    # A ray just to each side of each fence's end gives its shadow a sharp edge.
    corners = (np.arctan2(ends[..., 1], ends[..., 0]).ravel() - start) % math.tau
    corners = np.concatenate([corners - _HAIR_RADIANS, corners + _HAIR_RADIANS])
    angles = start + np.sort(np.concatenate([angles, corners[(corners > 0) & (corners < span)]]))
    east, south = np.cos(angles)[:, None], np.sin(angles)[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = east * along[:, 1] - south * along[:, 0]
        distance = (near[:, 0] * along[:, 1] - near[:, 1] * along[:, 0]) / crossing
        share = (near[:, 0] * south - near[:, 1] * east) / crossing
    hits = (distance > 0) & (share >= 0) & (share <= 1)
    free = distance.min(axis=1, where=hits, initial=reach, keepdims=True)
    edge: Array = eye + free * np.hstack([east, south])
    return edge


def draw_light(
    surface: pygame.Surface, camera: Camera, outline: Array, colour: Colour, strength: float
) -> None:
    """Tint the polygon `outline`, given in field pixels, and draw its edge."""
    points = outline * camera.scale + (camera.left, camera.top)
    low, high = points.min(axis=0), points.max(axis=0)
    box = pygame.Rect(*low, *(high - low + 2)).clip(surface.get_clip())
    if not box:
        return
    layer = pygame.Surface(box.size, pygame.SRCALPHA)
    pygame.draw.polygon(layer, (*colour, round(255 * strength)), (points - box.topleft).tolist())
    surface.blit(layer, box)
    pygame.draw.aalines(surface, colour, True, points.tolist())
