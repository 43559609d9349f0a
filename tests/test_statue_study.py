import numpy as np
import pytest
import torch

from tutelage.arena.panda.world import PandaWorld
from tutelage.students.choices import Picks
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.processes.team import Team
from tutelage.training.recipes.resolve import resolve
from tutelage.training.studies import statue_changes as changes
from tutelage.training.studies.statue import SEVEN
from tutelage.training.studies.statue_trials import trial


@pytest.fixture
def after_a_round(tiny):
    job = resolve(tiny(phases=[{"objective": "reinforce", "steps": 1000, "anchor": 0.1}]))

    def make(kind):
        clone, trainer = (each(job, PandaWorld(8), Team()) for each in (NetworkTrainer, kind))
        with torch.no_grad():
            clone.student.output.bias[0] = 5.2
        clone.advance()
        trainer.learner.load_state(clone.learner.state())
        trainer.advance()
        return clone, trainer

    return make


def test_only_the_reset_arm_forgets_its_optimiser(after_a_round):
    for kind, updates in ((NetworkTrainer, 2), (changes.FreshOptimiser, 1)):
        optimiser = after_a_round(kind)[1].learner.optimisers[0]
        assert {int(slots["step"]) for slots in optimiser.state.values()} == {updates}


def test_the_reversed_kl(after_a_round):
    clone, student = torch.randn(2, 17)
    frozen = after_a_round(changes.ReversedKL)[1]._frozen
    found = frozen.choices(clone).divergence(Picks(student, (17,)))
    assert found == Picks(student, (17,)).divergence(Picks(clone, (17,)))


def test_confident_holds_have_no_advantage(after_a_round):
    played = after_a_round(changes.NoConfidentHolds)[1].latest
    held = played.action[..., 0] == 0
    assert held.any()
    assert not played.advantage[held].any()
    assert played.advantage[~held].all()


def test_a_frozen_trunk_does_not_move(after_a_round):
    before, after = (each.weights() for each in after_a_round(changes.FrozenTrunk))
    moved = {name for name in before if not np.array_equal(before[name], after[name])}
    assert moved == {"output.weight", "output.bias"}


def test_an_exploratory_stride_is_kept_up(after_a_round):
    played = after_a_round(changes.HeldExploration)[1].latest
    action, chosen = played.action[:-3, :, 0], played.advantage[:-3] != 0
    steps, games = torch.nonzero((action >= 1) & (action <= 8) & chosen).T
    assert len(steps)
    for later in (1, 2, 3):
        assert (played.action[steps + later, games] == 1).all()
        assert not played.advantage[steps + later, games].any()


def test_a_quick_trial_repeats_and_measures_the_interventions():
    first, second = (trial(SEVEN["control"], 0, quick=True) for _ in range(2))
    assert first["score"] == second["score"]
    assert first["pushed_mass"] > first["mass"]
