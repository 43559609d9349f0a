"""The game as he senses it, drawn from two successive observations and from nothing else."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pygame

from ..rules import RULES
from ..sensor import IMPACT, LYING, RUSHER, SECTOR_RADIANS, SENSOR, TURNING, WALKER, distance_of
from ..state import Record
from . import marks
from .camera import Camera
from .effects import draw_ghosts
from .pandas import Pose, hat_pose, panda
from .pen import GOLD, RED, SKY, Point, arc, between, polar
from .scene import Ghost, Instant
from .sight import draw_light

_NIGHT = (36, 42, 66)
_FLOOR = (78, 90, 128)
_GRID = (86, 99, 138)
_CONE = (226, 232, 255)
_SECTOR = (160, 172, 208)
_BAND = (132, 214, 255)
_GRID_PX = 120
_POSES = {WALKER: Pose.WALK, RUSHER: Pose.RUSH, LYING: Pose.LIE, TURNING: Pose.SPIN}
# A sighting this near to one of the same look a decision ago is drawn as moving from there.
_SAME_BODY_PX = RULES.rush_px + 2


class Sighting(NamedTuple):
    look: int
    place: Point


def own_place(seen: Record) -> Point:
    return float(seen["to_west"]) * SENSOR.place_px, float(seen["to_north"]) * SENSOR.place_px


def _heading(seen: Record) -> float:
    return math.atan2(seen["heading_south"], seen["heading_east"])


def sightings(seen: Record) -> list[Sighting]:
    """The bodies that an observation's cone reports, placed on the field."""
    leftmost = _heading(seen) - SENSOR.cone_radians / 2
    found = []
    for look, sector in np.argwhere(seen["cone_near"]).tolist():
        angle = leftmost + (sector + 0.5 + float(seen["cone_side"][look, sector])) * SECTOR_RADIANS
        distance = distance_of(seen["cone_near"][look, sector], SENSOR.cone_px)
        found.append(Sighting(look, polar(own_place(seen), angle, distance)))
    return found


def draw_sensed(
    surface: pygame.Surface, camera: Camera, now: Instant, ghosts: Sequence[Ghost]
) -> None:
    earlier, seen, scale = now.before.seen, now.after.seen, camera.scale
    hat = between(own_place(earlier), own_place(seen), now.share)
    heading = now.turn(_heading(earlier), _heading(seen))
    _draw_floor(surface, camera)
    _draw_sensor(surface, camera, hat, heading)
    _draw_obstacles(surface, camera, seen)
    draw_ghosts(surface, camera, ghosts)
    _draw_movement(surface, camera, seen, hat)

    pose = hat_pose(seen["floored"] > 0, seen["rolling"] > 0, seen["striding"] > 0)
    figures = [(hat, panda(pose, scale, heading, now.tick * 0.3, True))]
    known = sightings(earlier)
    for look, place in sightings(seen):
        if look == IMPACT:
            figures.append(((place[0], place[1] + 1), marks.star(GOLD, 30, scale, 9)))
            continue
        origins = [
            old.place
            for old in known
            if old.look == look and math.dist(old.place, place) <= _SAME_BODY_PX
        ]
        # The cone does not say which way a body faces.
        figure = panda(_POSES[look], scale, phase=now.tick * 0.14)
        figures.append((between(origins[0] if origins else place, place, now.share), figure))
    for place, figure in sorted(figures, key=lambda each: each[0][1]):
        figure.draw(surface, camera.at(place))


def _draw_floor(surface: pygame.Surface, camera: Camera) -> None:
    field, (width, height) = camera.bounds, camera.field
    surface.fill(_NIGHT)
    pygame.draw.rect(surface, _FLOOR, field)
    for x in range(_GRID_PX, int(width), _GRID_PX):
        pygame.draw.line(surface, _GRID, camera.at((x, 0)), camera.at((x, height)))
    for y in range(_GRID_PX, int(height), _GRID_PX):
        pygame.draw.line(surface, _GRID, camera.at((0, y)), camera.at((width, y)))
    pygame.draw.rect(surface, _SECTOR, field, 2)


def _draw_sensor(surface: pygame.Surface, camera: Camera, hat: Point, heading: float) -> None:
    """With no shadows, for he cannot tell empty ground from hidden ground."""
    left = heading - SENSOR.cone_radians / 2
    draw_light(surface, camera, np.array(arc(hat, SENSOR.periphery_px, 0, math.tau)), _BAND, 0.16)
    cone = [hat, *arc(hat, SENSOR.cone_px, left, left + SENSOR.cone_radians)]
    draw_light(surface, camera, np.array(cone), _CONE, 0.36)
    for sector in range(1, SENSOR.sectors):
        end = polar(hat, left + sector * SECTOR_RADIANS, SENSOR.cone_px)
        pygame.draw.aaline(surface, _SECTOR, camera.at(hat), camera.at(end))


def _draw_obstacles(surface: pygame.Surface, camera: Camera, seen: Record) -> None:
    for bearing in np.flatnonzero(seen["obstacle_near"]):
        angle = _heading(seen) + bearing * math.pi / 4
        room = (1 - seen["obstacle_near"][bearing]) * SENSOR.periphery_px + RULES.body_radius_px
        spot = polar(own_place(seen), angle, room)
        ends = (camera.at(polar(spot, angle + math.pi / 2, side)) for side in (-16, 16))
        pygame.draw.aaline(surface, GOLD, next(ends), next(ends), max(round(6 * camera.scale), 2))


def _draw_movement(surface: pygame.Surface, camera: Camera, seen: Record, hat: Point) -> None:
    """The peripheral band gives a bearing, a distance and a velocity, but no look."""
    for bearing in np.flatnonzero(seen["edge_near"]):
        angle = _heading(seen) + bearing * math.pi / 4
        spot = polar(hat, angle, distance_of(seen["edge_near"][bearing], SENSOR.periphery_px))
        closing, crossing = seen["edge_closing"][bearing], seen["edge_crossing"][bearing]
        course = angle + math.atan2(crossing, -closing)
        colour, length = (RED, 24) if math.hypot(closing, crossing) > 0.5 else (SKY, 15)
        blip = marks.dart(colour, length, camera.scale, round(course / math.tau * 32))
        blip.draw(surface, camera.at(spot))
