"""A student's best episodes, from which the self-coach and the lineage both draw."""

import bisect
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ..arena.errors import UserError
from ..arena.world import Array, Floats, History, Ints, Start, State, WorldSpec
from .base import Outcome
from .skippable import EVERY_EPISODE, Bar

Ties = Literal["earliest", "shortest"]


@dataclass(frozen=True)
class Episode:
    """Enough to play an episode again, move by move."""

    seed: int
    situation: dict[str, Any]
    first_state: int | None
    total_reward: float
    actions: Array
    rewards: Floats
    positions: Ints | None

    def start_at(self, moment: int, watched: int, label: str) -> Start:
        """A start after `moment` of its steps, the last `watched` of which players see."""
        history = History(self.seed, self.actions[:moment], min(watched, moment))
        return Start(self.seed, self.situation, self.first_state, history, label=label)


class BestEpisodes:
    """The episodes with the highest undiscounted return, best first."""

    def __init__(self, capacity: int, ties: Ties = "earliest") -> None:
        self.capacity = capacity
        self.ties = ties
        self.episodes: list[Episode] = []

    @property
    def best_reward(self) -> float:
        return self.episodes[0].total_reward if self.episodes else -math.inf

    def bar(self) -> Bar:
        if len(self.episodes) < self.capacity:
            return EVERY_EPISODE
        last = self.episodes[-1]
        return Bar(last.total_reward, len(last.actions) if self.ties == "shortest" else 0)

    def offer(self, outcome: Outcome) -> bool:
        """Keep a copy of this episode if it is among the best, and say whether it was."""
        start, bar = outcome.start, self.bar()
        clears = (outcome.total_reward, -outcome.steps) > (bar.reward, -bar.steps)
        if not clears or not _comparable(outcome):
            return False
        assert outcome.actions is not None and outcome.rewards is not None
        episode = Episode(
            int(start.seed),
            dict(start.situation),
            start.state,
            float(outcome.total_reward),
            np.array(outcome.actions),
            np.array(outcome.rewards),
            None if outcome.positions is None else np.array(outcome.positions),
        )
        bisect.insort(self.episodes, episode, key=self._rank)
        del self.episodes[self.capacity :]
        return True

    def _rank(self, episode: Episode) -> tuple[float, int]:
        return -episode.total_reward, len(episode.actions) if self.ties == "shortest" else 0

    def state(self) -> State:
        return {"episodes": [dict(vars(episode)) for episode in self.episodes]}

    def load_state(self, state: State) -> None:
        self.episodes = [Episode(**fields) for fields in state["episodes"]]


def _comparable(outcome: Outcome) -> bool:
    """Whether the student itself played from the episode's first step to the game's own end.

    A fragment's return says little beside a whole game's. In a game of penalties it would win.
    """
    start = outcome.start
    cut_short = start.limit is not None and not outcome.terminated
    return outcome.steps > 0 and start.history is None and not start.opening and not cut_short


def require_replays(spec: WorldSpec, purpose: str) -> None:
    if not spec.restartable:
        raise UserError(
            f"{purpose} replays episodes from their seeds, and the games of {spec.name} cannot be "
            "reset one by one. Give --env a single environment rather than a vector one."
        )
