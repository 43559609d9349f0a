"""Exact solvers for worlds whose rules are tables, and the players that follow them."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..arena.errors import UserError
from ..arena.small import body
from ..arena.small.base import SmallWorld
from ..arena.small.pendulum import GrowingPendulum
from ..arena.small.tables import Tables
from ..arena.world import Array, Floats, Ints, Player, World


def _backup(tables: Tables, values: Array, discount: float) -> Array:
    """Q(s, a) = E[r + γ V(s')], with nothing after a terminal step."""
    future = discount * values[tables.successor] * ~tables.terminal
    return np.asarray(np.einsum("sar,sar->sa", tables.chance, tables.reward + future))


def value_iteration(tables: Tables, discount: float = 0.99, tolerance: float = 1e-9) -> Array:
    """The optimal discounted action values, [states, actions]."""
    if not 0 <= discount < 1:
        raise UserError(f"Value iteration needs a discount from 0 to below 1, not {discount}.")
    values = np.zeros(len(tables.successor))
    while True:
        action_values = _backup(tables, values, discount)
        earlier, values = values, action_values.max(axis=1)
        if np.abs(values - earlier).max() <= tolerance:
            return action_values


def best_return(tables: Tables, steps: int) -> float:
    """The highest expected undiscounted return within so many steps, by backward induction."""
    values = np.zeros(len(tables.successor))
    for _ in range(steps):
        values = _backup(tables, values, 1).max(axis=1)
    return float(values[tables.starts].mean())


class Route(NamedTuple):
    actions: list[int] | None  # None: there is no way, or the search was cut off
    expansions: int
    queries: int  # of edges
    cut_off: bool = False


def breadth_first(tables: Tables, start: int, goal: int, limit: int | None = None) -> Route:
    """The fewest moves to `goal` within `limit` expansions, if each has its likeliest result.

    It tries actions in order, skips other terminal states, and tests for the goal on dequeuing.
    """
    likeliest = tables.chance.argmax(axis=2)
    routes: dict[int, list[int]] = {start: []}
    frontier = deque([start])
    expansions = queries = 0
    while frontier:
        state = frontier.popleft()
        if state == goal:
            return Route(routes[state], expansions, queries)
        if expansions == limit:
            return Route(None, expansions, queries, cut_off=True)
        expansions += 1
        for action, result in enumerate(likeliest[state]):
            queries += 1
            successor = int(tables.successor[state, action, result])
            dead_end = tables.terminal[state, action, result] and successor != goal
            if successor not in routes and not dead_end:
                routes[successor] = [*routes[state], action]
                frontier.append(successor)
    return Route(None, expansions, queries)


class Cycle(NamedTuple):
    mean_reward: float
    states: list[int]
    actions: list[int]


def maximum_mean_cycle(tables: Tables) -> Cycle:
    """The loop that pays most a step, by Karp's algorithm (1978). It takes states² of memory."""
    if tables.chance.shape[2] > 1 or tables.terminal.any():
        raise UserError("A maximum mean cycle needs a world that is deterministic and never ends.")
    successor, reward = tables.successor[..., 0], tables.reward[..., 0]
    count = len(successor)
    best = np.zeros((count + 1, count))  # [k, state]: the most that k steps from there can earn
    for steps in range(count):
        best[steps + 1] = (reward + best[steps][successor]).max(axis=1)
    means = ((best[count] - best[:count]) / np.arange(count, 0, -1)[:, None]).min(axis=0)

    # Every loop on the best walk of `count` steps from the best state is a maximum mean cycle.
    state, left = int(means.argmax()), count
    walk: dict[int, int] = {}
    while state not in walk:
        left -= 1
        walk[state] = int((reward[state] + best[left][successor[state]]).argmax())
        state = int(successor[state, walk[state]])
    states = list(walk)[list(walk).index(state) :]
    actions = [walk[state] for state in states]
    return Cycle(float(reward[states, actions].mean()), states, actions)


class PolicyPlayer(Player):
    """Takes a fixed action in each state."""

    def __init__(self, world: World, policy: Ints) -> None:
        self.world = world
        self.policy = policy

    def decide(self, observation: Floats, last_action: Array) -> Array:
        return self.policy[self.world.position, None]


class Balancer(Player):
    """The pendulum has no tables to solve, so its expert is a spring and damper to the target."""

    STIFFNESS, DAMPING = 60.0, 12.0

    def __init__(self, world: GrowingPendulum) -> None:
        self.world = world

    def decide(self, observation: Floats, last_action: Array) -> Array:
        games = self.world.games
        size, angle = games["body_size"], games["angle"]
        error = np.take(body.TARGETS, games["target"]) - angle
        wanted = self.STIFFNESS * error - self.DAMPING * games["spin"]
        wanted -= body.GRAVITY / size * np.sin(angle)
        limit = body.ADULT_TORQUE * size**self.world.rules.torque_power
        share = wanted * body.ADULT_MASS * size**5 / limit
        return np.asarray(np.abs(share[:, None] - body.TORQUES).argmin(axis=1)[:, None])


def solver_player(world: World) -> Player:
    """The expert of a small world."""
    if isinstance(world, GrowingPendulum):
        return Balancer(world)
    if not isinstance(world, SmallWorld) or world.tables is None:
        raise UserError(f"{world.spec.name} has no tables to solve. Name another teacher.")
    return PolicyPlayer(world, value_iteration(world.tables).argmax(axis=1))


def optimum(world: World) -> float | None:
    """The best score that any player can expect in the full game, where it can be computed."""
    if not isinstance(world, SmallWorld) or world.tables is None:
        return None
    return best_return(world.tables, world.horizon)
