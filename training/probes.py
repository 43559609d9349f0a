"""Probes: what a neural student would do on fixed rows, frozen at the start of the run."""

from contextlib import closing

import torch

from ..arena.registry import PANDA, make_world
from ..arena.seeds import Purpose
from ..students.choices import Picks
from .episodes import Quota, fresh_starts
from .network_trainer import NetworkTrainer
from .players import find_player
from .rollout import Record, Rollout

_GAMES, _STEPS = 16, 400


class Probes:
    """Only the team's leader has these. They never affect the random streams of training."""

    def __init__(self, trainer: NetworkTrainer) -> None:
        self._trainer = trainer
        job = trainer.job
        guide = "honest" if job.env == PANDA else "random" if job.teacher == "none" else job.teacher
        with closing(make_world(job.env, _GAMES)) as world:
            starts = fresh_starts(job.recipe.seed, Purpose.PROBING, _GAMES * _STEPS)
            player = find_player(guide, job.env, trust=True).make(world)
            rollout = Rollout(world, player, Quota(world, starts))
            self._rows = Record(world, _STEPS)
            for row in range(_STEPS):
                rollout.step(self._rows, row)

    @torch.no_grad()
    def measure(self) -> dict[str, float]:
        student, rows = self._trainer.student, self._rows
        actions = student.spec.actions
        if "move" not in actions.groups:
            return {}
        observation = torch.from_numpy(rows.observation[:-1]).to(student.device)
        memory = student.blank_memory(observation.shape[1])
        allowed = torch.from_numpy(rows.allowed[:-1]) if student.spec.masked else None
        scores = student.forward(observation, memory, rows.first[:-1], allowed).scores
        mass = Picks(scores * (1e4 if student.is_q else 1), actions.choices).probabilities()
        return {"probe/move_mass": float(mass[..., list(actions.groups["move"])].sum(-1).mean())}
