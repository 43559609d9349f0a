"""Finds the player that a name stands for. torch is imported only for a neural student."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..arena.errors import UserError, suggest
from ..arena.registry import PANDA, built_in_name
from ..arena.settings import plain
from ..arena.world import Array, Player, PlayerMaker, World
from ..students.store import Card, build_network, read_student, require_same_game
from ..teachers.baselines import Random, Still
from .recipes.references import named, require_trust
from .storage.runs import STUDENT, latest_run, student_file

SCRIPTED = ("expert", "honest", "still", "random")


@dataclass(frozen=True)
class Cast:
    """A player, and the game that it is to play."""

    name: str
    env: Any
    make: PlayerMaker
    file: Path | None = None  # a student's
    run: Path | None = None


def _scripted(name: str, world: World) -> Player:
    if name in ("still", "random"):
        return (Still if name == "still" else Random)(world)
    from ..arena.panda.world import PandaWorld

    if isinstance(world, PandaWorld):
        from ..teachers.expert import Expert
        from ..teachers.honest import Honest

        return Expert(world) if name == "expert" else Honest(world.size)
    if name == "expert" and world.spec.states:
        from ..teachers.solvers import solver_player

        return solver_player(world)
    raise UserError(f"'{name}' cannot play {world.spec.name}. Name a teacher as FILE.py:NAME.")


def student_maker(card: Card, weights: dict[str, Array], greedy: bool = False) -> PlayerMaker:
    def make(world: World) -> Player:
        require_same_game(card.world, world.spec)
        if card.shape.kind == "table":
            from ..students.table import TablePlayer

            return TablePlayer(weights, world)
        from ..students.player import StudentPlayer

        return StudentPlayer(build_network(card, weights), world, greedy)

    return make


def _student(path: Path, env: Any, greedy: bool, trust: bool) -> Cast:
    file = student_file(path)
    card, weights = read_student(file)
    if env is None:
        require_trust(card.env, trust)
    run = file.parent if file.name == STUDENT else None
    name = run.resolve().name if run else file.stem
    return Cast(
        name, card.env if env is None else env, student_maker(card, weights, greedy), file, run
    )


def _users_teacher(teacher: Any) -> PlayerMaker:
    def make(world: World) -> Player:
        from ..teachers.user import user_teacher

        return user_teacher(teacher, world)

    return make


def _dataset(name: str) -> Path | None:
    """The folder of a Minari dataset, from its path or its id in Minari's local store."""
    store = os.environ.get("MINARI_DATASETS_PATH") or Path.home() / ".minari" / "datasets"
    folders = (Path(name), Path(store, name))
    return next((f for f in folders if os.path.isfile(f / "data" / "metadata.json")), None)  # noqa: PTH113


def _dataset_teacher(folder: Path) -> PlayerMaker:
    def make(world: World) -> Player:
        from .datasets import dataset_teacher

        return dataset_teacher(folder, world)

    return make


def find_player(
    player: Any = None, env: Any = None, *, greedy: bool = False, trust: bool = False
) -> Cast:
    """`player` is a scripted player's name, a run folder, a student file, a user's teacher, or
    a Minari dataset.

    Without one, it is the latest run. Without `env`, a student plays the game that it learned,
    and anybody else the panda arena.
    """
    if player is None:
        player = latest_run()
    if env is not None and not built_in_name(env):
        named(env)
    game = PANDA if env is None else env
    if callable(player):
        return Cast(getattr(player, "__name__", "teacher"), game, _users_teacher(player))
    name = plain(str(player))
    if isinstance(player, str) and name in SCRIPTED:
        return Cast(name, game, lambda world: _scripted(name, world))
    if folder := _dataset(str(player)):
        return Cast(folder.name, game, _dataset_teacher(folder))
    if Path(player).exists():
        return _student(Path(player), env, greedy, trust)
    if ":" in str(player)[2:]:
        return Cast(str(player).rpartition(":")[2], game, _users_teacher(named(str(player))))
    raise UserError(
        f"'{player}' is not a player, a run folder, a student file, a dataset or FILE.py:NAME. "
        + suggest(str(player), SCRIPTED)
    )
