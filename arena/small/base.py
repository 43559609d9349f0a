"""What all small worlds share: a batch of games over compiled rules."""

import functools
import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import UserError
from ..settings import Settings
from ..world import ActionSpec, Array, Floats, Ints, Start, State, World, WorldSpec
from . import engine
from .engine import Rules
from .tables import Tables


class SmallWorld(World):
    """A subclass gives the rules, each state's observation, its situations and a picture."""

    situation_type: type[Settings] = Settings

    def __init__(
        self,
        name: str,
        size: int,
        rules: Rules,
        *,
        observations: Array,
        actions: Sequence[str],
        horizon: int,
        version: str = "1",
    ) -> None:
        states, width = observations.shape
        choices = ActionSpec((len(actions),), names=tuple(actions))
        spec = WorldSpec(name, version, width, choices, horizon=horizon, states=states)
        super().__init__(spec, size)
        self.rules = rules  # of the full game
        self.horizon = horizon
        self.observations: Floats = observations.astype(np.float32)  # [states, observation size]
        self.live_states: Ints = np.arange(states)  # those that a game can be played from
        self.games: Array = np.zeros(size, engine.DYNAMICS[type(rules)].GAME)
        self._situated = functools.lru_cache(256)(self._situate_json)

    @property
    def tables(self) -> Tables | None:
        """The rules in full, where they are known as tables."""
        return self.rules if isinstance(self.rules, Tables) else None

    def situate(self, situation: Any) -> Rules:
        """The rules with their start changed to suit a `situation_type`."""
        return self.rules

    def rules_for(self, situation: Mapping[str, Any]) -> Rules:
        return self._situated(json.dumps(dict(situation))) if situation else self.rules

    def _situate_json(self, text: str) -> Rules:
        return self.situate(self.situation_type.parse(json.loads(text), "situation"))

    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        parsed = self.situation_type.parse(situation, source)
        try:
            self.situate(parsed)
        except UserError as error:
            raise UserError(f"{source}: {error}") from None

    def begin(self, games: Array, index: int, start: Start) -> None:
        """Put one record of `games` at a start, leaving the buffers as they are."""
        if start.state is not None and not 0 <= start.state < self.spec.states:
            raise UserError(
                f"{self.spec.name} has states 0 to {self.spec.states - 1}, not {start.state}."
            )
        rules, history = self.rules_for(start.situation), start.history
        state = engine.ANY_START if start.state is None else start.state
        engine.begin(rules, games, index, history.seed if history else start.seed, state)
        if history and len(skipped := history.skipped):
            engine.skip(rules, games, index, self._checked(skipped, len(skipped)))

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        for index, start in zip(np.arange(self.size)[games].tolist(), starts, strict=True):
            self.begin(self.games, index, start)
        self.observe()

    def step(self, actions: Array) -> None:
        engine.advance_all(self.rules, self.games, self._checked(actions, self.size))
        self.observe()

    def observe(self) -> None:
        """Fill the buffers from the records."""
        self.position[:] = self.games["position"]
        self.observations.take(self.position, axis=0, out=self.observation)
        self.reward[:] = self.games["reward"]
        self.terminated[:] = self.games["terminated"]
        self.truncated[:] = (self.games["steps"] >= self.horizon) & ~self.terminated

    def _checked(self, actions: Array, count: int) -> Ints:
        return self.spec.actions.checked(actions, count)[:, 0].copy()

    def state(self) -> State:
        return {"games": self.games.view(np.uint8).copy()}

    def load_state(self, state: State) -> None:
        games = np.array(state["games"], np.uint8).view(self.games.dtype)
        positions = games["position"]
        if (
            len(games) != self.size
            or not 0 <= positions.min() <= positions.max() < self.spec.states
        ):
            raise UserError(f"These saved games are not {self.size} games of {self.spec.name}.")
        self.games[:] = games
        self.observe()

    @abstractmethod
    def render(self, game: int) -> Array: ...


def one_hots(*parts: tuple[Array, int]) -> Array:
    """Side by side, each (values, count) as `count` flags. A value outside them sets none."""
    return np.hstack([values[:, None] == np.arange(count) for values, count in parts])
