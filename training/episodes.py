"""Plays a given list of episodes, unassisted, and keeps their accounts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..arena.seeds import Purpose, episode_seeds, stream
from ..arena.world import Array, Ints, Player, Start, World
from ..curriculum.base import Outcome
from .processes.threads import single_threaded
from .rollout import Rollout


@dataclass
class Tally:
    """Columns with one entry an episode: "reward", "steps" and the parts of the world's ledger."""

    columns: dict[str, list[float]] = field(default_factory=dict)

    def add(self, world: World, games: Ints, outcomes: Sequence[Outcome]) -> None:
        self.extend(
            {
                "reward": [outcome.total_reward for outcome in outcomes],
                "steps": [outcome.steps for outcome in outcomes],
                **{name: column.tolist() for name, column in world.ledger(games).items()},
            }
        )

    def extend(self, columns: Mapping[str, Sequence[float]]) -> None:
        for name, values in columns.items():
            self.columns.setdefault(name, []).extend(values)

    def __len__(self) -> int:
        return len(self.columns.get("steps", ()))

    @property
    def steps(self) -> int:
        return int(sum(self.columns.get("steps", ())))

    def scores(self, world: World) -> Array:
        rewards, per = np.array(self.columns["reward"]), world.spec.score_steps
        return rewards * per / np.array(self.columns["steps"]) if per else rewards

    def figures(self, world: World) -> dict[str, float]:
        totals = {name: float(sum(values)) for name, values in self.columns.items()}
        return {
            "score": float(self.scores(world).mean()),
            "episode_steps": self.steps / len(self),
            **world.summarise(totals, self.steps),
        }

    def each(self, world: World) -> list[dict[str, float]]:
        """The figures of each episode by itself."""
        return [
            Tally({name: [values[row]] for name, values in self.columns.items()}).figures(world)
            for row in range(len(self))
        ]


def fresh_starts(
    seed: int, purpose: Purpose, count: int, *keys: int, situation: Mapping[str, Any] | None = None
) -> list[Start]:
    seeds = episode_seeds(stream(seed, purpose, *keys), purpose, count)
    return [Start(episode_seed, situation or {}) for episode_seed in seeds.tolist()]


class Quota:
    """Game g plays starts g, g + games, and so on, so short episodes are not over-counted."""

    def __init__(self, world: World, starts: Sequence[Start], wants_moves: bool = False) -> None:
        self.wants_moves = wants_moves
        self.tally = Tally()
        self.outcomes: list[Outcome] = []  # in the tally's order
        self._world, self._starts = world, starts
        self._playing = np.arange(world.size) - world.size

    @property
    def met(self) -> bool:
        return len(self.outcomes) == len(self._starts)

    def next_start(self, game: int) -> Start:
        self._playing[game] += self._world.size
        # A game that has met its quota plays on, uncounted.
        return self._starts[int(self._playing[game]) % len(self._starts)]

    def finish(self, games: Ints, outcomes: list[Outcome]) -> None:
        counted = np.flatnonzero(self._playing[games] < len(self._starts))
        kept = [outcomes[index] for index in counted]
        self.outcomes += kept
        self.tally.add(self._world, games[counted], kept)


def play_episodes(
    world: World, player: Player, starts: Sequence[Start], keep_moves: bool = False
) -> Quota:
    quota = Quota(world, starts, keep_moves)
    if starts:
        rollout = Rollout(world, player, quota)
        with single_threaded():
            while not quota.met:
                rollout.step()
    return quota
