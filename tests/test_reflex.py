"""The reflex treats every bearing alike, and a recipe cannot wire it to what is not there."""

import numpy as np
import pytest
import torch

from tutelage.arena.errors import UserError
from tutelage.arena.panda.sensor import as_records
from tutelage.arena.panda.world import SPEC
from tutelage.students.reflex import Reflex
from tutelage.training.recipes.resolve import resolve


@pytest.mark.parametrize("turn", [1, 3, 6])
def test_turning_its_senses_turns_its_scores(turn):
    torch.manual_seed(turn)
    shape = resolve("default").recipe.student.reflex
    reflex, seen = Reflex(SPEC, shape), torch.randn(5, SPEC.observation_size)
    reflex.filters.data.normal_()
    turned = torch.randn_like(seen)  # all that it does not read
    for name in shape.rings + shape.beside:
        field = as_records(seen.numpy())[name]
        ring = name in shape.rings
        as_records(turned.numpy())[name] = np.roll(field, turn, 1) if ring else field
    hold, strides, rolls = reflex(seen, None).split([1, 8, 8], 1)
    expected = torch.cat([hold, strides.roll(turn, 1), rolls.roll(turn, 1)], 1)
    torch.testing.assert_close(reflex(turned, None), expected, atol=1e-3, rtol=1e-4)
    assert strides.std(1).min() > 1


@pytest.mark.parametrize(
    ("reflex", "message"),
    [
        ({"rings": ["edge_near", "cone_count"]}, "needs 8 numbers"),
        ({"rings": ["edge_near", "cone_near[36:44]"]}, r"not within cone_near\[0\] to"),
        ({"rings": ["edge_near[3:3]"]}, "not within"),
        ({"beside": ["cool_down"]}, "shows no 'cool_down'.*cooldown"),
        ({"options": []}, "must each begin a run of 8"),
        ({"options": [1, 8]}, "no overlap"),
        ({"options": [10]}, "among the 17"),
        ({"beside": ["edge_near[2]"]}, "a sense twice"),
    ],
)
def test_a_reflex_that_does_not_fit_the_game_is_refused(reflex, message):
    with pytest.raises(UserError, match=message):
        resolve({"student": {"reflex": reflex}})
