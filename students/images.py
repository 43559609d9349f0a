"""Reads the two kinds of image in users' observations: maps of codes, and pictures."""

import math

import torch
from torch import Tensor, nn

from ..arena.user.codec import Piece

_CELL_FEATURES = 8
# Of a declared range wider than this, such as MiniGrid's 0 to 255, only the lowest codes are told
# apart. Every value also enters as a plain number, so none is lost.
_MOST_CODES, _LOWEST_CODES = 32, 16
_SMALLEST_SIDE = 8


def _channels_last(images: Tensor, shape: tuple[int, ...]) -> Tensor:
    images = images.reshape(-1, *shape)
    if len(shape) == 2:
        return images[..., None]
    return images.permute(0, 2, 3, 1) if shape[0] < shape[2] else images


def _dimensions(shape: tuple[int, ...]) -> torch.Size:
    """Height, width and channels."""
    return _channels_last(torch.empty(shape), shape).shape[1:]


class MapReader(nn.Module):
    """Turns each cell's codes into a few features, with the same weights in every cell."""

    codes: Tensor

    def __init__(self, piece: Piece) -> None:
        super().__init__()
        self.shape, (self.low,), (self.count,) = piece.shape, piece.starts, piece.counts
        height, width, channels = _dimensions(piece.shape)
        told_apart = self.count if self.count <= _MOST_CODES else _LOWEST_CODES
        self.register_buffer("codes", torch.arange(float(told_apart)), persistent=False)
        self.by_code = nn.Parameter(torch.randn(channels * told_apart, _CELL_FEATURES) / 2)
        self.by_value = nn.Parameter(torch.randn(channels, _CELL_FEATURES))
        self.size = height * width * _CELL_FEATURES

    def forward(self, flat: Tensor, dtype: torch.dtype) -> Tensor:
        cells = _channels_last(flat, self.shape) - self.low
        one_hot = (cells[..., None] == self.codes).flatten(-2).to(dtype)
        features = one_hot @ self.by_code + (cells / self.count).to(dtype) @ self.by_value
        # Most cells are alike, and what they share would drown the few that differ.
        features = features - features.mean((1, 2), keepdim=True) * 0.9
        return features.reshape(*flat.shape[:-1], self.size)


class PictureReader(nn.Module):
    """Strided convolutions, until the picture is a few cells across."""

    def __init__(self, piece: Piece) -> None:
        super().__init__()
        self.shape = piece.shape
        height, width, channels = _dimensions(piece.shape)
        self.layers = nn.Sequential()
        while min(height, width) > _SMALLEST_SIDE:
            stride = 4 if min(height, width) >= 6 * _SMALLEST_SIDE else 2
            features = 32 if self.layers else 16
            self.layers += nn.Sequential(
                nn.Conv2d(channels, features, stride + 1, stride, stride // 2), nn.ReLU()
            )
            height, width = math.ceil(height / stride), math.ceil(width / stride)
            channels = features
        self.size = height * width * channels

    def forward(self, flat: Tensor, dtype: torch.dtype) -> Tensor:
        pictures = _channels_last(flat, self.shape).permute(0, 3, 1, 2).to(dtype)
        features: Tensor = self.layers(pictures)
        return features.reshape(*flat.shape[:-1], self.size)


READERS: dict[str, type[MapReader | PictureReader]] = {"map": MapReader, "picture": PictureReader}
