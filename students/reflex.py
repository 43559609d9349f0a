"""A short cut from a ring of senses to a ring of actions, which is the same at every bearing.

It is a circular convolution, so what it learns of a threat from one side holds for all sides.
"""

import torch
from torch import Tensor, nn

from ..arena.world import WorldSpec
from .encoder import Normaliser
from .passes import PLAIN, Pass
from .shape import ReflexShape

# Its few weights are each fitted to many steps, so they can bear a higher learning rate.
_OUTWARD_GAIN = 2.0


class Reflex(nn.Module):
    """Two dense layers, whose weights are looked up in one short vector.

    It reads the whole span of the observation that its senses lie in, since a slice costs nothing.
    """

    lookup: Tensor
    gain: Tensor

    def __init__(self, spec: WorldSpec, shape: ReflexShape) -> None:
        super().__init__()
        bearings, columns = shape.layout(spec)
        self._span = slice(min(columns), max(columns) + 1)
        senses = torch.tensor(columns) - self._span.start
        # A filter is a row of weights: from the span, a bias, and to the options.
        self._sizes = [self._span.stop - self._span.start, 1, sum(spec.actions.choices)]
        outward, size = sum(self._sizes[:2]), sum(self._sizes)
        rings = senses[: len(shape.rings) * bearings : bearings]
        filters = torch.zeros(shape.filters, size)
        filters[:, rings] = 0.7 * torch.randn(shape.filters, len(rings))
        self.filters = nn.Parameter(filters.flatten())

        ring, turned = torch.arange(bearings), torch.arange(size).repeat(bearings, 1)
        for first in (*rings.tolist(), *(outward + option for option in shape.options)):
            turned[:, first : first + bearings] = first + (ring - ring[:, None]) % bearings
        lookup = torch.arange(shape.filters)[:, None, None] * size + turned
        gain = torch.zeros(size)
        gain[senses], gain[outward - 1], gain[outward:] = 1, 1, _OUTWARD_GAIN
        self.register_buffer("lookup", lookup.flatten(0, 1), persistent=False)
        self.register_buffer("gain", gain, persistent=False)

    def _layers(self) -> tuple[Tensor, Tensor, Tensor]:
        weights = self.filters.take(self.lookup) * self.gain
        inward, bias, outward = weights.split_with_sizes(self._sizes, 1)
        return inward.T.contiguous(), bias[:, 0].contiguous(), outward

    def forward(
        self, observation: Tensor, normaliser: Normaliser | None, by: Pass = PLAIN
    ) -> Tensor:
        """What it adds to each option's score, worked out in float32."""
        senses = observation[..., self._span].flatten(0, -2).float()
        senses = normaliser(senses, self._span) if normaliser else senses
        inward, bias, outward = by.held(Reflex._layers, self)
        units = torch.addmm(bias, senses, inward).relu_()
        return (units @ outward).view(*observation.shape[:-1], -1)
