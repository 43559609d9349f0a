"""The changed-rule trial: each command to the left has the effect of its twin to the right."""

import re

import numpy as np

from ..arena.errors import UserError
from ..arena.world import Array, Floats, Ints, Player, WorldSpec

_OTHER_SIDE = {"left": "right", "right": "left"}


def twins(spec: WorldSpec) -> Ints:
    """For each action, the one named after the other side, or else itself."""
    names = [name.lower() for name in spec.actions.names]
    mirrored = [re.sub("left|right", lambda side: _OTHER_SIDE[side[0]], name) for name in names]
    order = [names.index(twin) if twin in names else own for own, twin in enumerate(mirrored)]
    if len(spec.actions.choices) != 1 or spec.masked or order == sorted(order):
        raise UserError(
            f"Sides cannot be swapped in {spec.name}. That needs one unmasked Discrete action "
            "whose names (the action_names hook) hold 'left' and 'right'."
        )
    return np.array(order)


class Swapped(Player):
    """The player is not told: it sees its own commands as the actions taken."""

    def __init__(self, player: Player, spec: WorldSpec) -> None:
        self._player, self._twins = player, twins(spec)

    def begin(self, games: Ints, seeds: Ints) -> None:
        self._player.begin(games, seeds)

    def decide(self, observation: Floats, last_action: Array) -> Array:
        return self._twins[self._player.decide(observation, self._twins[last_action])]
