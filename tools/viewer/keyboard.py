"""Turns key presses into a world's actions."""

import math

import numpy as np
import pygame

from ...arena.errors import UserError
from ...arena.panda.rules import HOLD, ROLL, STRIDE
from ...arena.panda.world import PandaWorld
from ...arena.world import Array, World

_DIRECTIONS = {
    "up": (pygame.K_UP, pygame.K_w),
    "right": (pygame.K_RIGHT, pygame.K_d),
    "down": (pygame.K_DOWN, pygame.K_s),
    "left": (pygame.K_LEFT, pygame.K_a),
}
_SHIFT = (pygame.K_LSHIFT, pygame.K_RSHIFT)
_DIGITS = "1234567890"
# A key must be down this long before a game that waits for keys repeats its action.
_REPEAT_AFTER_MS = 220


class Keyboard:
    """The player called `human`. A tap between two decisions counts at the next one."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.engaged = False  # every episode waits for a first key
        self.legend: list[tuple[str, str]] = []  # keys, and what they do
        self._held: dict[int, int] = {}  # since when
        self._tapped: list[int] = []
        self._keys: list[tuple[int, ...]] = []  # by option; for dials, down and up in turn
        if isinstance(world, PandaWorld):
            self._keys = [*_DIRECTIONS.values(), _SHIFT]
            self.legend = [("Arrows, WASD", "stride"), ("Shift + arrow", "roll")]
        elif world.spec.actions.dials:
            self._bind_dials()
        else:
            self._bind_options()

    def _bind_dials(self) -> None:
        actions = self._world.spec.actions
        pairs = [("left", "right"), ("down", "up"), *zip(_DIGITS[::2], _DIGITS[1::2], strict=True)]
        self._require_keys(actions.dials, len(pairs), "dials")
        for name, pair in zip(actions.names, pairs, strict=False):
            self._keys += [_DIRECTIONS.get(key) or (ord(key),) for key in pair]
            self.legend.append((" / ".join(pair).title(), name))

    def _bind_options(self) -> None:
        names = self._world.spec.actions.names
        ways = {way: names.index(way) for way in _DIRECTIONS if way in names}
        if not ways and len(names) <= 3:
            ways = {"left": 0, "right": len(names) - 1}
        arrows = {option: way for way, option in ways.items()}
        self._require_keys(len(names), len(arrows) + len(_DIGITS), "actions")
        digits = iter(sorted(_DIGITS) if names[0] == "0" else _DIGITS)
        for option, name in enumerate(names):
            key = arrows.get(option) or next(digits)
            self._keys.append(_DIRECTIONS.get(key) or (ord(key),))
            self.legend.append((key.title(), name))

    def _require_keys(self, needed: int, most: int, what: str) -> None:
        if needed > most:
            raise UserError(
                f"{self._world.spec.name} has {needed} {what}, and the keyboard covers {most}. "
                "Let a scripted player or a student play it."
            )

    def press(self, key: int) -> bool:
        """Returns whether the key makes a move."""
        if not any(key in keys for keys in self._keys):
            return False
        self._held[key] = pygame.time.get_ticks()
        self._tapped.append(key)
        # Shift alone is no move: it may be on its way to "?" or "+".
        self.engaged |= key not in _SHIFT
        return key not in _SHIFT

    def release(self, key: int) -> None:
        self._held.pop(key, None)

    def rest(self) -> None:
        self.engaged = False
        self._tapped.clear()

    def action(self) -> Array | None:
        """The next action [1, parts], or None if the game is to wait for a key."""
        if not self.engaged:
            return None
        actions = self._world.spec.actions
        hold = actions.groups.get("hold", ())
        if hold or actions.parts > 1 or actions.dials:
            keys, self._tapped = {*self._tapped, *self._held}, []
        elif self._tapped:  # where the game waits for keys, each tap is one step
            keys = {self._tapped.pop(0)}
        else:
            now = pygame.time.get_ticks()
            keys = {key for key, since in self._held.items() if now - since >= _REPEAT_AFTER_MS}
        down = np.array([not keys.isdisjoint(bound) for bound in self._keys], np.int64)
        if isinstance(self._world, PandaWorld):
            return np.array([[_panda_action(int(self._world.games["heading"][0]), *down)]])
        if actions.dials:
            return (down[1::2] - down[::2]).astype(np.float32)[None]
        wish = 1 + 4 * down + 2 * np.isin(np.arange(len(down)), hold)
        wish *= self._world.allowed[0]
        if wish.max() == 1:
            return None
        return actions.best(wish[None])


def _panda_action(heading: int, up: int, right: int, down: int, left: int, shift: int) -> int:
    """The keys name a way on the screen, and actions a bearing from his heading."""
    if up == down and left == right:
        return HOLD
    way = round(math.atan2(down - up, right - left) / (math.pi / 4))
    return (ROLL if shift else STRIDE) + (way - heading) % 8
