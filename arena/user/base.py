"""What single and vector environments share: their description, and checks on what they return."""

import functools
import hashlib
import json
import logging
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from ..errors import UserError
from ..world import ActionSpec, Array, World, WorldSpec
from .codec import ActionCodec, ObservationCodec, is_text, leaves, to_json
from .guard import Guard
from .hooks import hook, layers, time_limit

# An episode with no declared time limit is taken to be endless after this many steps.
ENDLESS_STEPS = 10_000


@functools.cache
def notice(message: str) -> None:
    """Say something once, however many worlds are made."""
    logging.getLogger("tutelage").warning(message)


def make_codecs(
    observation_space: spaces.Space[Any], action_space: spaces.Space[Any]
) -> tuple[ObservationCodec, ActionCodec]:
    codecs = ObservationCodec.of(observation_space), ActionCodec.of(action_space)
    for path, leaf in leaves(observation_space):
        if is_text(leaf):
            notice(f"The student will not see '{'.'.join(map(str, path))}': it is text.")
    if isinstance(action_space, spaces.Box) and not action_space.is_bounded():
        notice(
            f"The action space is unbounded, so actions will run from {codecs[1].low} to "
            f"{codecs[1].high}. Give the Box finite bounds to choose the range."
        )
    return codecs


class UserWorld(World):
    """A user's games. Teachers read them in the user's own terms, through the methods below."""

    def __init__(
        self,
        env: Any,
        size: int,
        own_spaces: tuple[spaces.Space[Any], spaces.Space[Any]],
        actions: ActionSpec,
        *,
        masked: bool,
        truth_size: int,
        restartable: bool,
    ) -> None:
        self.observation_space, self.action_space = own_spaces
        self.observation_codec, self.action_codec = make_codecs(*own_spaces)
        described = to_json(self.observation_codec, self.action_codec)
        pieces = self.observation_codec.pieces
        fields = {p.name: (p.size,) if p.kind == "choices" else p.shape for p in pieces}
        if followed := len(self.observation_codec.followed):
            fields["(change)"] = (followed,)
        spec = WorldSpec(
            name=env.unwrapped.spec.id if env.unwrapped.spec else type(env.unwrapped).__name__,
            version=hashlib.sha256(json.dumps(described).encode()).hexdigest()[:8],
            observation_size=self.observation_codec.size,
            actions=actions,
            fields=fields,
            truth_size=truth_size,
            horizon=time_limit(env),
            scaled=all(piece.kind == "choices" for piece in pieces),
            masked=masked,
            restartable=restartable,
            spaces=described,
        )
        super().__init__(spec, size)
        self.drills = hook(env, "drills") or {}
        self.steps_per_second = env.metadata.get("render_fps") or 30
        self.seeds = np.zeros(size, np.int64)
        self.steps = np.zeros(size, np.int64)
        self.guard = Guard("The environment", self.moment)
        # Observations are copied here at once, since environments reuse their buffers.
        self._columns = [
            np.zeros((size, *p.shape), np.int64 if p.kind == "choices" else np.float32)
            for p in pieces
        ]
        self._firsts = actions.firsts
        self._games = np.arange(size)[:, None]
        # Blame for a bad value goes to the outermost step() that is not Gymnasium's own.
        self._their_step = next(
            (
                type(layer).step
                for layer in layers(env)
                if not type(layer).step.__module__.startswith("gymnasium.")
            ),
            type(env.unwrapped).step,
        )

    @abstractmethod
    def own_observations(self) -> Sequence[Any]:
        """Each game's observation as its environment gave it."""

    @abstractmethod
    def own_batch(self) -> Any:
        """The same, stacked as a Gymnasium vector environment would."""

    @abstractmethod
    def live_envs(self) -> Sequence[Any]:
        """Each game's environment."""

    def live_batch(self) -> Any:
        """What a batched teacher gets as `env`."""
        return self.live_envs()

    def moment(self, game: int) -> str:
        return f" at step {self.steps[game]} of the episode with seed {self.seeds[game]}"

    def forbidden(self, actions: Array) -> Array:
        """Which games' discrete actions the mask forbids."""
        allowed = self.allowed[self._games, actions + self._firsts]
        return np.asarray(~allowed.all(1) & ~self.filler)

    def _check_actions(self, actions: Array) -> None:
        choices = self.spec.actions.choices
        if actions.shape != (self.size, self.spec.actions.parts):
            raise UserError(
                f"Actions need the shape {(self.size, self.spec.actions.parts)}, "
                f"not {actions.shape}."
            )
        if not choices:
            illegal = ~np.isfinite(actions).all(1)
        else:
            illegal = ((actions < 0) | (actions >= choices)).any(1)
            if self.spec.masked and not illegal.any():
                illegal = self.forbidden(actions)
        if illegal.any():
            game = int(illegal.argmax())
            raise UserError(
                f"The action {actions[game].tolist()} is illegal{self.moment(game)}. "
                f"Keep to {self.action_space}, and to the action mask if there is one."
            )

    def _publish(self, stepped: bool) -> None:
        """Check what the games returned, and fill in `observation`."""
        codec = self.observation_codec
        before = self.observation[:, codec.followed]
        for (piece, place), values in zip(codec.layout, self._columns, strict=True):
            try:
                piece.encode(values, self.observation[:, place])
            except ValueError as error:
                options = values.reshape(self.size, -1) - piece.starts
                outside = ((options < 0) | (options >= piece.counts)).any(1)
                self._refuse(outside, f"gave a bad observation ({error})", "Widen the space.")
        if stepped:
            self.observation[:, codec.seen :] = self.observation[:, codec.followed] - before
        self.observation[self.steps == 0, codec.seen :] = 0
        if not np.isfinite(self.observation).all():
            bad = ~np.isfinite(self.observation).all(1)
            self._refuse(bad, "gave an observation that is not finite", "Look for NaN or inf.")
        if not np.isfinite(self.reward).all():
            bad = ~np.isfinite(self.reward)
            self._refuse(bad, f"gave the reward {self.reward[bad][0]}", "Rewards must be finite.")
        if self.spec.masked:
            self.allowed[self.terminated | self.truncated | self.filler] = True
            stuck = ~np.logical_or.reduceat(self.allowed, self._firsts, axis=1).all(1)
            if stuck.any():
                self._refuse(stuck, "allows no action", "Allow one, or end the episode.")

    def _refuse(self, games: Array | np.bool_, problem: str, cure: str) -> None:
        raise self.guard.fault(int(games.argmax()), problem, self._their_step, cure)

    def _frame(self, env: Any) -> Any:
        """What `env.render()` gives in the rgb_array mode, also if it was made with no mode."""
        core = env.unwrapped
        mode = core.render_mode
        with Guard("Rendering the environment"):
            if mode is None and "rgb_array" in env.metadata.get("render_modes", ()):
                core.render_mode = "rgb_array"
            try:
                frame = env.render() if core.render_mode == "rgb_array" else None
            finally:
                core.render_mode = mode
        if frame is None:
            raise UserError(
                f"{self.spec.name} draws no frames. Make it with render_mode='rgb_array', "
                "and have render() return an image."
            )
        return frame
