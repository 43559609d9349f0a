import re

import gymnasium
import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorboard.plugins.custom_scalar.layout_pb2 import Layout

from tutelage.arena.panda.rules import ACTIONS
from tutelage.arena.panda.truth import TRUTH_SIZE
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.registry import make_world
from tutelage.arena.world import ActionSpec, Start
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.monitoring.agreement import agreement
from tutelage.training.monitoring.probes import Probes
from tutelage.training.monitoring.sightings import aimed_options, contexts, incident_of
from tutelage.training.processes.team import Team
from tutelage.training.recipes.resolve import resolve
from tutelage.training.storage.packing import pack, unpack
from tutelage.training.train import train

PHASES = [
    {"objective": "imitate", "steps": 256},
    {"objective": "reinforce", "steps": 256, "pull": 0.1},
]


def trainer_of(recipe, **choices):
    job = resolve(recipe, **choices)
    return NetworkTrainer(job, make_world(job.env, job.recipe.learning.games), Team())


def test_always_holding_is_accurate_and_recalls_nothing():
    labels = np.array([0] * 18 + [3, 12])[:, None]
    figures = agreement(np.eye(17)[[0] * 20], labels, ACTIONS)
    assert figures["agreement/exact"] == figures["agreement/always_hold"] == 0.9
    assert (figures["recall/hold"], figures["recall/move"], figures["recall/dodge"]) == (1, 0, 0)


def test_each_part_of_an_action_counts_by_itself():
    actions = ActionSpec((3, 2), groups={"hold": (0, 3), "move": (1, 2, 4)})
    figures = agreement(np.array([[0.2, 0.6, 0.2, 0.9, 0.1]]), np.array([[1, 0]]), actions)
    assert figures["recall/move"] == pytest.approx(0.8)
    assert figures["recall/hold"] == pytest.approx(0.9)
    assert figures["agreement/direction_given_move"] == pytest.approx(0.75)


def test_an_incident_is_remembered_only_while_it_is_the_one_that_was_seen():
    truth = np.zeros((6, 1, TRUTH_SIZE), np.float32)
    incident = incident_of(truth)
    incident["live"][:, 0] = [1, 1, 1, 1, 1, 0]
    incident["left"][:, 0] = [0.5, 0.4, 0.3, 0.9, 0.8, 0]
    incident["visible"][1] = 1
    moments = contexts(truth, np.zeros((6, 1), bool))
    named = [next(name for name, at in moments.items() if at[step]) for step in range(6)]
    assert named == ["none", "visible", "remembered", "none", "none", "none"]


def test_aimed_strides_are_those_that_the_ledger_counts():
    world, games = PandaWorld(256), np.arange(256)
    situation = {"fences": 0, "first_incident": "ahead", "sleeper_share": 1}
    world.reset(games, [Start(seed, situation) for seed in range(256)])
    truth = np.zeros((256, TRUTH_SIZE), np.float32)
    world.write_truth(truth)
    strides = 1 + games % 8
    world.step(strides[:, None])
    counted = world.ledger(games)["aimed_strides"] > 0
    assert (aimed_options(truth)[games, strides] == counted).mean() > 0.97


@pytest.mark.parametrize("kind", ["recurrent", "qnet"])
def test_probes_tell_a_walker_from_a_statue(tiny, kind):
    trainer = trainer_of(tiny(student={"kind": kind}))
    probes, output = Probes(trainer), trainer.student.output
    with torch.no_grad():
        output.bias[1] = 30
        walker = probes.measure()
        output.bias[0] = 60
        trainer.student.encoder.layers[0].bias[:4] = -1e3
        statue = probes.measure()
    for name in ("probe/move_mass", "move_mass/visible", "move_mass/none", "recall/move"):
        assert walker[name] > 0.99
        assert statue[name] < 0.01
    assert statue["agreement/exact"] == pytest.approx(statue["agreement/always_hold"])
    assert statue["latching/hold"] > 0 > statue["latching/move"]
    assert statue["probe/dead_units"] >= 4 / 16


def test_probes_leave_training_alone_and_lead_the_layout(tiny, tmp_path):
    for on in (False, True):
        recipe = tiny(phases=PHASES, watching={"probes": on})
        last = train(recipe, out=tmp_path / str(on)).points[-1]
    without, probed = (
        (tmp_path / f"{on}/student.safetensors").read_bytes() for on in (False, True)
    )
    assert without == probed
    assert {"advantage/move", "learning/explained_variance", "probe/aim"} <= last.keys()

    events = EventFileLoader(str(next((tmp_path / "True").glob("events.*")))).Load()
    values = [value for event in events for value in event.summary.value]
    written = [value for value in values if value.tag == "custom_scalars__config__"][-1]
    layout = Layout.FromString(written.tensor.string_val[0])
    patterns = [chart.multiline.tag[0] for section in layout.category for chart in section.chart]
    assert re.search(patterns[0], "probe/move_mass")
    assert all(any(re.search(pattern, value.tag) for value in values) for pattern in patterns)


class Unseeded(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (2,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.random.default_rng().random(2, np.float32), {}

    def step(self, action):
        return self.reset()[0], 0.0, False, False, {}


def test_rows_of_a_game_that_cannot_be_replayed_survive_a_resume(tiny):
    trainer = trainer_of(tiny(), env=Unseeded, teacher=lambda seen: seen[:1])
    before, after = Probes(trainer), Probes(trainer)
    assert before.measure() != Probes(trainer).measure()
    after.load_state(unpack(pack(before.state())))
    assert after.measure() == before.measure()
    assert after.measure()["probe/dial_error"] > 0
