"""Trains and tests one concept agent, or the Q-learner that it is compared with."""

from enum import IntEnum
from typing import Any

import numpy as np

from ...arena.kernel import kernel
from ...arena.seeds import Purpose, episode_seeds, stream
from ...arena.small.concepts import COLOURS, NOTHING, SIDE, SIGHT, Action, Layout, advance, look
from ...arena.small.game import game_type
from ...arena.world import Array
from ...students.concepts import Traits, decide, digest, new_agent, perceive, plan, underfoot
from ...students.table import TableSettings, blank_mind
from ...students.table_rules import Mind, explore, learn

PLANNING_EPISODES = 10


class Until(IntEnum):
    """What ends an episode, beside starvation and the time limit."""

    NOTHING_ELSE = 0
    ANY_MEAL = 1
    FOOD = 2


@kernel
def _play(agent: Any, games: Array, sight: Any, learning: bool, until: int, met: Array) -> None:
    for episode, game in enumerate(games):
        while game.energy > 0 and game.steps < game.limit and not met[episode]:
            look(game, sight)
            perceive(agent, sight)
            action = decide(agent, sight, learning)
            change = advance(game, action)
            if learning and action == Action.EAT:
                digest(agent, sight, change, game.key)
            met[episode] = (until == Until.FOOD and change > 0) or (
                until == Until.ANY_MEAL and game.meal != NOTHING
            )
        if learning and (episode + 1) % PLANNING_EPISODES == 0:
            plan(agent)


@kernel
def _cell_and_colour(game: Any, sight: Any) -> int:
    look(game, sight)
    return int((sight.y * SIDE + sight.x) * (COLOURS + 1) + underfoot(sight) - NOTHING)


@kernel
def _play_table(
    mind: Mind, games: Array, sight: Any, step: Any, learning: bool, met: Array
) -> None:
    """The tabular loop cannot serve: this learner bootstraps past death, and explores in tests."""
    for episode, game in enumerate(games):
        while game.energy > 0 and game.steps < game.limit and not met[episode]:
            state = _cell_and_colour(game, sight)
            action = explore(mind, state)
            step.reward = advance(game, action)
            if learning:
                step.position = _cell_and_colour(game, sight)
                learn(mind, state, action, step)
            else:
                met[episode] = step.reward > 0


def table_life(seed: int, training: Array, tests: Array) -> Array:
    """Play these games by Q-learning on cell and colour underfoot. Returns the tests it fed in."""
    settings = TableSettings(rate=0.1, discount=0.9, exploration=0.15, memory=1)
    states, rng = SIDE * SIDE * (COLOURS + 1), stream(seed, Purpose.TRAINING)
    mind = blank_mind(settings, states, len(Action), rng)
    sight, step = np.zeros(1, SIGHT)[0], np.zeros(1, game_type())[0]
    _play_table(mind, training, sight, step, True, np.zeros(len(training), bool))
    fed = np.zeros(len(tests), bool)
    _play_table(mind, tests, sight, step, False, fed)
    return fed


class Life:
    def __init__(self, traits: Traits, seed: int) -> None:
        self.agent = new_agent(traits)
        self.agent["dice"] = episode_seeds(stream(seed, Purpose.TRAINING), Purpose.TRAINING, 1)
        self._tests = stream(seed, Purpose.EVALUATION)

    def _run(
        self, agent: Array, layout: Layout, episodes: int, until: Until
    ) -> tuple[Array, Array]:
        games, met = np.repeat(layout.game(), episodes), np.zeros(episodes, bool)
        _play(agent[0], games, np.zeros(1, SIGHT)[0], agent is self.agent, int(until), met)
        return games, met

    def train(self, layout: Layout, episodes: int) -> Array:
        """The length of each episode."""
        return self._run(self.agent, layout, episodes, Until.NOTHING_ELSE)[0]["steps"]

    def test(
        self, layout: Layout, trials: int = 30, until: Until = Until.FOOD
    ) -> tuple[Array, Array]:
        """The finished games, and which met their goal. A copy plays, on dice of its own."""
        copy = self.agent.copy()
        copy["dice"] = episode_seeds(self._tests, Purpose.EVALUATION, 1)
        plan(copy[0])
        return self._run(copy, layout, trials, until)
