"""Translates between users' Gymnasium spaces and our flat observations and actions.

Both codecs are plain data, saved with the student, so that it can play without the environment.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from gymnasium import spaces

from ..errors import UserError
from ..world import Array, Floats, Ints, WorldSpec

MAX_OBSERVATION_SIZE = 65_536
MAX_ACTION_OPTIONS = 8_192
# A grid of whole numbers with up to this many cells is a map of codes; a larger one, a picture.
MAX_MAP_CELLS = 400
MAX_CODES = 256
MIN_PICTURE_SIDE = 16
# Arrays of up to this many numbers are also shown as their change since the last step.
MAX_FOLLOWED = 256

Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Piece:
    """One array of the user's observation, found by following `path` through dicts and tuples."""

    path: Path
    shape: tuple[int, ...]
    # Choices become one-hot. The rest keep their values; the student's encoder tells them apart.
    kind: Literal["numbers", "choices", "map", "picture"] = "numbers"
    counts: tuple[int, ...] = ()  # of each choice's options, or of a map's codes
    starts: tuple[int, ...] = ()  # the lowest of them

    @property
    def name(self) -> str:
        return ".".join(map(str, self.path)) or "observation"

    @property
    def size(self) -> int:
        return sum(self.counts) if self.kind == "choices" else math.prod(self.shape)

    @cached_property
    def offsets(self) -> Array:
        """Where each choice's one-hot block begins."""
        return np.cumsum((0, *self.counts[:-1]))

    def pick(self, observation: Any) -> Any:
        for key in self.path:
            observation = observation[key]
        return observation

    def encode(self, values: Array, out: Floats) -> None:
        values = values.reshape(len(out), -1)
        if self.kind != "choices":
            out[:] = values
            return
        options = values.astype(np.int64) - self.starts
        if (outside := (options < 0) | (options >= self.counts)).any():
            raise ValueError(f"{self.name} is {values[outside][0]:g}, which is outside its space")
        out[:] = 0
        np.put_along_axis(out, options + self.offsets, 1, axis=1)

    def decode(self, flat: Floats) -> Array:
        if self.kind == "choices":
            blocks = np.split(flat, self.offsets[1:], axis=1)
            options: Array = np.stack([block.argmax(1) for block in blocks], axis=1) + self.starts
            return options.reshape(-1, *self.shape)
        return flat.reshape(-1, *self.shape)


@dataclass(frozen=True)
class ObservationCodec:
    """The flat observation is each piece in turn, and then how its numbers have just changed.

    A network is slow to find a speed in the small difference between two positions, so it is
    given the difference, which the normaliser then magnifies.
    """

    pieces: tuple[Piece, ...]

    @classmethod
    def of(cls, space: spaces.Space[Any]) -> Self:
        codec = cls(tuple(_piece(path, leaf) for path, leaf in leaves(space) if not is_text(leaf)))
        if not codec.seen:
            raise UserError("The observation holds no numbers. Give the student something to see.")
        if codec.seen > MAX_OBSERVATION_SIZE:
            raise UserError(
                f"The observation comes to {codec.seen:,} numbers, over the limit of "
                f"{MAX_OBSERVATION_SIZE:,}. Shrink it; for images see "
                "gymnasium.wrappers.ResizeObservation."
            )
        return codec

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        return cls(tuple(Piece(**_tuples(piece)) for piece in saved["observation"]))

    @cached_property
    def seen(self) -> int:
        """The columns that the pieces fill."""
        return sum(piece.size for piece in self.pieces)

    @cached_property
    def followed(self) -> Ints:
        """Those of them whose change comes after."""
        columns = [
            column
            for piece, place in self.layout
            if piece.kind == "numbers" and piece.size <= MAX_FOLLOWED
            for column in range(place.start, place.stop)
        ]
        return np.array(columns, np.int64)

    @property
    def size(self) -> int:
        return self.seen + len(self.followed)

    @cached_property
    def layout(self) -> list[tuple[Piece, slice]]:
        """Each piece, with its columns in the flat observation."""
        ends = np.cumsum([piece.size for piece in self.pieces]).tolist()
        return [(p, slice(end - p.size, end)) for p, end in zip(self.pieces, ends, strict=True)]

    def encode_episode(self, observations: Any, steps: int) -> Floats:
        """An episode's observations, stacked along time, as [steps, size]."""
        out = np.zeros((steps, self.size), np.float32)
        for piece, place in self.layout:
            piece.encode(np.asarray(piece.pick(observations)), out[:, place])
        out[1:, self.seen :] = np.diff(out[:, self.followed], axis=0)
        return out

    def encode_one(self, observation: Any) -> Floats:
        """A first observation as a batch [1, size]."""
        for piece in self.pieces:
            shape = np.shape(piece.pick(observation))
            if math.prod(shape) != math.prod(piece.shape):
                raise ValueError(f"{piece.name} has the shape {shape}, not {piece.shape}")
        return self.encode_episode(observation, 1)


