"""Several reels on one seed, under one playhead."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...arena.panda.world import PandaWorld
from ...arena.world import Start
from .keyboard import Keyboard
from .reel import Reel

SPEEDS = (0.125, 0.25, 0.5, 1, 2, 4, 8, 16)
CURTAIN_SECONDS = 2.0  # the final scores stay up this long


class Show:
    """`playhead` counts decisions. Between two of them, the later one is shown arriving."""

    def __init__(
        self, reels: Sequence[Reel], seeds: Iterable[int], situation: Mapping[str, Any]
    ) -> None:
        self.reels = reels
        self.world = reels[0].world
        self.is_arena = isinstance(self.world, PandaWorld)
        self.pace = self.world.steps_per_second
        self.human = next((reel for reel in reels if isinstance(reel.player, Keyboard)), None)
        self.rung = ""
        self.playhead = 0.0
        self.speed: float = 1
        self.paused = False
        self.sensed = False
        self.ghosts = True
        self.follow: bool | None = None  # None: whichever suits the panel's size
        self.over = False  # the seeds have run out
        # Called before the reels move on to another seed.
        self.on_leaving: Callable[[], None] = lambda: None
        self._seeds, self._situation = iter(seeds), situation
        self._curtain = 0.0
        self._take_seed()

    @property
    def keyboard(self) -> Keyboard | None:
        player = self.human.player if self.human else None
        return player if isinstance(player, Keyboard) else None

    @property
    def index(self) -> int:
        return math.ceil(self.playhead)

    @property
    def played(self) -> int:
        return max(reel.last for reel in self.reels)

    @property
    def length(self) -> int:
        """Of the timeline: the episode's, where that is known."""
        ended = all(reel.ended for reel in self.reels)
        return max(self.played, 1 if ended else self.world.spec.horizon or 100)

    def _take_seed(self) -> None:
        seed = next(self._seeds, None)
        if seed is None:
            self.over = True
        else:
            self.seed = seed
            self.restart()

    def next_seed(self) -> None:
        if not self.over:
            self.on_leaving()
            self._take_seed()

    def restart(self) -> None:
        self.playhead = self._curtain = 0.0
        for reel in self.reels:
            reel.begin(Start(self.seed, self._situation))

    def seek(self, goal: float, patience: float = math.inf) -> bool:
        """Move the playhead toward `goal`, playing for at most `patience` seconds to get there.

        Returns False if it ran out of patience.
        """
        deadline = time.monotonic() + patience
        # A human goes first, so that nobody plays on while the game waits for a key.
        reels = sorted(self.reels, key=lambda reel: reel is not self.human)
        in_time = True
        while in_time and (behind := [r for r in reels if not r.ended and r.last < goal]):
            if not min(behind, key=lambda reel: reel.last).step():
                break
            in_time = time.monotonic() < deadline
        reached = min((reel.last for reel in reels if not reel.ended), default=self.played)
        self.playhead = max(min(goal, reached), *(reel.first for reel in reels))
        return in_time

    def play(self, seconds: float, patience: float = math.inf) -> None:
        """Let time pass. After an episode comes the next seed."""
        if self.paused:
            return
        # Rounded, or a sum of tenths would fall a hair past a decision and show the next one.
        self.seek(round(self.playhead + seconds * self.speed * self.pace, 9), patience)
        finished = self.playhead == self.played and all(reel.ended for reel in self.reels)
        self._curtain = self._curtain + seconds if finished else 0.0
        if self._curtain >= CURTAIN_SECONDS:
            self.next_seed()

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + notches, 0), len(SPEEDS) - 1)]

    def take_over(self) -> None:
        """A human has pressed a key: play goes on from the playhead, even if that was rewound."""
        self.paused = False
        if self.human and self.index < self.human.last and not self.human.cut(self.index):
            self.restart()
            self.human.announce("The seed did not repeat: starting over")
