"""Finds the world that a name, a reference or a callable stands for."""

import pkgutil
from typing import Any

from .errors import UserError
from .world import MAX_GAMES, World

PANDA = "tutelage.arena:Panda-v0"

# Each is imported only when asked for.
BUILT_IN = {
    "Panda-v0": "panda.world:PandaWorld",
    "GridHome-v0": "small.home:GridHome",
    "SoccerGrid-v0": "small.soccer:SoccerGrid",
    "TrapGrid-v0": "small.trap:TrapGrid",
    "Piano-v0": "small.piano:Piano",
    "GrowingPendulum-v0": "small.pendulum:GrowingPendulum",
    "ConceptWorld-v0": "small.concepts:ConceptWorld",
    "ThreeByThree-v0": "small.three_by_three:ThreeByThree",
    "Crawler-v0": "small.crawler:Crawler",
}


def built_in_name(env: object) -> str | None:
    """The key in `BUILT_IN` that `env` names, with or without its module and version."""
    if not isinstance(env, str):
        return None
    wanted = env.strip().removeprefix("tutelage.arena:").lower().removesuffix("-v0")
    return next((name for name in BUILT_IN if name.lower() == f"{wanted}-v0"), None)


def make_world(env: Any, games: int, **options: Any) -> World:
    """`games` games of a built-in world, a Gymnasium id, `FILE.py:NAME` or a callable.

    `options` go to a built-in world's constructor.
    """
    if not 1 <= games <= MAX_GAMES:
        raise UserError(f"The number of games must be from 1 to {MAX_GAMES:,}, not {games:,}.")
    if name := built_in_name(env):
        world: World = pkgutil.resolve_name(f"{__package__}.{BUILT_IN[name]}")(games, **options)
        return world
    from .user.world import user_world

    return user_world(env, games)
