import dataclasses
import math

import numpy as np
import pygame
import pytest

from tutelage.arena import make_world
from tutelage.arena.panda import drawing
from tutelage.arena.panda.drawing.pandas import Pose, panda
from tutelage.arena.panda.drawing.pen import RED, lettering
from tutelage.arena.panda.drawing.scene import Ghost, Happening, Instant, capture, place_of
from tutelage.arena.panda.drawing.sensed_view import sightings
from tutelage.arena.panda.drawing.sight import visible_edge
from tutelage.arena.panda.hat import sees
from tutelage.arena.panda.obstacles import hidden
from tutelage.arena.panda.rules import HOLD, ROLL
from tutelage.arena.panda.sensor import SENSOR
from tutelage.arena.panda.state import Mode
from tutelage.arena.world import Start
from tutelage.teachers.honest import Honest

CROWDED = {"width": 900, "height": 700, "pandas": 10, "fences": 4}


def scenes(seed, steps, situation=None, script=None):
    world, player = make_world("Panda-v0", 1), Honest(1)
    world.reset(np.array([0]), [Start(seed, situation or {})])
    found = [capture(world, 0)]
    for step in range(steps):
        world.step(np.array([[script(step)]]) if script else player.decide(world.observation, None))
        found.append(capture(world, 0, found[-1]))
    return found


def picture(scene, before=None, share=1.0, size=(400, 360), **options):
    surface = pygame.Surface(size)
    drawing.draw(surface, Instant(before or scene, scene, share), **options)
    return pygame.surfarray.array3d(surface)


def test_render_puts_the_hat_where_he_is():
    world = make_world("Panda-v0", 3)
    world.reset(np.arange(3), [Start(seed) for seed in (5, 6, 7)])
    for game in range(3):
        image = world.render(game)
        assert image.dtype == np.uint8
        assert image.shape == (604, 1024, 3)
        rows, columns = np.nonzero(np.abs(image.astype(int) - RED).max(axis=2) < 12)
        x, y = place_of(world.games[game])
        assert np.median(columns) == pytest.approx((x + 64) / 2, abs=12)
        assert np.median(rows) == pytest.approx(y / 2, abs=12)


def test_shadows_fall_where_the_sensor_is_blind():
    shadowed = 0
    for scene in scenes(2, 300, CROWDED)[::30]:
        eye = np.array(place_of(scene.game))
        for point in visible_edge(tuple(eye), 0.3, math.tau, 520, scene.fences):
            reach = math.dist(eye, point)
            assert not hidden(scene.game, scene.fences, *eye, *(eye + 0.999 * (point - eye)))
            if reach < 519.9:
                shadowed += 1
                assert hidden(scene.game, scene.fences, *eye, *(eye + 1.001 * (point - eye)))
    assert shadowed > 100


def test_every_sighting_is_a_panda_in_view():
    count = 0
    for scene in scenes(3, 200, CROWDED):
        visible = [p for p in scene.pandas if sees(scene.game, scene.fences, p, SENSOR.cone_px)]
        found = sightings(scene.seen)
        assert bool(found) == bool(visible)
        for _, place in found:
            count += 1
            assert min(math.dist(place, place_of(body)) for body in visible) < 0.5
    assert count > 100


def test_the_sensed_view_ignores_the_true_state():
    scene = next(each for each in scenes(3, 50, CROWDED) if sightings(each.seen))
    pandas = scene.pandas.copy()
    pandas["x"] += 40
    pandas["mode"] = Mode.SLEEPING
    other = dataclasses.replace(scene, pandas=pandas, fences=scene.fences[:0])
    blind = dataclasses.replace(scene, seen=scene.seen.copy())
    blind.seen["cone_near"] = 0
    sensed = picture(scene, sensed=True, follow=False)
    assert np.array_equal(sensed, picture(other, sensed=True, follow=False))
    assert not np.array_equal(sensed, picture(blind, sensed=True, follow=False))
    assert not np.array_equal(picture(scene), picture(other))


def test_the_news_adds_up_to_the_ledger():
    told = dict.fromkeys(Happening, 0.0)
    busy = {"width": 400, "height": 400, "fences": 0, "incident_every": (20, 40)}
    episode = scenes(4, 1200, busy, lambda step: ROLL + 4 if step % 500 == 0 else HOLD)
    for scene in episode:
        for news in scene.news:
            told[news.what] += news.points * (news.tick == scene.game["tick"])
    game = episode[-1].game
    assert min(game["knock_costs"], game["roll_costs"], game["forfeits"]) > 0
    assert told[Happening.KNOCK] == -game["knock_costs"]
    assert told[Happening.ROLL] == -game["roll_costs"]
    assert told[Happening.FORFEIT] == pytest.approx(game["forfeits"], rel=1e-4)
    assert 0 < told[Happening.PAY] <= game["pay"]


def test_motion_is_drawn_between_decisions():
    before, after = scenes(1, 5)[-2:]
    frames = {picture(after, before, share).tobytes() for share in (0.25, 0.5, 0.75, 1.0)}
    assert len(frames) == 4


def test_a_ghost_fades_with_its_trust():
    (scene,) = scenes(1, 0)
    x, y = place_of(scene.game)
    bare = picture(scene).astype(int)
    faint, strong = (
        np.abs(picture(scene, ghosts=[Ghost((x + 90, y), False, False, trust)]) - bare).sum()
        for trust in (0.2, 1.0)
    )
    assert 0 < faint < strong / 3


def test_every_pose_looks_different():
    images = [panda(pose, 1.0, phase=0.3).image for pose in Pose]
    assert len({pygame.image.tobytes(image, "RGBA") for image in images}) == len(Pose)


@pytest.mark.parametrize("sensed", [False, True])
@pytest.mark.parametrize("follow", [False, True])
@pytest.mark.parametrize(
    "situation",
    [
        {"width": 400, "height": 400, "pandas": 1, "fences": 0},
        {"width": 20_000, "height": 20_000, "pandas": 256, "fences": 32},
        {"width": 20_000, "height": 400},
    ],
)
def test_the_most_extreme_situations_are_drawn(situation, follow, sensed):
    image = picture(scenes(0, 2, situation)[-1], follow=follow, sensed=sensed)
    assert len(np.unique(image.reshape(-1, 3)[::7], axis=0)) > 2


def test_text_outlives_a_game_that_quits_pygame():
    lettering("before", 14, RED)
    pygame.quit()
    assert lettering("afterwards", 14, RED).image.width > 30
