"""A memory of where he has looked, and of where he last saw others.

It is kept for points that are spread over the field, and summed up from where he stands, so the
notes say which way there is most to see.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numba.extending import overload
from torch import Tensor

from ..arena.kernel import inlined, loose_kernel
from ..arena.lanes import lanes_of, put, roots, total
from ..arena.panda.geometry import facing_frame
from ..arena.world import Array, Flags, Floats, WorldSpec
from .shape import Chart

_POINTS = 64
# A Fibonacci lattice, as shares of the field's sides. It is even whatever their proportions.
_ACROSS = ((np.arange(_POINTS) + 0.5) / _POINTS).astype(np.float32)
_DOWN = ((np.arange(_POINTS) + 0.5) * (5**0.5 - 1) / 2 % 1).astype(np.float32)
_IMAGE = np.array([1, 2, -3, 4, -5, 6, 7, -8, 9, 10, -11])  # of the notes: some go by `sideways`
_USUAL = 0.25  # the crowd that a point is taken to have, until he sees otherwise
_SHARPNESS = 5.0  # of the view's edges. Were they steps, rounding could change the notes.
_RULE = np.dtype(
    [
        ("own", "i8", 6),  # the columns of `edges` and `facing`
        *((name, "f4") for name in ("cosine", "reach", "ray_length", "staling", "fading")),
    ]
)
_RAY = np.dtype([("column", "i8"), ("ahead", "f4"), ("right", "f4")])


def _compiled_as[Function: Callable[..., Any]](kind: Any) -> Callable[[Function], Function]:
    """The chart's code runs on lanes when compiled, and on tensors when `traced` for export."""

    def register(on_tensors: Function) -> Function:
        overload(on_tensors, strict=False)(lambda _: kind)
        return on_tensors

    return register


@_compiled_as(lambda values: min(max(values, 0), 1))
def _clipped(values: Any) -> Any:
    return values.clamp(0, 1)


@_compiled_as(lambda values: roots(values))
def _roots(values: Any) -> Any:
    return values.sqrt()


@_compiled_as(lambda values: total(values))
def _total(values: Any) -> Any:
    return values.sum(-1, keepdim=True)


@inlined
def _offsets(rule: Any, sights: Any, across: Any, down: Any) -> tuple[Any, Any, Any]:
    """How far ahead of him and to his right each point is, and the area that it stands for."""
    own = rule["own"]
    x, y, east, south = sights[own[0]], sights[own[2]], sights[own[4]], sights[own[5]]
    width, height = x + sights[own[1]], y + sights[own[3]]
    ahead, right = facing_frame(east, south, across * width - x, down * height - y)
    return ahead, right, abs(width * height) / _POINTS + 1e-12


@inlined
def _survey(
    rule: Any, rays: Array, sights: Any, points: Any, kept: Any, notes: Any, traced: bool
) -> tuple[Any, Any]:
    """One step of one game. Each point keeps how fresh it is, and its crowd less the usual."""
    ahead, right, area = _offsets(rule, sights, points[0], points[1])
    distance = _roots(ahead * ahead + right * right) * float(1 / rule["reach"]) + 1e-3
    inverse = float(1 / rule["reach"]) / distance
    forward, sideways, cosine = ahead * inverse, right * inverse, float(rule["cosine"])
    seen = _clipped((forward - cosine) * _SHARPNESS + 0.5) * _clipped((1 - distance) * _SHARPNESS)
    fresh = _clipped(kept[0] - float(rule["staling"]) + seen)
    crowd = (kept[1] * float(1 - rule["fading"]) + _USUAL) * (1 - 0.5 * seen)
    for ray in rays:
        near = sights[ray["column"]]
        if traced or near > 0:
            length = (1 - near) * float(rule["ray_length"])
            dx, dy = ahead - length * float(ray["ahead"]), right - length * float(ray["right"])
            crowd = crowd + _clipped((near > 0) * 1.0 - (dx * dx + dy * dy) * (1 / area) - crowd)
    unseen = crowd * (1 - fresh)
    # Five harmonics say how much each way of facing would show. Factors keep the notes near 1.
    close = unseen * _clipped((1.3 - distance) * 2.5)
    notes[0] = _total(close) * 0.2
    notes[1], notes[2] = _total(close * forward) * 0.4, _total(close * sideways) * 0.4
    notes[3] = _total(close * (forward * forward - 0.5)) * 0.8
    notes[4] = _total(close * forward * sideways) * 0.8
    notes[5] = _total(unseen) * 0.1
    notes[6], notes[7] = _total(unseen * forward) * 0.2, _total(unseen * sideways) * 0.2
    notes[8] = _total(crowd * _clipped((1.1 - distance) * _SHARPNESS)) * 0.2
    pull = crowd * _clipped(distance)
    notes[9], notes[10] = _total(pull * forward) * 0.25, _total(pull * sideways) * 0.25
    return fresh, crowd - _USUAL


@loose_kernel
def _survey_all(
    rules: Array, rays: Array, sights: Floats, first: Flags, kept: Floats, notes: Floats, at: Any
) -> None:
    points = lanes_of(_ACROSS, 0, _POINTS), lanes_of(_DOWN, 0, _POINTS)
    for game in range(len(kept)):
        row = kept[game, at[0] :]
        state = lanes_of(row, 0, _POINTS), lanes_of(row, _POINTS, _POINTS)
        for step in range(len(sights)):
            if step and first[step, game]:
                state = state[0] * 0, state[1] * 0
            noted = notes[step, game, at[1] :]
            state = _survey(rules[0], rays, sights[step, game], points, state, noted, False)
        put(row, 0, state[0])
        put(row, _POINTS, state[1])


class ChartPage:
    keeps, image = 2 * _POINTS, _IMAGE

    def __init__(self, spec: WorldSpec, chart: Chart) -> None:
        own, fans = chart.layout(spec)
        low = min(*own, *(fan.start for fan in fans))
        self.senses = slice(low, max(max(own) + 1, *(fan.stop for fan in fans)))
        view = math.radians(chart.view)
        rates = 1 / chart.stale_after, 1 / chart.forget_after
        rule = np.subtract(own, low), math.cos(view / 2), chart.reach, chart.ray_length, *rates
        self._rules = np.array([rule], _RULE)
        turns = [
            (column - low, view * ((index + 0.5) / len(fan) - 0.5))
            for fan in fans
            for index, column in enumerate(fan)
        ]
        self._rays = np.array([(at, math.cos(turn), math.sin(turn)) for at, turn in turns], _RAY)

    def take(
        self, sights: Floats, first: Flags, kept: Floats, notes: Floats, at: tuple[int, int]
    ) -> None:
        _survey_all(self._rules, self._rays, sights, first, kept, notes, at)

    def traced(self, sights: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
        points, notes = (torch.tensor(_ACROSS), torch.tensor(_DOWN)), np.zeros(len(_IMAGE), object)
        given = sights[..., None].unbind(1), points, kept.chunk(2, 1)
        after = _survey(self._rules[0], self._rays, *given, notes, True)
        return torch.cat(list(notes), 1), torch.cat(after, 1)
