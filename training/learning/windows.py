"""Experience as the learner takes it: windows of consecutive steps, and a store of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ...arena.world import State


@dataclass(frozen=True)
class Windows:
    """Every tensor is [rows, windows, ...]. One that is not needed has no rows."""

    memory: Tensor  # one row: the student's memory as the window began
    # One row more than there are steps, as in `Record`.
    observation: Tensor
    truth: Tensor
    allowed: Tensor
    first: Tensor
    # One row a step.
    action: Tensor
    label: Tensor
    reward: Tensor  # scaled
    ended: Tensor
    live: Tensor  # these two are flags, or once `sifted`, weights
    own: Tensor
    end_value: Tensor  # where a step `ended` an episode: 0, or at a time-out the value then
    # What the student that played made of them.
    log_probability: Tensor
    target: Tensor  # λ-returns
    advantage: Tensor

    def __len__(self) -> int:
        return self.memory.shape[1]

    def map(self, change: Callable[[Tensor], Tensor]) -> Windows:
        return Windows(**{name: change(tensor) for name, tensor in vars(self).items()})

    def pick(self, columns: Tensor) -> Windows:
        return self.map(lambda tensor: tensor.index_select(1, columns.to(tensor.device)))

    def split(self, parts: int) -> Iterator[Windows]:
        """Runs of neighbouring windows, which are quicker to copy than picked ones."""
        pieces = (tensor.tensor_split(parts, 1) for tensor in vars(self).values())
        for tensors in zip(*pieces, strict=True):
            yield Windows(*(tensor.contiguous() for tensor in tensors))


class Store:
    """The latest `capacity` windows."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.added = 0
        self.windows: Windows | None = None

    def add(self, fresh: Windows) -> None:
        # Windows that were valued have more in them, and cannot join those that were not.
        if self.windows is None or len(self.windows.target) != len(fresh.target):
            self.added = 0
            self.capacity = max(self.capacity, len(fresh))
            self.windows = fresh.map(lambda t: t.new_zeros(len(t), self.capacity, *t.shape[2:]))
        columns = (self.added + torch.arange(len(fresh))) % self.capacity
        for name, tensor in vars(self.windows).items():
            tensor.index_copy_(1, columns.to(tensor.device), getattr(fresh, name).to(tensor))
        self.added += len(fresh)

    def sample(self, count: int, rng: np.random.Generator) -> Windows:
        assert self.windows is not None
        held = min(self.added, self.capacity)
        return self.windows.pick(torch.from_numpy(rng.integers(held, size=count)))

    def state(self) -> State:
        tensors = vars(self.windows) if self.windows else {}
        # numpy has no bfloat16, so its bits travel as int16, which nothing else here is.
        arrays = {
            name: (t.view(torch.int16) if t.dtype == torch.bfloat16 else t).cpu().numpy()
            for name, t in tensors.items()
        }
        return {"capacity": self.capacity, "added": self.added, "windows": arrays}

    @classmethod
    def from_state(cls, state: State, device: torch.device) -> Store:
        store = cls(state["capacity"])
        store.added = state["added"]
        if state["windows"]:
            tensors = {name: torch.tensor(a, device=device) for name, a in state["windows"].items()}
            store.windows = Windows(**tensors).map(
                lambda t: t.view(torch.bfloat16) if t.dtype == torch.int16 else t
            )
        return store
