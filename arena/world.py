"""The batched interface that every world has, and the one that every player has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import UserError
from .mirror import Mirror

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# What a checkpoint holds: dicts and lists of arrays and JSON values.
State = dict[str, Any]

MAX_GAMES = 65_536


@dataclass(frozen=True)
class ActionSpec:
    """What a player may do. A batch of actions has the shape [games, parts].

    Discrete parts are int64 counted from 0. Continuous ones are float32 in [-1, 1].
    """

    choices: tuple[int, ...] = ()  # the number of options in each discrete part
    dials: int = 0  # the number of continuous parts; a world has one kind or the other
    names: tuple[str, ...] = ()  # of all options in order, or of the dials
    # Options by purpose. Probes read "hold" and "move"; a world may add others.
    groups: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    @property
    def parts(self) -> int:
        return self.dials or len(self.choices)

    @property
    def firsts(self) -> Ints:
        """Where each discrete part begins among all options."""
        return np.cumsum((0, *self.choices[:-1]))

    def best(self, merit: Array) -> Array:
        """The actions [games, parts] whose options have most `merit` [games, options]."""
        parts = np.split(merit, self.firsts[1:], axis=1)
        return np.column_stack([part.argmax(axis=1) for part in parts])

    def zeros(self, *leading: int) -> Array:
        return np.zeros((*leading, self.parts), np.float32 if self.dials else np.int64)

    def checked(self, actions: Array, games: int) -> Array:
        """Discrete actions in the form that kernels take. Kernels check nothing themselves."""
        if actions.shape != (games, self.parts) or actions.dtype.kind not in "iu":
            raise UserError(
                f"Actions must be whole numbers in the shape {(games, self.parts)}, "
                f"not {actions.dtype} in the shape {actions.shape}."
            )
        actions = np.ascontiguousarray(actions, np.int64)
        # Seen as unsigned, a negative action is a huge one.
        illegal = actions.view(np.uint64) >= np.array(self.choices, np.uint64)
        if np.count_nonzero(illegal):
            game, part = np.argwhere(illegal)[0]
            raise UserError(
                f"Action {actions[game, part]} is not one of 0 to {self.choices[part] - 1}."
            )
        return actions


@dataclass(frozen=True)
class WorldSpec:
    """What a student has to know about a world. It is saved with the student."""

    name: str
    version: str  # changes with the rules or the sensor
    observation_size: int
    actions: ActionSpec
    # The pieces of the flat observation, in order, each with its shape.
    fields: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    truth_size: int = 0  # floats of true state, for the critic and the audit
    horizon: int | None = None  # the time limit in steps, where it is known
    score_steps: int | None = None  # the score is reward per this many steps; None: per episode
    scaled: bool = True  # observations are already of order 1 and need no normaliser
    masked: bool = False  # `World.allowed` is in use
    states: int = 0  # the number of states, where they can be listed
    restartable: bool = True  # any one game can be reset at any time, from a seed
    # A user's own Gymnasium spaces as JSON values, from which `user.codec` is rebuilt.
    spaces: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """The way to a moment in an earlier episode: its seed, and the actions up to that moment."""

    seed: int
    actions: Array  # [steps, parts]
    # The last this many are replayed by the rollout, so that players rebuild their memory.
    # The world itself skips through those before them.
    watched: int = 0

    @property
    def skipped(self) -> Array:
        return self.actions[: len(self.actions) - self.watched]


@dataclass(frozen=True)
class Start:
    """Where an episode begins. Rules, prices and the sensor are out of its reach."""

    seed: int  # below 2**63
    situation: Mapping[str, Any] = field(default_factory=dict)  # empty: the full game
    state: int | None = None  # begin in this state, in a world whose states can be listed
    history: History | None = None  # begin where this ends; the game is made from its seed
    opening: int = 0  # the teacher plays this many steps before the student takes over
    limit: int | None = None  # the rollout cuts the episode after this many steps
    label: str = ""  # the rung or drill that chose it


class World(ABC):
    """A batch of games. The arrays below are buffers: the next step or reset overwrites them.

    Nothing resets by itself. After a step that ends a game, `observation` holds its final
    observation, and the caller resets it before the next step.
    """

    # Starts that practise one skill, by name: each is a situation.
    drills: Mapping[str, Mapping[str, Any]] = {}
    mirror: Mirror | None = None  # where swapping left and right gives the same game
    steps_per_second: float = 10  # the pace at which people watch it

    def __init__(self, spec: WorldSpec, size: int) -> None:
        self.spec = spec
        self.size = size
        self.observation: Floats = np.zeros((size, spec.observation_size), np.float32)
        self.reward: Floats = np.zeros(size, np.float32)
        self.terminated: Flags = np.zeros(size, bool)
        self.truncated: Flags = np.zeros(size, bool)
        # Which options are legal now, if `spec.masked`.
        self.allowed: Flags = np.ones((size, sum(spec.actions.choices)), bool)
        # Each game's state by number, if `spec.states`.
        self.position: Ints = np.zeros(size, np.int64)
        # Games whose next step only begins their episode and ignores its action, as in
        # Gymnasium's NEXT_STEP mode. That step reaches no loss and no statistic.
        self.filler: Flags = np.zeros(size, bool)

    @abstractmethod
    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        """Begin new episodes in `games`, and fill in their observations."""

    @abstractmethod
    def step(self, actions: Array) -> None:
        """Advance every game by one decision. Illegal actions raise `UserError`."""

    @abstractmethod
    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        """Raise `UserError`, naming `source` and the reason, unless a start may ask for this."""

    @abstractmethod
    def state(self) -> State | None:
        """A copy of all games, or None if this world cannot be saved."""

    @abstractmethod
    def load_state(self, state: State) -> None:
        """Go back to a `state()`, buffers included."""

    @abstractmethod
    def render(self, game: int) -> Array:
        """One game as an RGB image [height, width, 3]."""

    def write_truth(self, out: Floats) -> None:  # noqa: B027
        """Fill `out` [games, truth_size] with the true state, scaled to order 1."""

    def luck(self, truth: Floats) -> Flags:
        """Which steps between rows of `truth` [time, games, size] held a big draw of chance."""
        return np.zeros_like(truth[1:, :, 0], bool)

    def expecting(self) -> World:
        """Games like these, not yet begun, whose `expected_pay` is less noisy than their reward."""
        return self

    def expected_pay(
        self, truth: Floats, reward: Floats, ended: Flags, discount: float
    ) -> tuple[Floats, Flags]:
        """For each step between rows of `truth`: what to learn from, and whether it is void.

        A void step teaches nothing, and no credit passes back through it.
        """
        return reward, np.zeros_like(ended)

    def ledger(self, games: Ints) -> dict[str, Array]:
        """Named totals of these games' episodes so far."""
        return {}

    def summarise(self, totals: Mapping[str, float], steps: int) -> dict[str, float]:
        """Figures to report, from ledgers summed over episodes of `steps` steps in all."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Release whatever the games hold."""


class Player(ABC):
    """Chooses actions for a batch of games, also while somebody else is playing them."""

    @abstractmethod
    def decide(self, observation: Floats, last_action: Array) -> Array:
        """Called once before each step. The result may be a buffer that the next call reuses.

        `last_action` is the action really taken; it means nothing in a game that has just begun.
        """

    def begin(self, games: Ints, seeds: Ints) -> None:  # noqa: B027
        """New episodes begin in `games`: forget them. `seeds` are for the player's own dice."""

    def state(self) -> State | None:
        """A copy of all that the player remembers, or None if it cannot be saved."""
        return {}

    def load_state(self, state: State) -> None:  # noqa: B027
        """Go back to a `state()`."""


# Makes a world of so many games, and a player for a world.
WorldMaker = Callable[[int], World]
PlayerMaker = Callable[[World], Player]
