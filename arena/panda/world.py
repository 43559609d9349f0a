"""A batch of panda games behind the `World` interface."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel import kernel
from ..world import Array, Flags, Floats, Ints, Start, State, World, WorldSpec
from .hat import act, points, settle_incidents
from .roamers import move_pandas
from .rules import ACTIONS, GAME_VERSION, RULES
from .sensor import OBSERVATION, OBSERVATION_SIZE, SURVEY, as_records, observe
from .setup import blank_game, lay_out
from .situation import DRILLS, FULL_GAME, Situation
from .state import FENCE, GAME, LEDGER_COUNTS, LEDGER_POINTS, PANDA, Record
from .truth import TRUTH, TRUTH_SIZE, describe

DECISIONS_PER_MINUTE = 60 * RULES.decisions_per_second
_CACHED_GAMES = 16  # stepped and then sensed together, while they are in the nearest cache

SPEC = WorldSpec(
    name="Panda-v0",
    version=GAME_VERSION,
    observation_size=OBSERVATION_SIZE,
    actions=ACTIONS,
    fields={name: OBSERVATION[name].shape for name in OBSERVATION.names or ()},
    truth_size=TRUTH_SIZE,
    horizon=RULES.episode_decisions,
    score_steps=DECISIONS_PER_MINUTE,
)


@kernel
def _step_game(game: Record, pandas: Array, fences: Array, action: int) -> float:
    before = points(game)
    game.tick += 1
    act(game, pandas, fences, action)
    move_pandas(game, pandas, fences)
    settle_incidents(game, pandas, fences)
    return points(game) - before


@kernel
def _step_all(
    games: Array,
    pandas: Array,
    fences: Array,
    seen: Array,
    surveys: Array,
    actions: Ints,
    observation: Floats,
    reward: Floats,
    truncated: Flags,
) -> None:
    for first in range(0, len(games), _CACHED_GAMES):
        last = min(first + _CACHED_GAMES, len(games))
        for index in range(first, last):
            game = games[index]
            reward[index] = _step_game(game, pandas[index], fences[index], actions[index, 0])
            truncated[index] = game.tick >= RULES.episode_decisions
            for number in range(OBSERVATION_SIZE):
                observation[index, number] = 0
        some = slice(first, last)
        observe(seen[some], surveys, games[some], pandas[some], fences[some])


@kernel
def _begin(
    games: Array,
    pandas: Array,
    fences: Array,
    seen: Array,
    surveys: Array,
    index: int,
    first_incident: int,
    first_rush: int,
    skipped: Ints,
) -> None:
    lay_out(games[index], pandas[index], fences[index], first_incident, first_rush)
    for step in range(len(skipped)):
        _step_game(games[index], pandas[index], fences[index], skipped[step, 0])
    one = slice(index, index + 1)
    observe(seen[one], surveys, games[one], pandas[one], fences[one])


@kernel
def _describe_all(games: Array, pandas: Array, fences: Array, truth: Array) -> None:
    for index in range(len(games)):
        describe(truth[index], games[index], pandas[index], fences[index])


@functools.lru_cache(maxsize=256)
def _blank_game(situation_json: str) -> tuple[Array, int, int]:
    return blank_game(Situation.parse(json.loads(situation_json), "The situation"))


def _widened(rows: Array, width: int) -> Array:
    wider = np.zeros((len(rows), width), rows.dtype)
    wider[:, : rows.shape[1]] = rows
    return wider


class PandaWorld(World):
    drills = DRILLS

    def __init__(self, size: int) -> None:
        super().__init__(SPEC, size)
        self.games = np.zeros(size, GAME)
        self.pandas = np.zeros((size, FULL_GAME.pandas), PANDA)
        self.fences = np.zeros((size, FULL_GAME.fences), FENCE)
        # A game that was never reset has no roster, so no incident may come to it.
        self.games["next_incident"] = np.iinfo(np.int32).max
        self._seen = as_records(self.observation)
        self._surveys = np.zeros(_CACHED_GAMES, SURVEY)

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        for index, start in zip(games.tolist(), starts, strict=True):
            blank, incident, rush = _blank_game(json.dumps(dict(start.situation)))
            if blank["pandas"] > self.pandas.shape[1]:
                self.pandas = _widened(self.pandas, int(blank["pandas"]))
            if blank["fences"] > self.fences.shape[1]:
                self.fences = _widened(self.fences, int(blank["fences"]))
            seed, skipped = start.seed, ACTIONS.zeros(0)
            if history := start.history:
                seed, skipped = history.seed, ACTIONS.checked(history.skipped, len(history.skipped))
            self.games[index] = blank
            self.games["dice"][index] = seed
            self.pandas[index] = 0
            self.fences[index] = 0
            self.observation[index] = 0
            self.truncated[index] = False
            parts = self.games, self.pandas, self.fences, self._seen, self._surveys
            _begin(*parts, index, incident, rush, skipped)

    def step(self, actions: Array) -> None:
        actions = ACTIONS.checked(actions, self.size)
        parts = self.games, self.pandas, self.fences, self._seen, self._surveys
        _step_all(*parts, actions, self.observation, self.reward, self.truncated)

    def check_situation(self, situation: Mapping[str, Any], source: str) -> None:
        Situation.parse(situation, source)

    def write_truth(self, out: Floats) -> None:
        out.fill(0)
        truth = out.reshape(self.size, TRUTH_SIZE).view(TRUTH)[:, 0]
        _describe_all(self.games, self.pandas, self.fences, truth)

    def luck(self, truth: Floats) -> Flags:
        """The steps on which an incident began, since only that puts off the next."""
        wait = truth.view(TRUTH)["next_incident"][..., 0]
        began: Flags = wait[1:] > wait[:-1]
        return began

    def ledger(self, games: Ints) -> dict[str, Array]:
        chosen = self.games[games]
        return {name: chosen[name] for name in LEDGER_POINTS + LEDGER_COUNTS}

    def summarise(self, totals: Mapping[str, float], steps: int) -> dict[str, float]:
        decisions = totals["holds"] + totals["strides"] + totals["rolls"]
        minutes = decisions / DECISIONS_PER_MINUTE
        return {
            "hold_share": totals["holds"] / decisions,
            "move_share": totals["strides"] / decisions,
            "roll_share": totals["rolls"] / decisions,
            "aim": totals["aimed_strides"] / max(totals["live_strides"], 1),
            **{name: totals[name] / minutes for name in ("knocks", *LEDGER_POINTS)},
        }

    def state(self) -> State:
        return {name: getattr(self, name).copy() for name in _SAVED}

    def load_state(self, state: State) -> None:
        self.pandas = state["pandas"].copy()
        self.fences = state["fences"].copy()
        for name in _SAVED[2:]:
            getattr(self, name)[...] = state[name]

    def render(self, game: int) -> Array:
        from .drawing import render

        return render(self, game)


_SAVED = ("pandas", "fences", "games", "observation", "reward", "truncated")
