import itertools
import os
import subprocess
import sys
from contextlib import ExitStack

import gymnasium
import numpy as np
import pygame
import pytest
from PIL import Image, ImageSequence

from tutelage.arena import make_world
from tutelage.arena.errors import UserError
from tutelage.arena.panda.drawing.scene import place_of
from tutelage.arena.registry import BUILT_IN
from tutelage.arena.world import Start
from tutelage.curriculum.ladder import read_ladder
from tutelage.students.network import Network
from tutelage.students.shape import Shape
from tutelage.students.store import Card, save_student
from tutelage.tools.viewer import casting, human_episodes, reel, watch
from tutelage.tools.viewer.keyboard import Keyboard
from tutelage.tools.viewer.screen import draw_help, draw_screen
from tutelage.tools.viewer.show import Show
from tutelage.tools.viewer.window import Window
from tutelage.training.episodes import play_episodes
from tutelage.training.players import find_player


@pytest.fixture(autouse=True)
def headless(monkeypatch, tmp_path):
    """No display, a home of its own, and frames of a twentieth of a second that take no time."""

    class Clock:
        def tick(self, _):
            return 50

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("TUTELAGE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(pygame, "Clock", Clock)
    monkeypatch.setattr("tutelage.tools.viewer.window._PATIENCE_SECONDS", float("inf"))
    monkeypatch.chdir(tmp_path)


class Drift(gymnasium.Env):
    """It ignores its seed, and cannot be saved."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    observation_space = gymnasium.spaces.Box(0, 1e6, (1,))
    action_space = gymnasium.spaces.Discrete(2)
    beginnings = itertools.count()

    def reset(self, *, seed=None, options=None):
        self.place, self.steps = 3 * next(self.beginnings), 0
        return np.float32([self.place]), {}

    def step(self, action):
        self.place, self.steps = self.place + 1 + int(action), self.steps + 1
        return np.float32([self.place]), 1.0, self.steps == 30, False, {}

    def render(self):
        return np.full((20, 30, 3), self.place * 5 % 256, np.uint8)


def make_show(*players, env=None, seed=1):
    casts = casting.find_casts(players, lambda player: find_player(player, env))
    reels = [casting.make_reel(cast, cast.name == "human", ExitStack()) for cast in casts]
    return Show(reels, itertools.count(seed), {})


def pixels(show, size=(700, 520)):
    surface = pygame.Surface(size)
    draw_screen(surface, show)
    return pygame.surfarray.array3d(surface)


def tap(*keys, letter=""):
    for kind in (pygame.KEYDOWN, pygame.KEYUP):
        for key in keys:
            pygame.event.post(pygame.Event(kind, key=key, unicode=letter))


def frames(window, count):
    for _ in range(count):
        assert window.frame()


def save_untrained(run, env="Panda-v0"):
    spec, shape = make_world(env, 1).spec, Shape()
    weights = {k: v.numpy() for k, v in Network(spec, shape, 1.0).state_dict().items()}
    run.mkdir(exist_ok=True)
    card = Card(env=env, world=spec, shape=shape, reward_scale=1.0)
    save_student(run / "student.safetensors", card, weights)
    return run


@pytest.mark.parametrize("name", ["expert", "honest", "random"])
def test_it_shows_the_episode_that_evaluation_scores(name):
    show = make_show(name, seed=8)
    for goal in (300.5, 20, 5000):
        show.seek(goal)
    world = make_world("Panda-v0", 1)
    (outcome,) = play_episodes(world, find_player(name).make(world), [Start(8)]).outcomes
    assert show.playhead == outcome.steps
    assert show.reels[0].moments[-1].total == pytest.approx(outcome.total_reward)


@pytest.mark.parametrize("env", [None, "Crawler-v0", Drift])
def test_rewinding_shows_the_same_picture(env):
    show = make_show("random", "random", env=env)
    show.seek(7.5)
    first = pixels(show)
    show.seek(25)
    assert not np.array_equal(first, pixels(show))
    show.seek(7.5)
    assert np.array_equal(first, pixels(show))


@pytest.mark.parametrize("env", [*BUILT_IN, "CartPole-v1", "Pendulum-v1"])
def test_every_world_can_be_watched_and_played(env):
    show = make_show("human", "random", env=env)
    before = pixels(show)
    assert any(show.keyboard.press(key) for key in (pygame.K_RIGHT, pygame.K_1))
    show.seek(1)
    assert [each.last for each in show.reels] == [1, 1]
    assert not np.array_equal(before, pixels(show))


def test_old_pictures_are_dropped(monkeypatch):
    monkeypatch.setattr(reel, "MAX_PICTURE_BYTES", 300)
    show = make_show("random", env=Drift)
    show.seek(30)
    show.seek(0)
    kept = [moment.sight is not None for moment in show.reels[0].moments]
    assert 0 < show.playhead == kept.index(True)


def test_the_next_seed_follows_the_final_scores():
    show = make_show("random", env=Drift, seed=4)
    show.seek(30)
    show.play(1)
    assert show.seed == 4
    show.play(1)
    assert (show.seed, show.playhead) == (5, 0)


def test_the_viewers_keys():
    show = make_show("honest")
    with Window(show) as window:
        frames(window, 4)
        assert show.playhead == 2
        tap(pygame.K_SPACE)
        tap(pygame.K_PERIOD, pygame.K_RIGHT)
        frames(window, 3)
        assert show.playhead == 4
        tap(pygame.K_COMMA)
        tap(pygame.K_EQUALS, letter="+")
        tap(pygame.K_SPACE, pygame.K_v, pygame.K_g, pygame.K_z)
        frames(window, 3)
        assert show.playhead == 5
        assert (show.sensed, show.ghosts) == (True, False)
        assert show.follow is not None
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_BACKSPACE, unicode=""))
        frames(window, 1)
        assert show.playhead == 2
        pygame.event.post(pygame.Event(pygame.KEYUP, key=pygame.K_BACKSPACE))
        tap(pygame.K_n, pygame.K_h)
        frames(window, 2)
        assert (show.seed, show.playhead) == (2, 0)
        tap(pygame.K_ESCAPE)
        frames(window, 1)
        tap(pygame.K_ESCAPE)
        assert not window.frame()


@pytest.mark.parametrize(
    ("keys", "way"),
    [
        ((pygame.K_UP,), (0, -25)),
        ((pygame.K_d,), (25, 0)),
        ((pygame.K_LEFT, pygame.K_DOWN), (-17.7, 17.7)),
        ((pygame.K_LSHIFT, pygame.K_LEFT), (-70, 0)),
    ],
)
def test_a_human_moves_as_the_arrows_point(keys, way):
    show = make_show("human", "honest")
    with Window(show) as window:
        frames(window, 2)
        assert show.played == 0
        tap(*keys)
        frames(window, 4)
    start, moved, rested = (np.array(place_of(m.sight.game)) for m in show.human.moments)
    assert moved - start == pytest.approx(way, abs=0.1)
    assert np.array_equal(moved, rested)


def test_a_human_takes_over_from_a_rewound_moment():
    show = make_show("human")
    show.keyboard.press(pygame.K_LEFT)
    show.seek(10)
    show.seek(4)
    show.keyboard.release(pygame.K_LEFT)
    show.keyboard.press(pygame.K_UP)
    show.take_over()
    show.seek(5)
    start, end = (np.array(place_of(show.human.moments[i].sight.game)) for i in (0, -1))
    assert end - start == pytest.approx((-100, -25), abs=0.1)


def test_taking_over_a_game_that_ignores_its_seed_begins_it_again():
    show = make_show("human", env=Drift)
    for _ in range(5):
        show.keyboard.press(pygame.K_LEFT)
    show.seek(5)
    show.seek(2)
    show.take_over()
    assert show.human.last == 0
    assert "did not repeat" in show.human.notice


def test_the_keyboard_gives_no_forbidden_action():
    world = make_world("GridHome-v0", 1)
    keyboard = Keyboard(world)
    world.allowed[0, 0] = False
    for key in (pygame.K_UP, pygame.K_DOWN):
        keyboard.press(key)
        keyboard.release(key)
    assert keyboard.action() is None
    assert keyboard.action().tolist() == [[2]]


@pytest.mark.parametrize("closing", [False, True])
def test_a_humans_finished_episodes_are_kept(monkeypatch, closing):
    route = [pygame.K_DOWN, pygame.K_DOWN, pygame.K_RIGHT, pygame.K_RIGHT]
    taps = [key for move in route for key in (move, *[0] * 10)]  # a move takes ten frames here
    script = [*taps, *([pygame.K_ESCAPE] if closing else [pygame.K_n, pygame.K_UP] * 2)]
    frame = Window.frame
    monkeypatch.setattr(Window, "frame", lambda self: tap(script.pop(0)) or frame(self))
    (episode,) = human_episodes(make_world("ThreeByThree-v0", 1), [11, 12])
    assert (episode.seed, episode.terminated, len(episode.observations)) == (11, True, 5)
    assert episode.actions[:, 0].tolist() == [2, 2, 1, 1]
    assert episode.rewards.tolist() == [-1, -1, -1, 10]


def test_it_follows_a_run_while_it_trains(tmp_path):
    run = save_untrained(tmp_path / "pupil")
    show = make_show(run)
    (pupil,) = show.reels
    reload = casting.follow_training(show, [find_player(run)], find_player)
    show.seek(5)
    assert pupil.name == "pupil"
    assert pupil.moments[3].chances.sum() == pytest.approx(1)
    assert pupil.moments[3].value is not None
    first = pupil.player
    reload()
    assert pupil.player is first

    file = run / "student.safetensors"
    file.write_bytes(b"damaged")
    os.utime(file, (1, 1))
    reload()
    assert pupil.player is first
    save_untrained(run)
    reload()
    assert pupil.player is not first
    assert pupil.player.memory.any()
    show.seek(9)
    assert pixels(show).any()


def test_others_join_a_students_game(tmp_path):
    show = make_show("random", save_untrained(tmp_path / "pupil", "TrapGrid-v0"), "human")
    assert {each.world.spec.name for each in show.reels} == {"TrapGrid-v0"}


def test_a_rung_comes_from_the_run_or_else_the_shipped_ladder(tmp_path):
    run = save_untrained(tmp_path / "pupil")
    (run / "recipe.toml").write_text('[[ladder.rungs]]\nname = "own"\nwidth = 1000\n')
    assert casting.find_rung("1", [find_player(run)]).situation == {"width": 1000}
    assert casting.find_rung("1", [find_player("still")]) == read_ladder("arena").rungs[0]


@pytest.mark.parametrize("size", [(480, 400), (2400, 400), (480, 1400)])
@pytest.mark.parametrize("count", [1, 9])
def test_any_window_shape_shows_every_player(size, count):
    show = make_show(*["still"] * count)
    show.reels[0].name = "a very long\0name " * 500
    surface = pygame.Surface(size)
    timeline, _ = draw_screen(surface, show, interactive=True)
    lawn = pygame.mask.from_threshold(surface, (125, 190, 102), (60, 40, 50))
    assert len(lawn.connected_components(400)) >= count
    assert surface.get_rect().collidepoint(timeline.center)
    draw_help(surface, show)


def test_a_gif_holds_the_frames_that_were_drawn(tmp_path):
    watch("honest", "random", seed=1, skip=2, seconds=0.6, record="two.gif")
    with Image.open(tmp_path / "two.gif") as gif:
        assert gif.info["loop"] == 0
        assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) == 600
        gif.seek(9)
        last = np.array(gif.convert("RGB"), int)
    show = make_show("honest", "random")
    show.seek(25.4)
    error = np.abs(last - pixels(show, last.shape[1::-1]).transpose(1, 0, 2))
    assert error.mean() < 2
    assert error.max() < 90


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        ((), {}, "no run"),
        (("honnest",), {}, "Did you mean 'honest'"),
        (("human", "Human"), {}, "one keyboard"),
        (("still",) * 10, {}, "At most 9"),
        (("human",), {"record": "a.gif"}, "needs the window"),
        (("still",), {"record": "a.mp4"}, "end in .gif"),
        (("still",), {"record": "nowhere/a.gif"}, "Cannot write"),
        (("still",), {"record": "a.gif", "seconds": 1e6}, "at most 300"),
        (("still",), {"seconds": float("nan")}, "more than 0"),
        (("still",), {"skip": -1}, "0 or more"),
        (("still",), {"seed": -1}, "A seed runs"),
        (("still",), {"rung": "99"}, "no rung"),
        (("still",), {"rung": "1", "env": "TrapGrid-v0"}, "needs a ladder"),
        (("still",), {"senses": True, "env": "TrapGrid-v0"}, "Only the panda arena"),
    ],
)
def test_mistakes_are_explained(players, options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        watch(*players, **options)
    assert not list(tmp_path.glob("*.gif*"))


def test_without_a_display_it_points_to_record(monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER")
    monkeypatch.setattr(pygame.display, "get_driver", lambda: "offscreen")
    with pytest.raises(UserError, match="--record"):
        watch("still")


def test_a_scripted_player_is_watched_without_torch():
    program = (
        "import sys; from tutelage.tools.cli import build_app;"
        "build_app()(['watch', 'honest', '--seconds', '0.1'], standalone_mode=False);"
        "assert not {'torch', 'scipy.stats', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
