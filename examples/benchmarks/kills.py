"""Kills small runs at random moments, resumes them, and compares them with runs left alone.

python examples/benchmarks/kills.py [--kills 6] [--seed 0] [CASE...]
"""

import argparse
import collections
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tutelage.training import loop
from tutelage.training.storage.packing import unpack
from tutelage.training.storage.runs import CHECKPOINT, HISTORY, RECIPE, STUDENT
from tutelage.training.train import resume, train

ORCHARD = Path(__file__).parents[1] / "orchard"


def hand_off(steps, store=0):
    last = {"store": store} if store else {"sift": 0.5}
    return [
        {"objective": "imitate", "steps": steps, "teacher_share": 1, "minibatch": 4},
        {"objective": "imitate", "steps": steps, "teacher_share": [1, 0], "store": 1500},
        {"objective": "warm_up", "steps": steps, "minibatch": 4, "store": store},
        {"objective": "reinforce", "steps": steps, "pull": [0.3, 0], "anchor": 0.1, "store": store},
        {"objective": "reinforce", "steps": steps, "entropy": 0.01, "epsilon": 0.2, **last},
    ]


def recipe(phases, kind="recurrent", workers=1, precision="float32", learning=(), **tables):
    return {
        "format": 1,
        "student": {"kind": kind, "encoder": [16], "memory": 8},
        "learning": {"games": 8, "window": 50, "reward_scale": 0.02, **dict(learning)},
        "watching": {"evaluations": 2, "episodes": 2},
        "machine": {"workers": workers, "precision": precision},
        "phases": [{"minibatch": 8} | phase for phase in phases],
        **tables,
    }


ARENA = {"teacher": "honest"}
GRID = {"env": "SoccerGrid-v0", "teacher": "expert"}
PRACTICE = {"drills": {"limit": 30}, "coach": {"until": 1}, "opening": {"steps": 20, "until": 0.7}}
LADDER = {
    "rungs": [
        {"name": "pen", "width": 500, "height": 400, "fences": 0},
        {"name": "crowd", "pandas": 14, "gate": {"threshold": 1e6, "episodes": 2}},
    ],
    "gate": {"threshold": -1e6, "episodes": 2},
    "check_every": 0.4,
}
EXTRAS = {"critic": "privileged", "doubt": 1, "optimiser": "muon", "final_discount": 0.9}
EXTRAS |= {"expected_pay": True}
REINFORCE = [{"objective": "reinforce", "steps": 6000, "epsilon": [0.5, 0.1]}]
TABLE = [REINFORCE[0] | {"steps": 200_000, "learning_rate": 0.3}]

# Between them: every phase, student and curriculum, both precisions, one worker and two.
CASES = {
    "hand-off": (recipe(hand_off(2400), precision="bfloat16", learning=EXTRAS), ARENA),
    "ladder": (recipe(hand_off(6000), ladder=LADDER, **PRACTICE), ARENA),
    "ladder-two": (
        recipe(hand_off(6000), workers=2, learning={"window": 200}, ladder=LADDER, **PRACTICE),
        ARENA,
    ),
    "lineage": (recipe(REINFORCE, lineage={"lives": 2, "cap": 20}), GRID),
    "qnet": (recipe(hand_off(1200, 1500), "qnet", learning={"target_every": 3}, **PRACTICE), GRID),
    "qnet-two": (recipe(hand_off(1200, 1500), "qnet", 2, lineage={"lives": 2, "cap": 20}), GRID),
    "table": (recipe(TABLE, "table", **PRACTICE), GRID),
    "table-lineage": (recipe(TABLE, "table", lineage={"lives": 4}), GRID),
    "own-game": (
        recipe(hand_off(1200), coach={"until": 1}),
        {"env": f"{ORCHARD / 'game.py'}:make", "teacher": f"{ORCHARD / 'bots.py'}:cheat"},
    ),
}


def carry_on(case, run, report=None):
    """Begin or resume, whichever the folder needs."""
    if (run / RECIPE).exists():
        return resume(run, report=report)
    table, choices = CASES[case]
    return train(table, out=run, report=report, **choices)


def ending(run):
    """What a finished run must share with its twin: student, measurements and last weights."""
    history = json.loads((run / HISTORY).read_bytes())
    for point in history["points"]:
        del point["seconds"]
    members = unpack((run / CHECKPOINT).read_bytes())["members"]
    trainers = [member["trainer"] for member in members]
    learners = json.dumps([t.get("learner", t.get("table")) for t in trainers], default=_as_hex)
    return (run / STUDENT).read_bytes(), history, learners


def _as_hex(array):
    return array.tobytes().hex()


def child(case, run):
    loop.CHECKPOINT_SECONDS = 0.02
    carry_on(case, Path(run), lambda progress: print(progress.steps / progress.budget, flush=True))


def kill_once(case, run, share, dice):
    """Kill a run once it is `share` done. Returns when the kill landed, or None if too late."""
    partial = run / f"{CHECKPOINT}.partial"
    partial.unlink(missing_ok=True)
    command = [sys.executable, __file__, "--child", str(run), case]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as leader:
        aim = dice.choices(["start-up", "training", "a save"], [1, 5, 3])[0]
        if aim != "start-up":
            next((line for line in leader.stdout if float(line) >= share), None)
        time.sleep(dice.uniform(0, 3 if aim == "start-up" else 0.01))
        while aim == "a save" and not partial.exists() and leader.poll() is None:
            time.sleep(0)
        if leader.poll() is not None:
            return None
        workers = leader.children(recursive=True)
        victim = dice.choice([leader, *workers])
        victim.kill()
        leader.wait(60)
    deadline = time.monotonic() + 10
    while any(_lives(worker) for worker in workers):
        if time.monotonic() > deadline:
            sys.exit(f"{case}: a worker was left behind.")
        time.sleep(0.05)
    when = "a save" if partial.exists() else "start-up" if aim == "start-up" else "training"
    return f"{'leader' if victim is leader else 'worker'} during {when}"


def _lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES, metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--kills", type=int, default=7, help="for each case")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return child(options.cases[0], options.child)
    dice, kills, different = random.Random(options.seed), collections.Counter(), 0
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            alone, killed = Path(folder, "alone"), Path(folder, "killed")
            carry_on(case, alone)
            shares = sorted(dice.uniform(0, 0.9) for _ in range(options.kills))
            landed = list(filter(None, (kill_once(case, killed, s, dice) for s in shares)))
            carry_on(case, killed)
            same = ending(killed) == ending(alone)
        print(f"{case}: {len(landed)} kills, {'identical' if same else 'DIFFERENT'}", flush=True)
        kills.update(landed)
        different += not same
    print(f"{kills.total()} kills:", ", ".join(f"{n} {what}" for what, n in kills.most_common()))
    return different


if __name__ == "__main__":
    sys.exit(main())
