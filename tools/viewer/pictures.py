"""Frames kept in memory, compressed."""

import zlib
from typing import NamedTuple

import numpy as np

from ...arena.errors import UserError
from ...arena.world import Array


class Picture(NamedTuple):
    size: tuple[int, int]
    packed: bytes

    @classmethod
    def of(cls, rgb: Array) -> Picture:
        if rgb.ndim != 3 or rgb.shape[2] < 3 or not rgb.size:
            raise UserError(f"render() must give an image [height, width, 3], not {rgb.shape}.")
        pixels = np.ascontiguousarray(rgb[..., :3], np.uint8)
        return cls((rgb.shape[1], rgb.shape[0]), zlib.compress(pixels.data, 1))

    def rgb(self) -> Array:
        return np.frombuffer(zlib.decompress(self.packed), np.uint8).reshape(*self.size[::-1], 3)
