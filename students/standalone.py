"""A trained student on its own: the game's raw observations in, the game's own actions out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..arena.errors import UserError
from ..arena.user.codec import ActionCodec, ObservationCodec, Piece
from ..arena.user.hooks import find_mask, flat_mask
from ..arena.world import Floats
from .network import Network


class Standalone(nn.Module):
    """One decision, as a pure function. This is what is exported.

    Memory is one row for each game, all zeros when an episode begins. It holds the network's own,
    then the last observation's numbers, then a 1 that says there was a last observation.
    """

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        spec = network.spec
        self.actions = ActionCodec.of_world(spec)
        if spec.spaces:
            codec = ObservationCodec.from_json(spec.spaces)
            self.pieces, self.followed = codec.pieces, codec.followed.tolist()
        else:
            self.pieces, self.followed = (Piece((), (spec.observation_size,)),), []
        self.own_size = 2 * network.memory_width
        self.memory_size = self.own_size + len(self.followed) + 1

    def forward(
        self, pieces: list[Tensor], memory: Tensor, mask: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The best action, the scores that it was chosen by, and the next memory."""
        seen = torch.cat([_flat(*pair) for pair in zip(self.pieces, pieces, strict=True)], 1)
        numbers = seen[:, self.followed] if self.followed else seen[:, :0]
        change = (numbers - memory[:, self.own_size : -1]) * memory[:, -1:]
        recalled = memory[:, : self.own_size].unflatten(1, (2, self.own_size // 2))
        allowed = None if mask is None else mask[None] > 0
        reading = self.network(torch.cat([seen, change], 1)[None], recalled, allowed=allowed)
        scores = reading.scores[0]
        remembered = [reading.memory.flatten(1), numbers, torch.ones_like(memory[:, -1:])]
        return self._own(self.network.choices(scores).best()), scores, torch.cat(remembered, 1)

    def _own(self, action: Tensor) -> Tensor:
        low = torch.tensor(self.actions.low, dtype=action.dtype)
        if not self.actions.choices:
            action = (action.clamp(-1, 1) + 1) * (torch.tensor(self.actions.high) - low) / 2
        return (action + low).reshape(-1, *self.actions.shape)


def _flat(piece: Piece, values: Tensor) -> Tensor:
    if piece.kind != "choices":
        return values.reshape(-1, piece.size)
    ranges = [range(low, low + n) for low, n in zip(piece.starts, piece.counts, strict=True)]
    part = [index for index, options in enumerate(ranges) for _ in options]
    option = torch.tensor([float(option) for options in ranges for option in options])
    return (values.reshape(-1, len(ranges))[:, part] == option).float()


class Agent:
    """Plays one game through its Gymnasium interface. It samples its actions unless `greedy`."""

    def __init__(self, network: Network, greedy: bool = False, seed: int | None = None) -> None:
        self._network = network
        self._decide = Standalone(network)
        self._greedy = greedy or network.is_q
        self._dice = np.random.default_rng(seed)
        self.reset()

    def reset(self) -> None:
        """Call this whenever an episode begins."""
        self._memory = torch.zeros(1, self._decide.memory_size)

    @torch.no_grad()
    def act(self, observation: Any, info: Mapping[str, Any] | None = None, mask: Any = None) -> Any:
        """The action to pass to `env.step`. A masked game needs `info`, or the `mask` itself."""
        pieces = [torch.from_numpy(_pick(piece, observation)) for piece in self._decide.pieces]
        allowed = None
        if self._network.spec.masked:
            mask = find_mask(None, observation, info or {}) if mask is None else mask
            if mask is None:
                raise UserError("This student needs the action mask. Pass `info`, or `mask`.")
            allowed = torch.tensor(flat_mask(mask, self._network.options)[None])
        _, scores, self._memory = self._decide(pieces, self._memory, allowed)
        choices = self._network.choices(scores)
        draws = self._dice.random((1, self._network.spec.actions.parts))
        action = choices.best().numpy() if self._greedy else choices.sample(draws)
        return self._decide.actions.split(action)[0]


def _pick(piece: Piece, observation: Any) -> Floats:
    try:
        return np.array(piece.pick(observation), np.float32).reshape(1, *piece.shape)
    except LookupError, TypeError, ValueError:
        raise UserError(
            f"This student expects '{piece.name}' in the shape {piece.shape}. "
            "Give it the observations of the game that it was trained on."
        ) from None
