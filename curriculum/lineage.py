"""A lineage: short lives of decaying plasticity, each passing a little advice to the next."""

import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from ..arena.errors import UserError
from ..arena.seeds import Purpose, episode_seeds
from ..arena.settings import Settings
from ..arena.world import Array, History, Ints, Start, State, World
from .base import Outcome
from .memory import BestEpisodes, Episode, Ties, require_replays
from .skippable import Bar, Skippable

LABEL = "advice"


class LineageSettings(Settings):
    # They share the budget; 1 is the long-life control.
    lives: int = Field(default=5, ge=1, le=1000)
    # What a life begins with. All but "advice" are controls; "weights" keeps the student.
    inherit: Literal["advice", "weights", "nothing", "random"] = "advice"
    cap: int = Field(default=100, ge=1, le=1_000_000)  # pairs for a table, steps for a network
    sequence: int = Field(default=25, ge=1)  # the most steps in one of a network's sequences
    episodes: int = Field(default=3, ge=1, le=1000)  # how many of a life's best are kept
    ties: Ties = "earliest"
    half_life: float = Field(default=1 / 3, gt=0)  # of plasticity, as a share of one life


class Lineage(Skippable):
    """Remembers a life's best episodes. The trainer replaces the student.

    At each birth, the first included, the trainer takes the advice (`pairs` or `sequences`), calls
    `begin_life`, and makes a fresh student unless `keeps_weights`.
    """

    wants_moves = True

    def __init__(self, settings: LineageSettings, world: World) -> None:
        self.settings = settings
        self.spec = world.spec
        if settings.inherit in ("advice", "random"):
            require_replays(world.spec, "A lineage's advice")
        if settings.inherit == "random" and world.spec.masked:
            raise UserError(
                f"Random advice could be illegal in {world.spec.name}, which masks its actions. "
                "Use inherit = 'nothing' as the control."
            )
        self.best = BestEpisodes(settings.episodes, settings.ties)
        self.born = 0  # lives begun so far

    @property
    def keeps_weights(self) -> bool:
        return self.settings.inherit == "weights"

    def birth_due(self, progress: float) -> bool:
        return self.born < self.settings.lives and progress >= self.born / self.settings.lives

    def begin_life(self) -> None:
        self.born += 1
        self.best.episodes.clear()

    def plasticity(self, progress: float) -> float:
        """The factor on learning and exploration: 1 at birth, then halving with age."""
        age = max(progress * self.settings.lives - (self.born - 1), 0)
        return float(2 ** (-age / self.settings.half_life))

    def bar(self, progress: float) -> Bar:
        return self.best.bar()

    def hear(self, outcome: Outcome) -> None:
        self.best.offer(outcome)

    def pairs(self, states: Ints, rng: np.random.Generator) -> Ints:
        """A table's advice: distinct rows of (state, action). Random ones lie among `states`."""
        cap = self.settings.cap
        if self.settings.inherit == "random":
            every = list(itertools.product(states, range(self.spec.actions.choices[0])))
            return rng.permutation(np.array(every))[:cap]
        pairs: dict[tuple[int, int], None] = {}
        for episode in self._advisers():
            assert episode.positions is not None
            moves = zip(episode.positions.tolist(), episode.actions[:, 0].tolist(), strict=True)
            pairs.update(dict.fromkeys(moves))
        return np.array(list(pairs)[:cap], np.int64).reshape(-1, 2)

    def sequences(self, rng: np.random.Generator) -> list[Start]:
        """A network's advice: starts whose watched steps, `cap` at most in all, are to be cloned.

        An episode may end on the last watched step, and a random sequence's even sooner.
        """
        if self.settings.inherit == "random":
            return self._random_sequences(rng)
        starts, left = [], self.settings.cap
        for episode in self._advisers():
            for end, length in _rewarding_stretches(episode, self.settings.sequence):
                if left:
                    starts.append(episode.start_at(end, min(length, left), LABEL))
                    left -= min(length, left)
        return starts

    def _advisers(self) -> list[Episode]:
        return self.best.episodes if self.settings.inherit == "advice" else []

    def _random_sequences(self, rng: np.random.Generator) -> list[Start]:
        spec, cap = self.spec.actions, self.settings.cap
        actions: Array
        if spec.dials:
            actions = rng.uniform(-1, 1, (cap, spec.dials)).astype(np.float32)
        else:
            actions = rng.integers(spec.choices, size=(cap, spec.parts))
        pieces = np.split(actions, range(self.settings.sequence, cap, self.settings.sequence))
        seeds = episode_seeds(rng, Purpose.TRAINING, len(pieces)).tolist()
        return [
            Start(seed, history=History(seed, piece, len(piece)), label=LABEL)
            for seed, piece in zip(seeds, pieces, strict=True)
        ]

    def state(self) -> State:
        return {"best": self.best.state(), "born": self.born}

    def load_state(self, state: State) -> None:
        self.best.load_state(state["best"])
        self.born = state["born"]


def _rewarding_stretches(episode: Episode, longest: int) -> Iterator[tuple[int, int]]:
    """The (end, length) of stretches that lead up to the biggest rewards, and do not overlap."""
    rewards = episode.rewards
    # A reward stands out against the episode's usual one, which may be a cost or a wage.
    usual = np.median(rewards)
    peaks = [int(step) for step in np.argsort(-rewards, kind="stable") if rewards[step] > usual]
    if not peaks and episode.total_reward:  # paid or charged evenly: every step is as good
        peaks = list(range(len(rewards) - 1, -1, -1))
    free = np.ones(len(rewards), bool)
    for peak in peaks:
        first = peak + 1
        while first > max(peak + 1 - longest, 0) and free[first - 1]:
            first -= 1
        # Pay that trickles in after a big reward would use up the cap on scraps of a step or two.
        if first == 0 or peak + 1 - first >= longest / 2:
            free[first : peak + 1] = False
            yield peak + 1, peak + 1 - first
