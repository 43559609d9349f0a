"""What the arena's true state says about the best live incident, for probes and interventions."""

import numpy as np

from ...arena.panda.geometry import EAST, SOUTH
from ...arena.panda.rules import ACTIONS, RULES, STRIDE
from ...arena.panda.sensor import SENSOR
from ...arena.panda.truth import TRUTH
from ...arena.world import Array, Flags, Floats


def incident_of(truth: Floats) -> Array:
    """Flat true states [..., TRUTH_SIZE] by field name."""
    return truth.view(TRUTH)[..., 0]


def contexts(truth: Floats, first: Flags) -> dict[str, Flags]:
    """Moments [time, games] by what he knows: it is in sight, it was, or he has seen none."""
    incident = incident_of(truth)
    visible = incident["visible"] > 0
    known = visible.copy()
    for step in range(1, len(known)):
        left, before = incident["left"][step], incident["left"][step - 1]
        same = (incident["live"][step] > 0) & (left < before) & ~first[step]
        known[step] |= known[step - 1] & same
    return {"visible": visible, "remembered": known & ~visible, "none": ~known}


def gains(truth: Floats) -> Array:
    """For a stride at each bearing [..., 8], the cosine of its angle to the incident."""
    incident = incident_of(truth)
    return np.asarray(
        incident["toward_ahead"][..., None] * EAST + incident["toward_right"][..., None] * SOUTH
    )


def aimed_options(truth: Floats) -> Flags:
    """Which actions [..., options] are strides that shorten the distance to the incident."""
    distance = incident_of(truth)["distance"][..., None] * SENSOR.cone_px
    aimed = np.zeros((*truth.shape[:-1], sum(ACTIONS.choices)), bool)
    aimed[..., STRIDE : STRIDE + 8] = 2 * distance * gains(truth) > RULES.stride_px
    return aimed
