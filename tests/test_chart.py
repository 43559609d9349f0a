"""The chart: what it notes, and that every way of running a student keeps it alike."""

import math

import numpy as np
import pytest
import torch

from tutelage.arena.errors import UserError
from tutelage.arena.panda.sensor import as_records
from tutelage.arena.panda.truth import TRUTH
from tutelage.arena.registry import PANDA, make_world
from tutelage.arena.world import ActionSpec, Start, WorldSpec
from tutelage.students.notepad import Notepad
from tutelage.students.shape import Chart, Shape
from tutelage.teachers.honest import Honest
from tutelage.training.recipes.resolve import resolve

SPEC = WorldSpec("Field", "1", 9, ActionSpec((2,)), {"own": (6,), "rays": (3,)})
OWN = [f"own[{index}]" for index in range(6)]
CHART = Chart(rays=["rays"], edges=OWN[:4], facing=OWN[4:], view=90, reach=4, ray_length=5)
PAD = Notepad(SPEC, Shape(chart=CHART))
CLOSE, AHEAD, RIGHT = range(3)  # what is unseen and within reach: all of it, and which way
GAMES, STEPS = 32, 300


def facing(degrees, rays=(0, 0, 0)):
    """From the middle of a square, clockwise from east."""
    return [5, 5, 5, 5, math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), *rays]


def last_notes(steps):
    observation = torch.tensor(steps).float()[:, None]
    return PAD.read(observation, torch.zeros(1, 2, PAD.width), None)[0][-1, 0].numpy()


def test_there_is_least_to_see_where_he_has_just_looked():
    notes = last_notes([facing(0)] * 5 + [facing(90)] * 5)
    assert notes[AHEAD] < -0.2 and notes[RIGHT] > 0.2


def test_a_look_goes_stale():
    soon, late = (last_notes([facing(0)] * 5 + [facing(180)] * wait) for wait in (2, 600))
    assert soon[CLOSE] < 0.85 * late[CLOSE]
    assert late == pytest.approx(last_notes([facing(180)] * 600), abs=0.01)


@pytest.mark.parametrize(("rays", "degrees"), [((0.5, 0, 0), 150), ((0, 0, 0.5), -150)])
def test_there_is_more_to_see_where_somebody_was(rays, degrees):
    away = [facing(180)] * 50
    more = last_notes([facing(0, rays)] * 5 + away) - last_notes([facing(0)] * 5 + away)
    assert math.degrees(math.atan2(more[RIGHT], more[AHEAD])) == pytest.approx(degrees, abs=15)


def test_a_field_of_no_size_gives_numbers():
    assert np.isfinite(last_notes([[0] * 6 + [1] * 3] * 3)).all()


@pytest.fixture(scope="module")
def played():
    world, teacher = make_world(PANDA, GAMES), Honest(GAMES)
    world.reset(np.arange(GAMES), [Start(seed) for seed in range(GAMES)])
    seen, truth = [], np.zeros((STEPS, GAMES, world.spec.truth_size), np.float32)
    for row in truth:
        seen.append(world.observation.copy())
        world.write_truth(row)
        world.step(teacher.decide(world.observation, None))
    pad = Notepad(world.spec, resolve("default").recipe.student)
    return pad, torch.from_numpy(np.array(seen)), truth.view(TRUTH)[..., 0]


def test_in_the_arena_sightings_tell_it_which_side_the_pandas_are_on(played):
    pad, seen, truth = played
    true = (truth["crowd"][..., 2:4].sum(-1) - truth["crowd"][..., 5:7].sum(-1)).ravel()
    blind = seen.clone()
    as_records(blind.numpy())["cone_near"] = 0

    def correlation(observation):
        notes = pad.read(observation, torch.zeros(GAMES, 2, pad.width), None)[0][..., -PAD.size :]
        return np.corrcoef(notes[..., RIGHT].ravel(), true)[0, 1]

    assert correlation(seen) > correlation(blind) + 0.1


def test_steps_windows_and_the_exported_form_agree(played):
    pad, seen, _ = played
    first = np.random.default_rng(0).random((STEPS, GAMES)) < 0.01
    blank = torch.zeros(GAMES, 2, pad.width)
    whole, kept = pad.read(seen, blank, first)[0], blank
    for step in range(60):
        kept = kept * torch.from_numpy(~first[step, :, None, None])
        traced = pad.traced(seen[step, None], kept)
        notes, kept = pad.read(seen[step, None], kept, None)
        torch.testing.assert_close(notes[0], whole[step])
        torch.testing.assert_close(traced, (notes, kept), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        ({"edges": ["to_west"]}, "four senses in `edges`"),
        ({"facing": ["heading_east", "heading_north"]}, "shows no 'heading_north'"),
        ({"reach": 0}, "reach"),
    ],
)
def test_a_faulty_chart_is_refused(chart, message):
    with pytest.raises(UserError, match=message):
        resolve({"student": {"chart": chart}})