@dataclass(frozen=True)
class ActionCodec:
    """Discrete parts count from `low`. Continuous ones map [-1, 1] onto [low, high]."""

    shape: tuple[int, ...]
    dtype: str
    low: tuple[float, ...]
    high: tuple[float, ...] = ()
    choices: tuple[int, ...] = ()

    @classmethod
    def of(cls, space: spaces.Space[Any]) -> Self:
        if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
            counts, starts = _options(space)
            codec = cls(space.shape or (), str(space.dtype), starts, choices=counts)
        elif isinstance(space, spaces.Box) and space.dtype.kind == "f":
            low, high = space.low.ravel(), space.high.ravel()
            # An open side lies 2 from the other; with both open, that makes [-1, 1].
            low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 2, -1))
            high = np.where(np.isfinite(high), high, low + 2)
            codec = cls(space.shape, str(space.dtype), tuple(low.tolist()), tuple(high.tolist()))
        else:
            raise UserError(
                f"The action space {space} is a {type(space).__name__} that Tutelage cannot play. "
                "Use Discrete, MultiDiscrete or a Box of floats; "
                "gymnasium.wrappers.TransformAction can translate."
            )
        if not 0 < (options := sum(codec.choices) or len(codec.low)) <= MAX_ACTION_OPTIONS:
            raise UserError(
                f"The action space has {options:,} options; the limit is {MAX_ACTION_OPTIONS:,}. "
                "Split the choice into parts with MultiDiscrete."
            )
        return codec

    @classmethod
    def of_world(cls, spec: WorldSpec) -> Self:
        """In a built-in world, actions need no translation."""
        if spec.spaces:
            return cls(**_tuples(spec.spaces["action"]))
        parts, choices = spec.actions.parts, spec.actions.choices
        if not choices:
            return cls((parts,), "float32", (-1,) * parts, (1,) * parts)
        return cls((parts,) if parts > 1 else (), "int64", (0,) * parts, choices=choices)

    @cached_property
    def _low(self) -> Array:
        return np.array(self.low)

    @cached_property
    def _half_range(self) -> Array:
        return np.asarray(np.subtract(self.high, self.low) / 2)

    def decode(self, actions: Array) -> Array:
        """Our actions [games, parts] as a new array of the user's [games, *shape]."""
        if not self.choices:
            actions = (np.clip(actions, -1, 1) + 1) * self._half_range
        return np.asarray(actions + self._low, self.dtype).reshape(-1, *self.shape)

    def split(self, actions: Array) -> list[Any]:
        """The same, one action for each game. A Discrete action is a Python int."""
        raw = self.decode(actions)
        return raw.tolist() if self.choices and not self.shape else list(raw)

    def encode(self, raw: Any, games: int) -> Array:
        """The user's actions as ours [games, parts]. ValueError unless they are in the space.

        Continuous actions are clipped instead, as environments commonly do.
        """
        values = np.asarray(raw)
        if values.dtype.kind not in "biuf" or values.size != games * len(self.low):
            raise ValueError("not an action")
        values = values.reshape(games, -1) - self._low
        if not np.isfinite(values).all():
            raise ValueError("not finite")
        if not self.choices:
            turned = values / np.maximum(self._half_range, 1e-30) - 1
            return np.asarray(np.clip(turned, -1, 1), np.float32)
        options = np.asarray(values, np.int64)
        if ((options != values) | (options < 0) | (options >= self.choices)).any():
            raise ValueError("not among the options")
        return options


def to_json(observations: ObservationCodec, actions: ActionCodec) -> dict[str, Any]:
    """What `WorldSpec.spaces` holds."""
    return {
        "observation": [_lists(asdict(piece)) for piece in observations.pieces],
        "action": _lists(asdict(actions)),
    }


def leaves(space: spaces.Space[Any], path: Path = ()) -> Iterator[tuple[Path, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            yield from leaves(inner, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, inner in enumerate(space.spaces):
            yield from leaves(inner, (*path, index))
    else:
        yield path, space


def is_text(space: spaces.Space[Any]) -> bool:
    return space.dtype is not None and space.dtype.kind in "US"


def _piece(path: Path, space: spaces.Space[Any]) -> Piece:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Piece(path, space.shape or (), "choices", *_options(space))
    if isinstance(space, spaces.MultiBinary):
        return Piece(path, space.shape)
    if not isinstance(space, spaces.Box):
        raise UserError(
            f"{Piece(path, ()).name} is a {type(space).__name__} space, which Tutelage cannot "
            "read. Use Box, Discrete, MultiDiscrete or MultiBinary, or a Dict or Tuple of them."
        )
    if len(space.shape) in (2, 3) and (size := math.prod(space.shape)):
        sides = sorted(space.shape)[-2:]
        if math.prod(sides) > MAX_MAP_CELLS and sides[0] >= MIN_PICTURE_SIDE:
            return Piece(path, space.shape, "picture")
        if space.dtype.kind in "iu" and size <= 4 * MAX_MAP_CELLS:
            low, high = int(space.low.min()), int(space.high.max())
            if 2 < high - low + 1 <= MAX_CODES:
                return Piece(path, space.shape, "map", (high - low + 1,), (low,))
    return Piece(path, space.shape)


def _options(space: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    counts = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return tuple(np.ravel(counts).tolist()), tuple(np.ravel(space.start).tolist())


def _lists(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: list(v) if isinstance(v, tuple) else v for key, v in values.items()}


def _tuples(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(v) if isinstance(v, list) else v for key, v in values.items()}
