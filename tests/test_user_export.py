import json

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
import torch
from gymnasium import spaces

from tutelage.arena import make_world
from tutelage.arena.errors import UserError
from tutelage.arena.world import Start
from tutelage.students.network import Network, arrays_of
from tutelage.students.player import StudentPlayer
from tutelage.students.shape import Shape
from tutelage.students.store import Card, save_student
from tutelage.training.export import export, load_student
from tutelage.training.recipes.resolve import resolve


class Everything(gym.Env):
    """Every kind of observation at once, with masked actions that do not count from 0."""

    def __init__(self):
        self.observation_space = spaces.Dict(
            grid=spaces.Box(0, 255, (5, 4, 3), np.uint8),
            photo=spaces.Box(0, 255, (3, 24, 30), np.uint8),
            rest=spaces.Tuple(
                [spaces.MultiDiscrete([3, 2], start=[-1, 4]), spaces.Box(50, 90, (2,))]
            ),
        )
        self.action_space = spaces.MultiDiscrete([3, 4], start=[-1, 2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed)
        return self.step(None)[::4]

    def step(self, action):
        self.mask = np.arange(7) != self.np_random.integers(7)
        return self.observation_space.sample(), 0.0, False, False, {"action_mask": self.mask}


def random_student(world, shape, path):
    torch.manual_seed(0)
    network = Network(world.spec, shape)
    with torch.no_grad():
        network.output.weight.normal_(0, 0.3)
        if network.reflex:
            network.reflex.filters.normal_(0, 0.1)
        if normaliser := network.encoder.normaliser:
            rows = torch.randn(50, world.spec.observation_size) * 3 + torch.tensor(
                world.observation
            )
            normaliser.absorb(normaliser.moments(rows))
    save_student(path, Card(env="", world=world.spec, shape=shape), arrays_of(network.state_dict()))
    return network


@pytest.mark.parametrize(
    ("env", "shape"),
    [
        (lambda: gym.wrappers.TimeLimit(Everything(), 30), Shape(memory=8, head=(16,))),
        ("Pendulum-v1", Shape(memory=8)),
        ("CartPole-v1", Shape(kind="qnet", memory=0)),
        ("Panda-v0", resolve("default").recipe.student),
    ],
)
def test_onnxruntime_and_the_agent_match_torch_over_whole_episodes(env, shape, tmp_path):
    world, file, game = make_world(env, 1), tmp_path / "s.safetensors", np.array([0])
    world.reset(game, [Start(0)])
    player = StudentPlayer(random_student(world, shape, file), world, greedy=True)
    exported, agent = export(file, tmp_path / "s.onnx"), load_student(file, greedy=True)
    session = onnxruntime.InferenceSession(exported.file)
    names = json.loads(session.get_modelmeta().custom_metadata_map["action_names"])
    assert names == list(world.spec.actions.names)
    assert {i.name: i.shape[1:] for i in session.get_inputs()} == exported.inputs

    three = {name: np.zeros((3, *shape), np.float32) for name, shape in exported.inputs.items()}
    batch = [list(output.shape) for output in session.run(None, three)]
    assert batch == [[3, *shape] for shape in exported.outputs.values()]

    for seed in (1, 2):
        world.reset(game, [Start(seed)])
        player.begin(game, game)
        agent.reset()
        memory = np.zeros((1, *exported.inputs["memory"]), np.float32)
        while not (world.terminated | world.truncated)[0]:
            raw = world.own_observations()[0] if world.spec.spaces else world.observation[0]
            feed = {"memory": memory}
            if world.spec.masked:
                feed["action_mask"] = world.allowed.astype(np.float32)
            for name in exported.inputs.keys() - feed.keys():
                value = raw
                for key in name.split(".")[1:]:
                    value = value[int(key) if key.isdigit() else key]
                feed[name] = np.float32([value])
            action, scores, memory = session.run(None, feed)

            ours = player.decide(world.observation, None)
            np.testing.assert_allclose(scores, player.reading.scores[0], atol=1e-4, rtol=1e-4)
            theirs = world.action_codec.decode(ours) if world.spec.spaces else ours[:, 0]
            np.testing.assert_allclose(action, theirs, atol=1e-3)
            np.testing.assert_allclose(agent.act(raw, mask=world.allowed[0]), theirs[0], atol=1e-3)
            world.step(ours)


def test_mistakes(tmp_path):
    world, file = make_world("CartPole-v1", 1), tmp_path / "s.safetensors"
    random_student(world, Shape(), file)
    with pytest.raises(UserError, match=r"must end in \.onnx"):
        export(file, file)
    with pytest.raises(UserError, match="no student"):
        export(tmp_path, "s.onnx")
    with pytest.raises(UserError, match=r"shape \(4,\)"):
        load_student(file).act(np.zeros(3))
