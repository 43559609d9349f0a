"""Suits a preset to a user's game, by its speed, reward scale and episode length."""

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...arena.settings import plain
from ...arena.world import World, WorldSpec
from ..learning.trainer import Job
from .recipe import Phase, Recipe
from .survey import Survey, fit_seconds, survey

# Presets are written for episodes of this length, and for windows of 32 steps.
_USUAL_EPISODE = 200
_USUAL_WINDOW = 32
# A budget is cut to what one core gets through in this time, for each million steps of the preset.
_SECONDS_PER_MILLION = 120
# Padding and the optimiser take about as long again as the network does.
_FIT_OVERHEAD = 2
_SLOW_STEP_SECONDS = 1e-3
_LEAST_ROUNDS = 60
_STORED_NUMBERS = 25_000_000
# The share of the budget that development episodes may take on top of it.
_EVALUATION_SHARE = 0.1
# With fewer, a worker spends its time on overhead, unless the game is slow.
_LEAST_GAMES_PER_WORKER = 16


def suited(job: Job, world: World, own: Mapping[str, Any]) -> tuple[Recipe, int]:
    """The recipe, and the most workers that pay. What the user wrote, `own`, stands."""
    recipe, spec = job.recipe, world.spec
    surveys = [survey(job, player) for player in ("random", job.teacher) if player != "none"]
    length = spec.horizon or max(each.episode_steps for each in surveys)
    slow = surveys[0].step_seconds > _SLOW_STEP_SECONDS
    recipe = _updated(recipe, "learning", _learning(recipe, world, surveys, length, slow), own)
    if job.teacher == "none" and recipe.learning.discount < 1:
        # While a critic drifts from 0 to its level, it reads the drift into whatever changes with
        # time, and the policy learns that. With a teacher, the warm-up absorbs the drift.
        value = surveys[0].value(recipe.learning.discount, spec.horizon)
        recipe = _updated(recipe, "learning", {"initial_value": float(f"{value:.4g}")}, own)
    if "phases" not in own:
        phases = tuple(_phase(phase, recipe, spec, slow) for phase in recipe.phases)
        recipe = recipe.model_copy(update={"phases": phases})
        step_seconds = _step_seconds(recipe, surveys, fit_seconds(spec, recipe.student))
        recipe = recipe.with_steps(_budget(recipe, length, step_seconds))
    episodes = _EVALUATION_SHARE * recipe.steps / recipe.watching.evaluations / length
    watching: dict[str, Any] = {"episodes": int(np.clip(episodes, 32, 128))}
    may_stop = not ("phases" in own or own.get("steps") or recipe.lineage)
    if may_stop and (perfect := _perfect_score(surveys, spec)):
        watching |= {"enough": perfect, "evaluations": 3 * recipe.watching.evaluations}
    recipe = _updated(recipe, "watching", watching, own)
    if world.size > 1:  # each worker would make a whole vector environment of its own
        return recipe, 1
    return recipe, recipe.learning.games // (2 if slow else _LEAST_GAMES_PER_WORKER)


def _learning(
    recipe: Recipe, world: World, surveys: list[Survey], length: float, slow: bool
) -> dict[str, Any]:
    # The learner pads each episode to a window, so short episodes get short ones.
    short = max(length / 4, *(each.episode_steps for each in surveys)) < _USUAL_WINDOW
    window = _USUAL_WINDOW // 2 if short or slow else _USUAL_WINDOW
    games = recipe.learning.games * _USUAL_WINDOW // window // (8 if slow else 1)
    discount = round(float(np.clip(1 - 3 / length, 0.95, 0.995)), 3)
    return {
        "window": window,
        "games": world.size if world.size > 1 else games,
        "discount": discount,
        "reward_scale": _rounded(1 / (max(each.reward_size(discount) for each in surveys) or 1)),
        # Dials share one spread, which cannot widen in some states only.
        "dissent": 0.0 if world.spec.actions.dials else recipe.learning.dissent,
    }


def _phase(phase: Phase, recipe: Recipe, spec: WorldSpec, slow: bool) -> Phase:
    """A slow game's steps are fitted twice as often, in batches half the size."""
    minibatch = phase.minibatch * _USUAL_WINDOW // recipe.learning.window // (1 + slow)
    store = min(phase.store, _STORED_NUMBERS // spec.observation_size)
    changes = {"minibatch": max(minibatch, 1), "epochs": phase.epochs * (1 + slow), "store": store}
    return phase.model_copy(update=changes)


def _step_seconds(recipe: Recipe, surveys: list[Survey], fitting: float) -> float:
    """What an average step of this recipe takes on one core."""
    seconds = 0.0
    for phase in recipe.phases:
        labelled = phase.needs_labels * (phase.fade_over if phase.objective == "reinforce" else 1)
        playing = labelled * surveys[-1].step_seconds + (1 - labelled) * surveys[0].step_seconds
        seconds += phase.steps * (playing + phase.epochs * _FIT_OVERHEAD * fitting)
    return seconds / recipe.steps


def _budget(recipe: Recipe, length: float, step_seconds: float) -> int:
    wanted = float(np.clip(math.sqrt(length / _USUAL_EPISODE), 0.5, 1.25))
    # In coarse notches, so that a game mostly gets the same budget each time.
    affordable = 2 ** (math.floor(2 * math.log2(_SECONDS_PER_MILLION / 1e6 / step_seconds)) / 2)
    least = _LEAST_ROUNDS * recipe.learning.games * recipe.learning.window
    steps = int(_rounded(max(min(wanted, affordable) * recipe.steps, least)))
    if affordable < wanted / 4:
        logging.getLogger("tutelage").info(
            "A step of this game takes %.2g ms to play and learn, so the default budget is only "
            "%s steps. --steps sets another.",
            1000 * step_seconds,
            f"{steps:,}",
        )
    return steps


def _perfect_score(surveys: list[Survey], spec: WorldSpec) -> float | None:
    """Where every step pays the same, nothing beats lasting to the time limit.

    Training on would do harm: with nothing left to gain, the gradient is all noise.
    """
    pay = np.unique(np.concatenate([each.reward[each.live] for each in surveys]))
    can_fail = spec.horizon and surveys[0].episode_steps < spec.horizon / 4
    if not (can_fail and spec.horizon and len(pay) == 1 and pay[0] > 0):
        return None
    return float(pay[0]) * spec.horizon


def _updated(recipe: Recipe, table: str, values: dict[str, Any], own: Mapping[str, Any]) -> Recipe:
    written = {plain(key) for key in own.get(table, ())}
    open_values = {key: value for key, value in values.items() if key not in written}
    return recipe.model_copy(update={table: getattr(recipe, table).model_copy(update=open_values)})


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
