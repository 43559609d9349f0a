"""Demonstrations on disk, as Minari datasets in the game's own spaces."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ..arena.errors import UserError, import_extra
from ..arena.registry import PANDA, make_world
from ..arena.seeds import Purpose, short_seed
from ..arena.user.base import UserWorld
from ..arena.user.codec import ActionCodec, ObservationCodec, is_text
from ..arena.world import Array, Floats, Ints, Player, Start, World
from ..curriculum.base import Outcome
from .episodes import Quota, fresh_starts
from .evaluation import games_for
from .players import find_player
from .processes.threads import single_threaded
from .recipes.references import named
from .rollout import Rollout

MAX_EPISODES = 100_000


@dataclass(frozen=True)
class Episode:
    seed: int
    observations: Floats  # flat [steps + 1, size]
    actions: Array  # [steps, parts]
    rewards: Floats
    terminated: bool


@dataclass(frozen=True)
class Recording:
    dataset: str  # its folder
    episodes: int
    steps: int
    mean_return: float


# Plays an episode for each seed in a world of one game, as a person at the viewer does.
Demonstrator = Callable[[World, Iterable[int]], Iterator[Episode]]


def record(
    player: Any = None,
    env: Any = None,
    *,
    out: str | Path | None = None,
    episodes: int = 100,
    seed: int = 0,
    greedy: bool = False,
    trust: bool = False,
) -> Recording:
    """Write a player's episodes into the new folder `out`, or among Minari's local datasets."""
    starts = _starts(episodes, seed)
    cast = find_player(player, env, greedy=greedy, trust=trust)
    with closing(make_world(cast.env, min(16, games_for(cast.env, episodes)))) as world:
        return _write(_play(world, cast.make(world), starts), world, cast.name, out)


def record_person(
    person: Demonstrator,
    env: Any = None,
    *,
    out: str | Path | None = None,
    episodes: int = 100,
    seed: int = 0,
) -> Recording:
    """The same for a person, who may stop early. Each episode is on disk as soon as it ends."""
    seeds = [start.seed for start in _starts(episodes, seed)]
    with closing(make_world(PANDA if env is None else named(env), 1)) as world:
        return _write(person(world, seeds), world, "human", out)


def _starts(episodes: int, seed: int) -> list[Start]:
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"Episodes must be from 1 to {MAX_EPISODES:,}, not {episodes:,}.")
    # Students learn from these, so they must never be episodes that score a student.
    return fresh_starts(seed, Purpose.TRAINING, episodes)


class _Filming(Quota):
    def __init__(self, world: World, starts: Sequence[Start]) -> None:
        super().__init__(world, starts, wants_moves=True)
        self.seen: list[list[Floats]] = [[] for _ in range(world.size)]
        self.finished: list[Episode] = []

    def finish(self, games: Ints, outcomes: list[Outcome]) -> None:
        before = len(self.outcomes)
        super().finish(games, outcomes)
        for game, outcome in zip(games, outcomes, strict=True):
            seen, self.seen[game] = np.stack([*self.seen[game], self._world.observation[game]]), []
            if any(outcome is counted for counted in self.outcomes[before:]):
                assert outcome.actions is not None and outcome.rewards is not None
                moves = outcome.actions, outcome.rewards
                self.finished.append(Episode(outcome.start.seed, seen, *moves, outcome.terminated))


def _play(world: World, player: Player, starts: Sequence[Start]) -> Iterator[Episode]:
    film = _Filming(world, starts)
    rollout = Rollout(world, player, film)
    with single_threaded():
        while not film.met:
            for game in np.flatnonzero(~world.filler):
                film.seen[game].append(world.observation[game].copy())
            rollout.step()
            yield from film.finished
            film.finished.clear()


def _write(episodes: Iterable[Episode], world: World, by: str, out: str | Path | None) -> Recording:
    import_extra("h5py", "minari")
    minari = import_extra("minari", "minari")
    folder = _new_folder(f"{world.spec.name}_{by}", out)
    observation_space, action_space = dataset_spaces(world)
    observations, actions = ObservationCodec.of(observation_space), ActionCodec.of(action_space)
    storage, returns = None, []
    try:
        for episode in episodes:
            if storage is None:
                folder.mkdir(parents=True, exist_ok=True)
                storage = minari.dataset.minari_storage.MinariStorage.new(
                    folder / "data", observation_space, action_space, jpeg_encoding=False
                )
                name = _as_name(folder.name)
                storage.update_metadata(
                    {
                        "dataset_id": name if re.search(r"-v\d+$", name) else f"{name}-v0",
                        "minari_version": minari.__version__,
                        "algorithm_name": by,
                        "description": f"{by} playing {world.spec.name}",
                    }
                )
            columns = (p.decode(episode.observations[:, at]) for p, at in observations.layout)
            last = np.arange(len(episode.rewards)) == len(episode.rewards) - 1
            buffer = minari.data_collector.EpisodeBuffer(
                seed=short_seed(episode.seed) if world.spec.spaces else episode.seed,
                observations=_nest(observation_space, columns),
                actions=actions.decode(episode.actions),
                rewards=episode.rewards,
                terminations=last & episode.terminated,
                truncations=last & (not episode.terminated),
                infos={},
            )
            storage.update_episodes([buffer])
            returns.append(float(episode.rewards.sum()))
    except OSError as error:
        raise UserError(f"Cannot write {folder}: {error.strerror or error}.") from None
    if storage is None:
        raise UserError("No episode was played to its end, so nothing was written.")
    return Recording(str(folder), len(returns), int(storage.total_steps), float(np.mean(returns)))


def _new_folder(name: str, out: str | Path | None) -> Path:
    if out is None:
        root = Path(import_extra("minari.storage", "minari").get_dataset_path())
        folders = (root / f"{_as_name(name)}-v{version}" for version in itertools.count())
        return next(folder for folder in folders if not folder.exists())
    folder = Path(out).absolute()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} is not empty, and nothing is overwritten: choose another.")
    return folder


def _as_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


def dataset_spaces(world: World) -> tuple[spaces.Space[Any], spaces.Space[Any]]:
    """The observation and action spaces of a world's datasets. Text is left out."""
    if isinstance(world, UserWorld):
        return _without_text(world.observation_space), world.action_space
    choices = world.spec.actions.choices
    seen = spaces.Box(-np.inf, np.inf, (world.spec.observation_size,))
    if not choices:
        return seen, spaces.Box(-1, 1, (world.spec.actions.dials,))
    return seen, spaces.MultiDiscrete(list(choices)) if choices[1:] else spaces.Discrete(choices[0])


def _without_text(space: spaces.Space[Any]) -> spaces.Space[Any]:
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(k, _without_text(s)) for k, s in space.items() if not is_text(s)])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple([_without_text(inner) for inner in space if not is_text(inner)])
    return space


def _nest(space: spaces.Space[Any], columns: Iterator[Array]) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _nest(inner, columns) for key, inner in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_nest(inner, columns) for inner in space)
    return next(columns).astype(space.dtype)
