"""Lanes must give, bit for bit, what the same kernel gives for each number alone."""

import numba
import numpy as np
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

from tutelage.arena.lanes import as_bits, column, filled, lanes_of, put, roots, where

POINT = np.dtype([("tag", "i2"), ("x", "f4"), ("y", "f8")], align=True)
COUNT = 5


@numba.njit(error_model="numpy")
def sums(x, y, single):
    narrow = (x - single) * x / single  # stays in float32
    wide = 2 * narrow + y / 3 - 0.1
    return where((narrow < y) & (x >= single), wide, filled(x, 7)), (wide > 0) & (1 <= y)  # noqa: SIM300


@numba.njit
def in_lanes(points, heights, single, values, lengths):
    x = column(points, "x", 2, COUNT)
    results, flags = sums(x, lanes_of(heights, 0, COUNT), single)
    put(values, 0, results)
    put(lengths, 0, roots(column(points, "y", 2, COUNT)))
    return as_bits(flags)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(arrays("f4", COUNT + 3), arrays("f8", COUNT + 2))
def test_lanes_agree_with_numbers(narrow, wide):
    points, single = np.zeros(COUNT + 2, POINT), narrow[-1]
    points["x"], points["y"] = narrow[:-1], wide
    values, lengths = np.full((2, COUNT + 1), -5.0)
    bits = in_lanes(points, wide[2:], single, values, lengths)
    alone = [sums(point["x"], point["y"], single) for point in points[2:]]
    np.testing.assert_array_equal(values, [*(value for value, _ in alone), -5])
    assert bits == sum(flag << lane for lane, (_, flag) in enumerate(alone))
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(lengths, [*np.sqrt(wide[2:]), -5])
