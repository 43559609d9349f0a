"""The colours of the viewer's frame, and the little that it takes to write on it."""

import pygame

from ...arena.panda.drawing.pen import Colour, Point, lettering, rounded

BACKGROUND = (17, 19, 26)
CARD = (31, 35, 47)
WELL = (48, 54, 71)
MUTED = (148, 156, 178)
TEXT = (240, 242, 248)
GAIN = (255, 204, 64)
LOSS = (255, 122, 110)
HOLDING = (168, 178, 206)
STRIDING = (116, 222, 140)
ROLLING = (110, 196, 255)


def write(
    surface: pygame.Surface,
    words: str,
    size: float,
    colour: Colour,
    *,
    room: float = 10_000,
    **anchor: Point,
) -> pygame.Rect:
    """Write one line, placed like a Rect (`midleft=...`) and shortened to fit in `room`."""
    height = max(round(size), 8)
    # No letter is narrower than a fifth of its height.
    words = "".join(c if c.isprintable() else " " for c in words[: int(5 * room / height) + 2])
    image = lettering(words, height, colour).image
    while image.width > room and len(words) > 1:
        words = words[: min(int(len(words) * room / image.width), len(words) - 2)] + "…"
        image = lettering(words, height, colour).image
    box = image.get_rect(**anchor)
    image.set_alpha(255)
    surface.blit(image, box)
    return box


def signed(number: float, whole: bool = False) -> str:
    digits = 0 if whole or abs(number) >= 100 else 1 if abs(number) >= 10 else 2
    words = f"{abs(number):,.{digits}f}"
    if digits:
        words = words.rstrip("0").removesuffix(".")
    return words if words == "0" else ("+" if number > 0 else "−") + words


def tone(number: float) -> Colour:
    return GAIN if number > 0 else LOSS if number < 0 else MUTED


def draw_bar(surface: pygame.Surface, box: pygame.Rect, share: float, colour: Colour) -> None:
    rounded(surface, WELL, box, box.height)
    if width := round(box.width * min(share, 1)):
        rounded(surface, colour, pygame.Rect(box.topleft, (width, box.height)), box.height)
