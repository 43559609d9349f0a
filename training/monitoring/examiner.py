"""Unassisted play during a run, shared out over the team: development scores and ladder gates."""

from collections.abc import Sequence

import numpy as np

from ...arena.errors import UserError, suggest
from ...arena.registry import PANDA, make_world
from ...arena.seeds import Purpose
from ...arena.world import PlayerMaker, Start, State, World
from ...curriculum.gate import Verdict
from ...curriculum.ladder import Ladder, Rung
from ..episodes import Tally, fresh_starts, play_episodes
from ..evaluation import games_for
from ..learning.trainer import Job, Trainer
from ..players import find_player


def yardsticks(job: Job) -> tuple[object, object]:
    """The players that a gate measures from and to."""
    return ("still", "honest") if job.env == PANDA else ("random", job.teacher)


class Examiner:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._worlds: dict[int, World] = {}
        self._needed: dict[str, float] = {}  # by rung

    def play(self, make_player: PlayerMaker, starts: Sequence[Start]) -> Tally:
        team, env = self._trainer.team, self._trainer.job.env
        games = games_for(env, team.share(len(starts)))
        if games not in self._worlds:
            self._worlds[games] = make_world(env, games)
        world = self._worlds[games]
        own = play_episodes(world, make_player(world), starts[team.rank :: team.size]).tally
        tally = Tally()
        for columns in team.gather(own.columns):
            tally.extend(columns)
        return tally

    def develop(self, make_player: PlayerMaker | None = None) -> Tally:
        """The student, or another, on the development episodes, which are the same every time."""
        recipe = self._trainer.recipe
        starts = fresh_starts(recipe.seed, Purpose.DEVELOPMENT, recipe.watching.episodes)
        return self.play(make_player or self._trainer.player, starts)

    def _trial(self, make_player: PlayerMaker, rung: Rung, episodes: int) -> Tally:
        """Fresh episodes on a rung. Their steps come out of the budget."""
        trainer = self._trainer
        starts = fresh_starts(
            trainer.recipe.seed, Purpose.GATING, episodes, trainer.steps, situation=rung.situation
        )
        tally = self.play(make_player, starts)
        trainer.steps += tally.steps
        return tally

    def _samples(self, tally: Tally, metric: str) -> list[float]:
        episodes = tally.each(self._trainer.world)
        if metric not in episodes[0]:
            raise UserError(f"A gate cannot measure '{metric}'. {suggest(metric, episodes[0])}")
        return [figures[metric] for figures in episodes]

    def _find_needed(self, ladder: Ladder) -> float:
        gate, rung, job = ladder.gate, ladder.highest, self._trainer.job
        assert gate is not None
        if gate.threshold is not None:
            return gate.threshold
        tallies = [
            self._trial(find_player(player, job.env, trust=True).make, rung, 2 * gate.episodes)
            for player in yardsticks(job)
        ]
        ladder.spans[ladder.opened - 1] = [np.mean(tally.columns["reward"]) for tally in tallies]
        low, high = (float(np.mean(self._samples(tally, gate.metric))) for tally in tallies)
        return low + gate.share * (high - low)

    def examine(self, ladder: Ladder) -> tuple[Verdict, int]:
        """Try the gate of the highest open rung. Also returns the steps that this took."""
        gate, rung = ladder.gate, ladder.highest
        assert gate is not None
        if rung.name not in self._needed:
            self._needed[rung.name] = self._find_needed(ladder)
        tally = self._trial(self._trainer.player, rung, gate.episodes)
        samples = np.array(self._samples(tally, gate.metric))
        return ladder.examine(samples, self._needed[rung.name]), tally.steps

    def state(self) -> State:
        return self._needed

    def load_state(self, state: State) -> None:
        self._needed = state

    def close(self) -> None:
        for world in self._worlds.values():
            world.close()
