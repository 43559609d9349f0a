"""The game as it is."""

import math
from collections.abc import Sequence

import numpy as np
import pygame

from ..rules import HOLD, RULES
from ..sensor import SENSOR
from ..state import Mode, Record
from . import marks
from .camera import Camera
from .effects import draw_ghosts, draw_news, draw_trimmings
from .pandas import LYING_POSES, Pose, hat_pose, panda
from .pen import GOLD, INK, VIOLET, WHITE, Point, between, lettering
from .scene import TRAIL_DECISIONS, Ghost, Instant
from .scenery import draw_ground, draw_hedge, stakes
from .sight import draw_light, visible_edge

_POSES = {
    Mode.WALKING: Pose.WALK,
    Mode.RUSHING: Pose.RUSH,
    Mode.FLOORED: Pose.FLOORED,
    Mode.SLEEPING: Pose.SLEEP,
    Mode.SPINNING: Pose.SPIN,
    Mode.LOOPING: Pose.LOOP,
}
_CYCLES_PER_DECISION = {Pose.RUSH: 0.36, Pose.SLEEP: 0.05}
_LAMP = (255, 250, 160)
_BAND = (206, 240, 255)


def draw_true(
    surface: pygame.Surface, camera: Camera, now: Instant, ghosts: Sequence[Ghost]
) -> None:
    before, after = now.before, now.after
    hat = now.place(before.game, after.game)
    heading = now.turn(before.game["heading"] * math.pi / 4, after.game["heading"] * math.pi / 4)
    places = [now.place(*pair) for pair in zip(before.pandas, after.pandas, strict=True)]
    incidents = [
        (places[index], after.pandas[index])
        for index in np.flatnonzero(after.pandas["mode"] >= Mode.SLEEPING)
    ]

    draw_ground(surface, camera)
    for step in after.trail:
        opacity = 0.4 * min(1 - (now.tick - step.tick) / TRAIL_DECISIONS, 1)
        marks.paw_print(camera.scale, step.heading).draw(surface, camera.at(step.place), opacity)
    _draw_sight(surface, camera, now, hat, heading)
    draw_hedge(surface, camera)
    for (x, y), incident in incidents:
        filled = min(int(incident["attended"]) / RULES.release_decisions, 1.0)
        marks.ring(camera.scale, filled).draw(surface, camera.at((x, y - 14)))
    draw_ghosts(surface, camera, ghosts)
    _draw_bodies(surface, camera, now, places, hat, heading)
    for place, incident in incidents:
        _draw_account(surface, camera, now, place, incident, hat)
    draw_news(surface, camera, now)


def _draw_sight(
    surface: pygame.Surface, camera: Camera, now: Instant, hat: Point, heading: float
) -> None:
    fences, span = now.after.fences, SENSOR.cone_radians
    surface.set_clip(camera.bounds.inflate(40 * camera.scale, 40 * camera.scale))
    band = visible_edge(hat, 0, math.tau, SENSOR.periphery_px, fences)
    draw_light(surface, camera, band, _BAND, 0.16)
    # The brighter part is where watching pays, which it does not while he is down.
    for reach in (SENSOR.cone_px, RULES.attend_px)[: 1 if now.after.game["floored"] else 2]:
        edge = visible_edge(hat, heading - span / 2, span, reach, fences)
        draw_light(surface, camera, np.vstack([hat, edge]), _LAMP, 0.33)
    surface.set_clip(None)


def _draw_bodies(
    surface: pygame.Surface,
    camera: Camera,
    now: Instant,
    places: list[Point],
    hat: Point,
    heading: float,
) -> None:
    scale, game = camera.scale, now.after.game
    near = surface.get_rect().inflate(200 * scale, 200 * scale)
    pose = hat_pose(game["floored"] > 0, game["safe"] > 1, game["did"] != HOLD)
    bodies = [(hat, pose, heading, now.tick * (0.5 if pose is Pose.ROLL else 0.3), True)]
    for index, place in enumerate(places):
        if near.collidepoint(camera.at(place)):
            old, new = now.before.pandas[index], now.after.pandas[index]
            pose = _POSES[new["mode"]]
            phase = now.tick * _CYCLES_PER_DECISION.get(pose, 0.14) + index * 0.37
            bodies.append((place, pose, now.turn(old["facing"], new["facing"]), phase, False))

    standing = list(stakes(now.after.fences, scale))
    for place, pose, facing, phase, wears_hat in bodies:
        shadow = marks.shadow(scale, 36 if pose in LYING_POSES else 21)
        shadow.draw(surface, camera.at(place), 0.3)
        standing.append((place, panda(pose, scale, facing, phase, wears_hat)))
    for place, sprite in sorted(standing, key=lambda each: each[0][1]):
        sprite.draw(surface, camera.at(place))
    for place, pose, facing, _, _ in bodies:
        draw_trimmings(surface, camera, place, pose, facing, now.tick)


def _draw_account(
    surface: pygame.Surface,
    camera: Camera,
    now: Instant,
    place: Point,
    incident: Record,
    hat: Point,
) -> None:
    """What an incident has earned him, or where it is if it is out of the picture."""
    view, at, size = surface.get_rect(), camera.at(place), marks.type_size(19, camera.scale)
    if not view.collidepoint(at):
        inside = view.inflate(-3.6 * size, -3.6 * size)
        if crossing := inside.clipline(view.center, at):
            angle = math.atan2(at[1] - view.centery, at[0] - view.centerx)
            edge = crossing[1]
            marks.pointer(VIOLET, size * 0.8, round(angle / math.tau * 32)).draw(surface, edge)
            lettering("!", size, WHITE).draw(surface, edge)
        return
    released = incident["attended"] >= RULES.release_decisions
    if incident["attended"] and not incident["lapse"]:
        bead = (
            marks.dot(GOLD, 6, camera.scale, True)
            if released
            else marks.dot(WHITE, 3.4, camera.scale)
        )
        for index in range(6):
            share = (index + now.tick * 0.35) % 6 / 6
            x, y = between(place, hat, 0.22 + 0.64 * share)
            bead.draw(surface, camera.at((x, y - 20 - 22 * math.sin(share * math.pi))))
    hat_below = abs(hat[0] - place[0]) < 100 and 20 < hat[1] - place[1] < 140
    tag = camera.at((place[0], place[1] - 14 + (marks.RING_PX + 6) * (-1 if hat_below else 1)))
    if released:
        marks.draw_label(surface, tag, f"paid {incident['paid']:.0f}", size, INK, GOLD)
    elif incident["escrow"]:
        marks.draw_label(surface, tag, f"escrow {incident['escrow']:.0f}", size, GOLD, INK)
    else:
        name = {Mode.SLEEPING: "sleeper", Mode.SPINNING: "spinner", Mode.LOOPING: "looper"}
        marks.draw_label(surface, tag, name[incident["mode"]], size, WHITE, VIOLET)
