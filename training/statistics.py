"""The one statistics protocol, for studies, comparisons and evaluations.

The interquartile mean with bootstrap intervals follows Agarwal et al. (2021), "Deep reinforcement
learning at the edge of the statistical precipice". Every function gives the same answer each time.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from ..arena.world import Array

LEVEL = 0.05
RESAMPLES = 10_000
CURVE_RESAMPLES = 1_000
MARGIN = 0.2  # "no worse" allows this share of the reference
_BATCH_VALUES = 4_000_000  # resampled values in memory at once

Statistic = Callable[..., Any]  # takes values and `axis`


class Verdict(StrEnum):
    SUPPORTED = "supported"  # both tests significant, in the claimed direction
    REFUTED = "refuted"  # both significant, the other way
    BOUNDARY = "boundary"  # one of the two
    NULL = "null"  # neither


class Estimate(NamedTuple):
    """A statistic and its 95% interval."""

    value: float
    low: float
    high: float


def iqm(values: ArrayLike, axis: int = 0) -> Any:
    """The interquartile mean: drop the lowest and highest ⌊n/4⌋, and average the rest."""
    return stats.trim_mean(np.asarray(values, float), 0.25, axis=axis)


def mean(values: ArrayLike, axis: int = 0) -> Any:
    return np.mean(np.asarray(values, float), axis=axis)


def _bootstrap(samples: tuple[Array, ...], statistic: Statistic, resamples: int) -> Array:
    """The statistic over the first axis, then its percentile bounds."""
    value = statistic(*samples, axis=0)
    if min(len(sample) for sample in samples) < 2:
        return np.array([value, value, value])
    bounds = stats.bootstrap(
        samples,
        statistic,
        n_resamples=resamples,
        batch=max(1, _BATCH_VALUES // sum(sample.size for sample in samples)),
        vectorized=True,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return np.array([value, bounds.low, bounds.high])


def estimate(values: ArrayLike, statistic: Statistic = iqm) -> Estimate:
    """A statistic of one value per seed. For yes/no outcomes, `mean` gives the proportion."""
    return Estimate(*_bootstrap((np.asarray(values, float),), statistic, RESAMPLES).tolist())


def band(curves: ArrayLike, statistic: Statistic = iqm) -> Array:
    """Value, low and high [3, points] of curves [seeds, points]. Whole seeds are resampled."""
    return _bootstrap((np.asarray(curves, float),), statistic, CURVE_RESAMPLES)


def difference(
    first: ArrayLike, second: ArrayLike, statistic: Statistic = iqm, resamples: int = RESAMPLES
) -> Estimate:
    """The statistic of `first` minus that of `second`, by an unpaired bootstrap."""

    def gap(a: Array, b: Array, axis: int) -> Any:
        return statistic(a, axis=axis) - statistic(b, axis=axis)

    samples = (np.asarray(first, float), np.asarray(second, float))
    return Estimate(*_bootstrap(samples, gap, resamples).tolist())


def constant(values: ArrayLike) -> bool:
    return bool(np.ptp(np.asarray(values, float)) == 0)


def mann_whitney(first: Array, second: Array) -> float:
    """The two-sided p-value."""
    if constant(np.concatenate([first, second])):
        return 1.0
    return float(stats.mannwhitneyu(first, second).pvalue)


def welch(first: Array, second: Array) -> float:
    """The two-sided p-value. Equal constants give 1, and different constants 0."""
    if min(len(first), len(second)) < 2:
        return 1.0
    if constant(first) and constant(second):
        return float(first[0] == second[0])
    with warnings.catch_warnings():
        # One constant sample is fine, though scipy takes it for a loss of precision.
        warnings.filterwarnings("ignore", "Precision loss", RuntimeWarning)
        return float(stats.ttest_ind(first, second, equal_var=False).pvalue)


def cohens_d(first: Array, second: Array) -> float | None:
    """The difference of means over the pooled deviation, or None if there is no deviation."""
    if constant(first) and constant(second):
        return None
    squares = len(first) * np.var(first) + len(second) * np.var(second)
    return float((mean(first) - mean(second)) / np.sqrt(squares / (len(first) + len(second) - 2)))


def holm(p_values: Sequence[float], family: int = 0) -> list[float]:
    """Holm's step-down correction. A larger `family` counts further tests, as if they had p = 1."""
    order = np.argsort(p_values)
    factors = max(family, len(order)) - np.arange(len(order))
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(factors * np.asarray(p_values, float)[order])
    return [min(1.0, float(p)) for p in corrected]


