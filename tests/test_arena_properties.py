"""What holds in every game of the arena, whatever the situation and whoever plays."""

import os
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.arena.panda.geometry import EAST, SOUTH
from tutelage.arena.panda.obstacles import room
from tutelage.arena.panda.sensor import as_records
from tutelage.arena.panda.situation import FirstIncident, FirstRush
from tutelage.arena.panda.state import Mode
from tutelage.arena.panda.truth import TRUTH, TRUTH_SIZE
from tutelage.arena.panda.world import PandaWorld, _observe_each
from tutelage.arena.world import Start
from tutelage.teachers.expert import Expert
from tutelage.teachers.honest import Honest
from tutelage.training.storage.packing import pack, unpack

GAMES = 8
often = settings(max_examples=20, deadline=None, derandomize=True, database=None)
seeds = st.integers(0, 2**62)


@st.composite
def situations(draw):
    """Mostly as crowded as is allowed, since that is where things go wrong."""
    width, height = draw(st.integers(400, 2400)), draw(st.integers(400, 1400))
    fences = (width * height - 3 * 6400) // 120_000 // draw(st.sampled_from([1, 1, 3, 99]))
    room = (width * height - fences * 120_000) // 6400
    return {
        "width": width,
        "height": height,
        "fences": fences,
        "pandas": draw(st.integers(3, min(room, 40))),
        "incident_every": draw(st.sampled_from([(1, 1), (20, 60), (150, 250)])),
        "sleeper_share": draw(st.sampled_from([0, 0.7, 1])),
        "first_incident": draw(st.sampled_from(get_args(FirstIncident))),
        "first_rush": draw(st.sampled_from(get_args(FirstRush))),
    }


def begun(seed, situation):
    world = PandaWorld(GAMES)
    world.reset(np.arange(GAMES), [Start(seed + game, situation) for game in range(GAMES)])
    return world


def play(world, seed, steps):
    """Yields after each step. Some games are the expert's, some random, and most a mix."""
    rng, expert = np.random.default_rng(seed), Expert(world)
    for _ in range(steps):
        random = rng.random((GAMES, 1)) < np.linspace(0, 1, GAMES)[:, None] ** 3
        wanted = expert.decide(world.observation, None)
        world.step(np.where(random, rng.integers(17, size=(GAMES, 1)), wanted))
        yield


def bodies(world, situation):
    """[games, 1 + pandas] places as complex numbers, the hat's first."""
    pandas = world.pandas[:, : situation["pandas"]]
    x, y = (np.column_stack([world.games[axis], pandas[axis]]).astype(float) for axis in "xy")
    return x + 1j * y


def cut_by_a_fence(world, situation, start, end):
    """By the orientation test, which the kernels do not use."""
    fences = world.fences[:, None, : situation["fences"]]
    low, high = (
        np.where(
            fences["upright"],
            fences["across"] + 1j * fences[tip],
            fences[tip] + 1j * fences["across"],
        )
        for tip in ("low", "high")
    )
    start, end = start[..., None], end[..., None]

    def apart(a, b, p, q):
        return ((p - a) * np.conj(b - a)).imag * ((q - a) * np.conj(b - a)).imag < 0

    return (apart(low, high, start, end) & apart(start, end, low, high)).any(-1)


@often
@given(seeds, situations())
def test_the_ledger_sums_to_the_rewards(seed, situation):
    world = begun(seed, situation)
    total = sum(world.reward.astype(float) for _ in play(world, seed, 300))
    ledger = world.ledger(np.arange(GAMES))
    costs = ledger["stride_costs"] + ledger["roll_costs"] + ledger["knock_costs"]
    assert total == pytest.approx(ledger["pay"] - costs, abs=1e-3)
    assert (ledger["holds"] + ledger["strides"] + ledger["rolls"] == 300).all()
    assert (ledger["knock_costs"] == 20 * ledger["knocks"]).all()
    assert (ledger["stride_costs"] <= 0.5 * ledger["strides"]).all()


