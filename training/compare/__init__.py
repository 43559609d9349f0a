"""Compares recipes over many seeds, with matched budgets."""

import base64
import json
import logging
import re
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import isfinite
from pathlib import Path
from typing import Any

from ...arena.errors import UserError
from ...arena.kernel import source_key
from ...arena.registry import built_in_name
from ..evaluation import MAX_EPISODES, evaluate
from ..learning.trainer import Job
from ..monitoring.examiner import yardsticks
from ..processes.shipping import Parcel, pack_code, unpacked
from ..processes.trials import Counter, Trial, run_trials, to_json, write_json
from ..recipes.references import FROM_PYTHON
from ..recipes.resolve import resolve
from ..storage.runs import HISTORY, RECIPE, STUDENT
from ..studies.runner import RESULT_FILE, gather
from ..train import run_job
from .summary import summarise_comparison

FIRST_SEED = 1_000  # clear of the small seeds that people tune on
MAX_SEEDS = 1_000
MAX_RECIPES = 20
THRESHOLD_SHARE = 0.9
# What comes back from a trial: enough for `watch`, `evaluate` and `diagnose`.
_KEPT = (RECIPE, STUDENT, HISTORY)

_log = logging.getLogger("tutelage")


@contextmanager
def _workplace(job: Job, parcel: Parcel) -> Iterator[tuple[Job, Path]]:
    with (
        tempfile.TemporaryDirectory(prefix="tutelage-", ignore_cleanup_errors=True) as folder,
        unpacked(job, parcel, Path(folder, "code")) as local_job,
    ):
        yield local_job, Path(folder, "run")


def _train_and_score(job: Job, parcel: Parcel, episodes: int | None) -> dict[str, Any]:
    with _workplace(job, parcel) as (job, run):
        progress = run_job(job, run)
        # Every arm meets the same episodes on a given seed, and training has seen none of them.
        final = evaluate(run, job.env, episodes=episodes, seed=job.recipe.seed)
        files = {name: base64.b64encode((run / name).read_bytes()).decode() for name in _KEPT}
    points = [point for point in progress.points if "development/score" in point]
    return {
        "score": final.score,
        "figures": final.figures,
        "curve_steps": [point["steps"] for point in points],
        "curve_scores": [point["development/score"] for point in points],
        "transitions": progress.steps,
        "fitted_examples": progress.fitted_examples,
        "model_calls": progress.model_calls,
        "seconds": progress.seconds,
        "files": files,
    }


def _score_yardsticks(job: Job, parcel: Parcel, episodes: int | None) -> dict[str, Any]:
    with _workplace(job, parcel) as (job, _):
        floor, teacher = yardsticks(job)
        if teacher == "none":
            teacher = "expert"
        scores = [evaluate(player, job.env, episodes=episodes) for player in (floor, teacher)]
    return {"names": [each.player for each in scores], "scores": [each.score for each in scores]}


