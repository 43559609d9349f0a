"""How a game's numbers change when its left and right are swapped.

An image of n numbers is what 1 to n become: [2, 1, -3] swaps the first two and negates the third.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.int64]


class Mirror(NamedTuple):
    observation: Image
    options: Image


def unchanged(count: int) -> Image:
    return np.arange(1, count + 1)


def side_by_side(*images: Image) -> Image:
    starts = np.cumsum([0, *map(len, images[:-1])])
    return np.concatenate(
        [each + np.sign(each) * at for each, at in zip(images, starts, strict=True)]
    )


def reflected[Number: np.generic](values: NDArray[Number], image: Image) -> NDArray[Number]:
    return np.asarray(values[..., abs(image) - 1] * np.sign(image), values.dtype)


def ring(bearings: int) -> Image:
    """Of numbers that go round the player, from straight ahead."""
    return -np.arange(bearings) % bearings + 1


def image_of(
    record: np.dtype[np.void],
    *,
    negated: Iterable[str] = (),
    rings: Iterable[str] = (),
    fans: Iterable[str] = (),
    swapped: Iterable[tuple[str, str]] = (),
) -> Image:
    """Of a record of float32 fields. A fan runs from left to right."""
    numbers = unchanged(record.itemsize // 4).astype(np.float32)
    fields = numbers.view(record)
    for name in negated:
        fields[name] *= -1
    for name in rings:
        fields[name] = reflected(fields[name], ring(fields[name].shape[-1]))
    for name in fans:
        fields[name] = fields[name][..., ::-1].copy()
    for one, other in swapped:
        fields[one], fields[other] = fields[other].copy(), fields[one].copy()
    return numbers.astype(np.int64)
