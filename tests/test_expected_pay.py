"""Phantom incidents tell training what a search could be expected to earn."""

import numpy as np
import pytest
import torch

from tutelage.arena.panda.expecting import PROSPECTS
from tutelage.arena.panda.truth import POINTS, TRUTH
from tutelage.arena.registry import PANDA, make_world
from tutelage.arena.world import Start
from tutelage.teachers.honest import Honest
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model
from tutelage.training.learning.trainer import Job
from tutelage.training.recipes.recipe import Recipe


def play(world, steps=1200, searching=True, **start):
    """The truth before each step and after the last, and each step's reward."""
    games = np.arange(world.size)
    world.reset(games, [Start(int(seed), **start) for seed in games])
    teacher, action = Honest(world.size), np.zeros((world.size, 1), np.int64)
    truth = np.zeros((steps + 1, world.size, world.spec.truth_size), np.float32)
    reward = np.zeros((steps, world.size), np.float32)
    for step in range(steps):
        world.write_truth(truth[step])
        if searching:
            action = teacher.decide(world.observation, action)
        world.step(action)
        reward[step] = world.reward
    world.write_truth(truth[-1])
    return truth, reward


def expecting(games):
    return make_world(PANDA, games).expecting()


def test_phantoms_change_nothing_in_the_game():
    plain, haunted = make_world(PANDA, 20), expecting(20)
    assert np.array_equal(play(plain)[1], play(haunted)[1])
    for name in ("games", "pandas", "observation"):
        assert np.array_equal(getattr(plain, name), getattr(haunted, name))


@pytest.mark.parametrize("searching", [True, False])
def test_phantoms_pay_what_real_finds_are_worth_with_far_less_noise(searching):
    prospects = play(expecting(768), searching=searching)[0].view(PROSPECTS)[..., 0]
    outlook = prospects["outlook"]
    phantom = outlook["pay"][1:] / outlook["unfound"][:-1]
    real = (prospects["owed"] * outlook["just_found"])[1:]
    assert phantom.sum() == pytest.approx(real.sum(), rel=0.08)
    assert phantom.var() < real.var() / 3


def test_the_critic_learns_of_an_incident_only_once_he_has_seen_it():
    told = play(expecting(32))[0].view(PROSPECTS)[..., 0]
    whole = play(make_world(PANDA, 32))[0].view(TRUTH)[..., 0]
    known, found = told["truth"]["live"] > 0, told["outlook"]["just_found"] > 0
    assert not told["truth"]["next_incident"].any()
    assert np.array_equal(known[1:] & ~known[:-1], found[1:] & ~known[:-1])
    assert np.array_equal(told["owed"], whole["worth"] * known)
    assert whole["visible"][found].mean() > 0.99  # the rest are two incidents at once
    assert whole["visible"][1:][~known[1:]].mean() < 0.001
    assert whole["live"][~known].mean() > 0.2


def test_other_situations_keep_their_reward_and_gain_only_interest():
    world, start = expecting(8), {"situation": {"incident_every": [20, 30]}}
    truth, reward = play(world, 300, **start)
    whole = play(make_world(PANDA, 8), 300, **start)[0]
    assert np.array_equal(truth[..., : whole.shape[-1]], whole)
    assert world.luck(truth).sum() >= 80
    pay, void = world.expected_pay(truth, reward, np.zeros(reward.shape, bool), 0.9)
    seen = whole.view(TRUTH)[:-1, :, 0]
    np.testing.assert_allclose(
        pay - reward, 0.1 * POINTS * seen["worth"] * seen["visible"], atol=1e-4
    )
    assert not void.any()


def test_interest_undoes_the_discount_on_a_find():
    world = expecting(64)
    truth, reward = play(world, 200)
    pay, void = world.expected_pay(truth, reward, np.zeros(reward.shape, bool), 0.97)
    owed, worth = truth.view(PROSPECTS)["owed"][..., 0] * POINTS, []
    for step, game in np.argwhere(void[:40]):
        watch = slice(step + 1, step + 1 + np.argmin(owed[step + 1 :, game] > 0))
        if (earned := reward[watch, game].sum()) > 100:
            discounts = 0.97 ** np.arange(watch.stop - watch.start)
            worth.append([discounts @ each[watch, game] / earned for each in (pay, reward)])
    with_interest, without = np.median(worth, 0)
    assert with_interest == pytest.approx(1, abs=0.06)
    assert without < 0.3


def test_saved_games_go_on_alike():
    world, other = expecting(8), expecting(8)
    play(world, 190)
    other.load_state(world.state())
    truths = np.zeros((2, 100, 8, world.spec.truth_size), np.float32)
    for each, truth in zip((world, other), truths, strict=True):
        for row in truth:
            each.write_truth(row)
            each.step(np.full((8, 1), 3))
    assert truths[0].view(PROSPECTS)["outlook"]["pay"].any()
    assert np.array_equal(*truths)


@pytest.mark.parametrize("critic", ["privileged", "student"])
def test_no_credit_passes_through_a_real_find(tiny, critic):
    learning = {"window": 300, "critic": critic, "expected_pay": True, "reward_scale": 0.5}
    recipe = Recipe.parse(tiny(learning=learning), "")
    world = Job(recipe, PANDA, "none").training_world(16)
    torch.manual_seed(0)
    model = Model(world.spec, recipe)
    collector = Collector(world, model, Course(recipe, world), None, recipe.learning)
    windows, record = collector.collect(None, valued=True), collector.record
    pay, void = world.expected_pay(record.truth, record.reward, record.ended, collector.discount)
    target, values = windows.target.numpy(), collector.values.numpy()
    assert void.sum() >= 8
    assert np.array_equal(target[void], values[void])
    last = (void[1:] & ~void[:-1] & ~record.ended[:-1]).nonzero()
    expected = 0.5 * pay[:-1][last] + collector.discount * values[1:][last]
    np.testing.assert_allclose(target[:-1][last], expected, atol=1e-4)
