"""Student files: safetensors weights, with a JSON card that says what they are for.

Reading one runs no code from it, and needs no torch until a network is built.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from ..arena.errors import UserError
from ..arena.files import require_known_format, write_atomically
from ..arena.world import Array, WorldSpec
from .shape import Shape

if TYPE_CHECKING:
    from .network import Network

FORMAT = 3
_CARD_KEY = "tutelage.student"


class _Version(BaseModel):
    format: int = FORMAT


class Card(_Version):
    env: str  # how to make its world
    world: WorldSpec  # spaces, and the game's version
    shape: Shape
    reward_scale: float = 1.0


def save_student(path: Path, card: Card, weights: Mapping[str, Array]) -> None:
    metadata = {_CARD_KEY: card.model_dump_json()}
    write_atomically(path, safetensors.numpy.save(dict(weights), metadata))


def read_student(path: Path) -> tuple[Card, dict[str, Array]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            text = (file.metadata() or {})[_CARD_KEY]
            require_known_format(_Version.model_validate_json(text).format, FORMAT, path)
            card = Card.model_validate_json(text)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except OSError, safetensors.SafetensorError, KeyError, TypeError, ValidationError:
        raise UserError(f"{path} is not a Tutelage student file, or is damaged.") from None
    if any(np.isnan(array).any() for array in weights.values()):
        raise UserError(f"{path} is damaged: some of its weights are not numbers.")
    return card, weights


def build_network(card: Card, weights: Mapping[str, Array]) -> Network:
    from .network import Network, tensors_of

    network = Network(card.world, card.shape, card.reward_scale)
    try:
        network.load_state_dict(tensors_of(weights))
    except RuntimeError:
        raise UserError("The student's weights do not fit its card. It is damaged.") from None
    return network


def _describe(spec: WorldSpec) -> str:
    actions = spec.actions
    kind = f"{actions.dials} dials" if actions.dials else f"choices {list(actions.choices)}"
    fields = ", ".join(f"{name}{list(shape) or ''}" for name, shape in spec.fields.items())
    return (
        f"{spec.name} version {spec.version}, with {spec.observation_size} inputs ({fields}) "
        f"and {kind}{', masked' * spec.masked}"
    )


def require_same_game(trained: WorldSpec, given: WorldSpec) -> None:
    if _describe(trained) != _describe(given):
        raise UserError(
            "This student was trained for another game.\n"
            f"  trained for: {_describe(trained)}\n  given: {_describe(given)}"
        )
