"""Ties a student's weights between left and right, so each step teaches the mirrored one too.

Most hidden units get a twin, which sees in the mirror what they see. Weights that begin so stay so
if every gradient is averaged with its mirror image. That takes no second pass, and the student that
results is an ordinary one.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector

from ...arena.mirror import Image, Mirror, side_by_side, unchanged
from .model import Model

# Of every eight units, these have twins. The rest are their own, and cannot tell left from right.
_TWINNED = 6


def _units(count: int) -> Image:
    units = np.arange(count)
    return np.where((units % 8 < _TWINNED) & (units ^ 1 < count), units ^ 1, units) + 1


class Symmetry:
    """It leaves out the heads that only training uses, and the reflex, which has few weights."""

    def __init__(self, model: Model, mirror: Mirror) -> None:
        self._images: dict[Tensor, Image] = {}
        student = model.student
        notes = [student.notepad.image] if student.notepad else []
        parts = [encoded := self._tie_all(student.encoder.layers, mirror.observation, *notes)]
        if student.lstm is not None:
            recalled = _units(student.shape.memory)
            gates = side_by_side(*[recalled] * 4)
            from_input, from_output, bias, other_bias = student.lstm.parameters()
            self._tie(from_input, bias, encoded, gates)
            self._tie(from_output, other_bias, recalled, gates)
            parts = [encoded, recalled] if student.shape.head else [recalled]
        features = self._tie_all(student.head, *parts)
        outputs = side_by_side(mirror.options, unchanged(not student.is_q))
        self._tie(student.output.weight, student.output.bias, features, outputs)
        weights = list(model.parameters())
        images = (self._images.get(weight, unchanged(weight.numel())) for weight in weights)
        image = torch.as_tensor(side_by_side(*images), device=student.device)
        self._twins, self._signs = image.abs() - 1, image.sign().float()

    def _tie(self, weight: Tensor, bias: Tensor, inputs: Image, outputs: Image) -> None:
        places = (abs(outputs[:, None]) - 1) * len(inputs) + abs(inputs)
        self._images[weight] = (places * np.sign(outputs[:, None] * inputs)).ravel()
        self._images[bias] = outputs

    def _tie_all(self, layers: nn.Sequential, *parts: Image) -> Image:
        image = side_by_side(*parts)
        for layer in layers:
            if isinstance(layer, nn.Linear):
                inputs, image = image, _units(layer.out_features)
                self._tie(layer.weight, layer.bias, inputs, image)
        return image

    def even_out(self, flat: Tensor) -> None:
        """Average with its mirror image a vector that has a number for each weight."""
        flat.addcmul_(flat.take(self._twins), self._signs).mul_(0.5)

    @torch.no_grad()
    def impose(self, newborn: Model) -> None:
        """Tie random weights. Averaging shrinks them, so each tensor gets its size back."""
        weights = list(newborn.parameters())
        self.even_out(flat := parameters_to_vector(weights))
        for weight, even in zip(weights, flat.split([w.numel() for w in weights]), strict=True):
            weight.copy_(even.view_as(weight) * (weight.norm() / even.norm().clamp(min=1e-12)))
