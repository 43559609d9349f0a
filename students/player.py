"""A network that plays."""

import numpy as np
import torch

from ..arena.dice import Dice
from ..arena.world import Array, Floats, Ints, Player, State, World
from .choices import Picks
from .network import ILLEGAL, Network, Reading
from .passes import PLAIN, Pass
from .stepping import Step, can_step

EVERY = slice(None)


class StudentPlayer(Player):
    """A policy samples its actions unless `greedy`. A Q-network takes its best one."""

    def __init__(self, network: Network, world: World, greedy: bool = False) -> None:
        self.network = network
        self.greedy = greedy or network.is_q
        self.epsilon = 0.0  # the chance of a random action instead of the best
        self.memory = network.blank_memory(world.size)
        self.reading: Reading  # of the last decision
        self.wish: Array  # the last action, before dials were clipped
        self.by: Step | None = None  # another way to run its decisions, such as a tape
        self._step = Step() if can_step(network) else PLAIN
        self._world = world
        self._dice = Dice(world.size, world.spec.actions.parts + network.is_q)

    def refresh(self) -> None:
        """Call this after a change to the network's weights."""
        for by in (self._step, self.by):
            if isinstance(by, Step):
                by.refresh()

    def begin(self, games: Ints, seeds: Ints) -> None:
        self.memory[torch.from_numpy(games)] = 0
        self._dice.seed(games, seeds)

    @torch.no_grad()
    def peek(self, games: Ints | slice) -> Reading:
        """Read what these games show now, without remembering it."""
        return self._read(self._world.observation, games, self._step)

    def _read(self, observation: Floats, games: Ints | slice, by: Pass) -> Reading:
        memory, allowed = self.memory if games is EVERY else self.memory[games], None
        if self._world.spec.masked:
            allowed = torch.as_tensor(self._world.allowed[None, games], device=memory.device)
        inputs = torch.as_tensor(observation[None, games], device=memory.device)
        return self.network.forward(inputs, memory, allowed=allowed, by=by)

    @torch.no_grad()
    def decide(self, observation: Floats, last_action: Array) -> Array:
        self.reading = self._read(observation, EVERY, self.by or self._step)
        self.memory = self.reading.memory
        scores = self.reading.scores[0]
        choices = self.network.choices(scores)
        draws = self._dice.roll()
        self.wish = choices.best().cpu().numpy() if self.greedy else choices.sample(draws)
        if self.epsilon:
            evenly = self.network.choices((scores == ILLEGAL) * ILLEGAL).sample(draws[:, :-1])
            self.wish = np.where(draws[:, -1:] < self.epsilon, evenly, self.wish)
        return self.wish.clip(-1, 1) if self._world.spec.actions.dials else self.wish

    def probabilities(self) -> Floats:
        """Of each option at the last decision [games, options]. For dials, their means."""
        scores = self.reading.scores[0]
        if self.network.is_q:
            scores = (scores < scores.amax(-1, keepdim=True)) * ILLEGAL
        choices = self.network.choices(scores)
        return (choices.probabilities() if isinstance(choices, Picks) else scores).cpu().numpy()

    def values(self) -> Floats:
        """The discounted reward that it expected at the last decision, in the game's own units."""
        return (self.reading.value[0] / self.network.reward_scale).cpu().numpy()

    def state(self) -> State:
        return {"memory": self.memory.cpu().numpy().copy(), "dice": self._dice.holders.copy()}

    def load_state(self, state: State) -> None:
        self.memory = torch.tensor(state["memory"], device=self.network.device)
        self._dice.holders[...] = state["dice"]
