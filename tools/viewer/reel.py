"""One player's episode: played as far as anybody has looked, and kept so that it can be rewound."""

import time
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

import numpy as np

from ...arena.panda.drawing.scene import Ghost, Scene, capture
from ...arena.panda.sensor import LYING
from ...arena.panda.world import PandaWorld
from ...arena.world import Array, Floats, Player, Start, World
from ...teachers.honest import Honest
from ...teachers.notebook import trust
from .keyboard import Keyboard
from .pictures import Picture

_GAME = np.zeros(1, np.int64)
# Past this, an episode's oldest pictures are dropped.
MAX_PICTURE_BYTES = 256_000_000
# A student that takes over in mid-episode first reads this many observations.
_BRIEFING_STEPS = 100
_NOTICE_SECONDS = 3.0


@runtime_checkable
class Thinker(Protocol):
    """A student, known by what it offers, since importing its class would bring torch."""

    def probabilities(self) -> Floats: ...

    def values(self) -> Floats: ...


@dataclass
class Moment:
    """What the player saw, and what it made of that."""

    observation: Floats
    sight: Scene | Picture | None
    reward: float = 0.0  # of the step that led here
    total: float = 0.0
    ledger: dict[str, float] = field(default_factory=dict)
    action: Array | None = None  # [1, parts]; None at the end, or until a human has chosen
    chances: Floats | None = None
    value: float | None = None
    ghosts: tuple[Ghost, ...] = ()


class Reel:
    def __init__(self, name: str, world: World, player: Player | Keyboard) -> None:
        self.name, self.world, self.player = name, world, player
        self.moments: list[Moment] = []
        self.start = Start(0)
        self.ended = False
        self.first = 0  # the earliest moment that can still be shown
        self._picture_bytes = 0
        self._notice = "", 0.0

    @property
    def last(self) -> int:
        return len(self.moments) - 1

    @property
    def notice(self) -> str:
        words, until = self._notice
        return words if time.monotonic() < until else ""

    def announce(self, words: str) -> None:
        self._notice = words, time.monotonic() + _NOTICE_SECONDS

    def begin(self, start: Start) -> None:
        self.start, self.moments, self.first, self._picture_bytes = start, [], 0, 0
        self._reset_world()
        if isinstance(self.player, Keyboard):
            self.player.rest()
        else:
            self.player.begin(_GAME, np.array([start.seed]))
        self._look(0.0)

    def _reset_world(self) -> None:
        self.world.reset(_GAME, [self.start])
        self.ended = False

    def _step_world(self, action: Array) -> None:
        self.world.step(action)
        self.ended = bool(self.world.terminated[0] or self.world.truncated[0])

    def step(self) -> bool:
        """Play one more decision, unless it waits for a human."""
        moment = self.moments[-1]
        if isinstance(self.player, Keyboard):
            moment.action = self.player.action()
        if moment.action is None:
            return False
        self._step_world(moment.action)
        self._look(float(self.world.reward[0]))
        return True

    def _look(self, reward: float) -> None:
        before = self.moments[-1] if self.moments else None
        moment = Moment(
            self.world.observation.copy(),
            self._sight(before.sight if before else None),
            reward,
            reward + (before.total if before else 0),
            {name: float(part[0]) for name, part in self.world.ledger(_GAME).items()},
        )
        self.moments.append(moment)
        if not self.ended and isinstance(self.player, Player):
            moment.action = self._ask(self.player, self.last).copy()
            if isinstance(self.player, Thinker):
                moment.chances = self.player.probabilities()[0].copy()
                moment.value = float(self.player.values()[0])
            if isinstance(self.player, Honest):
                moment.ghosts = _ghosts(self.player)

    def _ask(self, player: Player, index: int) -> Array:
        taken = self.moments[index - 1].action if index else None
        if taken is None:
            taken = self.world.spec.actions.zeros(1)
        return player.decide(self.moments[index].observation, taken)

    def _sight(self, before: Scene | Picture | None) -> Scene | Picture:
        if isinstance(self.world, PandaWorld):
            return capture(self.world, 0, before if isinstance(before, Scene) else None)
        picture = Picture.of(self.world.render(0))
        self._picture_bytes += len(picture.packed)
        while self._picture_bytes > MAX_PICTURE_BYTES and self.first < self.last:
            self._drop_picture(self.moments[self.first])
            self.first += 1
        return picture

    def _drop_picture(self, moment: Moment) -> None:
        if isinstance(moment.sight, Picture):
            self._picture_bytes -= len(moment.sight.packed)
            moment.sight = None

    def hand_over(self, player: Player) -> None:
        """Let another student play on from here."""
        player.begin(_GAME, np.array([self.start.seed]))
        for index in range(max(self.last - _BRIEFING_STEPS, 0), self.last + 1):
            self._ask(player, index)
        self.player = player

    def cut(self, index: int) -> bool:
        """Take a human's game back to a moment, by replay from its seed.

        Returns False if the game did not repeat itself; the episode must then begin again.
        """
        self._reset_world()
        for moment in self.moments[: index + 1]:
            if self.ended or not np.array_equal(self.world.observation, moment.observation):
                return False
            if moment is not self.moments[index] and moment.action is not None:
                self._step_world(moment.action)
        for moment in self.moments[index + 1 :]:
            self._drop_picture(moment)
        del self.moments[index + 1 :]
        return True


def _ghosts(honest: Honest) -> tuple[Ghost, ...]:
    """The notebook's tracks, less those that are in sight now."""
    page = honest.pages[0]
    return tuple(
        Ghost(
            (float(track["x"]), float(track["y"])), track["look"] == LYING, track["floored"], sure
        )
        for track in honest.tracks[0]
        if track["seen_at"] < page["now"] and (sure := trust(page, track)) > 0
    )
