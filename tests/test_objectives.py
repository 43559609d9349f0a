"""Returns, losses and the network's arithmetic, on numbers worked out by hand."""

import copy
import dataclasses
import math

import numpy as np
import pytest
import torch

from tutelage.arena.panda.world import SPEC
from tutelage.arena.world import ActionSpec, WorldSpec
from tutelage.students.choices import Dials, Picks
from tutelage.students.encoder import Normaliser
from tutelage.students.network import ILLEGAL, Network
from tutelage.students.shape import Shape
from tutelage.training.learning import optimisers
from tutelage.training.learning.model import Model
from tutelage.training.learning.objectives import (
    Blend,
    clipped_surrogate,
    margin_miss,
    policy_loss,
    q_loss,
)
from tutelage.training.learning.returns import lambda_returns
from tutelage.training.learning.windows import Windows
from tutelage.training.recipes.recipe import Recipe

TWO = WorldSpec("two", "1", 1, ActionSpec((2,)))


def column(*values):
    return torch.tensor(values)[:, None]


@pytest.mark.parametrize(
    ("trace", "cut", "expected"),
    [
        (0.0, False, [6, 12, 18]),
        (1.0, False, [6.5, 11, 18]),
        (0.5, False, [6.375, 11.5, 18]),
        (0.5, True, [6.5, 12, 18]),
    ],
)
def test_lambda_returns(trace, cut, expected):
    rewards, after = column(1.0, 2.0, 3.0), column(10.0, 20.0, 30.0)
    returns = lambda_returns(rewards, after, column(False, cut, False), 0.5, trace)
    assert returns[:, 0].tolist() == expected


def test_the_clipped_surrogate():
    ratio = torch.tensor([1.5, 1.5, 0.5, 0.5, 1.1])
    advantage = torch.tensor([2.0, -2.0, 2.0, -2.0, 1.0])
    losses = clipped_surrogate(ratio.log(), advantage, 0.2)
    assert losses.tolist() == pytest.approx([-2.4, 3.0, -1.0, 1.6, -1.1])


def test_the_margin_loss():
    q = torch.tensor([[1.0, 3.0], [3.0, 1.0], [1.25, 1.0], [ILLEGAL, 1.0]])
    assert margin_miss(q, torch.zeros(4, 1, dtype=torch.long), 0.5).tolist() == [2.5, 0, 0.25, 0]


def test_picks_sum_over_their_parts():
    picks = Picks(torch.tensor([[0.25, 0.75, 0.5, 0.25, 0.25]]).log(), (2, 3))
    even = Picks(torch.zeros(1, 5), (2, 3))
    entropy = 0.25 * math.log(4) + 0.75 * math.log(4 / 3) + 1.5 * math.log(2)
    assert picks.log_probability(torch.tensor([[1, 2]])).item() == pytest.approx(math.log(3 / 16))
    assert picks.entropy().item() == pytest.approx(entropy)
    assert picks.divergence(even).item() == pytest.approx(math.log(6) - entropy, abs=1e-6)
    assert picks.sample(np.array([[0.24, 0.76]])).tolist() == [[0, 2]]
    assert picks.sample(np.array([[0.26, 0.74]])).tolist() == [[1, 1]]


def test_a_forbidden_option_is_never_sampled():
    picks = Picks(torch.tensor([[ILLEGAL, 0.1, 0.2, ILLEGAL]] * 2), (4,))
    assert picks.sample(np.array([[0.0], [1.0]])).tolist() == [[1], [2]]


def test_dials_agree_with_torch_distributions():
    mean, log_spread = torch.tensor([[0.3, -0.2]]), torch.tensor([-1.0, 0.5])
    dials, normal = Dials(mean, log_spread), torch.distributions.Normal(mean, log_spread.exp())
    action, unit = torch.tensor([[1.0, 0.0]]), torch.distributions.Normal(0, 1)
    torch.testing.assert_close(dials.log_probability(action), normal.log_prob(action).sum(-1))
    torch.testing.assert_close(dials.entropy(), normal.entropy().sum(-1))
    divergence = dials.divergence(Dials(0 * mean, 0 * log_spread))
    torch.testing.assert_close(divergence, torch.distributions.kl_divergence(normal, unit).sum(-1))


def constant_model(tiny, kind, outputs):
    recipe = Recipe.parse(tiny(student={"kind": kind}, learning={"discount": 0.5, "trace": 0}), "")
    model = Model(TWO, recipe)
    model.student.output.weight.data.zero_()
    model.student.output.bias.data.copy_(torch.tensor(outputs))
    return model, recipe.learning


def three_steps(model):
    """The last is a filler, full of numbers that would show if they were used."""
    real = column(True, True, False)
    blank = {field.name: torch.zeros(4, 1, 0) for field in dataclasses.fields(Windows)}
    given = {
        "memory": model.student.blank_memory(1)[None],
        "observation": torch.zeros(4, 1, 1),
        "first": torch.zeros(4, 1, dtype=torch.bool),
        "action": column(0, 1, 0)[..., None],
        "label": column(1, 1, 0)[..., None],
        "reward": column(1.0, 0.5, 99.0),
        "ended": column(False, True, False),
        "live": real,
        "own": real,
        "end_value": column(0.0, 4.0, 0.0),
        "log_probability": column(0.5, 0.5, 0.01).log(),
        "target": column(3.0, 0.0, 99.0),
        "advantage": column(1.0, 2.0, 99.0),
    }
    return Windows(**blank | given)


