"""A batch of games that is one Gymnasium vector environment, in any autoreset mode."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv
from gymnasium.vector.utils import iterate
from gymnasium.wrappers import TransformObservation

from ..errors import UserError
from ..seeds import short_seed
from ..world import Array, Floats, Ints, Start, State
from .base import ENDLESS_STEPS, UserWorld, make_codecs, notice
from .guard import Guard
from .hooks import describe_actions, find_mask, flat_mask, hook, method, time_limit

_NEEDS_SINGLE = "Have --env return one plain environment; Tutelage batches it by itself."


class VectorWorld(UserWorld):
    def __init__(self, env: Any) -> None:
        self.env = env
        own_spaces = env.single_observation_space, env.single_action_space
        _, actions = make_codecs(*own_spaces)
        # Gymnasium's own two hold ordinary environments, and can seed each of them.
        self._is_gymnasiums = isinstance(env.unwrapped, SyncVectorEnv | AsyncVectorEnv)
        self._masks = self._batched_hook("action_masks")
        self._truth = self._batched_hook("true_state")
        with Guard("The environment", lambda game: " at the reset with seed 0"):
            # The attribute first: metadata may be shared by every environment of a class.
            self._mode = AutoresetMode(
                hook(env, "autoreset_mode")
                or env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
            )
            self._own, info = env.reset(seed=0)
            mask = find_mask(self._masks, self._own, info)
            truth_size = np.size(self._truth()[0]) if self._truth else 0
        self._parts = list(getattr(env.unwrapped, "envs", ()))
        if self._mode == AutoresetMode.SAME_STEP and isinstance(env.unwrapped, SyncVectorEnv):
            # It keeps `final_obs` uncopied across the reset, which may reuse that buffer.
            env.unwrapped.envs = [TransformObservation(e, deepcopy, None) for e in self._parts]
        sample = self._parts[0] if self._parts else env
        super().__init__(
            sample,
            env.num_envs,
            own_spaces,
            describe_actions(sample, actions),
            masked=mask is not None and bool(actions.choices),
            truth_size=truth_size,
            restartable=False,
        )
        self._info: Mapping[str, Any] = info
        self._batch_seed = 0
        self._batch_steps = 0
        self._patience = 10 * (time_limit(sample) or ENDLESS_STEPS)

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        if any(start.situation or start.history for start in starts):
            raise UserError(
                f"A vector environment has no rungs, drills or replays. {_NEEDS_SINGLE}"
            )
        if not len(games):
            return
        self.seeds[games] = [short_seed(start.seed) for start in starts]
        self.steps[games] = 0
        seeds = self.seeds.tolist()
        with self.guard:
            if len(games) == self.size:
                self._batch_seed, self._batch_steps = seeds[0], 0
                self._own, self._info = self.env.reset(
                    seed=seeds if self._is_gymnasiums else seeds[0]
                )
                self.filler[:] = False
            elif not (self.terminated | self.truncated)[games].all():
                raise UserError(f"A vector environment cannot cut one game short. {_NEEDS_SINGLE}")
            elif self._mode == AutoresetMode.DISABLED:
                self._own, self._info = self.env.reset(
                    seed=seeds if self._is_gymnasiums else None,
                    options={"reset_mask": np.isin(np.arange(self.size), games)},
                )
            else:
                self.filler[games] = self._mode == AutoresetMode.NEXT_STEP
            self._keep(games)
        self.terminated[games] = self.truncated[games] = False
        self._publish(stepped=False)

    def step(self, actions: Array) -> None:
        self._check_actions(actions)
        self.steps += ~self.filler
        self._batch_steps += 1
        with self.guard:
            result = self.env.step(self.action_codec.decode(actions))
            self._own, self.reward[:], self.terminated[:], self.truncated[:], self._info = result
            self.filler[:] = False
            ended = self.terminated | self.truncated
            self._keep(self._games[:, 0], ~ended)
            if self._mode == AutoresetMode.SAME_STEP:
                for game in np.flatnonzero(ended).tolist():
                    self._keep_final(game)
        longest = self.steps.max()
        if longest >= self._patience:
            self._refuse(self.steps == longest, "has not ended", "Give episodes a time limit.")
        if longest == ENDLESS_STEPS and self.spec.horizon is None:
            notice(f"An episode has not ended after {ENDLESS_STEPS:,} steps. Does it have a limit?")
        self._publish(stepped=True)

    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        if situation:
            raise UserError(
                f"{source}: a vector environment has one situation for all games. {_NEEDS_SINGLE}"
            )

    def write_truth(self, out: Floats) -> None:
        if self._truth:
            with self.guard:
                out[:] = np.reshape(self._truth(), out.shape)

    def state(self) -> State | None:
        return None

    def load_state(self, state: State) -> None:
        raise UserError("A vector environment cannot be restored.")

    def render(self, game: int) -> Array:
        if self._parts:
            return np.array(self._frame(self._parts[game]), np.uint8)
        return np.array(self._frame(self.env)[game], np.uint8)

    def close(self) -> None:
        self.env.close()

    def moment(self, game: int) -> str:
        return f" at step {self._batch_steps} of the batch with seed {self._batch_seed}"

    def own_observations(self) -> Sequence[Any]:
        return list(iterate(self.env.observation_space, self._own))

    def own_batch(self) -> Any:
        return self._own

    def live_envs(self) -> Sequence[Any]:
        if not self._parts:
            raise UserError(
                "The teacher asks for `env`, but this vector environment has none for each game. "
                f"Make the teacher batched, and it gets the whole. Or: {_NEEDS_SINGLE}"
            )
        return self._parts

    def live_batch(self) -> Any:
        return self.env

    def _batched_hook(self, name: str) -> Any:
        if (whole := method(self.env, name)) or not self._is_gymnasiums:
            return whole
        core = self.env.unwrapped
        return (lambda: core.call(name)) if all(core.call("has_wrapper_attr", name)) else None

    def _keep(self, games: Ints, playing: Array | None = None) -> None:
        for piece, column in zip(self.observation_codec.pieces, self._columns, strict=True):
            column[games] = np.asarray(piece.pick(self._own))[games]
        needed = games[~self.filler[games] if playing is None else playing]
        if self.spec.masked and len(needed):
            masks = find_mask(self._masks, self._own, self._info)
            if isinstance(masks, np.ndarray) and masks.dtype != object:
                self.allowed[needed] = masks.reshape(self.allowed.shape)[needed]
            else:
                for game in needed:
                    self.allowed[game] = flat_mask(masks[game], self.allowed.shape[1])

    def _keep_final(self, game: int) -> None:
        if "final_obs" not in self._info:
            raise UserError(
                "In the SAME_STEP autoreset mode, step() must give info['final_obs'] "
                "for the games that end."
            )
        finals = self._info["final_obs"]
        for piece, column in zip(self.observation_codec.pieces, self._columns, strict=True):
            # Gymnasium lists whole observations; a native environment may stack them instead.
            listed = isinstance(finals, np.ndarray | list)
            column[game] = piece.pick(finals[game]) if listed else piece.pick(finals)[game]
