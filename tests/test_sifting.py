"""A phase that sifts fits few windows, and in the mean has the gradient of them all."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tutelage.arena.errors import UserError
from tutelage.arena.registry import make_world
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model
from tutelage.training.learning.objectives import Blend, policy_loss
from tutelage.training.learning.sifting import chances, draw, sifted
from tutelage.training.recipes.recipe import Recipe
from tutelage.training.train import train


@given(st.lists(st.floats(1e-3, 1e3), min_size=1, max_size=40), st.data())
def test_chances_follow_sizes_up_to_certainty_and_fill_the_count(sizes, data):
    sizes, count = np.array(sizes), data.draw(st.integers(1, len(sizes)))
    chance = chances(sizes, count)
    assert chance.sum() == pytest.approx(count)
    assert chance == pytest.approx(np.minimum(sizes * (chance / sizes).max(), 1))
    assert len(set(draw(chance, count, np.random.default_rng(0)))) == count


def test_each_window_is_drawn_with_its_chance():
    chance, rng = np.array([0.1, 1, 0.6, 0.05, 0.9, 0.35]), np.random.default_rng(0)
    drawn = np.concatenate([draw(chance, 3, rng) for _ in range(4000)])
    assert np.bincount(drawn) / 4000 == pytest.approx(chance, abs=0.02)


def a_round(tiny, env):
    recipe = Recipe.parse(tiny(learning={"window": 6, "critic": "privileged"}), "")
    world = make_world(env, 64)
    torch.manual_seed(0)
    model = Model(world.spec, recipe)
    model.student.output.weight.data *= 200
    collector = Collector(world, model, Course(recipe, world), None, recipe.learning)
    windows = collector.collect(None, valued=True)

    def gradient(windows, blend):
        loss = policy_loss(model, None, windows, blend, recipe.learning).total
        parts = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    return windows, gradient


@pytest.mark.parametrize("env", ["Panda-v0", "Pendulum-v1"])
@pytest.mark.parametrize("blend", [Blend(reward=1), Blend(pull=1, critic=1, entropy=0.1)])
def test_the_mean_gradient_is_the_whole_rounds(tiny, env, blend):
    (windows, gradient), rng = a_round(tiny, env), np.random.default_rng(0)
    drawn = [gradient(sifted(windows, 24, env == "Panda-v0", rng), blend) for _ in range(150)]
    whole = gradient(windows, blend)
    assert (torch.stack(drawn).mean(0) - whole).norm() < 0.1 * whole.norm()


def test_it_is_less_noisy_than_drawing_evenly(tiny):
    (windows, gradient), rng = a_round(tiny, "Panda-v0"), np.random.default_rng(0)
    windows.advantage[:, 12:] *= 0.02

    def error(choose):
        whole = gradient(windows, Blend(reward=1))
        return sum((gradient(choose(), Blend(reward=1)) - whole).square().sum() for _ in range(20))

    evenly = error(lambda: windows.pick(torch.from_numpy(rng.permutation(64)[:16])))
    assert error(lambda: sifted(windows, 16, True, rng)) < evenly / 4


@pytest.mark.parametrize(
    ("sift", "more", "fitted"),
    [(0.25, {}, 256), (0.5, {"epochs": 2, "minibatch": 4}, 1024), (1e-9, {"minibatch": 4}, 256)],
)
def test_a_run_fits_that_share_of_its_steps(tiny, tmp_path, sift, more, fitted):
    phase = {"objective": "reinforce", "steps": 1024, "sift": sift, **more}
    assert train(tiny(phases=[phase]), out=tmp_path).fitted_examples == fitted


@pytest.mark.parametrize("phase", [{"objective": "imitate"}, {"store": 100}])
def test_a_phase_with_no_fresh_advantages_cannot_sift(tiny, phase):
    phases = [{"objective": "reinforce", "steps": 128, "sift": 0.5, **phase}]
    with pytest.raises(UserError, match="can sift"):
        Recipe.parse(tiny(phases=phases), "")


def test_the_critic_has_the_width_that_is_asked_for(tiny):
    recipe = Recipe.parse(tiny(learning={"critic": "privileged", "critic_width": 5}), "")
    critic = Model(make_world("Panda-v0", 1).spec, recipe).critic
    assert [len(layer.bias) for layer in critic[::2]] == [5, 5, 1]
