import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.training import statistics
from tutelage.training.statistics import Verdict, contrast, correct, holm

LOW, HIGH = np.arange(10.0), np.arange(10.0) + 20


@settings(deadline=None, derandomize=True)
@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=40))
def test_iqm_drops_a_quarter_at_each_end(values):
    cut = len(values) // 4
    assert statistics.iqm(values) == pytest.approx(np.mean(sorted(values)[cut : len(values) - cut]))


def test_the_interval_of_a_mean_matches_the_normal_one():
    values = np.random.default_rng(0).normal(size=200)
    value, low, high = statistics.estimate(values, statistics.mean)
    half = 1.96 * values.std() / np.sqrt(200)
    assert (low, high) == pytest.approx((value - half, value + half), abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[3.0], [3.0] * 5])
def test_samples_without_spread_have_no_interval(values):
    assert statistics.estimate(values) == (3, 3, 3)


def test_a_band_resamples_whole_seeds():
    value, low, high = statistics.band(np.outer(LOW, [1, 2]))
    assert value.tolist() == [4.5, 9]
    assert low[0] < 4.5 < high[0]
    assert (low[1], high[1]) == pytest.approx((2 * low[0], 2 * high[0]))


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.01, 0.5], family=5) == pytest.approx([0.05, 1])
    assert holm([]) == []


@pytest.mark.filterwarnings("error")
def test_constant_samples():
    same, different = contrast([1] * 8, [1] * 8), contrast([2] * 8, [1] * 8)
    assert (same.mann_whitney, same.welch, same.cohens_d) == (1, 1, None)
    assert (different.welch, different.verdict()) == (0, Verdict.SUPPORTED)
    assert contrast(HIGH, [1] * 8).verdict() is Verdict.SUPPORTED


def test_cohens_d_by_hand():
    assert statistics.cohens_d(np.array([2, 4, 6]), np.array([0, 2, 4])) == pytest.approx(1)


def test_verdicts_follow_the_direction():
    assert contrast(HIGH, LOW).verdict() is Verdict.SUPPORTED
    assert contrast(HIGH, LOW, lower_is_better=True).verdict() is Verdict.REFUTED
    assert contrast(LOW + 0.5, LOW).verdict() is Verdict.NULL
    assert contrast(LOW, HIGH).interval_verdict() is Verdict.REFUTED


def test_one_significant_test_is_a_boundary():
    with_outlier = contrast([*HIGH[1:], 5000], LOW)
    assert with_outlier.verdict() is Verdict.BOUNDARY
    assert with_outlier.rank_verdict() is Verdict.SUPPORTED


def test_correction_can_take_a_verdict_away():
    close = contrast(LOW + 4, LOW)
    assert close.verdict() is Verdict.SUPPORTED
    assert correct([close], family=9)[0].verdict() is Verdict.NULL


def test_no_worse_needs_a_narrow_interval_and_no_detected_loss():
    assert contrast(LOW + 100, LOW + 100).no_worse_verdict() is Verdict.SUPPORTED
    assert contrast(LOW, LOW).no_worse_verdict() is Verdict.NULL
    assert contrast(LOW + 1000, HIGH + 1000).no_worse_verdict() is Verdict.REFUTED


def test_a_seed_that_never_arrives_counts_as_one_past_the_budget():
    assert statistics.time_to_threshold([0, 10, 20], [0, 0.9, 0.1], 0.9, 20) == 10
    assert statistics.time_to_threshold([0, 10, 20], [0, 0.8, 0.1], 0.9, 20) == 21


@pytest.mark.parametrize("family", [1, 3, 10])
def test_seeds_needed_is_the_least_that_can_decide(family):
    def best_case(seeds):
        return correct([contrast(HIGH[:seeds], LOW[:seeds])], family)[0].rank_verdict()

    needed = statistics.seeds_needed(family)
    assert (best_case(needed - 1), best_case(needed)) == (Verdict.NULL, Verdict.SUPPORTED)
