"""The self-coach: practice starts taken from the student's own best episodes, with no teacher."""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from ..arena.settings import Settings
from ..arena.world import Start, State, World
from .base import Outcome
from .memory import BestEpisodes, require_replays
from .skippable import EVERY_EPISODE, NO_EPISODE, Bar, Skippable

LABEL = "coach"


class CoachSettings(Settings):
    share: float = Field(default=0.75, gt=0, le=1)  # of the episodes
    # Whole games only, after this share of the budget.
    until: float = Field(default=0.4, gt=0, le=1)
    anneal: bool = False  # let the share fall in a straight line, to 0 at `until`
    episodes: int = Field(default=10, ge=1, le=1000)  # how many of the best are kept
    watched: int = Field(default=32, ge=0)  # steps before a start that rebuild the student's memory
    # Steps in a practice; by default to the game's end.
    limit: int | None = Field(default=None, ge=1)


class Coach(Skippable):
    """Restarts in a state where states can be listed, and elsewhere by replaying the way there.

    With `watch_all`, players see the whole way, for a teacher that cannot join an episode midway.
    """

    wants_moves = True

    def __init__(self, settings: CoachSettings, world: World, watch_all: bool = False) -> None:
        require_replays(world.spec, "The self-coach")
        self.settings, self.watch_all = settings, watch_all
        self.best = BestEpisodes(settings.episodes)
        self.visited = np.zeros(world.spec.states, bool)
        self.worst_reward = math.inf
        self._states: list[tuple[int, int]] | None = None  # made when first needed

    def idle(self, progress: float) -> bool:
        return progress >= self.settings.until

    def bar(self, progress: float) -> Bar:
        if self.idle(progress):
            return NO_EPISODE
        return EVERY_EPISODE if self._all_alike() else self.best.bar()

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        settings = self.settings
        if self.idle(progress) or not self.best.episodes:
            return start
        fading = 1 - progress / settings.until if settings.anneal else 1
        if rng.random() >= settings.share * fading:
            return start
        practice = self._state_start(start, rng) if len(self.visited) else self._moment_start(rng)
        return replace(practice, limit=settings.limit)

    def hear(self, outcome: Outcome) -> None:
        if self._all_alike():
            self.worst_reward = min(self.worst_reward, float(outcome.total_reward))
            if len(self.visited):
                self.visited[outcome.positions] = True
        if self.best.offer(outcome):
            self._states = None

    def _all_alike(self) -> bool:
        """Until one episode beats another, no state is better to practise from than any other."""
        return self.best.best_reward <= self.worst_reward

    def _state_start(self, start: Start, rng: np.random.Generator) -> Start:
        if self._all_alike():
            visited = np.flatnonzero(self.visited)
            state, situation = int(visited[rng.integers(len(visited))]), start.situation
        else:
            states = self._distinct_states()
            state, rank = states[rng.integers(len(states))]
            situation = self.best.episodes[rank].situation
        return Start(start.seed, situation, state, label=LABEL)

    def _distinct_states(self) -> list[tuple[int, int]]:
        """Each state that a kept episode acted from, with the rank of the best that did."""
        if self._states is None:
            ranks: dict[int, int] = {}
            for rank, episode in enumerate(self.best.episodes):
                assert episode.positions is not None
                for state in episode.positions.tolist():
                    ranks.setdefault(state, rank)
            self._states = list(ranks.items())
        return self._states

    def _moment_start(self, rng: np.random.Generator) -> Start:
        episode = self.best.episodes[rng.integers(len(self.best.episodes))]
        moment = int(rng.integers(len(episode.actions)))
        return episode.start_at(moment, moment if self.watch_all else self.settings.watched, LABEL)

    def state(self) -> State:
        worst = np.array([self.worst_reward])  # JSON has no infinity
        return {"best": self.best.state(), "visited": self.visited.copy(), "worst": worst}

    def load_state(self, state: State) -> None:
        self.best.load_state(state["best"])
        self.visited = np.array(state["visited"], bool)
        self.worst_reward = float(state["worst"][0])
        self._states = None
