"""Turns trials into the plain data of a report: judged claims, measures and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from .. import statistics
from ..statistics import Contrast, Statistic, Verdict, figure, with_interval
from .declaration import Beats, Check, Curve, Expect, Measure, MissingResultError, Results, Study

_AGREEING: dict[Expect, set[str]] = {
    Expect.HELD: {Expect.HELD},
    Expect.PREDICTED: {Expect.HELD},
    Expect.FAILED: {Expect.FAILED, Expect.REVERSED},
    Expect.REVERSED: {Expect.REVERSED},
}
_STATISTIC_NAMES = {statistics.iqm: "interquartile mean", statistics.mean: "mean"}


def contrast_data(contrast: Contrast) -> dict[str, Any]:
    return {
        key: value._asdict() if isinstance(value, statistics.Estimate) else value
        for key, value in asdict(contrast).items()
    }


def _in_words(claim: Beats, contrast: Contrast) -> str:
    words = f"{figure(contrast.first.value)} vs {figure(contrast.second.value)}"
    gap = f"difference {with_interval(*contrast.difference)}"
    if claim.rule is Contrast.interval_verdict:
        size = "" if contrast.cohens_d is None else f", d {contrast.cohens_d:.2f}"
        return f"{words}; {gap}{size}"
    if claim.rule is Contrast.rank_verdict:
        return f"{words} (p = {contrast.mann_whitney:.2g})"
    words += f" (p = {contrast.mann_whitney:.2g}, Welch {contrast.welch:.2g})"
    return f"{words}; {gap}" if claim.rule is Contrast.no_worse_verdict else words


def _contrasts(study: Study, results: Results) -> dict[Beats, Contrast]:
    """Those that have results on both sides, with the primary ones corrected."""
    claims = [claim for claim in study.claims if isinstance(claim, Beats)]
    found = {}
    for claim in claims:
        try:
            first = results.values(claim.first, claim.key)
            second = results.values(claim.second, claim.second_key or claim.key)
        except MissingResultError:
            continue
        found[claim] = statistics.contrast(
            first,
            second,
            lower_is_better=claim.lower_is_better,
            statistic=study.statistic,
            resamples=study.resamples,
        )
    primary = [claim for claim in found if claim.primary]
    family = max(study.family, sum(claim.primary for claim in claims))
    corrected = statistics.correct([found[claim] for claim in primary], family)
    return found | dict(zip(primary, corrected, strict=True))


def _judge(claim: Beats | Check, contrast: Contrast | None, results: Results) -> dict[str, Any]:
    outcome, measured, details = "undecided", "no finished trials to decide it", {}
    if isinstance(claim, Check):
        try:
            held, measured = claim.test(results)
            outcome = Expect.HELD if held else Expect.FAILED
        except MissingResultError as error:
            measured = str(error)
    elif contrast:
        verdict = claim.rule(contrast)
        outcomes = {Verdict.SUPPORTED: Expect.HELD, Verdict.REFUTED: Expect.REVERSED}
        outcome, measured = outcomes.get(verdict, Expect.FAILED), _in_words(claim, contrast)
        details = {"verdict": verdict, "contrast": contrast_data(contrast)}
    return {
        "name": claim.name,
        "published": claim.published,
        "measured": measured,
        "agrees": outcome in _AGREEING[claim.expect],
        "expected": claim.expect,
        "outcome": outcome,
        "note": claim.note,
        **details,
    }


def judge_claims(study: Study, results: Results) -> list[dict[str, Any]]:
    contrasts = _contrasts(study, results)
    return [
        _judge(claim, contrasts.get(claim) if isinstance(claim, Beats) else None, results)
        for claim in study.claims
    ]


def _arms_with(key: str, only: Sequence[str], results: Results) -> list[str]:
    return [arm for arm in only or results.trials if results.has(arm, key)]


def summarise_measure(measure: Measure, results: Results, statistic: Statistic) -> dict[str, Any]:
    statistic = measure.statistic or statistic
    arms = {}
    for arm in _arms_with(measure.key, measure.arms, results):
        values = results.values(arm, measure.key)
        arms[arm] = {
            **statistics.estimate(values, statistic)._asdict(),
            "deviation": float(values.std(ddof=1)) if len(values) > 1 else 0.0,
            "values": values.tolist(),
            "never": None if measure.budget is None else int(np.sum(values > measure.budget)),
            "published": measure.published.get(arm),
        }
    return {
        "key": measure.key,
        "label": measure.label,
        "statistic": _STATISTIC_NAMES.get(statistic, statistic.__name__),
        "log": measure.log,
        "arms": arms,
    }


def summarise_curve(curve: Curve, results: Results, statistic: Statistic) -> dict[str, Any]:
    arms: dict[str, Mapping[str, list[float]]] = {}
    for arm in _arms_with(curve.key, curve.arms, results):
        value, low, high = statistics.band(results.values(arm, curve.key), statistic).tolist()
        x = results.values(arm, curve.x).mean(axis=0).tolist()
        arms[arm] = {"x": x, "value": value, "low": low, "high": high}
    return {
        "title": curve.title or curve.label,
        "label": curve.label,
        "x_label": curve.x_label,
        "arms": arms,
    }
