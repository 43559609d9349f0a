"""Landmarks: what is noted, and that every way of running a student keeps them alike."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.arena.errors import UserError
from tutelage.arena.panda.sensor import LYING, as_records
from tutelage.arena.panda.truth import TRUTH
from tutelage.arena.registry import make_world
from tutelage.arena.world import ActionSpec, Start, WorldSpec
from tutelage.students.network import Network
from tutelage.students.notepad import Notepad
from tutelage.students.shape import Landmarks, Shape
from tutelage.teachers.honest import Honest
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model, Opinion
from tutelage.training.recipes.resolve import resolve

SPEC = WorldSpec("Spots", "1", 6, ActionSpec((2,)), {"flash": (3,), "stone": (3,)})
KINDS = [
    {"seen": f"{name}[0]", "place": [f"{name}[1]", f"{name}[2]"], "within": 0.5, "lasts": lasts}
    for name, lasts in (("flash", None), ("stone", 3))
]
PAD = Notepad(SPEC, Shape(landmarks=Landmarks(kinds=KINDS, hour=5)))
NOTHING = (0, 0, 0)


def notes_of(steps, first=None):
    observation = torch.tensor([[*flash, *stone] for flash, stone in steps]).float()[:, None]
    return PAD.read(observation, torch.zeros(1, 2, PAD.width), first)[0][:, 0].numpy()


def plainly(steps):
    """The rules as the docs give them."""
    spots, zero = [], 0
    for now, sights in enumerate(steps, 1):
        row = []
        for kind, (seen, x, y) in enumerate(sights):
            if not seen:
                row += [0, 0, 0]
                continue
            if not any(spot[0] == (x, y) for spot in spots):
                spots = [((x, y), now, set()), *spots[:3]]
            _, since, marks = next(spot for spot in spots if spot[0] == (x, y))
            marks.add(kind)
            age, alone = now - since + 1, marks == {kind}
            if kind == 1 and alone and age > 3:
                zero = max(zero, since - 1)
            row += [min(age / 10, 2), *(alone if k == kind else k in marks for k in range(2))]
        hand = min((now - zero) / 5, 7)
        yield [*row, *(max(0, 1 - abs(hand - mark)) for mark in range(8))]


SIGHT = st.tuples(st.integers(0, 1), st.integers(-1, 1), st.integers(0, 1))


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(SIGHT, SIGHT), min_size=1, max_size=60))
def test_notes_follow_the_rules(steps):
    np.testing.assert_allclose(notes_of(steps), list(plainly(steps)), atol=1e-6)


def test_a_thing_is_known_by_where_another_was_seen():
    away = [(NOTHING, NOTHING)] * 30
    steps = [((1, 2, 2), NOTHING), *away, (NOTHING, (1, 2.3, 2.3)), (NOTHING, (1, 2.4, 2.4))]
    flashed, alone = notes_of(steps)[-2:, 4:6].T
    assert (flashed.tolist(), alone.tolist()) == ([1, 0], [0, 1])


def test_a_new_episode_begins_with_a_blank_notepad():
    steps = [((1, 2, 2), (1, 0, 0))] * 6 + [(NOTHING, (1, 2, 2))] * 6
    first = np.arange(12)[:, None] == 6
    np.testing.assert_array_equal(notes_of(steps, first)[6:], notes_of(steps[6:]))


def test_in_the_arena_a_lying_panda_that_is_not_alone_was_floored():
    world, teacher, games = make_world("Panda-v0", 64), Honest(64), np.arange(64)
    world.reset(games, [Start(seed) for seed in games.tolist()])
    pad = Notepad(world.spec, resolve("default").recipe.student)
    kept, truth = torch.zeros(64, 2, pad.width), np.zeros((64, world.spec.truth_size), np.float32)
    verdicts = []
    for _ in range(600):
        notes, kept = pad.read(torch.from_numpy(world.observation)[None], kept, None)
        world.write_truth(truth)
        marked = notes[0, :, 5].numpy() > 0
        assert (as_records(world.observation)["cone_count"][marked, LYING] > 0).all()
        verdicts += list(truth.view(TRUTH)["lying_asleep"][marked, 0] < 0)
        world.step(teacher.decide(world.observation, None))
    assert len(verdicts) > 1000
    assert np.mean(verdicts) > 0.98


def test_a_feed_forward_student_keeps_no_landmarks():
    student = resolve({"student": {"memory": 0}}).recipe.student
    assert student.landmarks.kinds
    assert Network(make_world("Panda-v0", 1).spec, student).blank_memory(1).numel() == 0


@pytest.mark.parametrize(
    ("seen", "message"),
    [
        ("cone_cuont[2]", "shows no 'cone_cuont'.*cone_count"),
        ("cone_count[5]", r"not within cone_count\[0\] to cone_count\[4\]"),
        ("cone_count", r"is 5 numbers. Name one"),
        ("cone_count[-1]", "shows no"),
    ],
)
def test_a_number_that_the_game_does_not_show_is_refused(seen, message):
    kind = {"seen": seen, "place": ["to_west", "to_north [ 0 ]"], "within": 1}
    with pytest.raises(UserError, match=message):
        resolve({"student": {"landmarks": {"kinds": [kind]}}})


def test_a_student_in_bfloat16_takes_the_same_notes_and_learns():
    torch.manual_seed(0)
    recipe, world = resolve({"learning": {"window": 150}}).recipe, make_world("Panda-v0", 8)
    full = Model(world.spec, recipe)
    full.student.output.weight.data *= 100
    full.student.reflex.filters.data.normal_(0, 0.1)
    low = full.halved()
    collector = Collector(world, low, Course(recipe, world), None, recipe.learning)
    for _ in range(2):
        windows = collector.collect(None, valued=True)
    assert windows.observation.dtype == torch.bfloat16
    ours, exact = (Opinion.of(model, windows).log_probability for model in (low, full))
    for other in (exact, windows.log_probability):
        assert (ours - other).abs().mean() < 0.02
    assert torch.autograd.grad(ours.sum(), low.student.reflex.filters)[0].norm() > 0