@often
@given(seeds, situations())
def test_nobody_crosses_a_fence_or_a_wall(seed, situation):
    world = begun(seed, situation)
    path = np.array([bodies(world, situation) for _ in play(world, seed, 300)])
    assert not cut_by_a_fence(world, situation, path[:-1], path[1:]).any()
    assert ((path.real > 0) & (path.real < situation["width"])).all()
    assert ((path.imag > 0) & (path.imag < situation["height"])).all()
    assert np.isfinite(world.observation).all()


def sensed(world):
    """The observation of the games just as they stand."""
    copy = PandaWorld(world.size)
    _observe_each(world.games, world.pandas, world.fences, copy._seen, np.arange(world.size))
    return copy.observation


@often
@given(seeds, st.lists(situations(), min_size=2, max_size=4))
def test_a_game_goes_the_same_whatever_shares_its_batch(seed, mixed):
    starts = [Start(seed + game, mixed[game % len(mixed)]) for game in range(19)]

    def last_sights(starts):
        world, honest = PandaWorld(len(starts)), Honest(len(starts))
        world.reset(np.arange(len(starts)), starts)
        for _ in range(40):
            world.step(honest.decide(world.observation, None))
        return world.observation

    alone = [last_sights([start])[0] for start in starts]
    np.testing.assert_array_equal(last_sights(starts), alone)


@often
@given(seeds, st.sampled_from([3, 10, 11, 25, 200]))
def test_the_cone_gives_the_exact_bearing_of_the_nearest_walker(seed, pandas):
    situation = {"pandas": pandas, "fences": 0}
    world = begun(seed, situation)
    places = bodies(world, situation)
    turn = np.exp(-0.25j * np.pi * world.games["heading"])[:, None]
    relative = (places[:, 1:] - places[:, :1]) * turn
    walking = world.pandas["mode"][:, :pandas] == 0
    shown = walking & (abs(relative) <= 520) & (abs(np.angle(relative, deg=True)) <= 60)
    for seen, those, at in zip(as_records(world.observation), shown, relative, strict=True):
        bearing = np.angle(min(at[those], key=abs, default=0)) * 4 / np.pi
        assert seen["nearest_bearing"][0] == pytest.approx(bearing, abs=1e-5)


@often
@given(seeds, situations())
def test_obstacles_are_sensed_where_they_would_stop_him(seed, situation):
    world = begun(seed, situation)
    for game, fences, seen in zip(
        world.games, world.fences, as_records(world.observation), strict=True
    ):
        ways = (game["heading"] + np.arange(8)) % 8
        x, y = game["x"], game["y"]
        free = [room(game, fences, x, y, EAST[way], SOUTH[way], 1e5) for way in ways]
        assert seen["obstacle_near"] == pytest.approx((1 - np.array(free) / 130).clip(0), abs=1e-6)


@often
@given(seeds, situations(), st.integers(0, 200))
def test_the_sensor_shows_nothing_hidden(seed, situation, steps):
    world = begun(seed, situation)
    list(play(world, seed, steps))
    before, places = sensed(world), bodies(world, situation)
    assert before.tobytes() == world.observation.tobytes()
    hat, others = places[:, :1], places[:, 1:]
    relative = (others - hat) * np.exp(-0.25j * np.pi * world.games["heading"])[:, None]
    pandas = world.pandas[:, : situation["pandas"]]
    in_cone = (abs(relative) < 520.01) & (abs(np.angle(relative, deg=True)) < 60.01)
    at_edge = (abs(relative) < 130.01) & ((pandas["vx"] != 0) | (pandas["vy"] != 0))
    unseen = ~(in_cone | at_edge) | cut_by_a_fence(world, situation, hat, others)
    pandas["x"][unseen] = -1e5
    for secret in ("dice", "left", "attended", "lapse", "multiplier", "escrow", "paid"):
        pandas[secret] += 7
    for secret in ("dice", "tick", "next_incident", "pay", "forfeits"):
        world.games[secret] += 7
    assert sensed(world).tobytes() == before.tobytes()


