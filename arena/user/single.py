"""A batch of games made of one ordinary Gymnasium environment each."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector.utils import concatenate, create_empty_array

from ..errors import UserError
from ..seeds import short_seed
from ..world import Array, Floats, History, Ints, Start, State
from .base import ENDLESS_STEPS, UserWorld, make_codecs, notice
from .codec import ActionCodec, ObservationCodec
from .guard import Guard
from .hooks import describe_actions, find_mask, flat_mask, guess_hold, hook, layers, method
from .saving import pack, unpack

# Each game keeps the environments of its last few situations, since a ladder revisits them.
_KEPT_SITUATIONS = 6
_BUFFERS = ("observation", "reward", "terminated", "truncated", "allowed", "seeds", "steps")


class SingleWorld(UserWorld):
    def __init__(self, make: Callable[..., Any], first: Any, size: int) -> None:
        own_spaces = first.observation_space, first.action_space
        observations, actions = make_codecs(*own_spaces)
        with Guard("The environment", lambda game: " at the reset with seed 0"):
            observation, info = _reset(first, 0, None)
            observations.encode_one(observation)
            mask = find_mask(method(first, "action_masks"), observation, info)
            truth = method(first, "true_state")
            truth_size = np.size(truth()) if truth else 0
            described = describe_actions(first, actions)
            if not described.groups and hook(first, "hold_actions") is None and mask is None:
                described = describe_actions(
                    first, actions, guess_hold(first, observations, actions)
                )
        super().__init__(
            first,
            size,
            own_spaces,
            described,
            masked=mask is not None and bool(actions.choices),
            truth_size=truth_size,
            restartable=True,
        )
        self._make = make
        self.envs = [first, *(make() for _ in range(size - 1))]
        if len({id(env.unwrapped) for env in self.envs}) < size:
            raise UserError("Your function returns the same environment twice. Make a new one.")
        self._kept = [{"{}": env} for env in self.envs]
        self._arguments: list[dict[str, Any]] = [{} for _ in range(size)]
        self._masks = [method(env, "action_masks") for env in self.envs]
        self._own: list[Any] = [observation] * size
        self._stores = list(zip(observations.pieces, self._columns, strict=True))
        self._replays_checked = 0

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        for game, start in zip(games.tolist(), starts, strict=True):
            self._use(game, {k: v for k, v in start.situation.items() if k != "options"})
            self.guard.game = game
            with self.guard:
                if start.history is None:
                    self._begin(game, start.seed, start.situation)
                else:
                    self._replay(game, start.history, start.situation)
        self.terminated[games] = self.truncated[games] = False
        self.observation[games] = 0
        self._publish(stepped=False)

    def step(self, actions: Array) -> None:
        self._check_actions(actions)
        self.steps += 1
        reward, terminated, truncated = self.reward, self.terminated, self.truncated
        with self.guard as guard:
            moves = zip(self.envs, self.action_codec.split(actions), strict=True)
            for game, (env, action) in enumerate(moves):
                guard.game = game
                seen, reward[game], terminated[game], truncated[game], info = env.step(action)
                self._keep(game, seen, info, terminated[game] or truncated[game])
        if self.spec.horizon is None and self.steps.max() >= ENDLESS_STEPS:
            self.truncated |= self.steps >= ENDLESS_STEPS
            notice(
                f"An episode of {self.spec.name} has not ended after {ENDLESS_STEPS:,} steps, so "
                "episodes are cut there. Choose your own limit with gymnasium.wrappers.TimeLimit."
            )
        self._publish(stepped=True)

    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        try:
            options = situation.get("options", {})
            if not isinstance(options, Mapping):
                raise UserError("'options' must be a table of options for reset().")
            env = self._build({k: v for k, v in situation.items() if k != "options"})
            with Guard("reset()"):
                _reset(env, 0, options)
        except UserError as error:
            raise UserError(f"{source}: {error}") from None

    def write_truth(self, out: Floats) -> None:
        if self.spec.truth_size:
            with self.guard as guard:
                for guard.game, env in enumerate(self.envs):
                    out[guard.game] = np.ravel(method(env, "true_state")())
            if not np.isfinite(out).all():
                bad = ~np.isfinite(out).all(1)
                self._refuse(bad, "gave a true_state() that is not finite", "Look for NaN or inf.")

    def state(self) -> State | None:
        if not (method(self.envs[0], "save_state") and method(self.envs[0], "load_state")):
            return None
        try:
            with Guard("save_state()"):
                games = [self._saved(game) for game in range(self.size)]
        except UserError as error:
            # Not worth ending a run for.
            notice(f"The game cannot be saved, so a resumed run begins fresh episodes. {error}")
            return None
        return {"games": games, **{name: getattr(self, name).copy() for name in _BUFFERS}}

    def _saved(self, game: int) -> Any:
        env = self.envs[game]
        return pack(
            {
                "own": method(env, "save_state")(),
                "arguments": self._arguments[game],
                "observation": self._own[game],
                "random": json.dumps(env.unwrapped.np_random.bit_generator.state),
            }
        )

    def load_state(self, state: State) -> None:
        for game, saved in enumerate(map(unpack, state["games"])):
            self._use(game, saved["arguments"])
            env = self.envs[game]
            self.guard.game = game
            with self.guard:
                _reset(env, int(state["seeds"][game]), None)
                method(env, "load_state")(saved["own"])
                self._keep(game, saved["observation"], {}, ended=True)
            env.unwrapped.np_random.bit_generator.state = json.loads(saved["random"])
            for layer in layers(env):
                if isinstance(layer, gymnasium.wrappers.TimeLimit):
                    layer._elapsed_steps = state["steps"][game].item()
        for name in _BUFFERS:
            getattr(self, name)[:] = state[name]

    def render(self, game: int) -> Array:
        return np.array(self._frame(self.envs[game]), np.uint8)

    def close(self) -> None:
        for kept in self._kept:
            for env in kept.values():
                env.close()

    def own_observations(self) -> Sequence[Any]:
        return self._own

    def own_batch(self) -> Any:
        space = self.observation_space
        batch: Any = create_empty_array(space, self.size)
        return concatenate(space, self._own, batch)

    def live_envs(self) -> Sequence[Any]:
        return self.envs

    def _keep(self, game: int, observation: Any, info: Mapping[str, Any], ended: bool) -> None:
        self._own[game] = observation
        for piece, column in self._stores:
            column[game] = piece.pick(observation)
        if self.spec.masked and not ended:
            mask = find_mask(self._masks[game], observation, info)
            self.allowed[game] = flat_mask(mask, self.allowed.shape[1])

    def _begin(self, game: int, seed: int, situation: Mapping[str, Any]) -> None:
        seed = short_seed(seed)
        self.seeds[game], self.steps[game] = seed, 0
        self._keep(game, *_reset(self.envs[game], seed, situation.get("options")), ended=False)

    def _replay(self, game: int, history: History, situation: Mapping[str, Any]) -> None:
        """Play an earlier episode again from its seed. The first few are checked by repeating."""
        arrivals = set()
        for _ in range(2 if self._replays_checked < 8 else 1):
            self._begin(game, history.seed, situation)
            ended = False
            for action in self.action_codec.split(history.skipped):
                self.steps[game] += 1
                seen, _, terminated, truncated, info = self.envs[game].step(action)
                self._keep(game, seen, info, ended := terminated or truncated)
                if ended:
                    break
            arrivals.add(b"".join(column[game].tobytes() for column in self._columns))
            if ended or len(arrivals) > 1:
                raise UserError(
                    f"{self.spec.name} did not repeat the episode with seed {self.seeds[game]}, "
                    "so it cannot go back to a moment in it. Draw all chance from self.np_random, "
                    "after super().reset(seed=seed)."
                )
        self._replays_checked += 1

    def _use(self, game: int, arguments: dict[str, Any]) -> None:
        if arguments == self._arguments[game]:
            return
        kept, key = self._kept[game], json.dumps(arguments, sort_keys=True, default=repr)
        env = kept[key] = kept.pop(key) if key in kept else self._build(arguments)
        if len(kept) > _KEPT_SITUATIONS:
            kept.pop(next(iter(kept))).close()
        self.envs[game], self._arguments[game] = env, arguments
        self._masks[game] = method(env, "action_masks")

    def _build(self, arguments: dict[str, Any]) -> Any:
        env = self._make(**arguments)
        codecs = ObservationCodec.of(env.observation_space), ActionCodec.of(env.action_space)
        if codecs != (self.observation_codec, self.action_codec):
            raise UserError(
                f"With {arguments} the spaces become {env.observation_space} and "
                f"{env.action_space}. One student plays every situation, so keep them as "
                f"{self.observation_space} and {self.action_space}."
            )
        return env


def _reset(env: Any, seed: int, options: Mapping[str, Any] | None) -> tuple[Any, Any]:
    result = (
        env.reset(seed=int(seed), options=dict(options)) if options else env.reset(seed=int(seed))
    )
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Mapping)):
        raise TypeError("reset() must return (observation, info), as in Gymnasium")
    return result
