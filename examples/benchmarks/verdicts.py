"""Makes fifteen runs, three for each verdict, and counts how many `diagnose` gets right.

python examples/benchmarks/verdicts.py OUT [--seed 100] [--only healthy]
"""

import argparse
import contextlib
import time
from pathlib import Path

import gymnasium
import numpy as np

from tutelage.training.diagnosis import diagnose
from tutelage.training.learning.learner import DivergedError
from tutelage.training.train import train

HERE = Path(__file__).resolve()
ORCHARD = HERE.parents[1] / "orchard"
WAIT, STRIKE = range(2)


class Pond(gymnasium.Env):
    """Strike when the float dips, and at no other time. Good play waits 97% of the time."""

    hold_actions = (WAIT,)
    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.dipped = self.time = 0
        return self.dipped, {}

    def step(self, action):
        reward = (1.0 if self.dipped else -0.2) if action == STRIKE else 0.0
        self.dipped, self.time = int(self.np_random.random() < 0.03), self.time + 1
        return self.dipped, reward, False, self.time == 100, {}


def angler(observation):
    return STRIKE if observation else WAIT


DICE = np.random.default_rng(0)


def wanderer(observations):
    """For the arena: a stride in any direction, one time in five."""
    games = len(observations)
    return DICE.integers(1, 9, games) * (DICE.random(games) < 0.2)


wanderer.batched = True


def pacer(observation):
    """For the orchard: left and right again, wherever the apple is."""
    return 0 if observation["height"] > 7 else 2


def phase(objective, steps, learning_rate, **more):
    return {"objective": objective, "steps": steps, "learning_rate": learning_rate, **more}


def recipe(*phases, **tables):
    return {"phases": phases, "watching": {"guard": False, "evaluations": 6}, **tables}


def cloning(steps, learning_rate=(6e-3, 1e-3), **more):
    return phase("imitate", steps, learning_rate, teacher_share=1, **more)


def orchard(teacher=f"{ORCHARD}/bots.py:Honest"):
    return {"env": f"{ORCHARD}/game.py:make", "teacher": teacher}


RUNS = {
    "healthy": {
        "arena": ("default", {"steps": "12M"}),
        "orchard": ("default", orchard() | {"steps": "100k"}),
        "mostly holds": (
            "default",
            {"env": f"{HERE}:Pond", "teacher": f"{HERE}:angler", "steps": "60k"},
        ),
    },
    "statue": {
        "expert, then PPO": ("statue", {}),
        "PPO from scratch": (recipe(phase("reinforce", "2M", 3e-3)), {"teacher": "none"}),
        "clone of still": (recipe(cloning("500k")), {"teacher": "still"}),
    },
    "aimless": {
        "clone of the expert": (recipe(cloning("2M"), extends="statue"), {}),
        "clone of a wanderer": (recipe(cloning("1M")), {"teacher": f"{HERE}:wanderer"}),
        "clone of a pacer": (recipe(cloning("30k", minibatch=8)), orchard(f"{HERE}:pacer")),
    },
    "never learned": {
        "tiny rate": (recipe(cloning("500k", 1e-6), phase("reinforce", "500k", 1e-6)), {}),
        "one round": ("default", {"steps": "20k"}),
        "no rate": (recipe(phase("reinforce", "20k", 0)), {"env": "CartPole-v1"}),
    },
    "diverged": {
        "huge rate": (recipe(cloning("500k"), phase("reinforce", "500k", 1)), {}),
        "huge rewards": (
            recipe(
                cloning("500k"), phase("reinforce", "500k", 2e-3), learning={"reward_scale": 1e30}
            ),
            {},
        ),
        "orchard": (recipe(cloning("10k"), phase("reinforce", "20k", 0.5, minibatch=8)), orchard()),
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="Runs that are already there are reused.")
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--only", choices=RUNS, nargs="+", default=RUNS)
    options = parser.parse_args()
    cases = [(verdict, *case) for verdict in options.only for case in RUNS[verdict].items()]
    right = 0
    for seed, (made_for, name, (plan, choices)) in enumerate(cases, options.seed):
        run = options.out / f"{made_for} {name}".replace(",", "").replace(" ", "-")
        if not run.exists():
            with contextlib.suppress(DivergedError):
                train(plan, out=run, seed=seed, workers=1, **choices)
        began = time.process_time()
        found = diagnose(run)
        right += found.verdict == made_for
        score = found.findings.student.score if found.findings.student else np.nan
        print(
            f"{made_for:14}{name:21}{found.verdict:14}from {found.began}, score {score:.4g}, "
            f"{time.process_time() - began:.0f} s",
            flush=True,
        )
    print(f"{right} of {len(cases)} right")


if __name__ == "__main__":
    main()