@often
@given(seeds, situations(), st.integers(2, 80))
def test_a_sleeper_and_a_floored_panda_give_identical_bytes(seed, situation, age):
    world = begun(seed, situation | {"first_incident": "beside", "sleeper_share": 1})
    world.pandas["mode"][:, 0] = Mode.SLEEPING
    asleep = sensed(world)
    world.pandas["mode"][:, 0], world.pandas["age"][:, 0] = Mode.FLOORED, age
    assert sensed(world).tobytes() == asleep.tobytes()
    world.pandas["x"][:, 0] = -1e5
    assert sensed(world).tobytes() != asleep.tobytes()


@often
@given(seeds, situations(), st.integers(0, 100))
def test_saving_and_restoring_changes_nothing(seed, situation, steps):
    world, restored = begun(seed, situation), PandaWorld(GAMES)
    list(play(world, seed, steps))
    restored.load_state(unpack(pack(world.state())))
    for _ in zip(play(world, 1, 60), play(restored, 1, 60), strict=True):
        assert restored.observation.tobytes() == world.observation.tobytes()
        assert (restored.reward == world.reward).all()


@pytest.mark.parametrize(
    "situation",
    [
        {"width": 400, "height": 400, "pandas": 1, "fences": 1, "first_incident": "far"},
        {"width": 400, "height": 400, "pandas": 25, "fences": 0, "first_rush": "witnessed"},
        {"width": 2400, "height": 2400, "pandas": 256, "fences": 32, "incident_every": [1, 1]},
        {"width": 20_000, "height": 20_000, "pandas": 256, "fences": 32},
    ],
)
def test_the_teachers_cope_at_the_limits(situation):
    world, honest = begun(0, situation), Honest(GAMES)
    truth = np.zeros((GAMES, world.spec.truth_size), np.float32)
    for _ in play(world, 0, 300):
        world.spec.actions.checked(honest.decide(world.observation, None), GAMES)
        world.write_truth(truth)
        assert np.isfinite(truth).all() and np.abs(world.observation).max() < 100


@often
@given(seeds, situations())
def test_the_truth_counts_the_crowd_and_finds_incidents(seed, situation):
    world, flat = begun(seed, situation), np.zeros((GAMES, TRUTH_SIZE), np.float32)
    truth = flat.view(TRUTH)[:, 0]
    for _ in play(world, seed, 20):
        world.write_truth(flat)
        for told, game, pandas in zip(truth, world.games, world.pandas, strict=True):
            pandas = pandas[: game["pandas"]]
            way = (pandas["x"] - game["x"] + 1j * (pandas["y"] - game["y"])).astype(complex)
            bearing = (np.angle(way, deg=True) / 45).round().astype(int) - game["heading"]
            crowd = np.bincount(bearing[abs(way) <= 520] % 8, minlength=8)
            assert (2 * told["crowd"] == crowd).all()
            incidents = abs(way)[pandas["mode"] >= Mode.SLEEPING]
            assert told["live"] == bool(len(incidents))
            assert not told["live"] or abs(incidents - 520 * told["distance"]).min() < 0.01


def test_no_kernel_reads_out_of_bounds():
    """Runs the kernels' tests again with numba's checks on. There, it shows that they are on."""
    if os.environ.get("NUMBA_BOUNDSCHECK") == "1":
        world = begun(0, {})
        world.games["pandas"][0] += 1
        with pytest.raises(IndexError):
            world.step(np.zeros((GAMES, 1), int))
        return
    others = [
        "test_arena.py",
        "test_worlds.py",
        "test_objectives.py::test_lambda_returns",
        "test_objectives.py::test_a_forbidden_option_is_never_sampled",
        "test_resume.py::test_resuming_is_exact[table]",
    ]
    files = [__file__, *(Path(__file__).parent / name for name in others)]
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *files]
    checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0"}
    result = subprocess.run(command, env=checked, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
