"""Checks receipts by playing their moves again."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np

from ..arena.errors import UserError
from ..arena.registry import make_world
from ..arena.world import Array, Floats, Ints, Player, Start, World, WorldSpec
from .episodes import play_episodes
from .evaluation import games_for
from .receipts import Receipt, Receipts
from .recipes.references import named, require_trust
from .swapping import Swapped


class _Script(Player):
    """Gives the commands written down for each seed, and then repeats the last."""

    def __init__(self, world: World, commands: Mapping[int, Array]) -> None:
        self._commands = commands
        self._seeds, self._moves = np.zeros((2, world.size), np.int64)

    def begin(self, games: Ints, seeds: Ints) -> None:
        self._seeds[games], self._moves[games] = seeds, 0

    def decide(self, observation: Floats, last_action: Array) -> Array:
        scripts = [self._commands[seed] for seed in self._seeds.tolist()]
        rows = [
            each[min(move, len(each) - 1)]
            for each, move in zip(scripts, self._moves.tolist(), strict=True)
        ]
        self._moves += 1
        return np.array(rows)


def _commands(receipt: Receipt, spec: WorldSpec) -> Array:
    actions = spec.actions
    if any(len(command) != actions.parts for command in receipt.commands):
        raise UserError(f"A command in {spec.name} has {actions.parts} parts. These are damaged.")
    if actions.dials:
        return np.array(receipt.commands, np.float32).clip(-1, 1)
    return actions.checked(np.array(receipt.commands), len(receipt.commands))


def _mismatch(written: Receipt, played: Receipt) -> str | None:
    for what, these, those in (
        ("state", written.states or [], played.states or []),
        ("reward", written.rewards, played.rewards),
    ):
        for move, (this, that) in enumerate(zip(these, those, strict=False), 1):
            if this != that:
                return f"move {move} has {what} {this:g}, but replays with {that:g}"
    return (
        None if written == played else f"it does not end as written, at move {len(written.rewards)}"
    )


def replay(receipts: Receipts, env: Any = None, *, trust: bool = False) -> dict[int, str]:
    """Play every episode's commands again. Returns what differs, by episode number from 1."""
    if env is None:
        require_trust(receipts.env, trust)
    env = receipts.env if env is None else named(env)
    episodes = receipts.episodes
    with closing(make_world(env, games_for(env, len(episodes)))) as world:
        spec = world.spec
        if spec.version != receipts.version:
            raise UserError(
                f"The receipts are of version {receipts.version} of the game, "
                f"and this is version {spec.version}."
            )
        world.check_situation(receipts.situation, "The receipts' situation")
        script: Player = _Script(world, {each.seed: _commands(each, spec) for each in episodes})
        # One move more than is written, so that a receipt which was cut short shows.
        starts = [Start(e.seed, receipts.situation, limit=len(e.commands) + 1) for e in episodes]
        player = Swapped(script, spec) if receipts.swap_sides else script
        outcomes = play_episodes(world, player, starts, keep_moves=True).outcomes
    played = {o.start.seed: Receipt.of(o, spec, receipts.swap_sides) for o in outcomes}
    found = {number: _mismatch(each, played[each.seed]) for number, each in enumerate(episodes, 1)}
    return {number: fault for number, fault in found.items() if fault}
