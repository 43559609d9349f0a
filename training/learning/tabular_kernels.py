"""The one compiled loop for students that learn at every step, and its greedy counterpart."""

import numpy as np

from ...arena.dice import bits, uniform
from ...arena.kernel import kernel
from ...arena.small.engine import ANY_START, Rules, advance, begin
from ...arena.world import Array, Ints
from ...students.table_rules import Mind, best_action, explore, imitate, learn

_COUNTS = ("steps", "limit", "opening", "seed", "playing", "chosen", "whole_episodes")
_REALS = ("whole_reward", "teacher_share", "pull", "margin")
# `chosen`: a curriculum changed this episode's start.
# The sums over whole episodes are of those whose start none changed.
PLACE = np.dtype([("dice", "u8"), *((n, "i8") for n in _COUNTS), *((n, "f8") for n in _REALS)])


@kernel
def draw_seed(places: Array) -> None:
    """The top bits stay 0, which marks a training episode."""
    places[0].seed = bits(places[0]) >> np.uint64(5)


@kernel
def practise(
    rules: Rules,
    games: Array,
    mind: Mind,
    places: Array,
    teacher: Ints,
    until: int,
    horizon: int,
    alone: bool,
    bar_reward: float,
    bar_steps: int,
) -> bool:
    """Play and learn up to step `until`, or return True at the end of an episode over the bar.

    Only if left `alone` does it begin episodes by itself, and they are whole games.
    """
    game, place = games[0], places[0]
    while place.steps < until:
        if not place.playing:
            if not alone:
                break
            draw_seed(places)
            begin(rules, games, 0, place.seed, ANY_START)
            place.playing, place.chosen, place.limit, place.opening = True, False, horizon, 0
        state = game.position
        led = game.steps < place.opening or (
            place.teacher_share > 0 and uniform(place) < place.teacher_share
        )
        action = teacher[state] if led else explore(mind, state)
        advance(rules, game, action)
        learn(mind, state, action, game)
        if place.pull:
            imitate(mind, state, teacher[state], place.margin, place.pull)
        place.steps += 1
        if game.terminated or game.steps >= place.limit:
            place.playing = False
            if not place.chosen:
                place.whole_episodes += 1
                place.whole_reward += game.total_reward
            if game.total_reward > bar_reward or (
                game.total_reward == bar_reward and game.steps < bar_steps
            ):
                return True
    return False


@kernel
def perform(
    rules: Rules,
    games: Array,
    mind: Mind,
    seeds: Ints,
    dice: Array,
    horizon: int,
    random_ties: bool,
) -> None:
    """One greedy episode in each of `games`, without learning."""
    for index in range(len(games)):
        begin(rules, games, index, seeds[index], ANY_START)
        game = games[index]
        while not game.terminated and game.steps < horizon:
            advance(rules, game, best_action(mind, game.position, dice[0], random_ties))
