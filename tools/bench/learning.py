"""The speed of training, end to end through `train`, and of the peer beside it."""

import importlib.util
import logging
from collections.abc import Iterator
from typing import Any

from ...arena.errors import install_command
from ...training.learning.precision import has_fast_bfloat16
from ...training.train import train
from .timing import BATCH, GAMES, WINDOW, Figure, Session, pace, ppo_recipe

_ROUND = GAMES * WINDOW
# By width. A run is probed 100 times however long it is, so ours are not made very short.
_OUR_ROUNDS = {64: 150, 128: 60}
_PEERS_ROUNDS = {64: 10, 128: 7}


def _rate(session: Session, recipe: Any, **choices: Any) -> float:
    return pace(train(recipe, out=session.new_folder(), **choices).run)


def ppo(session: Session) -> Iterator[Figure]:
    has_peer = importlib.util.find_spec("sb3_contrib") is not None
    if not has_peer:
        logging.getLogger("tutelage").info(
            "To time sb3-contrib too, run: %s", install_command("bench")
        )
    for width in _OUR_ROUNDS:
        steps, ours = _ROUND * (7 if session.quick else _OUR_ROUNDS[width]), {}
        for name, (way, batch, precision) in _ways(session).items():
            recipe = ppo_recipe(width, steps, batch=batch) | {"machine": {"precision": precision}}
            ours[name, way] = rate = _rate(session, recipe)
            yield Figure(
                f"{name}_steps_per_second/{width}", f"Recurrent PPO, width {width}, {way}", rate
            )
        if has_peer:
            from .peer import peer_rate

            # It gets the best of our settings and of half as many games.
            steps = _ROUND // 2 if session.quick else _ROUND * _PEERS_ROUNDS[width]
            settings = [(GAMES // 2, BATCH), (GAMES, BATCH), (GAMES, _ROUND)]
            settings = settings[:1] if session.quick else settings
            theirs = max(peer_rate(width, *setting, steps) for setting in settings)
            yield Figure(f"peer_steps_per_second/{width}", "  sb3-contrib's RecurrentPPO", theirs)
            for (name, way), rate in ours.items():
                title = f"  ours over theirs, {way}"
                yield Figure(f"{name}_over_peer/{width}", title, rate / theirs, "×")


def _ways(session: Session) -> dict[str, tuple[str, int, str]]:
    """By key: a title, the batch and the precision. The first is the one that `train` chooses."""
    ways: dict[str, tuple[str, int, str]] = {}
    for precision in ("bfloat16", "float32") if has_fast_bfloat16() else ("float32",):
        suffix = f"_{precision}" if ways else ""
        ways[f"ppo{suffix}"] = (precision, BATCH, precision)
        if session.quick:
            break
        ways[f"ppo_one_update{suffix}"] = (f"{precision}, one update", _ROUND, precision)
    return ways


def _pole_teacher(observation: Any) -> int:
    return int(observation[2] + observation[3] > 0)


def students(session: Session) -> Iterator[Figure]:
    """Other ways to learn. All but the first are the shipped presets, evaluations included."""
    cloning = ppo_recipe(64, 1)
    cloning["teacher"] = "honest"
    cloning["phases"][0] |= {"objective": "imitate", "teacher_share": 1}
    grid = {"env": "SoccerGrid-v0", "teacher": "none"}
    pole = {"env": "CartPole-v1", "teacher": _pole_teacher}
    cases: dict[str, tuple[str, Any, dict[str, Any], int]] = {
        "cloning": ("Cloning the honest teacher, width 64", cloning, {}, 60 * _ROUND),
        "qnet": ("Q-network in SoccerGrid", "default", grid | {"student": "qnet"}, 60_000),
        "table": ("Q-table in SoccerGrid", "default", grid | {"student": "table"}, 20_000_000),
        "own_game": ("A Python game and teacher (CartPole)", "default", pole, 100_000),
    }
    for name, (title, recipe, choices, steps) in cases.items():
        rate = _rate(session, recipe, steps=steps // (15 if session.quick else 1), **choices)
        yield Figure(f"training_steps_per_second/{name}", title, rate)
