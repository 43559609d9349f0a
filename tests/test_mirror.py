"""The arena is alike in a mirror, and a student that is tied so plays alike on both sides."""

import numpy as np
import pytest
import torch

from tutelage.arena.mirror import reflected
from tutelage.arena.panda.state import Mode
from tutelage.arena.registry import PANDA, make_world
from tutelage.arena.world import Start
from tutelage.teachers.honest import Honest
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.processes.team import Team
from tutelage.training.recipes.resolve import resolve

GAMES = 256


def flip(world):
    """Swap north and south in the games' own state."""
    games, pandas, fences = world.games, world.pandas, world.fences
    height = games["height"][:, None]
    pandas["y"] = height - pandas["y"]
    pandas["vy"] *= -1
    games["y"], games["heading"] = games["height"] - games["y"], -games["heading"] % 8
    games["did"] = world.mirror.options[games["did"]] - 1
    upright, low, high = fences["upright"], fences["low"].copy(), fences["high"].copy()
    fences["across"] = np.where(upright, fences["across"], height - fences["across"])
    fences["low"] = np.where(upright, height - high, low)
    fences["high"] = np.where(upright, height - low, high)


def test_a_flipped_game_shows_and_pays_what_the_mirror_says():
    world, twin = (make_world(PANDA, GAMES) for _ in range(2))
    world.reset(np.arange(GAMES), [Start(seed) for seed in range(GAMES)])
    teacher, mirror, dice = Honest(GAMES), world.mirror, np.random.default_rng(0)
    ours, theirs = [], []
    for step in range(300):
        actions = teacher.decide(world.observation, None).copy()
        actions[:32] = dice.integers(17, size=(32, 1))
        if compared := step % 10 == 9:
            world.pandas["left"] += 1  # dice are not flipped, so none may choose on this step
            modes = world.pandas["mode"]
            modes[modes == Mode.LOOPING] = Mode.SPINNING  # a looper always turns the same way
            twin.load_state(world.state())
            flip(twin)
            twin.step(mirror.options[actions] - 1)
        world.step(actions)
        if compared:
            image = reflected(twin.observation, mirror.observation)
            ours.append(np.column_stack([world.observation, world.reward]))
            theirs.append(np.column_stack([image, twin.reward]))
    ours, theirs = np.concatenate(ours), np.concatenate(theirs)
    differs, used = abs(ours - theirs) > 1e-3, (ours != 0) | (theirs != 0)
    assert not np.flatnonzero(differs.sum(0) > 0.1 * used.sum(0)).tolist()


@torch.no_grad()
def lopsidedness(trainer):
    """How far the student's scores are from those in the mirror."""
    student, mirror, seen = trainer.student, trainer.world.mirror, trainer.latest.observation
    flipped = torch.tensor(reflected(seen.numpy(), mirror.observation))
    scores, others = (student(each, student.blank_memory(16)).scores for each in (seen, flipped))
    return abs(reflected(others.numpy(), mirror.options) - scores.numpy()).mean() / scores.std()


def trained(student, **learning):
    """With no reflex or chart, which are not exactly alike in a mirror."""
    recipe = {
        "student": {"reflex": {"rings": []}, "chart": {"rays": []}} | student,
        "learning": {"games": 16, **learning},
        "machine": {"workers": 1, "precision": "float32"},
        "phases": [{"objective": "reinforce", "steps": 4096, "pull": 1, "learning_rate": 0.01}],
    }
    job = resolve(recipe)
    trainer = NetworkTrainer(job, job.training_world(16), Team())
    for _ in range(8):
        trainer.advance()
    return trainer


@pytest.mark.parametrize(
    "student",
    [
        {},
        {"encoder": [11, 9], "memory": 5, "head": []},
        {"encoder": [], "memory": 0, "head": [12]},
        {"kind": "qnet"},
    ],
)
def test_a_tied_student_stays_alike_in_the_mirror_as_it_learns(student):
    assert lopsidedness(trained(student, mirror=True)) < 0.01


def test_an_untied_student_does_not():
    assert lopsidedness(trained({}, mirror=False)) > 0.03


def test_the_notepad_takes_mirrored_notes_in_a_mirror():
    trainer = trained({"chart": resolve().recipe.student.chart.model_dump()})
    pad, seen = trainer.student.notepad, trainer.latest.observation
    flipped = torch.tensor(reflected(seen.numpy(), trainer.world.mirror.observation))
    notes, others = (
        pad.read(each, torch.zeros(16, 2, pad.width), None)[0].flatten(0, 1).numpy()
        for each in (seen, flipped)
    )
    # The chart's points are even, but not symmetric.
    assert (abs(reflected(others, pad.image) - notes).mean(0) <= 0.7 * abs(notes).mean(0)).all()