def test_the_policy_loss_blends_its_terms_and_leaves_fillers_out(tiny):
    model, learning = constant_model(tiny, "recurrent", [math.log(0.25), math.log(0.75), 1.0])
    clone = constant_model(tiny, "recurrent", [0.0, 0.0, 0.0])[0].student
    terms = {
        "pull": math.log(4 / 3),
        "critic": (2**2 / 2 + 1**2 / 2) / 2,
        "reward": -(0.5 * 1 + 1.2 * 2) / 2,
        "anchor": 0.5 * math.log(2) + 0.5 * math.log(2 / 3),
        "entropy": -(0.25 * math.log(4) + 0.75 * math.log(4 / 3)),
    }
    for name, term in terms.items():
        loss = policy_loss(model, clone, three_steps(model), Blend(**{name: 3.0}), learning)
        assert loss.total.item() == pytest.approx(3 * term, rel=1e-5), name


def test_q_learning_is_double_and_bootstraps_a_time_out(tiny):
    model, learning = constant_model(tiny, "qnet", [1.0, 2.0])
    target = constant_model(tiny, "qnet", [10.0, 6.0])[0].student
    loss = q_loss(model, target, three_steps(model), Blend(critic=1.0), learning)
    # The targets are 1 + 6/2 and 0.5 + 4/2, so the errors are 3 and 0.5, under Huber's loss.
    assert loss.total.item() == pytest.approx((2.5 + 0.125) / 2)


def test_the_normaliser_pools_batches():
    rows, normaliser = torch.tensor([[1.0], [2.0], [3.0], [10.0], [14.0]]), Normaliser(1)
    for batch in (rows[:3], rows[:0], rows[3:]):
        normaliser.absorb(normaliser.moments(batch))
    assert (normaliser.mean.item(), normaliser.variance.item()) == pytest.approx((6, 26))


def network_and_window(shape, begin_chance):
    torch.manual_seed(0)
    network = Network(SPEC, shape)
    first = np.random.default_rng(0).random((30, 12)) < begin_chance
    memory = torch.randn_like(network.blank_memory(12)).tanh()
    memory[first[0]] = 0
    return network, torch.rand(30, 12, SPEC.observation_size), memory, first


def gradients(network, scores):
    weights = torch.randn(scores.shape, generator=torch.Generator().manual_seed(1))
    return torch.autograd.grad((scores * weights).sum(), list(network.parameters()))


@pytest.mark.parametrize("begin_chance", [0, 0.03, 0.5, 1])
@pytest.mark.parametrize("head", [(), (8,)])
def test_unrolling_a_window_equals_stepping_through_it(head, begin_chance):
    shape = Shape(encoder=(16,), memory=8, head=head)
    network, observations, memory, first = network_and_window(shape, begin_chance)
    unrolled, stepped = network(observations, memory, first).scores, []
    for observation, begins in zip(observations, first, strict=True):
        memory = memory.clone()
        memory[begins] = 0
        reading = network(observation[None], memory)
        memory = reading.memory
        stepped.append(reading.scores[0])
    torch.testing.assert_close(unrolled, torch.stack(stepped), atol=1e-6, rtol=1e-4)
    both = gradients(network, unrolled), gradients(network, torch.stack(stepped))
    torch.testing.assert_close(*both, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("begin_chance", [0, 0.03])
def test_bfloat16_gradients_are_close_to_float32s(begin_chance):
    shape = Shape(encoder=(64,), memory=64, head=())
    network, observations, memory, first = network_and_window(shape, begin_chance)
    low = network.bfloat16()
    full = copy.deepcopy(low).float()
    window = observations.bfloat16().float(), memory, first
    found, exact = (gradients(network, network(*window).scores) for network in (low, full))
    for ours, theirs in zip(found, exact, strict=True):
        assert (ours.float() - theirs).norm() < 0.03 * theirs.norm()


@pytest.mark.parametrize("halved", [False, True])
@pytest.mark.parametrize("name", ["Adam", "Muon"])
def test_optimisers_step_as_torchs_do(monkeypatch, name, halved):
    monkeypatch.setattr(optimisers, "has_fast_bfloat16", lambda: halved)
    torch.manual_seed(0)
    shapes = [(8, 20), (32, 8), (8, 8), (5, 12)]
    ours, theirs = ([torch.zeros(shape) for shape in shapes] for _ in range(2))
    settings = {
        "Adam": {"betas": (0.9, 0.99), "eps": 1e-6},
        "Muon": {"weight_decay": 0, "momentum": 0.9, "adjust_lr_fn": "match_rms_adamw"},
    }
    own = getattr(optimisers, name)(ours)
    plain = getattr(torch.optim, name)(theirs, lr=0.01, **settings[name])
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = other.grad = torch.randn_like(one)
        own.step(0.01)
        plain.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < (0.05 if name == "Muon" else 1e-5) * other.norm()
