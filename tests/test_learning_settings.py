"""`weight_decay` and `final_discount` reach the update, and denormals do not."""

import pytest
import torch

from tutelage.arena.registry import PANDA, make_world
from tutelage.training.learning.learner import Learner
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.learning.trainer import Job
from tutelage.training.processes.team import Team
from tutelage.training.recipes.recipe import Recipe


def trainer_of(table):
    job = Job(Recipe.parse(table, ""), PANDA, "expert")
    return NetworkTrainer(job, make_world(PANDA, 8), Team())


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("optimiser", ["adam", "muon"])
def test_an_update_takes_the_decay_times_the_rate_off_hidden_matrices(tiny, optimiser, precision):
    def before_and_after_an_update(decay):
        phase = {"objective": "imitate", "steps": 128, "minibatch": 8, "learning_rate": 0.1}
        learning = {"optimiser": optimiser, "weight_decay": decay}
        trainer = trainer_of(
            tiny(learning=learning, machine={"precision": precision}, phases=[phase])
        )
        before = trainer.weights()
        trainer.advance()
        return before, trainer.weights()

    (born, plain), (_, decayed) = map(before_and_after_an_update, (0, 0.5))
    hidden = {"encoder.layers.0.weight", "lstm.weight_ih_l0", "lstm.weight_hh_l0"}
    assert hidden < born.keys()
    for name, weight in born.items():
        lost = 0.05 * weight * (name in hidden)
        assert plain[name] - decayed[name] == pytest.approx(lost, abs=1e-6), name


@pytest.mark.parametrize(
    ("final", "discounts"), [({}, [0.5] * 4), ({"final_discount": 0.9}, [0.5, 0.6, 0.7, 0.8])]
)
def test_returns_use_a_discount_that_moves_over_the_whole_run(tiny, final, discounts):
    phases = [{"objective": "reinforce", "steps": 256}] * 2
    learning = {"discount": 0.5, "trace": 1, "initial_value": 100, **final}
    trainer = trainer_of(tiny(learning=learning, phases=phases))
    for discount in discounts:
        trainer.advance()
        played = trainer.latest
        expected = played.reward[0] + discount * played.target[1]
        assert played.target[0].tolist() == pytest.approx(expected.tolist(), abs=1e-5)


def test_a_dead_units_momentum_never_lingers_among_denormals():
    """There it made long runs take twice the time."""
    if not torch.set_flush_denormal(False):
        pytest.skip("this processor cannot flush them")
    layer = torch.nn.Linear(4, 4)
    learner = Learner(layer, hidden=[layer.weight], muon=True)
    learner.update(layer(torch.ones(4)).sum() * 1e-35, 0.01)
    moments = [
        slot
        for each in learner.optimisers
        for slots in each.state.values()
        for slot in slots.values()
    ]
    assert learner.optimisers[1].state[layer.weight]["momentum_buffer"].all()
    for _ in range(80):
        learner.update(layer(torch.ones(4)).sum() * 0, 0.01)
    assert not any(((m.abs() > 0) & (m.abs() < torch.finfo().tiny)).any() for m in moments)
    assert torch.tensor(1e-37) / 100 > 0  # and a user's game still has them
