"""sb3-contrib's RecurrentPPO on our own native batch, in the fastest settings found for it.

Those are one LSTM shared by actor and critic, and a thread for each core.
Its games stay in step, which lets it use its fused LSTM on most windows.
"""

import time
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv

from ...arena.registry import PANDA, make_world
from ...arena.world import Array, Start
from ...training.processes.spares import cores
from .timing import WINDOW


class Arena(VecEnv):
    """As thin as their interface allows, so that the time is the learner's."""

    def __init__(self, games: int) -> None:
        self.world = make_world(PANDA, games)
        self._rng = np.random.default_rng(0)
        self._no_infos: list[dict[str, Any]] = [{} for _ in range(games)]
        spec = self.world.spec
        observations = spaces.Box(-np.inf, np.inf, (spec.observation_size,))
        super().__init__(games, observations, spaces.Discrete(spec.actions.choices[0]))

    def reset(self) -> Array:
        seeds = self._rng.integers(2**63, size=self.num_envs).tolist()
        self.world.reset(np.arange(self.num_envs), [Start(seed) for seed in seeds])
        return self.world.observation.copy()

    def step_async(self, actions: Array) -> None:
        self.world.step(actions[:, None])

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        world, infos = self.world, self._no_infos
        observation, reward, ended = (
            world.observation.copy(),
            0.02 * world.reward,
            world.truncated.copy(),
        )
        if ended.any():
            infos = [{"terminal_observation": o, "TimeLimit.truncated": True} for o in observation]
            observation = self.reset()
        return observation, reward, ended, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [None] * self.num_envs

    def _unused(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError

    close = set_attr = env_method = env_is_wrapped = _unused


class _Encoder(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Box, width: int) -> None:
        super().__init__(space, width)
        self.layer = torch.nn.Linear(space.shape[0], width)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return torch.relu(self.layer(observations))


def _peer(width: int, games: int, batch: int) -> RecurrentPPO:
    network = {
        "features_extractor_class": _Encoder,
        "features_extractor_kwargs": {"width": width},
        "lstm_hidden_size": width,
        "shared_lstm": True,
        "enable_critic_lstm": False,
        "net_arch": [],
    }
    return RecurrentPPO(
        "MlpLstmPolicy",
        Arena(games),
        n_steps=WINDOW,
        batch_size=batch,
        n_epochs=1,
        ent_coef=0.001,
        policy_kwargs=network,
        device="cpu",
    )


def peer_rate(width: int, games: int, batch: int, steps: int) -> float:
    """Steps a second after a first round, as for ours."""
    threads = torch.get_num_threads()
    torch.set_num_threads(cores())
    try:
        model = _peer(width, games, batch).learn(games * WINDOW)
        began = time.perf_counter()
        model.learn(steps, reset_num_timesteps=False)
        return steps / (time.perf_counter() - began)
    finally:
        torch.set_num_threads(threads)
