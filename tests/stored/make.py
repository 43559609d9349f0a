"""Writes the stored runs of this release: python tests/stored/make.py

Once a release is out, its folder is never written again. Later ones must still open it.
"""

import json
import shutil
import signal
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from tutelage.training.evaluation import evaluate
from tutelage.training.recipes.resolve import resolve
from tutelage.training.storage.runs import CHECKPOINT, RECIPE, STUDENT
from tutelage.training.train import Interrupted, train

PHASES = [
    {"objective": "imitate", "steps": 2000, "teacher_share": 1, "learning_rate": 0.05},
    {"objective": "reinforce", "steps": 200, "pull": 0.3, "sift": 0.5},
]
RUNS = {
    "arena": {"teacher": "honest", "student": {"encoder": [4], "memory": 4, "head": []}},
    "landmarks": {
        "teacher": "honest",
        "learning": {"games": 2, "window": 25, "critic": "privileged", "credit_luck": False}
        | {"weight_decay": 0.04, "final_discount": 0.998, "critic_width": 4, "optimiser": "muon"}
        | {"expected_pay": True, "mirror": True},
        "student": resolve().recipe.student.model_dump()
        | {"encoder": [4], "memory": 4, "head": []},
    },
    "qnet": {
        "env": "ThreeByThree-v0",
        "student": {"kind": "qnet", "encoder": [8], "memory": 0, "head": []},
    },
    "table": {"env": "ThreeByThree-v0", "student": {"kind": "table"}},
}


def stop_after_imitating(progress):
    if progress.steps >= PHASES[0]["steps"]:
        signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    for name, table in RUNS.items():
        run = Path(__file__).parent / version("tutelage") / name
        shutil.rmtree(run, ignore_errors=True)
        recipe = {
            "format": 1,
            "teacher": "expert",
            "learning": {"games": 2, "window": 25},
            "watching": {"evaluations": 2, "episodes": 2, "probes": False},
            "machine": {"workers": 1, "precision": "float32"},
            "phases": PHASES,
        }
        with suppress(Interrupted):
            train(recipe | table, out=run, report=stop_after_imitating)
        for file in list(run.iterdir()):
            if file.name not in (RECIPE, STUDENT, CHECKPOINT):
                file.unlink()
        result = evaluate(run, episodes=32)
        (run / "score.json").write_text(json.dumps([result.score_low, result.score_high]) + "\n")
