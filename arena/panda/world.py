"""A batch of panda games behind the `World` interface."""

import functools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..kernel import inlined, kernel
from ..lanes import scratch
from ..world import Array, Flags, Floats, Ints, Start, State, World, WorldSpec
from .hat import act, points, settle_incident
from .mirror import MIRROR
from .roamers import move_pandas
from .rosters import GAMES_AT_ONCE, ROSTER, entry
from .rules import ACTIONS, GAME_VERSION, RULES
from .sensing import observe
from .sensor import OBSERVATION, OBSERVATION_SIZE, as_records
from .setup import Layout, lay_out, layout_of
from .situation import DRILLS, FULL_GAME, Situation
from .state import FENCE, GAME, LEDGER_COUNTS, LEDGER_POINTS, PANDA
from .truth import TRUTH, TRUTH_SIZE, describe

DECISIONS_PER_MINUTE = 60 * RULES.decisions_per_second
_NO_ACTIONS = ACTIONS.zeros(0)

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


@inlined
def _step_some(games: Array, pandas: Array, fences: Array, actions: Ints, reward: Floats) -> None:
    before, incidents = scratch(np.float64, GAMES_AT_ONCE), scratch(np.int16, ROSTER)
    for number in range(len(games)):
        before[number] = points(games[number])
        games[number].tick += 1
    act(games, pandas, fences, actions)
    for place in range(move_pandas(games, pandas, fences, incidents)):
        number, index = entry(incidents, place)
        settle_incident(games[number], fences[number], pandas[number, index])
    for number in range(len(games)):
        reward[number] = points(games[number]) - before[number]


@kernel
def _step_all(
    games: Array,
    pandas: Array,
    fences: Array,
    seen: Array,
    actions: Ints,
    observation: Floats,
    reward: Floats,
    truncated: Flags,
) -> None:
    for first in range(0, len(games), GAMES_AT_ONCE):
        last = min(first + GAMES_AT_ONCE, len(games))
        some = slice(first, last)
        _step_some(games[some], pandas[some], fences[some], actions[some], reward[some])
        for index in range(first, last):
            truncated[index] = games[index].tick >= RULES.episode_decisions
        blank = observation[some].flat
        for place in range((last - first) * OBSERVATION_SIZE):
            blank[place] = 0
        observe(seen[some], games[some], pandas[some], fences[some])


@kernel
def _begin(
    games: Array,
    pandas: Array,
    fences: Array,
    index: int,
    seed: int,
    blank: Array,
    first_incident: int,
    first_rush: int,
) -> None:
    games[index] = blank[0]
    games[index].dice = seed
    lay_out(games[index], pandas[index], fences[index], first_incident, first_rush)


@kernel
def _skip(games: Array, pandas: Array, fences: Array, index: int, actions: Ints) -> None:
    one, reward = slice(index, index + 1), scratch(np.float32, 1)
    for step in range(len(actions)):
        _step_some(games[one], pandas[one], fences[one], actions[step:], reward)


@kernel
def _observe_each(games: Array, pandas: Array, fences: Array, seen: Array, chosen: Ints) -> None:
    for place in range(len(chosen)):
        one = slice(chosen[place], chosen[place] + 1)
        observe(seen[one], games[one], pandas[one], fences[one])


@kernel
def _describe_all(games: Array, pandas: Array, fences: Array, truth: Array) -> None:
    for first in range(0, len(games), GAMES_AT_ONCE):
        some = slice(first, first + GAMES_AT_ONCE)
        describe(truth[some], games[some], pandas[some], fences[some])


@functools.lru_cache(maxsize=256)
def _layout(situation_json: str) -> Layout:
    return layout_of(Situation.parse(json.loads(situation_json), "The situation"))


def _plan(start: Start) -> tuple[Layout, int, Ints]:
    """Its layout, its game's seed, and the actions to skip through."""
    layout = _layout(json.dumps(dict(start.situation)))
    if history := start.history:
        return layout, history.seed, ACTIONS.checked(history.skipped, len(history.skipped))
    return layout, start.seed, _NO_ACTIONS


def _widened(rows: Array, width: int) -> Array:
    if width <= rows.shape[1]:
        return rows
    wider = np.zeros((len(rows), width), rows.dtype)
    wider[:, : rows.shape[1]] = rows
    return wider


class PandaWorld(World):
    drills = DRILLS
    mirror = MIRROR
    saved: tuple[str, ...] = ("pandas", "fences", "games", "observation", "reward", "truncated")

    def __init__(self, size: int) -> None:
        super().__init__(SPEC, size)
        self.games = np.zeros(size, GAME)
        self.pandas = np.zeros((size, FULL_GAME.pandas), PANDA)
        self.fences = np.zeros((size, FULL_GAME.fences), FENCE)
        # A game that was never reset has no roster, so no incident may come to it.
        self.games["next_incident"] = np.iinfo(np.int32).max
        self._seen = as_records(self.observation)

    def reset(self, games: Ints, starts: Sequence[Start]) -> None:
        plans = [_plan(start) for start in starts]
        self.pandas = _widened(self.pandas, max((plan[0].pandas for plan in plans), default=0))
        self.fences = _widened(self.fences, max((plan[0].fences for plan in plans), default=0))
        for rows in (self.pandas, self.fences, self.observation):
            rows.view(np.uint8)[games] = 0
        self.truncated[games] = False
        parts = self.games, self.pandas, self.fences
        for index, (layout, seed, skipped) in zip(games.tolist(), plans, strict=True):
            _begin(*parts, index, seed, layout.game, layout.first_incident, layout.first_rush)
            if len(skipped):
                _skip(*parts, index, skipped)
        _observe_each(*parts, self._seen, np.array(games, np.int64))

    def step(self, actions: Array) -> None:
        actions = ACTIONS.checked(actions, self.size)
        parts = self.games, self.pandas, self.fences, self._seen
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

    def expecting(self) -> World:
        from .expecting import ExpectingPandaWorld

        return ExpectingPandaWorld(self.size)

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
        return {name: getattr(self, name).copy() for name in self.saved}

    def load_state(self, state: State) -> None:
        self.pandas = state["pandas"].copy()
        self.fences = state["fences"].copy()
        for name in self.saved[2:]:
            getattr(self, name)[...] = state[name]

    def render(self, game: int) -> Array:
        from .drawing import render

        return render(self, game)
