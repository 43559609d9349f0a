"""How a table chooses and learns, as kernels: Q-learning, and three ways to get more from a step.

Dyna-Q is Sutton's (1990), replay Lin's (1992), and R-MAX Brafman and Tennenholtz's (2002).
"""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arena.dice import below, uniform
from ..arena.kernel import kernel
from ..arena.small.game import Record
from ..arena.world import Array, Ints

SETTLED = 1e-3  # R-MAX stops planning when a sweep moves no value by more


class Method(IntEnum):
    PLAIN = 0
    REPLAY = 1
    DYNA = 2
    RMAX = 3


_REALS = (
    *("rate", "discount", "bonus"),
    *("exploration", "exploration_floor", "exploration_decay", "exploration_fall"),
    *("plasticity", "plasticity_decay"),  # a factor on the rate and on exploration
)
_COUNTS = ("method", "planning", "age", "tried", "updates", "unsettled")
KNOBS = np.dtype([("dice", "u8"), *((n, "f8") for n in _REALS), *((n, "i8") for n in _COUNTS)])
TRANSITION = np.dtype(
    [("reward", "f8"), ("state", "i4"), ("action", "i4"), ("successor", "i4"), ("terminal", "?")],
    align=True,
)
PAIR = np.dtype([("visits", "i8"), ("reward_sum", "f8")])
SEQUEL = np.dtype([("count", "i8"), ("successor", "i4"), ("terminal", "?")], align=True)


class Mind(NamedTuple):
    """Q(s, a) is the sum of `weights[f, a]` over the features f in `active[s]`.

    A table is the case of one feature for each state.
    """

    knobs: Array  # one KNOBS record
    weights: Array  # [features, actions]
    active: Ints  # [states, features that are on]
    potential: Array  # [states], for shaping
    experience: Array  # a ring of the latest TRANSITIONs
    pairs: Array  # PAIR [states, actions]
    sequels: Array  # SEQUEL [states, actions, results]: the learned model
    tried: Ints  # pairs as state × actions + action, in the order of their first visits


@kernel
def value(mind: Mind, state: int, action: int) -> float:
    total = 0.0
    for slot in range(mind.active.shape[1]):
        total += mind.weights[mind.active[state, slot], action]
    return total


@kernel
def best_value(mind: Mind, state: int) -> float:
    best = -math.inf
    for action in range(mind.weights.shape[1]):
        best = max(best, value(mind, state, action))
    return best


@kernel
def best_action(mind: Mind, state: int, dice: Record, random_ties: bool) -> int:
    choice, best, ties = 0, value(mind, state, 0), 1
    for action in range(1, mind.weights.shape[1]):
        worth = value(mind, state, action)
        if worth > best:
            choice, best, ties = action, worth, 1
        elif worth == best and random_ties:
            ties += 1
            if below(dice, ties) == 0:
                choice = action
    return choice


@kernel
def explore(mind: Mind, state: int) -> int:
    """ε-greedy, with random ties."""
    knobs = mind.knobs[0]
    if uniform(knobs) < max(knobs.exploration * knobs.plasticity, knobs.exploration_floor):
        return below(knobs, mind.weights.shape[1])
    return best_action(mind, state, knobs, True)


@kernel
def _shift(mind: Mind, state: int, action: int, amount: float) -> None:
    for slot in range(mind.active.shape[1]):
        mind.weights[mind.active[state, slot], action] += amount


@kernel
def _future(mind: Mind, successor: int, terminal: bool) -> float:
    if terminal:
        return 0.0
    return float(mind.knobs[0].discount * (best_value(mind, successor) + mind.potential[successor]))


@kernel
def _update(mind: Mind, state: int, action: int, target: float) -> None:
    """Q(s, a) += α (r + γ max Q(s') − Q(s, a)), with r shaped by γ Φ(s') − Φ(s)."""
    knobs = mind.knobs[0]
    error = target - mind.potential[state] - value(mind, state, action)
    _shift(mind, state, action, knobs.rate * knobs.plasticity * error)
    knobs.updates += 1


@kernel
def _fit(mind: Mind, step: Record) -> None:
    target = step.reward + _future(mind, step.successor, step.terminal)
    if mind.knobs[0].bonus:
        target += mind.knobs[0].bonus / math.sqrt(
            max(mind.pairs[step.state, step.action].visits, 1)
        )
    _update(mind, step.state, step.action, target)


@kernel
def rehearse(mind: Mind, steps: Array) -> None:
    for index in range(len(steps)):
        _fit(mind, steps[index])


