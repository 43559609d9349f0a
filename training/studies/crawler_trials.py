"""The crawler's learners. Their settings were not published, and were chosen on seeds 0 to 2."""

from typing import Any, NamedTuple

import numpy as np

from ...arena.small.crawler import RACE_STEPS, Crawler
from ...arena.world import Array, Ints
from ...students.table import TableSettings
from ...teachers.solvers import value_iteration
from ..processes.threads import single_threaded
from ..statistics import time_to_threshold
from ..tabular import TableRun, policy_of

BUDGET, QUICK_BUDGET = 200_000, 3_200
WINDOW = 1_000
DECAYS = np.linspace(0.02, 1, 50)  # as shares of the budget
_CURVE_POINTS = 50
_BODIES, _BATCH = 32, 256  # of the DQN

Row = dict[str, Any]


class Setting(NamedTuple):
    discount: float
    seed: int
    budget: int


def follow(world: Crawler, policy: Ints, steps: int) -> Array:
    """The rewards of a policy, from the starting pose."""
    states = np.arange(len(policy))
    successors, visited = world.rules.successor[states, policy, 0].tolist(), [world.rules.starts[0]]
    for _ in range(steps - 1):
        visited.append(successors[visited[-1]])
    return np.asarray(world.rules.reward[states, policy, 0][visited])


def rolling(rewards: Array) -> Array:
    window, distance = min(WINDOW, len(rewards)), np.cumsum(np.append(0, rewards))
    return np.asarray((distance[window:] - distance[:-window]) / window)


def _measures(world: Crawler, rewards: Array, policy: Ints) -> Row:
    """`rewards` [steps, bodies] are those of training, and `policy` is the final greedy one."""
    speeds, steps = rolling(rewards.mean(axis=1)), np.arange(1, rewards.size + 1)
    return {
        "peak": speeds.max(),
        "final": speeds[-1],
        "mean": rewards.mean(),
        "to_500": time_to_threshold(steps, rewards.cumsum(), 500, rewards.size),
        "race": follow(world, policy, RACE_STEPS).mean(),
        "steps": steps.reshape(_CURVE_POINTS, -1)[:, -1],
        "speed": rewards.reshape(_CURVE_POINTS, -1).mean(axis=1),
    }


def exact(setting: Setting) -> Row:
    world = Crawler(1)
    policy = value_iteration(world.rules, setting.discount).argmax(axis=1)
    return _measures(world, follow(world, policy, setting.budget)[:, None], policy)


def _tabular(world: Crawler, setting: Setting, potential: Array | None = None, **own: Any) -> Row:
    settings = TableSettings(discount=setting.discount, memory=setting.budget, **own)
    run = TableRun(
        world, settings, setting.budget, setting.seed, potential=potential, continuing=True
    )
    run.advance(setting.budget)
    return _measures(
        world, run.table.recent()["reward"][:, None], run.table.values().argmax(axis=1)
    )


def _epsilon_greedy(
    world: Crawler, setting: Setting, decay: float, potential: Array | None = None, **own: Any
) -> Row:
    """ε falls from 1 to 0.05 over the share `decay`. The world is deterministic, so α is 1."""
    falling = {"exploration": 1, "exploration_floor": 0.05}
    steps = round(decay * setting.budget)
    return _tabular(
        world,
        setting,
        potential,
        rate=1,
        initial_spread=0.01,
        exploration_steps=steps,
        **falling,
        **own,
    )


def q_learning(setting: Setting) -> Row:
    return _epsilon_greedy(Crawler(1), setting, 0.75)


def count_bonus(setting: Setting) -> Row:
    return _epsilon_greedy(Crawler(1), setting, 0.5, bonus=0.1)


def shaping(setting: Setting) -> Row:
    """The potential rises as the tip reaches forward."""
    world = Crawler(1)
    return _epsilon_greedy(world, setting, 0.5, 0.1 * world.tips.real)


def dyna(setting: Setting) -> Row:
    return _epsilon_greedy(Crawler(1), setting, 0.5, method="dyna", planning=20)


def rmax(setting: Setting) -> Row:
    world = Crawler(1)
    forever = world.rules.reward.max() / (1 - setting.discount)
    return _tabular(world, setting, method="rmax", planning=20, exploration=0, initial=forever)


def decay_sweep(setting: Setting) -> Row:
    world = Crawler(1)
    peaks = [_epsilon_greedy(world, setting, decay)["peak"] for decay in DECAYS]
    return {"decays": DECAYS * setting.budget, "peaks": peaks}


def network(setting: Setting) -> Row:
    """Several bodies share the budget, since one step at a time would take minutes."""
    # Here, so that workers load torch only for this arm.
    from .q_network import dqn

    learning = {"discount": setting.discount, "reward_scale": 0.1, "target_every": 50}
    phase = {
        "steps": setting.budget,
        "learning_rate": (3e-3, 0),
        "epsilon": (1, 0.05),
        "fade_over": 0.7,
        "minibatch": _BATCH,
        "epochs": _BATCH / _BODIES,
    }
    bodies = Crawler(_BODIES, horizon=setting.budget)
    rewards = np.zeros((setting.budget // _BODIES, _BODIES))
    with single_threaded():
        trainer = dqn(bodies, setting.seed, 128, learning, phase)
        for row in rewards:
            trainer.advance()
            row[:] = bodies.reward
        poses = Crawler(bodies.spec.states)
        return _measures(poses, rewards, policy_of(trainer.player(poses), poses))