def time_to_threshold(steps: ArrayLike, values: ArrayLike, threshold: float, budget: int) -> int:
    """The first of `steps` whose value reaches the threshold. Never counts as `budget` + 1."""
    reached = np.flatnonzero(np.asarray(values, float) >= threshold)
    return int(np.asarray(steps)[reached[0]]) if len(reached) else budget + 1


def seeds_needed(family: int = 1) -> int:
    """The fewest seeds an arm with which Mann-Whitney can reach significance at all."""
    seeds = 2
    while family * 2 / math.comb(2 * seeds, seeds) >= LEVEL:
        seeds += 1
    return seeds


@dataclass(frozen=True)
class Contrast:
    """Two arms compared. The claim is always that the first is the better."""

    first: Estimate
    second: Estimate
    difference: Estimate  # first minus second
    mann_whitney: float
    welch: float
    cohens_d: float | None
    first_leads: bool
    lower_is_better: bool

    def _by_direction(self) -> Verdict:
        return Verdict.SUPPORTED if self.first_leads else Verdict.REFUTED

    def verdict(self) -> Verdict:
        """By both tests."""
        significant = (self.mann_whitney < LEVEL) + (self.welch < LEVEL)
        return (Verdict.NULL, Verdict.BOUNDARY, self._by_direction())[significant]

    def rank_verdict(self) -> Verdict:
        """By Mann-Whitney alone."""
        return self._by_direction() if self.mann_whitney < LEVEL else Verdict.NULL

    def interval_verdict(self) -> Verdict:
        """By whether the difference's interval excludes zero."""
        excluded = self.difference.low > 0 or self.difference.high < 0
        return self._by_direction() if excluded else Verdict.NULL

    def no_worse_verdict(self) -> Verdict:
        """No loss is detected, and the interval allows none beyond the margin."""
        verdict = self.verdict()
        if verdict is not Verdict.NULL and not self.first_leads:
            return verdict
        worst = self.difference.high if self.lower_is_better else -self.difference.low
        return Verdict.SUPPORTED if worst <= MARGIN * abs(self.second.value) else Verdict.NULL


def contrast(
    first: ArrayLike,
    second: ArrayLike,
    *,
    lower_is_better: bool = False,
    statistic: Statistic = iqm,
    resamples: int = RESAMPLES,
) -> Contrast:
    """Compare two arms of one value per seed. The p-values are not yet corrected."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    gap = difference(a, b, statistic, resamples)
    # Interquartile means tie when most seeds hit the same ceiling; the tails then decide.
    lead = mean(a) - mean(b) if math.isclose(statistic(a), statistic(b)) else gap.value
    return Contrast(
        estimate(a, statistic),
        estimate(b, statistic),
        gap,
        mann_whitney(a, b),
        welch(a, b),
        cohens_d(a, b),
        bool(lead < 0 if lower_is_better else lead > 0),
        lower_is_better,
    )


def correct(contrasts: Sequence[Contrast], family: int = 0) -> list[Contrast]:
    """One family of contrasts, with each of the two tests Holm-corrected separately."""
    ranks = holm([each.mann_whitney for each in contrasts], family)
    means = holm([each.welch for each in contrasts], family)
    return [
        replace(each, mann_whitney=rank, welch=welch_p)
        for each, rank, welch_p in zip(contrasts, ranks, means, strict=True)
    ]


def figure(value: float) -> str:
    """A number to three significant digits, or whole with separators from 100 up."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value + 0.0:.3g}"


def with_interval(value: float, low: float, high: float) -> str:
    return f"{figure(value)} [{figure(low)}, {figure(high)}]"
