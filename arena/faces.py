"""Gymnasium faces for the built-in worlds: one game, or a native batch.

`reset(options=...)` takes a situation. A batch keeps it for the episodes that follow.
"""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from .errors import UserError
from .registry import make_world
from .world import Array, Floats, Ints, Start, World

_OBSERVATION_BOUND = 1000.0


def _spaces(world: World) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    shape = (world.spec.observation_size,)
    (choices,) = world.spec.actions.choices
    return spaces.Box(-_OBSERVATION_BOUND, _OBSERVATION_BOUND, shape), spaces.Discrete(choices)


def _situation(world: World, options: dict[str, Any] | None) -> dict[str, Any]:
    """Checked, and with numpy's numbers made plain."""
    if not options:
        return {}
    plain = {
        key: value.tolist() if hasattr(value, "tolist") else value for key, value in options.items()
    }
    world.check_situation(plain, "reset(options)")
    return plain


def _begin(world: World, games: Ints, rng: np.random.Generator, situation: dict[str, Any]) -> None:
    seeds = rng.integers(2**63, size=len(games)).tolist()
    world.reset(games, [Start(seed, situation) for seed in seeds])


class WorldEnv(gymnasium.Env[Floats, Any]):
    # Gymnasium adds the "human" mode itself, from the frames.
    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, name: str, render_mode: str | None = None, **options: Any) -> None:
        self.world = make_world(name, 1, **options)
        self.render_mode = render_mode
        self.observation_space, self.action_space = _spaces(self.world)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        _begin(self.world, np.zeros(1, np.int64), self.np_random, _situation(self.world, options))
        return self.world.observation[0].copy(), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        world = self.world
        world.step(np.asarray(action).reshape(1, -1))
        ended = bool(world.terminated[0]), bool(world.truncated[0])
        return world.observation[0].copy(), float(world.reward[0]), *ended, {}

    def render(self) -> Any:
        return self.world.render(0) if self.render_mode else None


class WorldVectorEnv(VectorEnv[Floats, Array, Array]):
    metadata = {**WorldEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self, name: str, num_envs: int = 1, render_mode: str | None = None, **options: Any
    ) -> None:
        self.world = make_world(name, num_envs, **options)
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.single_observation_space, self.single_action_space = _spaces(self.world)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._situation: dict[str, Any] | None = None

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """With a list of seeds, each game begins as a single environment with that seed would."""
        options = dict(options or {})
        mask = options.pop("reset_mask", np.ones(self.num_envs, bool))
        if np.shape(mask) != (self.num_envs,) or np.shape(seed or 0) not in ((), np.shape(mask)):
            raise UserError(f"A reset_mask or a list of seeds needs {self.num_envs} entries.")
        self._situation = situation = _situation(self.world, options)
        games = np.flatnonzero(mask)
        if isinstance(seed, Sequence):
            self.np_random = np.random.default_rng(seed)
            for game in games.tolist():
                _begin(self.world, np.array([game]), np.random.default_rng(seed[game]), situation)
        else:
            super().reset(seed=seed)
            _begin(self.world, games, self.np_random, situation)
        return self.world.observation.copy(), {}

    def step(self, actions: Array) -> tuple[Floats, Array, Array, Array, dict[str, Any]]:
        if self._situation is None:
            raise UserError("Call reset() before step().")
        world = self.world
        ended = np.flatnonzero(world.terminated | world.truncated)
        world.step(np.asarray(actions)[..., None])
        if len(ended):
            _begin(world, ended, self.np_random, self._situation)
            world.reward[ended] = world.terminated[ended] = world.truncated[ended] = 0
        ends = world.terminated.copy(), world.truncated.copy()
        return world.observation.copy(), world.reward.copy(), *ends, {}

    def render(self) -> Any:
        games = range(self.num_envs)
        return tuple(self.world.render(game) for game in games) if self.render_mode else None
