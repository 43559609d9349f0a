"""The viewer: players side by side on one seed, in a window or in a GIF."""

import functools
import itertools
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...arena.errors import UserError
from ...arena.world import World
from ...training.players import find_player
from .casting import HUMAN, find_casts, find_rung, follow_training, is_human, make_reel
from .keyboard import Keyboard
from .reel import Reel
from .show import Show
from .window import Window, require_display

if TYPE_CHECKING:
    from ...training.demonstrations import Episode

RECORD_SECONDS = 12.0
MAX_RECORD_SECONDS = 300.0
_SEEDS = 2**63
_LOOK_FOR_STUDENTS_SECONDS = 1.0


def watch(
    *players: Any,
    env: Any = None,
    seed: int = 0,
    rung: str | None = None,
    greedy: bool = False,
    trust: bool = False,
    senses: bool = False,
    skip: float = 0.0,
    seconds: float | None = None,
    record: str | Path | None = None,
) -> None:
    """Show `players` in a window, or write the GIF `record` instead, which needs no display.

    A player is "human" or anything that `find_player` takes; without any, it is the latest run.
    `seed` is the first episode's own seed. The show begins `skip` seconds into it, with only what
    the hat `senses` if asked, and lasts `seconds`: by default 12 in a GIF, and otherwise until
    the window closes.
    """
    players = players or (None,)
    _check(seed, skip, seconds)
    if record is None:
        require_display()
    else:
        from .gif import check_target, record_gif

        check_target(Path(record))
        if any(map(is_human, players)):
            raise UserError("A human needs the window, and --record opens none. Drop one of them.")
        if seconds and seconds > MAX_RECORD_SECONDS:
            raise UserError(f"A GIF lasts at most {MAX_RECORD_SECONDS:.0f} s, not {seconds:g}.")

    find = functools.partial(find_player, env=env, greedy=greedy, trust=trust)
    casts = find_casts(players, find)
    chosen = None if rung is None else find_rung(rung, casts)
    with ExitStack() as cleanup:
        reels = [make_reel(c, is_human(p), cleanup) for c, p in zip(casts, players, strict=True)]
        if chosen:
            reels[0].world.check_situation(chosen.situation, f"The rung '{chosen.name}'")
        seeds = (each % _SEEDS for each in itertools.count(seed))
        show = Show(reels, seeds, chosen.situation if chosen else {})
        if senses and not show.is_arena:
            raise UserError("Only the panda arena can show what is sensed. Drop --senses.")
        show.rung, show.sensed = chosen.name if chosen else "", senses
        show.seek(skip * show.pace)
        if record is not None:
            record_gif(show, Path(record), seconds or RECORD_SECONDS)
            return
        reload = follow_training(show, casts, find)
        window = cleanup.enter_context(Window(show))
        opened = looked = time.monotonic()
        while window.frame() and time.monotonic() - opened < (seconds or math.inf):
            if time.monotonic() - looked > _LOOK_FOR_STUDENTS_SECONDS:
                reload()
                looked = time.monotonic()


def _check(seed: int, skip: float, seconds: float | None) -> None:
    if not 0 <= seed < _SEEDS:
        raise UserError(f"A seed runs from 0 to 2**63 − 1, unlike {seed}.")
    if not 0 <= skip < math.inf:
        raise UserError(f"--skip must be 0 or more seconds, not {skip:g}.")
    if seconds is not None and not 0 < seconds < math.inf:
        raise UserError(f"--seconds must be more than 0, not {seconds:g}.")


def human_episodes(world: World, seeds: Iterable[int]) -> Iterator[Episode]:
    """Let a human play a world of one game, and yield each episode that is played to its end.

    It returns when the seeds run out or the window closes.
    """
    from ...training.demonstrations import Episode

    require_display()
    reel, finished = Reel(HUMAN, world, Keyboard(world)), []

    def keep() -> None:
        if reel.ended:
            finished.append(
                Episode(
                    reel.start.seed,
                    np.concatenate([moment.observation for moment in reel.moments]),
                    np.concatenate([m.action for m in reel.moments if m.action is not None]),
                    np.array([moment.reward for moment in reel.moments[1:]], np.float32),
                    bool(world.terminated[0]),
                )
            )

    show = Show([reel], seeds, {})
    if show.over:
        return
    show.on_leaving = keep
    with Window(show) as window:
        while window.frame():
            while finished:
                yield finished.pop(0)
    if not show.over:
        keep()
    yield from finished
