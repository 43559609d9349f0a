"""`--device cuda`. These run only where torch finds a GPU."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch

from tutelage.arena.registry import PANDA, make_world
from tutelage.students.network import Network
from tutelage.training.evaluation import evaluate
from tutelage.training.recipes.resolve import resolve
from tutelage.training.train import Interrupted, resume, train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

RESUMING, USERS = (
    runpy.run_path(str(Path(__file__).with_name(name)))
    for name in ("test_resume.py", "test_user_training.py")
)
CASES, stop_at = RESUMING["KILLS"]["CASES"], RESUMING["stop_at"]
Recall, QUIET = USERS["Recall"], USERS["QUIET"]


def test_the_default_student_reads_and_learns_as_on_the_processor():
    spec, rng = make_world(PANDA, 1).spec, np.random.default_rng(0)
    torch.manual_seed(0)
    network = Network(spec, resolve("default").recipe.student)
    observation = torch.from_numpy(rng.random((12, 5, spec.observation_size), np.float32))
    first = rng.random((12, 5)) < 0.2

    def scores_and_gradient(device):
        moved = copy.deepcopy(network).to(device)
        scores = moved(observation.to(device), moved.blank_memory(5), first).scores
        gradients = torch.autograd.grad(scores.square().sum(), list(moved.parameters()))
        return scores.detach().cpu(), torch.cat([each.flatten() for each in gradients]).cpu()

    for ours, theirs in zip(scores_and_gradient("cuda"), scores_and_gradient("cpu"), strict=True):
        assert (ours - theirs).norm() < 0.02 * theirs.norm()


@pytest.mark.parametrize("case", [case for case in CASES if not case.startswith("table")])
def test_every_phase_and_curriculum_stops_and_resumes(case, tmp_path):
    recipe, choices = CASES[case]
    torch.cuda.reset_accumulated_memory_stats()
    with pytest.raises(Interrupted):
        train(recipe, out=tmp_path, report=stop_at(0.5), device="cuda", **choices)
    assert resume(tmp_path).finished
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > 1000
    assert np.isfinite(evaluate(tmp_path, episodes=2).score)


@pytest.mark.parametrize("student", ["recurrent", "qnet"])
def test_masks_memory_and_images_learn(student, tmp_path):
    def env():
        return Recall(picture=True)

    recipe = {**QUIET, "learning": {"games": 16, "window": 8}}
    choices = {"teacher": lambda env: env.cue - 1, "student": student, "device": "cuda"}
    train(recipe, out=tmp_path, env=env, steps="10k", **choices)
    assert evaluate(tmp_path, env, greedy=True).score == 1


def test_dials_learn(tmp_path):
    def swing(seen):
        cosine, sine, speed = seen
        return np.clip([-10 * sine - 2 * speed if cosine > 0.8 else 2 * np.sign(speed)], -2, 2)

    train(QUIET, out=tmp_path, env="Pendulum-v1", teacher=swing, steps="60k", device="cuda")
    assert evaluate(tmp_path, episodes=20).score > -800  # random play gets about −1,200
