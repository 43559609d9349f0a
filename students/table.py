"""The tabular student, for worlds whose states can be listed. Linear Q is one of its settings."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from ..arena.errors import UserError
from ..arena.settings import Settings
from ..arena.small.base import SmallWorld
from ..arena.world import Array, Floats, Ints, Player, State, World
from .table_rules import KNOBS, PAIR, SEQUEL, TRANSITION, Method, Mind, rehearse

_UNTABLED_RESULTS = 16  # the model's room for each pair, where the rules do not say
_LEARNED = ("knobs", "weights", "experience", "pairs", "sequels", "tried")


class TableSettings(Settings):
    method: Literal["plain", "replay", "dyna", "rmax"] = "plain"
    planning: int = Field(default=20, ge=0)  # extra updates a step; for R-MAX, the most sweeps
    linear: bool = False  # the features are the observation's flags rather than the states
    rate: float = Field(default=0.3, ge=0, le=1)
    discount: float = Field(default=0.99, ge=0, le=1)
    exploration: float = Field(default=0.15, ge=0, le=1)
    exploration_floor: float = Field(default=0, ge=0, le=1)
    exploration_half_life: float | None = Field(default=None, gt=0)  # in steps
    exploration_steps: int | None = Field(
        default=None, gt=0
    )  # or a straight line down to the floor
    initial: float = 0  # for R-MAX, the highest reward / (1 − discount)
    initial_spread: float = Field(default=0, ge=0)  # uniform noise of this width is added
    bonus: float = 0  # over the root of a pair's visits, added to its reward
    advice_value: float = 5  # of the pairs that a lineage advises
    memory: int = Field(default=100_000, ge=1, le=50_000_000)  # transitions kept


def blank_mind(
    settings: TableSettings,
    states: int,
    actions: int,
    rng: np.random.Generator,
    results: int = 1,
    horizon: int = 1,
) -> Mind:
    """A table of zeros, for the kernels. `results` is the model's room for each pair."""
    mind = Mind(
        knobs=np.zeros(1, KNOBS),
        weights=np.zeros((states, actions)),
        active=np.arange(states).reshape(-1, 1),
        potential=np.zeros(states),
        experience=np.zeros(max(settings.memory, horizon), TRANSITION),
        pairs=np.zeros((states, actions), PAIR),
        sequels=np.zeros((states, actions, results), SEQUEL),
        tried=np.zeros(states * actions, np.int64),
    )
    knobs = mind.knobs[0]
    knobs["dice"] = rng.integers(2**63)
    knobs["method"] = Method[settings.method.upper()]
    for name in ("planning", "rate", "discount", "exploration", "exploration_floor", "bonus"):
        knobs[name] = getattr(settings, name)
    knobs["exploration_decay"] = _decay(settings.exploration_half_life)
    if steps := settings.exploration_steps:
        knobs["exploration_fall"] = (settings.exploration - settings.exploration_floor) / steps
    knobs["plasticity"] = knobs["plasticity_decay"] = 1
    return mind


class Table:
    """`potential` [states] shapes the reward. It does not reach scores or the learned model."""

    def __init__(
        self,
        settings: TableSettings,
        world: SmallWorld,
        rng: np.random.Generator,
        potential: Array | None = None,
    ) -> None:
        self.settings = settings
        states, actions = world.spec.states, world.spec.actions.choices[0]
        if potential is not None and np.shape(potential) != (states,):
            raise UserError(f"A potential needs one number for each of the {states:,} states.")
        results = world.tables.chance.shape[2] if world.tables else _UNTABLED_RESULTS
        self.mind = blank_mind(settings, states, actions, rng, results, world.horizon)
        if settings.linear:
            weights = np.zeros((world.spec.observation_size, actions))
            self.mind = self.mind._replace(weights=weights, active=_flags(world))
        if potential is not None:
            self.mind.potential[:] = potential
        self.knobs = self.mind.knobs[0]
        self.begin_life(rng)

    def begin_life(
        self, rng: np.random.Generator, half_life: float | None = None, keep_weights: bool = False
    ) -> None:
        """Age 0 and full plasticity, which then halves every `half_life` steps."""
        mind, knobs, settings = self.mind, self.knobs, self.settings
        knobs["plasticity"], knobs["plasticity_decay"] = 1, _decay(half_life)
        knobs["age"] = knobs["tried"] = 0
        mind.pairs[...] = mind.sequels[...] = 0
        if not keep_weights:
            noise = settings.initial_spread * rng.random(mind.weights.shape)
            mind.weights[...] = (settings.initial + noise) / mind.active.shape[1]

    def advise(self, pairs: Ints) -> None:
        """Give these rows of (state, action) the advice value."""
        active = self.mind.active
        worth = self.settings.advice_value / active.shape[1]
        self.mind.weights[active[pairs[:, 0]], pairs[:, 1:]] = worth

    def rehearse(self, transitions: Array) -> None:
        """One update on each of these, which `recent` gave for the same world."""
        states, actions = self.mind.pairs.shape
        for name, count in (("state", states), ("successor", states), ("action", actions)):
            if not np.all((transitions[name] >= 0) & (transitions[name] < count)):
                raise UserError("These transitions come from another world.")
        rehearse(self.mind, transitions)

    def recent(self, steps: int | None = None) -> Array:
        """This life's last transitions, as far as they are kept, oldest first."""
        age, ring = int(self.knobs["age"]), self.mind.experience
        count = min(age if steps is None else steps, age, len(ring))
        first = (age - count) % len(ring)
        if first + count <= len(ring):
            return ring[first : first + count]
        return ring.take(np.arange(first, first + count), mode="wrap")

    def values(self) -> Array:
        """Q [states, actions]."""
        return np.asarray(self.mind.weights[self.mind.active].sum(axis=1))

    def state(self) -> State:
        return {name: getattr(self.mind, name).view(np.uint8).copy() for name in _LEARNED}

    def load_state(self, state: State) -> None:
        for name in _LEARNED:
            getattr(self.mind, name).view(np.uint8)[...] = state[name]


def _decay(half_life: float | None) -> float:
    return 2 ** (-1 / half_life) if half_life else 1.0


def _flags(world: SmallWorld) -> Ints:
    on = world.observations == 1
    if world.tables is None or np.ptp(on.sum(axis=1)) or world.observations[~on].any():
        raise UserError(
            f"Linear Q needs observations made of flags, as many on in every state, and those of "
            f"{world.spec.name} are not. Leave out 'linear'."
        )
    return np.ascontiguousarray(np.nonzero(on)[1].reshape(len(on), -1))


class TablePlayer(Player):
    """Takes the action of highest value, and of several such the first."""

    def __init__(self, weights: Mapping[str, Array], world: World) -> None:
        shape = (world.spec.states, *world.spec.actions.choices)
        if "values" not in weights or weights["values"].shape != shape:
            raise UserError(f"This table does not fit {world.spec.name}. It may be damaged.")
        self._table, self._world = weights["values"], world
        self._rows = self._table[world.position]

    def decide(self, observation: Floats, last_action: Array) -> Array:
        self._rows = self._table[self._world.position]
        return np.asarray(self._rows.argmax(axis=1)[:, None])

    def probabilities(self) -> Floats:
        """Of each action at the last decision."""
        return np.asarray(np.eye(self._rows.shape[1])[self._rows.argmax(axis=1)], np.float32)

    def values(self) -> Floats:
        return np.asarray(self._rows.max(axis=1), np.float32)
