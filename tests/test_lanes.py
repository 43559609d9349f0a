"""Lanes must give, bit for bit, what the same kernel gives for each number alone."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tutelage.arena.columns import columns
from tutelage.arena.lanes import as_bits, filled, floors, lanes_of, only, put, roots, where
from tutelage.arena.panda.geometry import direction
from tutelage.arena.panda.rosters import (
    GAMES_AT_ONCE,
    ROSTER,
    enter,
    enter_games,
    enter_indices,
    entry,
)

often = settings(max_examples=200, deadline=None, derandomize=True, database=None)
COUNT = 5
TWO = np.float32(2)
POINT = np.dtype(
    [("tag", "u8"), ("x", "f4"), ("low", "i2"), ("high", "i2"), ("whole", "i4"), ("flag", "?")],
    align=True,
)


@numba.njit(error_model="numpy")
def sums(x, y, single):
    mixed = min(TWO * (x - single), y) + max(y / single, x)
    chosen = where((mixed < y) & (x >= single) | (x != y) & (y > TWO), mixed, filled(x, TWO))
    return chosen, mixed <= x


@numba.njit
def sums_in_lanes(xs, ys, single, out):
    x = lanes_of(xs, 0, COUNT)
    results, flags = sums(x, lanes_of(ys, 0, COUNT), single)
    put(out[0], 0, results)
    put(out[1], 0, roots(x))
    put(out[2], 0, floors(x * 0.3))
    return as_bits(flags), only(lanes_of(xs, 3, 1))


@often
@given(arrays("f4", COUNT), arrays("f4", COUNT + 1))
def test_lanes_agree_with_numbers(xs, ys):
    out = np.full((3, COUNT + 1), -5, np.float32)
    bits, fourth = sums_in_lanes(xs, ys, ys[-1], out)
    alone = [sums(x, y, ys[-1]) for x, y in zip(xs, ys, strict=False)]
    np.testing.assert_array_equal(out[0], [*(value for value, _ in alone), -5])
    assert bits == sum(flag << lane for lane, (_, flag) in enumerate(alone))
    np.testing.assert_array_equal(fourth, xs[3])
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(out[1:, :-1], [np.sqrt(xs), np.floor(xs * np.float32(0.3))])


@numba.njit
def read_columns(points, out):
    for field, lanes in enumerate(columns(points, "x low high whole flag", 16)):
        put(out[field], 0, lanes)


@often
@given(arrays(POINT, st.tuples(st.integers(2, 20), st.just(3))), st.booleans())
def test_columns_hold_each_records_fields_and_then_the_lasts(table, alone):
    points, out = table[: 1 if alone else None, 1], np.zeros((5, 16), np.float32)
    read_columns(points, out)
    wanted = points[np.arange(16).clip(max=len(points) - 1)]
    np.testing.assert_array_equal(out, [wanted[name].astype("f4") for name in POINT.names[1:]])


@numba.njit
def draw_up(games, indices, single):
    roster = np.zeros(ROSTER, np.int16)
    count = enter_games(roster, 0, 255, games)
    count = enter(roster, count, 3, 7, single)
    count = enter_indices(roster, count, GAMES_AT_ONCE - 1, 32, indices)
    return [entry(roster, place) for place in range(count)]


@often
@given(st.integers(0, 2**GAMES_AT_ONCE - 1), st.integers(0, 255), st.booleans())
def test_a_roster_holds_those_who_are_wanted_in_order(games, indices, single):
    assert draw_up(games, indices, single) == [
        *((number, 255) for number in range(GAMES_AT_ONCE) if games >> number & 1),
        *[(3, 7)] * single,
        *((GAMES_AT_ONCE - 1, 32 + bit) for bit in range(8) if indices >> bit & 1),
    ]


@often
@given(st.floats(0, math.tau))
def test_a_direction_is_the_cosine_and_sine(angle):
    assert direction(angle) == pytest.approx((math.cos(angle), math.sin(angle)), abs=1e-15, rel=0)
