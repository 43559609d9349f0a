"""What the trials of a comparison show: estimates, curves, verdicts and warnings."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import statistics
from ..recipes.recipe import Recipe
from ..statistics import Contrast, Verdict, figure, iqm, with_interval
from ..studies.declaration import Curve, Measure, Results
from ..studies.summary import contrast_data, summarise_curve, summarise_measure

Trials = Mapping[str, Mapping[int, dict[str, Any]]]

_COSTS = ("transitions", "fitted_examples", "model_calls", "seconds")
_BUDGET_SLACK = 1.05
_TOO_FEW = "too few seeds"
_WORDS = {
    Verdict.SUPPORTED: "better",
    Verdict.REFUTED: "worse",
    Verdict.BOUNDARY: "unclear",
    Verdict.NULL: "no difference found",
}


def _add_timing(trial: dict[str, Any], recipe: Recipe, threshold: float | None) -> None:
    # The last round may run a little past the budget.
    steps, scores = np.minimum(trial["curve_steps"], recipe.steps), trial["curve_scores"]
    trial["steps"] = np.linspace(0, recipe.steps, recipe.watching.evaluations + 1)[1:]
    trial["curve"] = np.interp(trial["steps"], steps, scores)
    if threshold is not None:
        arrival = statistics.time_to_threshold(steps, scores, threshold, recipe.steps)
        trial["steps_to_threshold"] = arrival


def _against_first(results: Results, key: str, lower_is_better: bool) -> dict[str, dict[str, Any]]:
    first, *others = results.trials
    if not results.has(first, key):
        return {}
    baseline = results.values(first, key)
    samples = {arm: results.values(arm, key) for arm in others if results.has(arm, key)}
    contrasts = [
        statistics.contrast(sample, baseline, lower_is_better=lower_is_better)
        for sample in samples.values()
    ]

    def judged(contrast: Contrast, seeds: int) -> dict[str, Any]:
        verdict = contrast.verdict()
        decided = verdict in (Verdict.SUPPORTED, Verdict.REFUTED)
        enough = min(seeds, len(baseline)) >= statistics.seeds_needed(len(others))
        return {
            "verdict": _WORDS[verdict] if decided or enough else _TOO_FEW,
            **contrast_data(contrast),
        }

    corrected = statistics.correct(contrasts, len(others))
    return {
        arm: judged(contrast, len(sample))
        for (arm, sample), contrast in zip(samples.items(), corrected, strict=True)
    }


def _sentence(arm: str, first: str, judged: Mapping[str, Any]) -> str:
    opening = {
        "better": f"{arm} scores higher than {first}.",
        "worse": f"{arm} scores lower than {first}.",
        "unclear": f"{arm} may differ from {first}, but only one of the two tests says so.",
        "no difference found": f"No difference was found between {arm} and {first}.",
        _TOO_FEW: f"There are too few seeds to tell {arm} from {first}.",
    }[judged["verdict"]]
    return f"{opening} The difference is {with_interval(**judged['difference'])}."


def _warnings(recipes: Mapping[str, Recipe], results: Results, failed: int) -> list[str]:
    warnings = []
    finished = {arm: results.values(arm, "score") for arm in recipes if results.has(arm, "score")}
    fewest = min(map(len, finished.values()), default=0)
    needed = statistics.seeds_needed(max(1, len(recipes) - 1))
    if 0 < fewest < needed:
        warnings.append(
            f"Too few seeds: with {fewest} no difference can be significant, and intervals are too "
            f"narrow. Use --seeds {needed} at least; finished trials are kept."
        )
    warnings += [
        f"Likely bug: every seed of {arm} scored exactly {figure(scores[0])}. Unless that is the "
        "game's floor or ceiling, check that the student learns and that the game uses its seed."
        for arm, scores in finished.items()
        if len(scores) > 1 and statistics.constant(scores)
    ]
    warnings += [
        f"{one} and {other} resolve to the same recipe."
        for one, other in itertools.combinations(recipes, 2)
        if recipes[one] == recipes[other]
    ]
    used = [results.values(arm, "transitions").mean() for arm in finished]
    if used and max(used) > _BUDGET_SLACK * min(used):
        warnings.append(
            f"The arms used from {min(used):,.0f} to {max(used):,.0f} steps, because a round or a "
            "gate is never cut short. Raise --steps to match them."
        )
    if failed:
        warnings.append(
            f"Failed trials are in no statistic, which may flatter their arm: {failed}."
        )
    return warnings


def _seed_rows(trials: Mapping[int, Mapping[str, Any]], failures: Sequence[Any]) -> list[Any]:
    shown = ("score", "steps_to_threshold", *_COSTS, "figures", "run")
    rows = [{"seed": seed, "error": None, **trial} for seed, trial in trials.items()]
    return [
        {key: row.get(key) for key in ("seed", "error", *shown)}
        for row in sorted([*rows, *failures], key=lambda row: row["seed"])
    ]


def summarise_comparison(
    recipes: Mapping[str, Recipe],
    trials: Trials,
    failures: Sequence[Mapping[str, Any]],
    threshold: float | None,
    references: Mapping[str, float],
) -> dict[str, Any]:
    """Every arm is judged against the first, on its final score and its steps to the threshold."""
    for arm, recipe in recipes.items():
        for trial in trials[arm].values():
            _add_timing(trial, recipe, threshold)
    results = Results(trials, Path())
    first, budget = next(iter(recipes)), max(recipe.steps for recipe in recipes.values())
    scores = summarise_measure(Measure("score", "Final score"), results, iqm)
    least = min(recipe.steps for recipe in recipes.values())
    timing = Measure("steps_to_threshold", "Steps to the threshold", budget=least)
    arrivals = summarise_measure(timing, results, iqm)
    by_score = _against_first(results, "score", lower_is_better=False)
    by_steps = _against_first(results, "steps_to_threshold", lower_is_better=True)
    arms = []
    for arm in recipes:
        own = list(trials[arm].values())
        figures = [{key: trial[key] for key in _COSTS} | trial["figures"] for trial in own]
        shared = [key for key in (figures or [{}])[0] if all(key in each for each in figures)]
        arms.append(
            {
                "name": arm,
                "score": scores["arms"].get(arm),
                "steps_to_threshold": arrivals["arms"].get(arm),
                "score_against_first": by_score.get(arm),
                "steps_against_first": by_steps.get(arm),
                "figures": {key: iqm([each[key] for each in figures]) for key in shared},
                "seeds": _seed_rows(trials[arm], [f for f in failures if f["arm"] == arm]),
            }
        )
    return {
        "env": recipes[first].env,
        "steps": budget,
        "threshold": threshold,
        "references": references,
        "verdicts": [_sentence(arm, first, judged) for arm, judged in by_score.items()],
        "warnings": _warnings(recipes, results, len(failures)),
        "arms": arms,
        "measures": [scores, arrivals],
        "curve": summarise_curve(Curve("curve", "Score on development episodes"), results, iqm),
        "failures": failures,
    }
