import json

import gymnasium as gym
import minari
import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.training.demonstrations import record
from tutelage.training.evaluation import evaluate

ORCHARD, BOTS = "examples/orchard/game.py:make", "examples/orchard/bots.py"


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    monkeypatch.setattr("tutelage.training.datasets.cache_root", lambda: tmp_path)


def balance(observation):
    return int(observation @ [0.1, 0.5, 5, 1] > 0)


@pytest.mark.parametrize("env", ["Pendulum-v1", "Blackjack-v1", "Taxi-v4"])
def test_minari_loads_what_the_game_really_did(env):
    recording = record("random", env, episodes=3)
    dataset, game = minari.load_dataset(f"{env}_random-v0"), gym.make(env)
    assert (len(dataset), dataset.total_steps) == (3, recording.steps)
    assert dataset.observation_space == game.observation_space
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        seen = [game.reset(seed=about["seed"])[0]]
        for step, action in enumerate(episode.actions):
            observation, reward, terminated, truncated, _ = game.step(action)
            seen.append(observation)
            assert reward == pytest.approx(episode.rewards[step])
            assert (terminated, truncated) == (
                episode.terminations[step],
                episode.truncations[step],
            )
        recorded = episode.observations
        np.testing.assert_allclose(
            np.stack(recorded, 1) if env == "Blackjack-v1" else recorded, seen
        )


def test_a_dataset_teaches(tmp_path):
    def short():
        return gym.make("CartPole-v1", max_episode_steps=100)

    recording = record(balance, short, out=tmp_path / "démos", episodes=20)
    assert (recording.steps, recording.mean_return) == (2000, 100)
    assert evaluate(recording.dataset, short, episodes=8).score > 90
    with pytest.raises(UserError, match="another game"):
        evaluate(recording.dataset, "Acrobot-v1")
    with pytest.raises(UserError, match="nothing is overwritten"):
        record(balance, short, out=recording.dataset)


def test_a_dataset_cannot_make_minari_import_code(tmp_path):
    folder = tmp_path / "demos"
    record(f"{BOTS}:Honest", ORCHARD, out=folder, episodes=1)
    file = folder / "data" / "metadata.json"
    metadata = json.loads(file.read_text())
    del metadata["action_space"]
    file.write_text(json.dumps({**metadata, "env_spec": gym.spec("CartPole-v1").to_json()}))
    with pytest.raises(UserError, match="does not state its spaces"):
        evaluate(folder, ORCHARD)
