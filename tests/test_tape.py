"""Stepping, unrolling and the tape must compute what torch's own layers do."""

import numpy as np
import pytest
import torch

from tutelage.arena.registry import make_world
from tutelage.students import products, unrolling
from tutelage.students.cell import tanh
from tutelage.students.passes import PLAIN
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model, Opinion
from tutelage.training.learning.objectives import Blend, policy_loss
from tutelage.training.recipes.recipe import Recipe

SHAPES = [
    {"encoder": [24], "memory": 19, "head": [16]},
    {"encoder": [9, 12], "memory": 32, "head": []},
    {"encoder": [], "memory": 8, "head": [7, 5]},
    {"encoder": [16], "memory": 0, "head": [8]},
    {"encoder": [40], "memory": 20, "head": [33]},
]
PLACE = ["observation[0]", "observation[2]"]
LANDMARKS = {"kinds": [{"seen": "observation[1]", "place": PLACE, "within": 0.05, "lasts": 2}]}
REFLEX = {"rings": ["observation[0:2]", "observation[2:4]"], "options": [0]}


def test_the_cells_tanh_is_close_and_never_passes_one():
    inputs = np.float32([*np.linspace(-12, 12, 4001), -1e30, 1e30, np.inf])
    outputs = np.array([tanh(x) for x in inputs])
    np.testing.assert_allclose(outputs, np.tanh(inputs), atol=1e-6, rtol=0)
    assert np.abs(outputs).max() <= 1
    assert np.isnan(tanh(np.float32("nan")))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("env", "window"), [("Panda-v0", 1), ("Panda-v0", 7), ("CartPole-v1", 40), ("Pendulum-v1", 70)]
)
def test_every_pass_gives_the_same_gradients(tiny, monkeypatch, env, window, shape):
    monkeypatch.setattr(unrolling, "_CACHED_STEPS", 15)
    monkeypatch.setattr(unrolling, "_FEWEST_STEPS", 1)
    monkeypatch.setattr(products, "_PAYS", True)
    monkeypatch.setattr(products, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(products, "_FEWEST_NUMBERS", 1)
    learning = {"window": window, "critic": "privileged"}
    if env == "CartPole-v1":
        shape = shape | {"landmarks": LANDMARKS, "reflex": REFLEX}
    recipe = Recipe.parse(tiny(student=shape, learning=learning), "")
    world = make_world(env, 5)
    torch.manual_seed(0)
    model = Model(world.spec, recipe)
    model.student.output.weight.data *= 30
    collector = Collector(world, model, Course(recipe, world), None, recipe.learning)
    blend, weights = Blend(pull=0.3, critic=1, reward=1, entropy=0.1), list(model.parameters())
    began = 0
    for _ in range(3):
        windows = collector.collect(None, valued=True, taped=True)
        played = Opinion.of(model, windows, PLAIN).log_probability
        assert (played - windows.log_probability).abs().max() < 1e-3
        began += int(windows.first[1:].sum())
        opinions = collector.opinion, Opinion.of(model, windows), Opinion.of(model, windows, PLAIN)
        *own, plain = (
            torch.autograd.grad(
                policy_loss(model, None, windows, blend, recipe.learning, opinion).total, weights
            )
            for opinion in opinions
        )
        for weight, taped, unrolled, theirs in zip(weights, *own, plain, strict=True):
            for ours in (taped, unrolled):
                assert (ours - theirs).norm() <= 2e-3 * theirs.norm() + 1e-7
            weight.data -= 0.01 * theirs.sign()
    assert began


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("env", ["Panda-v0", "CartPole-v1"])
def test_passes_in_bfloat16_give_nearly_float32s_gradients(tiny, env, shape):
    recipe = Recipe.parse(tiny(student=shape, learning={"window": 40}), "")
    world = make_world(env, 32)
    torch.manual_seed(0)
    exact = Model(world.spec, recipe).bfloat16().float()
    exact.student.output.weight.data *= 32
    halved = exact.halved()
    collector = Collector(world, halved, Course(recipe, world), None, recipe.learning)
    collector.collect(None, valued=True, taped=True)  # so that memories are not blank
    windows = collector.collect(None, valued=True, taped=True)
    blend = Blend(pull=0.3, critic=1, reward=1, entropy=0.1)
    taped, unrolled, theirs = (
        torch.autograd.grad(
            policy_loss(model, None, windows, blend, recipe.learning, opinion).total,
            list(model.parameters()),
        )
        for model, opinion in ((halved, collector.opinion), (halved, None), (exact, None))
    )
    for ours in (taped, unrolled):
        for own, other in zip(ours, theirs, strict=True):
            assert (own - other).norm() < 0.05 * other.norm()
