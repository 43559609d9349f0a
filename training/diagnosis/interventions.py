"""Two experiments that separate effort from aim: push a student to move, or point the way."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from ...arena.panda.rules import RULES, STRIDE
from ...arena.panda.sensor import SENSOR
from ...arena.world import Array, Flags, Floats, Player, PlayerMaker, Start, World
from ...curriculum.gate import mean_margin
from ...students.network import ILLEGAL, Network
from ...students.player import StudentPlayer
from ..episodes import Quota, play_episodes
from ..monitoring.agreement import action_groups, options_of
from ..monitoring.probe_rows import ProbeRows
from ..monitoring.probes import move_mass, probabilities_of
from ..monitoring.sightings import gains, incident_of
from ..rollout import Record, Rollout

# The shares of its other probability that the sweep moves onto the moves.
PUSHES = (0.05, 0.1, 0.2, 0.4)
NEAR_PX = 400.0
TEACHER_TURN = 10  # decisions
_LONGEST_APPROACH = 20
_AFTERMATH = RULES.incident_decisions[1] + 40  # decisions over which the worth is counted
_HALVINGS = 24


@dataclass(frozen=True)
class Showing:
    """How a player did. `margin` is half the 95% interval of the score."""

    score: float
    margin: float
    move_share: float | None
    aim: float | None

    def clearly_beats(self, other: Showing) -> bool:
        return bool(self.score - other.score > np.hypot(self.margin, other.margin))


@dataclass(frozen=True)
class Push:
    bias: float  # added to the logit, or the Q-value, of every move
    move_mass: float  # on the probe rows
    showing: Showing


@dataclass(frozen=True)
class Worth:
    """The reward that being shown the way adds, on average over `moments`."""

    reward: float
    margin: float
    moments: int


def show(world: World, player: Player, starts: Sequence[Start]) -> Showing:
    played = play_episodes(world, player, starts, keep_moves=True)
    actions, scores = world.spec.actions, played.tally.scores(world)
    move_share = None
    if "move" in actions.groups:
        taken = np.concatenate([each.actions for each in played.outcomes])
        move_share = float(action_groups(actions)["move"][options_of(taken, actions)].mean())
    aim = played.tally.figures(world).get("aim") if move_share else None
    return Showing(float(scores.mean()), mean_margin(scores, 0.975), move_share, aim)


@torch.no_grad()
def pushed(student: Network, rows: ProbeRows, push: float) -> tuple[Network, float, float]:
    """A copy with the step bias that adds `push` of what is not yet move mass; its bias and mass.

    Sizing the bias by its effect makes it mean the same for logits and for Q-values.
    """
    actions = student.spec.actions
    move = torch.from_numpy(action_groups(actions)["move"])
    scores = rows.read_by(student).scores[torch.from_numpy(rows.live)]

    def mass(bias: float) -> float:
        return float(move_mass(probabilities_of(student, scores + bias * move), actions).mean())

    wanted = mass(0) + push * (1 - mass(0))
    low, high = 0.0, (2 * float(scores[scores > ILLEGAL].abs().max()) + 10) * bool(push)
    for _ in range(_HALVINGS * bool(push)):
        middle = (low + high) / 2
        low, high = (middle, high) if mass(middle) < wanted else (low, middle)
    copied = copy.deepcopy(student)
    copied.output.bias[: len(move)] += high * move
    return copied, high, mass(high)


def step_bias_sweep(
    student: Network,
    rows: ProbeRows,
    world: World,
    starts: Sequence[Start],
    pushes: Sequence[float] = PUSHES,
) -> list[Push]:
    """Does more effort raise the score? The first entry is the student as it is."""
    sweep = []
    for push in (0.0, *pushes):
        network, bias, mass = pushed(student, rows, push)
        sweep.append(Push(bias, mass, show(world, StudentPlayer(network, world), starts)))
    return sweep


class Director(Protocol):
    """Takes over once in an episode."""

    def player(self) -> Player: ...

    def wants(self, step: int) -> tuple[Flags, Flags]:
        """The games in which it could take over now, and those in which it would go on."""


class Approach(Player):
    """In the arena: when an incident is near and in sight, stride to it, and then hand back."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._truth = np.zeros((world.size, world.spec.truth_size), np.float32)

    def player(self) -> Player:
        return self

    def wants(self, step: int) -> tuple[Flags, Flags]:
        self._world.write_truth(self._truth)
        incident = incident_of(self._truth)
        short = (incident["live"] > 0) & (incident["attending"] == 0)
        near = (incident["visible"] > 0) & (incident["distance"] * SENSOR.cone_px <= NEAR_PX)
        return short & near & (incident["hat_floored"] == 0), short

    def decide(self, observation: Floats, last_action: Array) -> Array:
        return np.asarray(STRIDE + gains(self._truth).argmax(-1, keepdims=True))


class TeacherTurn:
    """In any game: the teacher plays a few decisions, from a moment in the episode's first half."""

    def __init__(self, world: World, teacher: PlayerMaker, episode_steps: float) -> None:
        self._world, self._teacher = world, teacher
        self._begins = np.linspace(0, episode_steps / 2, world.size, endpoint=False).astype(int)

    def player(self) -> Player:
        return self._teacher(self._world)

    def wants(self, step: int) -> tuple[Flags, Flags]:
        return np.equal(step, self._begins), step < self._begins + TEACHER_TURN


def _branch(
    world: World, student: Player, director: Director, starts: Sequence[Start], directed: bool
) -> Array:
    """Each game's reward from the director's moment on; NaN if the moment never came."""
    rollout = Rollout(world, student, Quota(world, starts), director.player() if directed else None)
    record = Record(world, 1)
    since, earned = np.full(world.size, -1), np.zeros(world.size)
    counting, steering = np.ones(world.size, bool), np.zeros(world.size, bool)
    step = 0
    while counting.any():
        begins, goes_on = director.wants(step)
        since += counting & (begins | (since >= 0))
        steering = counting & (steering | (since == 0)) & goes_on & (since < _LONGEST_APPROACH)
        rollout.step(record, 0, steering & directed)
        earned += record.reward[0] * (counting & (since >= 0))
        counting &= ~record.ended[0] & (since < _AFTERMATH)
        step += 1
    return np.where(since >= 0, earned, np.nan)


def worth_of_direction(
    world: World, student: PlayerMaker, director: Director, starts: Sequence[Start]
) -> Worth | None:
    """Does better aim pay? Each moment is played on twice, once with the director taking over.

    The moment is restored by playing its seed again, which restores the student's memory and
    dice too, and needs no hook in the game.
    """
    differences: list[float] = []
    for first in range(0, max(len(starts) // world.size, 1) * world.size, world.size):
        batch = starts[first : first + world.size]
        alone, led = (_branch(world, student(world), director, batch, on) for on in (False, True))
        differences += (led - alone)[np.isfinite(led - alone)].tolist()
    if len(differences) < 2:
        return None
    return Worth(float(np.mean(differences)), mean_margin(differences, 0.975), len(differences))
