"""Records a show as a GIF, with no display."""

import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pygame
from PIL import GifImagePlugin, Image

from ...arena.errors import UserError
from ...arena.files import write_atomically
from ...arena.world import Array
from .pictures import Picture
from .screen import draw_screen
from .show import Show

_FRAME_MS = 60
_COLOURS = 127
_UNCHANGED = _COLOURS  # the transparent entry
_EXACT_COLOURS = 24
_SAMPLED_FRAMES = 16
_KEEP_LAST_FRAME = 1  # a GIF disposal method


def check_target(path: Path) -> None:
    if path.suffix.lower() != ".gif":
        raise UserError(f"A recording is a GIF, so its name must end in .gif, unlike {path}.")
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UserError(f"Cannot write {path}. Name a file in a folder that you can write to.")


def record_gif(show: Show, path: Path, seconds: float) -> None:
    count = len(show.reels)
    columns = 2 if count == 4 else min(count, 3)
    size = (900, 680) if count == 1 else (960, 510 * math.ceil(count / columns))
    surface, pictures = pygame.Surface(size), []
    for _ in range(math.ceil(seconds * 1000 / _FRAME_MS)):
        draw_screen(surface, show)
        pixels = np.frombuffer(pygame.image.tobytes(surface, "RGB"), np.uint8)
        pictures.append(Picture.of(pixels.reshape(size[1], size[0], 3)))
        show.play(_FRAME_MS / 1000)
    write_atomically(path, b"".join(_encode(pictures)))


def _palette(pictures: Sequence[Picture]) -> Image.Image:
    """One palette for all frames, so that what stands still does not flicker."""
    sample = np.vstack([each.rgb() for each in pictures[:: len(pictures) // _SAMPLED_FRAMES + 1]])
    tally = sorted(Image.fromarray(sample).getcolors(1 << 24) or (), reverse=True)
    counts, colours = (np.array(column) for column in zip(*tally, strict=True))
    # The commonest colours are kept as they are. Among the rest, small things get a fair say.
    rest = np.repeat(colours.astype(np.uint8), np.sqrt(counts).clip(max=64).astype(int), axis=0)
    mixed = Image.fromarray(rest[None]).quantize(_COLOURS - _EXACT_COLOURS, kmeans=1000)
    palette = Image.new("P", (1, 1))
    palette.putpalette([*colours[:_EXACT_COLOURS].ravel().tolist(), *(mixed.getpalette() or ())])
    return palette


def _encode(pictures: Sequence[Picture]) -> Iterator[bytes]:
    """Frame by frame, each holding only the pixels that changed.

    `Image.save` would first hold all frames uncompressed.
    """
    palette = _palette(pictures)
    shown: Array | None = None
    for picture in pictures:
        frame = Image.fromarray(picture.rgb()).quantize(palette=palette, dither=Image.Dither.NONE)
        indices = np.array(frame)
        if shown is None:
            frame.putpalette(bytes(frame.getpalette() or ()).ljust(3 * (_COLOURS + 1), b"\0"))
            yield from GifImagePlugin.getheader(frame, info={"loop": 0, "optimize": False})[0]
        else:
            frame = Image.fromarray(np.where(indices == shown, np.uint8(_UNCHANGED), indices))
        shown = indices
        yield from GifImagePlugin.getdata(
            frame,
            duration=_FRAME_MS,
            transparency=_UNCHANGED,
            disposal=_KEEP_LAST_FRAME,
        )
    yield b";"
