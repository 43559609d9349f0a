"""Plays any small world from compiled code. The type of the rules picks the kernels."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numba.extending import overload

from ..kernel import kernel
from ..world import Array, Ints
from . import body as body_kernels
from . import tables as table_kernels
from .game import Record

# A named tuple of arrays and numbers. The fields that a situation sets are read by `begin` alone.
Rules = Any
ANY_START = -1

# For each type of rules, the module with its `begin`, its `advance` and its GAME record.
DYNAMICS: dict[type, ModuleType] = {
    table_kernels.Tables: table_kernels,
    body_kernels.Body: body_kernels,
}


def _by_rules(name: str) -> Callable[[Rules, Record, int], None]:
    def call(rules: Rules, game: Record, number: int) -> None:
        getattr(DYNAMICS[type(rules)], name)(rules, game, number)

    def compiled(rules, game, number):  # type: ignore[no-untyped-def]
        chosen = getattr(DYNAMICS[rules.instance_class], name)
        return lambda rules, game, number: chosen(rules, game, number)

    call.__qualname__ = name
    overload(call, inline="always")(compiled)
    return call


_begin, _advance = _by_rules("begin"), _by_rules("advance")


@kernel
def begin(rules: Rules, games: Array, index: int, seed: int, state: int) -> None:
    game = games[index]
    game.dice = np.uint64(seed)
    game.steps, game.reward, game.total_reward, game.terminated = 0, 0.0, 0.0, False
    _begin(rules, game, state)


@kernel
def advance(rules: Rules, game: Record, action: int) -> None:
    game.steps += 1
    _advance(rules, game, action)
    game.total_reward += game.reward


@kernel
def advance_all(rules: Rules, games: Array, actions: Ints) -> None:
    for index in range(len(games)):
        advance(rules, games[index], actions[index])


@kernel
def skip(rules: Rules, games: Array, index: int, actions: Ints) -> None:
    for action in actions:
        advance(rules, games[index], action)
