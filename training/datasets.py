"""A Minari dataset as a teacher.

A dataset cannot say what to do where the student strays, so it is cloned into a network first,
and that clone teaches. Clones are cached by the dataset's content.
"""

import dataclasses
import hashlib
import logging
import os
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..arena.errors import UserError, import_extra
from ..arena.kernel import cache_root, source_key
from ..arena.user.codec import ActionCodec, ObservationCodec
from ..arena.world import Player, World, WorldSpec
from ..students.network import Network, arrays_of
from ..students.player import StudentPlayer
from ..students.shape import Shape
from ..students.store import Card, build_network, read_student, save_student
from .demonstrations import dataset_spaces
from .learning.learner import Learner
from .processes.threads import single_threaded

_SHAPE = Shape(encoder=(128,), memory=64, head=(64,))
_EPISODES_AT_ONCE, _WINDOW = 16, 32
_LEARNING_RATE = 4e-3
_EPOCHS, _UPDATES = 30, (200, 4000)
_MOST_NUMBERS = 200_000_000  # of observations; later episodes are left out

Demonstration = tuple[Tensor, Tensor]  # an episode's observations, and the action taken on each


def dataset_teacher(folder: Path, world: World) -> Player:
    digest = hashlib.sha256(f"{source_key(Path(__file__))} {world.spec}".encode())
    for file in sorted(path for path in (folder / "data").rglob("*") if path.is_file()):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    cached = cache_root() / "clones" / f"{digest.hexdigest()[:32]}.safetensors"
    if not cached.exists():
        episodes = _read(folder, world)
        logging.getLogger("tutelage").info("Cloning the %d episodes of %s.", len(episodes), folder)
        with torch.random.fork_rng(devices=[]), single_threaded(), torch.enable_grad():
            torch.manual_seed(0)
            weights = arrays_of(_clone(episodes, world.spec).state_dict())
        cached.parent.mkdir(parents=True, exist_ok=True)
        own = cached.with_suffix(f".{os.getpid()}")  # other processes may be cloning it too
        save_student(own, Card(env="", world=world.spec, shape=_SHAPE), weights)
        own.replace(cached)
    return StudentPlayer(build_network(*read_student(cached)), world, greedy=True)


def _read(folder: Path, world: World) -> list[Demonstration]:
    import_extra("h5py", "minari")
    storages = import_extra("minari.dataset.minari_storage", "minari").MinariStorage
    episodes: list[Demonstration] = []
    try:
        # Without its spaces, Minari would make the environment that the file names, running code.
        if not {"observation_space", "action_space"} <= set(
            storages.read_raw_metadata(folder / "data")
        ):
            raise ValueError("it does not state its spaces")
        storage = storages.read(folder / "data")
        seen = ObservationCodec.of(storage.observation_space)
        actions = ActionCodec.of(storage.action_space)
        wanted = dataset_spaces(world)
        if _essence(seen, actions) != _essence(
            ObservationCodec.of(wanted[0]), ActionCodec.of(wanted[1])
        ):
            raise ValueError(
                f"it shows another game.\n  recorded: {storage.observation_space} and "
                f"{storage.action_space}\n  given: {wanted[0]} and {wanted[1]}"
            )
        numbers = 0
        for episode in storage.get_episodes(range(storage.total_episodes)):
            steps = len(episode["rewards"])
            flat = seen.encode_episode(episode["observations"], steps + 1)
            flat = flat[:-1, : world.spec.observation_size]  # a built-in world shows no change
            if not np.isfinite(flat).all():
                raise ValueError(f"episode {episode['id']} has an observation that is not finite")
            labels = actions.encode(episode["actions"], steps)
            episodes.append((torch.from_numpy(flat), torch.from_numpy(labels)))
            if (numbers := numbers + flat.size) > _MOST_NUMBERS:
                break
        if not episodes:
            raise ValueError("it holds no episodes")
    except (OSError, ValueError, KeyError, NotImplementedError) as error:
        raise UserError(f"Cannot learn from the dataset {folder}: {error}") from None
    return episodes


def _essence(observations: ObservationCodec, actions: ActionCodec) -> object:
    """What must agree. Places in a tuple may not, once text is left out."""
    pieces = [
        dataclasses.replace(piece, path=tuple(key for key in piece.path if isinstance(key, str)))
        for piece in observations.pieces
    ]
    return pieces, dataclasses.replace(actions, dtype="")


def _clone(episodes: list[Demonstration], spec: WorldSpec) -> Network:
    """Behaviour cloning on whole episodes, with memory carried from one window to the next."""
    network = Network(spec, _SHAPE)
    if (normaliser := network.encoder.normaliser) is not None:
        for observations, _ in episodes:
            normaliser.absorb(normaliser.moments(observations))
    steps = sum(len(labels) for _, labels in episodes)
    batch = _EPISODES_AT_ONCE * min(_WINDOW, steps / len(episodes))
    updates = int(np.clip(_EPOCHS * steps / batch, *_UPDATES))
    learner, done = Learner(network), 0
    while done < updates:
        chosen = [episodes[i] for i in torch.randint(len(episodes), (_EPISODES_AT_ONCE,))]
        seen, labels = (pad_sequence(list(column)) for column in zip(*chosen, strict=True))
        real = torch.arange(len(seen))[:, None] < torch.tensor([len(e[1]) for e in chosen])
        memory = network.blank_memory(len(chosen))
        for rows in torch.arange(len(seen)).split(_WINDOW)[: updates - done]:
            reading = network(seen[rows], memory)
            memory = reading.memory.detach()
            miss = network.choices(reading.scores).miss(labels[rows])
            learner.update((miss * real[rows]).sum() / batch, _LEARNING_RATE * (1 - done / updates))
            done += 1
    return network
