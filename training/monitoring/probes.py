"""Probes: what a neural student would do on fixed rows, and what its last round taught it."""

import functools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from ...arena.registry import PANDA, built_in_name
from ...arena.world import ActionSpec, Array, Flags, State
from ...students.choices import Picks
from ...students.network import Network, Reading
from ..learning.network_trainer import NetworkTrainer
from ..learning.returns import lambda_returns
from .agreement import action_groups, agreement, by_part, options_of, ratio
from .probe_rows import ProbeRows, guide_of, play_rows
from .sightings import aimed_options, contexts

Scalars = dict[str, float]


def probabilities_of(student: Network, scores: Tensor) -> Array:
    """Of each option, as the student plays. A Q-network is sure of its best action."""
    if student.is_q:
        return nn.functional.one_hot(scores.argmax(-1), scores.shape[-1]).float().cpu().numpy()
    return Picks(scores, student.spec.actions.choices).probabilities().cpu().numpy()


def move_mass(probabilities: Array, actions: ActionSpec) -> Array:
    """Of each row, as a mean over the action's parts."""
    return np.asarray((probabilities @ by_part(action_groups(actions)["move"], actions)).mean(-1))


def explained_variance(value: Tensor, target: Tensor) -> float:
    """1 − Var(target − value) / Var(target)."""
    return float(1 - (target - value).var() / target.var()) if len(target) > 1 else np.nan


@contextmanager
def _firing(student: Network) -> Iterator[list[Tensor]]:
    """Collects, for each dense ReLU layer that runs, which of its units fired on any row."""
    fired: list[Tensor] = []

    def note(_layer: nn.Module, _inputs: object, output: Tensor) -> None:
        fired.append(output.flatten(0, -2).amax(0) > 0)

    with ExitStack() as hooks:
        for layer in (*student.encoder.layers, *student.head):
            if isinstance(layer, nn.ReLU):
                hooks.enter_context(layer.register_forward_hook(note))
        yield fired


class Probes:
    """Only the team's leader has these. They draw on no random stream of training.

    A figure with nothing to be measured on is NaN.
    """

    def __init__(self, trainer: NetworkTrainer) -> None:
        self._trainer = trainer
        self._actions = trainer.world.spec.actions
        self._groups = action_groups(self._actions)
        self._taught = guide_of(trainer.job) is not None

    @functools.cached_property
    def rows(self) -> ProbeRows:
        return play_rows(self._trainer.job, self._trainer.world.spec)

    @functools.cached_property
    def _sightings(self) -> tuple[dict[str, Flags], Flags]:
        return contexts(self.rows.truth, self.rows.first), aimed_options(self.rows.truth)

    def state(self) -> State:
        """A built-in world plays the same rows again. A user's game or teacher may not."""
        job = self._trainer.job
        replays = job.env == PANDA or (built_in_name(job.env) and job.teacher in ("expert", "none"))
        return {} if replays else vars(self.rows)

    def load_state(self, state: State) -> None:
        if state:
            self.rows = ProbeRows(**state)

    @torch.no_grad()
    def measure(self) -> Scalars:
        student, rows = self._trainer.student, self.rows
        with _firing(student) as fired:
            reading = rows.read_by(student)
        scalars = self._of_q_values(reading) if student.is_q else self._of_last_round()
        weights = nn.utils.parameters_to_vector(student.parameters()).float()
        scalars["probe/weight_size"] = float(weights.square().mean().sqrt())
        if fired:
            scalars["probe/dead_units"] = 1 - float(torch.cat(fired).float().mean())
        if not student.is_q:
            entropy = student.choices(reading.scores).entropy().cpu().numpy()
            scalars["probe/entropy"] = float(entropy[rows.live].mean())
        if self._actions.dials:
            return scalars | self._of_dials(reading.scores.cpu().numpy().clip(-1, 1))
        probabilities = probabilities_of(student, reading.scores)
        if "move" in self._groups:
            scalars |= self._of_movement(probabilities)
        if self._taught:
            scalars |= agreement(probabilities[rows.live], rows.action[rows.live], self._actions)
            scalars |= self._latching(probabilities)
        return scalars

    def _of_dials(self, dials: Array) -> Scalars:
        live = self.rows.live
        scalars = {"probe/dial_size": float(np.abs(dials[live]).mean())}
        if self._taught:
            scalars["probe/dial_error"] = float(np.abs(dials - self.rows.action)[live].mean())
        return scalars

    def _of_movement(self, probabilities: Array) -> Scalars:
        rows, move = self.rows, self._groups["move"]
        mass = move_mass(probabilities, self._actions)
        scalars = {"probe/move_mass": float(mass[rows.live].mean())}
        if self._taught:
            taught = options_of(rows.action[rows.live], self._actions)
            scalars["probe/teacher_moves"] = float(move[taught].mean())
        if rows.truth.size:
            moments, aimed = self._sightings
            scalars |= {f"move_mass/{name}": ratio(mass[at], at) for name, at in moments.items()}
            known = ~moments["none"]
            scalars["probe/aim"] = ratio(probabilities[known] * aimed[known], mass[known])
        return scalars

    def _latching(self, probabilities: Array) -> Scalars:
        """How much likelier than the guide it is to repeat the last action, by that one's group."""
        rows = self.rows
        taken = options_of(rows.action, self._actions)
        last = taken[:-1]
        excess = np.take_along_axis(probabilities[1:], last, -1) - (taken[1:] == last)
        follows = np.broadcast_to((rows.live[1:] & ~rows.first[1:])[..., None], last.shape)
        after = {f"latching/{name}": follows & group[last] for name, group in self._groups.items()}
        wheres = {"probe/latching": follows, **after}
        return {name: ratio(excess[where], where) for name, where in wheres.items()}

    def _of_last_round(self) -> Scalars:
        """The normalised advantage of each group's actions, and the critic's fit."""
        windows = self._trainer.latest
        if windows is None or not len(windows.advantage):
            return {}
        own, values = windows.own, self._trainer.collector.values
        fit = explained_variance(values[own], windows.target[own])
        scalars = {"learning/explained_variance": fit}
        advantage = windows.advantage[own].cpu().numpy()[:, None]
        for name, group in self._groups.items():
            chosen = group[options_of(windows.action[own].cpu().numpy(), self._actions)]
            scalars[f"advantage/{name}"] = ratio(advantage * chosen, chosen)
        return scalars

    def _of_q_values(self, reading: Reading) -> Scalars:
        """How far each group's best action trails the best, and the fit to the rows' returns."""
        rows, learning = self.rows, self._trainer.recipe.learning
        q, best = reading.scores.cpu(), reading.value.cpu()
        ended = torch.from_numpy(rows.ended[:-1])
        reward = torch.from_numpy(rows.reward[:-1]) * learning.reward_scale
        target = lambda_returns(reward, best[1:], ended, learning.discount, learning.trace)
        taken = q.gather(-1, torch.from_numpy(rows.action))[:-1, :, 0]
        # The rows do not keep what followed an episode's last step.
        usable = torch.from_numpy(rows.live[:-1]) & ~ended
        scalars = {"learning/explained_variance": explained_variance(taken[usable], target[usable])}
        for name, group in self._groups.items():
            gap = (q[..., torch.from_numpy(group)].amax(-1) - best).numpy()
            where = rows.live & (rows.allowed[..., group].any(-1) if rows.allowed.size else True)
            scalars[f"advantage/{name}"] = ratio(gap[where], where)
        return scalars