@kernel
def imitate(mind: Mind, state: int, label: int, margin: float, pull: float) -> None:
    """Move the other actions to `margin` below the teacher's. Raising that one would inflate Q."""
    ceiling = value(mind, state, label) - margin
    for action in range(mind.weights.shape[1]):
        if action != label:
            _shift(mind, state, action, pull * min(ceiling - value(mind, state, action), 0.0))


@kernel
def _model(mind: Mind, step: Record) -> None:
    """Count this result. Should a pair show more results than fit, the rarest makes way."""
    sequels, rarest = mind.sequels[step.state, step.action], 0
    for slot in range(len(sequels)):
        if sequels[slot].successor == step.successor and sequels[slot].terminal == step.terminal:
            sequels[slot].count += 1
            return
        if sequels[slot].count < sequels[rarest].count:
            rarest = slot
    sequels[rarest].count += 1
    sequels[rarest].successor, sequels[rarest].terminal = step.successor, step.terminal


@kernel
def _dream(mind: Mind) -> None:
    """One update on a tried pair, with its mean reward and a result drawn from its counts."""
    knobs = mind.knobs[0]
    state, action = divmod(mind.tried[below(knobs, knobs.tried)], mind.weights.shape[1])
    pair, sequels = mind.pairs[state, action], mind.sequels[state, action]
    draw, slot = below(knobs, pair.visits), 0
    while draw >= sequels[slot].count:
        draw -= sequels[slot].count
        slot += 1
    future = _future(mind, sequels[slot].successor, sequels[slot].terminal)
    _update(mind, state, action, pair.reward_sum / pair.visits + future)


@kernel
def _sweep(mind: Mind) -> float:
    """One pass of value iteration over the tried pairs. Returns the largest change."""
    knobs, largest = mind.knobs[0], 0.0
    for index in range(knobs.tried - 1, -1, -1):
        state, action = divmod(mind.tried[index], mind.weights.shape[1])
        pair, sequels = mind.pairs[state, action], mind.sequels[state, action]
        total = pair.reward_sum
        for slot in range(len(sequels)):
            sequel = sequels[slot]
            total += sequel.count * _future(mind, sequel.successor, sequel.terminal)
        change = total / pair.visits - mind.potential[state] - value(mind, state, action)
        _shift(mind, state, action, change)
        largest = max(largest, abs(change))
    knobs.updates += knobs.tried
    return largest


@kernel
def _plan(mind: Mind, step: Record) -> None:
    """R-MAX, for which one visit makes a pair known. Untried ones keep their initial value."""
    knobs, pair = mind.knobs[0], mind.pairs[step.state, step.action]
    sequels = mind.sequels[step.state, step.action]
    if pair.visits == 1 or sequels[0].count != pair.visits:
        knobs.unsettled = True
    if pair.visits == 1:  # so that it ranks below what is still untried here
        _shift(mind, step.state, step.action, -SETTLED)
    for action in range(mind.weights.shape[1]):
        if not step.terminal and not mind.pairs[step.successor, action].visits:
            return  # the next move is an untried one whatever the plan
    for _ in range(knobs.planning):
        if knobs.unsettled:
            knobs.unsettled = _sweep(mind) > SETTLED


@kernel
def learn(mind: Mind, state: int, action: int, game: Record) -> None:
    """Learn from the step that `game` has just taken."""
    knobs = mind.knobs[0]
    step = mind.experience[knobs.age % len(mind.experience)]
    step.state, step.action, step.reward = state, action, game.reward
    step.successor, step.terminal = game.position, game.terminated
    knobs.age += 1
    pair = mind.pairs[state, action]
    if not pair.visits:
        mind.tried[knobs.tried] = state * mind.weights.shape[1] + action
        knobs.tried += 1
    pair.visits += 1
    pair.reward_sum += game.reward

    if knobs.method == Method.RMAX:
        _model(mind, step)
        _plan(mind, step)
    else:
        _fit(mind, step)
    if knobs.method == Method.DYNA:
        _model(mind, step)
        for _ in range(knobs.planning):
            _dream(mind)
    elif knobs.method == Method.REPLAY:
        for _ in range(knobs.planning):
            _fit(mind, mind.experience[below(knobs, min(knobs.age, len(mind.experience)))])

    knobs.plasticity *= knobs.plasticity_decay
    knobs.exploration = knobs.exploration * knobs.exploration_decay - knobs.exploration_fall