def _named(recipes: Sequence[str | Path] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(recipes, Mapping):
        return dict(recipes)
    if isinstance(recipes, str | Path):
        recipes = [recipes]
    stems = [Path(recipe).stem for recipe in recipes]
    names = stems if len(set(stems)) == len(stems) else [str(recipe) for recipe in recipes]
    if len(set(names)) < len(names):
        raise UserError("A recipe is named twice. Name each once.")
    return dict(zip(names, recipes, strict=True))


def _matched(arms: dict[str, Job]) -> dict[str, Job]:
    if len({job.recipe.env for job in arms.values()}) > 1:
        games = ", ".join(f"{name} plays {job.recipe.env}" for name, job in arms.items())
        raise UserError(f"Scores in different games cannot be compared: {games}. Give one --env.")
    budgets = [job.recipe.steps for job in arms.values()]
    # Scaling rounds each phase, so equal budgets may differ by a few steps.
    if max(budgets) > 1.001 * min(budgets) + len(budgets):
        _log.info("Budgets differ, so all get the smallest: %s steps.", f"{min(budgets):,}")
    return {
        name: replace(job, recipe=job.recipe.with_steps(min(budgets))) for name, job in arms.items()
    }


def _trial(function: Any, job: Job, episodes: int | None, ship: bool) -> Trial:
    recipe = job.recipe
    key = [function.__name__, source_key(Path(__file__)), recipe.model_dump_json(), episodes]
    if FROM_PYTHON in (recipe.env, recipe.teacher):
        key.append(uuid.uuid4().hex)  # nothing tells whether an object is still the same
    parcel = pack_code(job) if ship else Parcel({}, {})
    return Trial(repr(key), function, (job, parcel, episodes))


def _keep_run(folder: Path, files: Mapping[str, str]) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    for name in _KEPT:
        (folder / name).write_bytes(base64.b64decode(files[name]))
    return str(folder)


def _check(arms: int, seeds: int, episodes: int | None, threshold: float | None) -> None:
    for what, count, most in (
        ("recipes", arms, MAX_RECIPES),
        ("seeds", seeds, MAX_SEEDS),
        ("episodes", 1 if episodes is None else episodes, MAX_EPISODES),
    ):
        if not 1 <= count <= most:
            raise UserError(f"The number of {what} must be from 1 to {most:,}, not {count:,}.")
    if threshold is not None and not isfinite(threshold):
        raise UserError(f"The threshold must be a finite score, not {threshold}.")


def compare(
    recipes: Sequence[str | Path] | Mapping[str, Any],
    out: str | Path,
    *,
    seeds: int = 5,
    seed: int = FIRST_SEED,
    threshold: float | None = None,
    episodes: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Counter | None = None,
    **choices: Any,
) -> dict[str, Any]:
    """Train every recipe on `seeds` seeds from `seed` up, and judge each against the first.

    `recipes` are presets and files, or anything that `train` takes by name. `choices` apply to all:
    env, teacher, student, ladder, steps, device and trust. The default `threshold` is 90% of the
    way from idle or random play to the teacher. The result is also in `out`/result.json, and trials
    that an earlier call left in `out` are reused.
    """
    out, named = Path(out), _named(recipes)
    _check(len(named), seeds, episodes, threshold)
    # One core a trial, so that results do not depend on the machine's cores.
    arms = _matched(
        {
            name: resolve(each, workers=1, seed=seed + seeds - 1, **choices)
            for name, each in named.items()
        }
    )

    def trial_of(function: Any, job: Job, seed: int) -> Trial:
        seeded = replace(job, recipe=job.recipe.model_copy(update={"seed": seed}))
        return _trial(function, seeded, episodes, ship=cluster is not None)

    # Seed by seed, so that an interrupted comparison has got equally far in every arm.
    trials = [(name, each) for each in range(seed, seed + seeds) for name in arms]
    batch = [trial_of(_train_and_score, arms[name], each) for name, each in trials]
    first = next(iter(arms.values()))
    taught = next((job for job in arms.values() if job.teacher != "none"), first)
    measurable = taught.teacher != "none" or built_in_name(taught.env)
    batch += [trial_of(_score_yardsticks, taught, 0)] if measurable else []
    finished = run_trials(
        batch, out / "trials", workers=workers, cluster=cluster, progress=progress
    )
    values, failures = gather(trials, finished[: len(trials)])
    for number, (name, by_seed) in enumerate(values.items(), 1):
        label = re.sub(r"\W+", "-", name)[-40:]
        for each, trial in by_seed.items():
            trial["run"] = _keep_run(out / "runs" / f"{number}-{label}-{each}", trial.pop("files"))
    references = {}
    if measurable and (found := finished[-1].values):
        references = dict(zip(found["names"], found["scores"], strict=True))
        low, high = found["scores"]
        if threshold is None and high > low:
            threshold = low + THRESHOLD_SHARE * (high - low)
    recipes_used = {name: job.recipe for name, job in arms.items()}
    result = summarise_comparison(recipes_used, values, failures, threshold, references)
    write_json(out / RESULT_FILE, result, indent=1)
    plain_result: dict[str, Any] = json.loads(to_json(result))
    return plain_result
