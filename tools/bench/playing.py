"""The speed of play without learning, on one core."""

import functools
import itertools
import time
from collections.abc import Iterator

import gymnasium
import numpy as np

from ...arena.panda.rules import ACTIONS, RULES
from ...arena.registry import PANDA, make_world
from ...arena.world import Start
from ...training.players import find_player
from .timing import Figure, Session

(_OPTIONS,) = ACTIONS.choices
_GAMES = 512
_SOME_STEPS = 200


def _random_actions(*shape: int) -> Iterator[np.ndarray]:
    return itertools.cycle(np.random.default_rng(0).integers(_OPTIONS, size=(101, *shape)))


def arena_rate(session: Session, games: int, teacher: str = "", **situation: int) -> float:
    """Whole episodes with their resets and the sensor, played at random or by a teacher."""
    world, actions = make_world(PANDA, games), _random_actions(games, 1)
    player = find_player(teacher).make(world) if teacher else None
    everyone, rng = np.arange(games), np.random.default_rng(0)
    steps = _SOME_STEPS if session.quick else RULES.episode_decisions

    def episode() -> int:
        seeds, action = rng.integers(2**63, size=games), next(actions)
        world.reset(everyone, [Start(seed, situation) for seed in seeds.tolist()])
        if player:
            player.begin(everyone, seeds)
        for _ in range(steps):
            action = player.decide(world.observation, action) if player else next(actions)
            world.step(action)
        return games * steps

    return session.rate(episode)


def sim(session: Session) -> Iterator[Figure]:
    yield Figure("sim_steps_per_second", "Arena with sensor, one core", arena_rate(session, _GAMES))
    for teacher in ("honest", "expert"):
        rate = arena_rate(session, _GAMES, teacher)
        yield Figure(f"teacher_steps_per_second/{teacher}", f"  played by {teacher}", rate)


def _single_rate(session: Session) -> float:
    env, actions = gymnasium.make(PANDA), _random_actions()
    env.reset(seed=0)

    def steps() -> int:
        for action in itertools.islice(actions, _SOME_STEPS):
            if env.step(action)[3]:
                env.reset()
        return _SOME_STEPS

    return session.rate(steps)


def _vector_rate(session: Session, games: int) -> float:
    envs, actions = gymnasium.make_vec(PANDA, num_envs=games), _random_actions(games)
    envs.reset(seed=0)

    def steps() -> int:
        for action in itertools.islice(actions, _SOME_STEPS):
            envs.step(action)
        return games * _SOME_STEPS

    return session.rate(steps)


def gymnasium_faces(session: Session) -> Iterator[Figure]:
    key = "gymnasium_steps_per_second"
    yield Figure(f"{key}/single", "gymnasium.make", _single_rate(session))
    for games in (16, _GAMES):
        yield Figure(
            f"{key}/{games}", f"gymnasium.make_vec, {games} games", _vector_rate(session, games)
        )


def evaluate(session: Session) -> Iterator[Figure]:
    from ...training import evaluation

    def transitions(player: object, episodes: int) -> int:
        return evaluation.evaluate(player, episodes=episodes).transitions

    players = {"honest": "honest", "student": session.student}
    for (name, player), episodes in itertools.product(
        players.items(), (8, 64 if session.quick else _GAMES)
    ):
        yield Figure(
            f"evaluation_steps_per_second/{name}_{episodes}",
            f"Evaluating {name}, {episodes} episodes",
            session.rate(functools.partial(transitions, player, episodes)),
        )


def viewer(session: Session) -> Iterator[Figure]:
    from ..viewer import watch

    env = gymnasium.make(PANDA, render_mode="rgb_array")
    env.reset(seed=0)

    def frame() -> int:
        env.step(0)
        env.render()
        return 1

    yield Figure("render_frames_per_second", "env.render()", session.rate(frame), "frames/s")
    players, seconds = ("honest", session.student), 0.3 if session.quick else 5
    began = time.perf_counter()
    watch(*players, record=session.new_folder() / "play.gif", seconds=seconds)
    title = f"Recording a {seconds} s GIF of two players"
    yield Figure("gif_seconds", title, time.perf_counter() - began, "s")
