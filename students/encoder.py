"""From a flat observation to features, with the normaliser inside."""

import itertools
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from ..arena.user.codec import ObservationCodec
from ..arena.world import WorldSpec
from .images import READERS

_CLIP_DEVIATIONS = 10.0


def dense_layers(inputs: int, widths: Sequence[int]) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in itertools.pairwise((inputs, *widths)):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


class Normaliser(nn.Module):
    """Centres and scales each input. Only training calls `absorb`, so in play it is frozen."""

    count: Tensor
    mean: Tensor
    variance: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("count", torch.zeros(()))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))

    def forward(self, values: Tensor, place: slice = slice(None)) -> Tensor:
        scaled = (values - self.mean[place]) * torch.rsqrt(self.variance[place] + 1e-8)
        return scaled.clamp(-_CLIP_DEVIATIONS, _CLIP_DEVIATIONS)

    def as_one(self, pixels: Tensor, place: slice) -> Tensor:
        """Take away a picture's background, and scale all its pixels alike."""
        spread = torch.rsqrt(self.variance[place].mean() + 1e-8)
        return ((pixels - self.mean[place]) * spread).clamp(-_CLIP_DEVIATIONS, _CLIP_DEVIATIONS)

    @staticmethod
    def moments(rows: Tensor) -> Tensor:
        """Count, sum and sum of squares of `rows`, which several workers can add up."""
        rows = rows.double()
        return torch.stack([torch.ones_like(rows).sum(0), rows.sum(0), rows.square().sum(0)])

    def absorb(self, moments: Tensor) -> None:
        """Pool new `moments` with the old (Chan, Golub and LeVeque)."""
        count = moments[0, 0]
        if count == 0:
            return
        mean = moments[1] / count
        variance = (moments[2] / count - mean.square()).clamp(min=0)
        share = count / (self.count + count)
        shift = mean - self.mean
        self.variance.copy_((1 - share) * (self.variance + share * shift**2) + share * variance)
        self.mean.add_(share * shift)
        self.count.add_(count)


class Encoder(nn.Module):
    """In a user's game, numbers are normalised, choices stay one-hot, and images get a reader."""

    def __init__(self, spec: WorldSpec, widths: Sequence[int], notes: int = 0) -> None:
        super().__init__()
        self.normaliser = None if spec.scaled else Normaliser(spec.observation_size)
        self.readers = nn.ModuleList()
        self.parts: list[tuple[str, slice]] = []
        inputs = spec.observation_size + notes
        codec = ObservationCodec.from_json(spec.spaces) if spec.spaces else None
        if codec and not spec.scaled and any(piece.kind != "numbers" for piece in codec.pieces):
            self.parts = [(piece.kind, place) for piece, place in codec.layout]
            if codec.size > codec.seen:
                self.parts.append(("numbers", slice(codec.seen, codec.size)))
            for piece in codec.pieces:
                if piece.kind in READERS:
                    self.readers.append(reader := READERS[piece.kind](piece))
                    inputs += reader.size - piece.size
        self.layers = dense_layers(inputs, widths)
        self.size = (inputs, *widths)[-1]

    def forward(self, observation: Tensor, dtype: torch.dtype) -> Tensor:
        """The inputs of `layers`, less any notes."""
        if self.parts:
            observation = torch.cat(list(self._read_parts(observation, dtype)), -1)
        elif self.normaliser is not None:
            observation = self.normaliser(observation)
        return observation.to(dtype)

    def _read_parts(self, observation: Tensor, dtype: torch.dtype) -> Iterator[Tensor]:
        assert self.normaliser is not None
        readers = iter(self.readers)
        for kind, place in self.parts:
            values = observation[..., place]
            if kind == "numbers":
                values = self.normaliser(values, place)
            elif kind == "picture":
                values = self.normaliser.as_one(values, place)
            yield next(readers)(values, dtype) if kind in READERS else values.to(dtype)
