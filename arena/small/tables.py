"""Rules written out in full: every result of every action in every state."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..dice import below, uniform
from ..kernel import kernel
from ..world import Array, Flags, Ints
from .game import Record, game_type

GAME = game_type(stayed=np.bool_)  # the last step left the state as it was


class Result(NamedTuple):
    successor: int
    reward: float = 0.0
    terminal: bool = False
    chance: float = 1.0


class Tables(NamedTuple):
    """The first four are [states, actions, results]. Spare results have a chance of 0."""

    successor: Ints
    reward: Array
    terminal: Flags
    chance: Array
    starts: Ints  # an episode begins in one of these, drawn uniformly


def tabulate(
    states: int,
    actions: int,
    results: Callable[[int, int], Sequence[Result]],
    starts: Sequence[int],
) -> Tables:
    """Write out the rules that `results(state, action)` gives."""
    rows = [results(state, action) for state in range(states) for action in range(actions)]
    width = max(map(len, rows))
    padded = [[*row, *[row[-1]._replace(chance=0)] * (width - len(row))] for row in rows]
    fields = np.array(padded, np.float64).transpose(2, 0, 1).reshape(4, states, actions, width)
    successor, reward, terminal, chance = np.ascontiguousarray(fields)
    if successor.min() < 0 or successor.max() >= states or not np.allclose(chance.sum(-1), 1):
        raise ValueError("Every successor must be a state, and an action's chances must sum to 1.")
    return Tables(
        successor.astype(np.int64), reward, terminal > 0, chance, np.array(starts, np.int64)
    )


@kernel
def begin(tables: Tables, game: Record, state: int) -> None:
    game.position = state if state >= 0 else tables.starts[below(game, len(tables.starts))]
    game.stayed = False


@kernel
def advance(tables: Tables, game: Record, action: int) -> None:
    state, result = game.position, 0
    last = tables.chance.shape[2] - 1
    if last:
        draw = uniform(game)
        while result < last and draw >= tables.chance[state, action, result]:
            draw -= tables.chance[state, action, result]
            result += 1
    game.position = tables.successor[state, action, result]
    game.reward = tables.reward[state, action, result]
    game.terminated = tables.terminal[state, action, result]
    game.stayed = game.position == state
