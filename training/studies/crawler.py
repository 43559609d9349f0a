"""How close do model-free and model-based learners come to an exactly computable best gait?"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ...arena.small.crawler import Crawler
from ...teachers.solvers import maximum_mean_cycle, value_iteration
from ..statistics import mean
from . import crawler_trials as trials
from .crawler_trials import Row, Setting
from .declaration import Check, Curve, Expect, Measure, MissingResultError, Results, Study, Table

SHORT, LONG = DISCOUNTS = (0.95, 0.99)
EXACT, SWEEP = "value iteration", "decay sweep"
LEARNERS = {
    EXACT: trials.exact,
    "R-MAX": trials.rmax,
    "Dyna-Q": trials.dyna,
    "Q-learning": trials.q_learning,
    "count bonus": trials.count_bonus,
    "shaping": trials.shaping,
    "DQN": trials.network,
    SWEEP: trials.decay_sweep,
}
PUBLISHED_VELOCITIES = {0.9: 0, 0.92: 0.384, 0.95: 0.384, 0.97: 0.421, 0.98: 0.893, 0.99: 0.893}
TOLERANCE = 0.05  # of a share of the optimum
CRAWLING = 0.2  # a peak velocity; one pull of the arm gives a quarter of it


def arm(learner: str, discount: float) -> str:
    return f"{learner}, γ {discount}"


def trial(settings: tuple[Callable[[Setting], Row], float], seed: int, quick: bool) -> Row:
    learner, discount = settings
    return learner(Setting(discount, seed, trials.QUICK_BUDGET if quick else trials.BUDGET))


def solve(results: Results) -> dict[str, Any]:
    world, velocities = Crawler(1), {}
    for discount in PUBLISHED_VELOCITIES:
        policy = value_iteration(world.rules, discount).argmax(axis=1)
        velocities[discount] = trials.follow(world, policy, 50_000)[2_000:].mean()
    cycle = maximum_mean_cycle(world.rules)
    return {"cycle": (cycle.mean_reward, len(cycle.states)), "velocities": velocities}


def peak(results: Results, learner: str, discount: float) -> float:
    return float(results.values(arm(learner, discount), "peak").mean())


def best_gait(results: Results) -> tuple[bool, str]:
    words = "{:.6f} on {} steps".format(*results.derived["cycle"])
    words += f"; value iteration peaks at {peak(results, EXACT, LONG):.4f}"
    return words == _BEST_GAIT, words


def discounted_optima(results: Results) -> tuple[bool, str]:
    measured = list(results.derived["velocities"].values())
    alike = np.allclose(measured, list(PUBLISHED_VELOCITIES.values()), atol=1e-3)
    return alike, ", ".join(f"{velocity:.3f}" for velocity in measured)


def reaches(learner: str, discount: float, published: float, results: Results) -> tuple[bool, str]:
    peaks = results.values(arm(learner, discount), "peak")
    share = peaks.mean() / peak(results, EXACT, LONG)
    words = f"{peaks.mean():.3f} ± {peaks.std(ddof=1):.3f} ({share:.0%}) at γ {discount}"
    return bool(abs(share - published) <= TOLERANCE), words


def breaks_ceiling(discount: float, results: Results) -> tuple[bool, str]:
    peaks = {name: peak(results, name, discount) for name in ("count bonus", "shaping")}
    peaks["best decay"] = results.values(arm(SWEEP, discount), "peaks").mean(axis=0).max()
    return bool(max(peaks.values()) > 0.5), ", ".join(f"{n} {p:.3f}" for n, p in peaks.items())


def short_decays_fail(results: Results) -> tuple[bool, str]:
    decays, peaks = (results.values(arm(SWEEP, SHORT), key) for key in ("decays", "peaks"))
    short, crawled = decays < 22_000, peaks > CRAWLING
    first = f"; the first to do so is {decays[crawled].min():,.0f}" if crawled.any() else ""
    return not crawled[short].any(), f"{crawled[short].sum()}/{short.sum()} runs crawl{first}"


def model_doubles_speed(results: Results) -> tuple[bool, str]:
    pairs = {d: (peak(results, "Dyna-Q", d), peak(results, "Q-learning", d)) for d in DISCOUNTS}
    words = "; ".join(f"{a:.3f} vs {b:.3f} at γ {d}" for d, (a, b) in pairs.items())
    return any(a > 2 * b for a, b in pairs.values()), words


def _changes(results: Results) -> list[tuple[str, float, float]]:
    """From Q-learning at the short discount: each change, its peak, and its share of the gap."""
    base, best = peak(results, "Q-learning", SHORT), peak(results, EXACT, LONG)
    changed = {
        "the discount alone: Q-learning at 0.99": peak(results, "Q-learning", LONG),
        "a model alone: Dyna-Q at 0.95": peak(results, "Dyna-Q", SHORT),
        "perfect knowledge alone: value iteration at 0.95": peak(results, EXACT, SHORT),
    }
    return [(name, speed, (speed - base) / (best - base)) for name, speed in changed.items()]


def discount_explains(results: Results) -> tuple[bool, str]:
    discount, model, _ = (share for _, _, share in _changes(results))
    return discount > 0.5, f"the discount closes {discount:.0%} of the gap, a model {model:z.0%}"


def tables(results: Results) -> list[Table]:
    velocities = results.derived["velocities"]
    found = [
        Table(
            "Long-run velocity of the exact discounted optimum",
            ["Discount", "Published", "Measured"],
            [[d, PUBLISHED_VELOCITIES[d], velocity] for d, velocity in velocities.items()],
        )
    ]
    with suppress(MissingResultError):
        rows = [[name, speed, f"{share:z.0%}"] for name, speed, share in _changes(results)]
        note = "The gap is from Q-learning's peak at γ 0.95 to value iteration's at 0.99."
        found.append(Table("What closes the gap", ["Change", "Peak", "Share"], rows, note))
    return found


_BEST_GAIT = "0.893494 on 16 steps; value iteration peaks at 0.9006"

# fmt: off
STUDY = Study(
    title="Crawler",
    question="How close do model-free and model-based learners come to the best gait?",
    source="scottn66/robot-arm-sim",
    arms={arm(name, d): (learner, d) for d in DISCOUNTS for name, learner in LEARNERS.items()},
    seeds=range(100, 105),
    arm_seeds={arm(EXACT, discount): (100,) for discount in DISCOUNTS},
    quick_seeds=2,
    trial=trial,
    statistic=mean,
    derive=solve,
    tables=tables,
    claims=[
        Check("The best gait", best_gait, _BEST_GAIT),
        Check("The best gait for a discount from 0.9 to 0.99", discounted_optima,
              "0, 0.384, 0.384, 0.421, 0.893, 0.893"),
        Check("R-MAX reaches the optimum", partial(reaches, "R-MAX", LONG, 1.01), "101%"),
        Check("Dyna-Q comes close", partial(reaches, "Dyna-Q", LONG, 0.97), "97%"),
        Check("Q-learning stalls", partial(reaches, "Q-learning", SHORT, 0.42), "0.379 (42%)"),
        Check("DQN stalls", partial(reaches, "DQN", SHORT, 0.38), "0.340 (38%)"),
        Check("Decays under 22,000 steps never learn to crawl", short_decays_fail, "none did",
              note="The edge is gradual, from no seed at 16,000 steps to all at 36,000. The "
                   "published shape of the decay and learning rate are unknown."),
        Check("Schedules, shaping or count bonuses lift the ceiling, at γ 0.95",
              partial(breaks_ceiling, SHORT), "all stalled near 0.41", Expect.FAILED),
        Check("A model more than doubles the speed, at a matched discount", model_doubles_speed,
              "Dyna-Q 97% vs Q-learning 42%",
              note="The published pair matches Dyna-Q at γ 0.99 and Q-learning at 0.95. At 0.99, "
                   "Q-learning also stalls near 0.41 if ε falls too soon."),
        Check("The ceiling is mostly the discount", discount_explains, "not published",
              Expect.PREDICTED),
    ],
    measures=[
        Measure("peak", "Peak velocity over 1,000 steps", {
            arm(EXACT, LONG): 0.901, arm("R-MAX", LONG): 0.91, arm("Dyna-Q", LONG): 0.874,
            arm("Q-learning", SHORT): 0.379, arm("DQN", SHORT): 0.340}),
        Measure("final", "Velocity over the last 1,000 steps"),
        Measure("mean", "Velocity over the whole run"),
        Measure("to_500", "Steps to distance 500", budget=trials.BUDGET, log=True),
        Measure("race", "Velocity in a greedy race of 1,500 steps from the starting pose",
                {arm("R-MAX", LONG): 0.9}),
    ],
    curves=[
        *(Curve("speed", "Velocity", arms=[arm(name, d) for name in LEARNERS],
                title=f"Learning at γ {d}") for d in DISCOUNTS),
        Curve("peaks", "Peak velocity", "decays", "Steps over which ε falls",
              title="Q-learning's 50 decay lengths"),
    ],
)
# fmt: on
