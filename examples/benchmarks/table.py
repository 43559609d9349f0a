"""Reproduces the tables in docs/your-game.md, with the default recipe and nothing tuned.

python examples/benchmarks/table.py                 # every row, three seeds
python examples/benchmarks/table.py pendulum --seeds 201
python examples/benchmarks/table.py cartpole lander --peer    # RecurrentPPO instead
"""

import argparse
import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from tutelage.arena import make_world
from tutelage.arena.seeds import Purpose
from tutelage.training.episodes import fresh_starts, play_episodes
from tutelage.training.players import find_player
from tutelage.training.train import train

GAMES = Path(__file__).resolve().with_name("games.py")
VAULT = GAMES.parents[1] / "vault.py"
HEURISTIC = "gymnasium.envs.box2d.lunar_lander:heuristic"

# name: game, teacher, the score to reach, test episodes
ROWS = {
    "cartpole": (f"{GAMES}:blind_cartpole", "none", 490, 100),
    "cartpole-taught": (f"{GAMES}:blind_cartpole", f"{GAMES}:balance", 490, 100),
    "lander": ("LunarLander-v3", HEURISTIC, 253, 300),
    "lander-blind": (f"{GAMES}:blind_lander", f"{GAMES}:land", 200, 100),
    "doorkey": ("MiniGrid-DoorKey-5x5-v0", "none", 0.95, 300),
    "babyai": ("BabyAI-GoToRedBallGrey-v0", f"{GAMES}:BabyBot", None, 1000),
    "pendulum": ("Pendulum-v1", "none", -200, 200),
    "vault": (f"{VAULT}:Vault", f"{VAULT}:peek", None, 1000),
    "vault-copy": (f"{VAULT}:Vault", f"{VAULT}:peek", None, 1000),
    "vault-trusting": (f"{VAULT}:Vault", f"{VAULT}:peek", None, 1000),
    "vault-alone": (f"{VAULT}:Vault", "none", None, 1000),
    "acrobot": ("Acrobot-v1", "none", None, 100),
    "frozen-lake": ("FrozenLake-v1", "none", None, 1000),
    "taxi": ("Taxi-v4", "none", None, 300),
    "lander-continuous": ("LunarLanderContinuous-v3", HEURISTIC, None, 100),
}
# The controls that show what the default's doubt is for.
RECIPES = {"vault-copy": "clone", "vault-trusting": {"learning": {"doubt": 0, "dissent": 0}}}


def returns(player, env, episodes, seed):
    starts = fresh_starts(seed, Purpose.EVALUATION, episodes)
    with contextlib.closing(make_world(env, 16)) as world:
        return play_episodes(world, find_player(player, env).make(world), starts).tally.scores(
            world
        )


def run(name, seed, workers, steps):
    env, teacher, target, episodes = ROWS[name]
    began, began_cpu, reached = time.perf_counter(), time.process_time(), []

    def report(progress):
        scores = [point.get("development/score", -np.inf) for point in progress.points]
        if target is not None and not reached and max(scores, default=-np.inf) >= target:
            reached.append(round(time.process_time() - began_cpu, 1))

    with tempfile.TemporaryDirectory() as out:
        choices = {"env": env, "teacher": teacher, "seed": seed, "workers": workers, "steps": steps}
        progress = train(RECIPES.get(name, "default"), out=out, report=report, **choices)
        result = {
            "steps": progress.steps,
            "seconds": round(time.perf_counter() - began, 1),
            "cpu_seconds": round(time.process_time() - began_cpu, 1),  # of the first worker
            "cpu_seconds_to_target": reached[0] if reached else None,
        }
        scores = returns(out, env, episodes, seed)
    result |= {"score": scores.mean(), "error": scores.std(ddof=1) / episodes**0.5}
    if name == "babyai":
        result["success"] = (scores > 0).mean()
    if teacher != "none":
        result["teacher"] = returns(teacher, env, episodes, seed).mean()
    return result


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[201, 202, 203])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--steps")
    parser.add_argument("--peer", action="store_true", help="time RecurrentPPO on one core")
    parser.add_argument("--patience", type=float, default=180, help="the peer's CPU seconds")
    options = parser.parse_args()
    torch.set_num_threads(1)
    for seed in options.seeds:
        for name in options.rows:
            with contextlib.redirect_stdout(sys.stderr):  # BabyAI prints as it makes levels
                if options.peer:
                    from peer import time_to_target

                    result = time_to_target(name, ROWS[name][2], seed, options.patience)
                else:
                    result = run(name, seed, options.workers, options.steps)
            print(json.dumps({"row": name, "seed": seed, **result}), flush=True)


if __name__ == "__main__":
    main()
