"""Who plays, on which rung, and keeping up with students that are still training."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from ...arena import make_world
from ...arena.errors import UserError
from ...arena.registry import built_in_name
from ...arena.settings import plain, read_toml
from ...curriculum.ladder import LadderSettings, Rung, read_ladder
from ...training.players import Cast
from ...training.storage.runs import RECIPE
from .keyboard import Keyboard
from .reel import Reel
from .show import Show

HUMAN = "human"
MAX_PLAYERS = 9

# `find_player`, with the user's options.
Finder = Callable[[Any], Cast]


def is_human(player: Any) -> bool:
    return isinstance(player, str) and plain(player) == HUMAN


def find_casts(players: Sequence[Any], find: Finder) -> list[Cast]:
    """Everybody plays the first student's game, if there is a student."""
    if len(players) > MAX_PLAYERS:
        raise UserError(f"At most {MAX_PLAYERS} players fit side by side, not {len(players)}.")
    if sum(map(is_human, players)) > 1:
        raise UserError("There is one keyboard, so name `human` once.")
    casts = [replace(find("still"), name=HUMAN) if is_human(p) else find(p) for p in players]
    game = next((cast.env for cast in casts if cast.file), casts[0].env)
    return [replace(cast, env=game) for cast in casts]


def make_reel(cast: Cast, human: bool, cleanup: ExitStack) -> Reel:
    world = make_world(cast.env, 1)
    cleanup.callback(world.close)
    return Reel(cast.name, world, Keyboard(world) if human else cast.make(world))


def find_rung(name: str, casts: Sequence[Cast]) -> Rung:
    """In the first run's ladder, or else in the one that ships for the arena."""
    for recipe in (cast.run / RECIPE for cast in casts if cast.run):
        if recipe.is_file() and (ladder := read_toml(recipe).get("ladder")):
            return LadderSettings.parse(ladder, str(recipe)).find(name)
    if built_in_name(casts[0].env) != "Panda-v0":
        raise UserError("--rung needs a ladder. Outside the arena, name a run that has one.")
    return read_ladder("arena").find(name)


def follow_training(show: Show, casts: Sequence[Cast], find: Finder) -> Callable[[], None]:
    """A function that puts newly saved students into the show."""
    students = [
        (reel, cast.file) for reel, cast in zip(show.reels, casts, strict=True) if cast.file
    ]
    saved_at = {reel: file.stat().st_mtime_ns for reel, file in students}

    def reload() -> None:
        for reel, file in students:
            try:
                stamp = file.stat().st_mtime_ns
                if stamp != saved_at[reel]:
                    saved_at[reel] = stamp
                    reel.hand_over(find(file).make(reel.world))
                    reel.announce("A newer student plays on")
            except OSError, UserError:
                reel.announce("Unreadable file: keeping the last student")

    return reload
