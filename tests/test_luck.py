"""Advantages can leave out the steps on which chance changed a student's prospects."""

import numpy as np
import torch

from tutelage.arena.panda.state import Mode
from tutelage.arena.registry import PANDA, make_world
from tutelage.arena.world import Start
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model
from tutelage.training.recipes.recipe import Recipe


def test_the_arena_marks_just_the_steps_on_which_an_incident_begins():
    world = make_world(PANDA, 8)
    world.reset(np.arange(8), [Start(seed) for seed in range(8)])
    truth, began = np.zeros((601, 8, world.spec.truth_size), np.float32), []
    world.write_truth(truth[0])
    for row in truth[1:]:
        world.step(np.zeros((8, 1), np.int64))
        world.write_truth(row)
        began.append(((world.pandas["mode"] >= Mode.SLEEPING) & (world.pandas["age"] == 0)).any(1))
    assert np.sum(began) >= 16
    assert np.array_equal(world.luck(truth), began)


def collected(tiny, credit_luck, critic="privileged"):
    learning = {"window": 260, "discount": 0.9, "trace": 0.8, "critic": critic, "foresight": 1}
    recipe = Recipe.parse(tiny(learning=learning | {"credit_luck": credit_luck}), "")
    world = make_world(PANDA, 4)
    torch.manual_seed(0)
    model = Model(world.spec, recipe)
    collector = Collector(world, model, Course(recipe, world), None, recipe.learning)
    return collector.collect(None, valued=True), collector, world


def test_an_advantage_sums_the_other_errors_and_the_critics_target_keeps_all(tiny):
    windows, collector, world = collected(tiny, False)
    lucky, goes_on = world.luck(windows.truth.numpy()), 0.72 * ~windows.ended.numpy()
    lucky &= goes_on > 0
    whole = (windows.target - collector.values).numpy()
    errors = whole - goes_on * np.concatenate([whole[1:], 0 * whole[:1]])
    expected = errors * ~lucky
    for row in reversed(range(len(expected) - 1)):
        expected[row] += goes_on[row] * expected[row + 1]
    expected = (expected - expected.mean()) / expected.std()
    np.testing.assert_allclose(windows.advantage, expected, atol=1e-4)
    credited, _, _ = collected(tiny, True)
    assert torch.equal(credited.target, windows.target)
    assert (credited.advantage - windows.advantage).abs().max() > 0.01


def test_a_critic_that_cannot_see_the_draw_has_nothing_to_leave_out(tiny):
    one, other = (collected(tiny, credit, "student")[0] for credit in (True, False))
    assert torch.equal(one.advantage, other.advantage)
