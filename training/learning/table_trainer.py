"""Takes a table through a recipe's phases. A round is `games` × `window` steps of one game."""

import itertools

from ...arena.errors import UserError
from ...arena.registry import make_world
from ...arena.small.base import SmallWorld
from ...arena.world import Array, Ints, Player, State, World
from ...students.table import TablePlayer, TableSettings
from ..processes.team import Team
from ..recipes.recipe import faded
from ..tabular import TableRun, policy_of
from .trainer import Job, Trainer


class TableTrainer(Trainer):
    def __init__(self, job: Job, world: World, team: Team) -> None:
        super().__init__(job, world, team)
        if not isinstance(world, SmallWorld):
            raise UserError(f"A table cannot learn {world.spec.name}. Use --student qnet.")
        if team.size > 1:
            raise UserError("A table learns at every step, in one process. Use --workers 1.")
        recipe, learning = self.recipe, self.recipe.learning
        # Nothing is replayed, so the table need keep no more than the episode in play.
        settings = TableSettings(
            discount=learning.discount, initial=learning.initial_value, memory=1
        )
        self.run = TableRun(
            world,
            settings,
            recipe.steps,
            recipe.seed,
            self.course.curricula,
            teacher=self._labels(),
        )
        self.run.place["margin"] = learning.margin
        self._phase_ends = list(itertools.accumulate(phase.steps for phase in recipe.phases))

    def _labels(self) -> Ints | None:
        if self.job.teacher == "none":
            return None
        everywhere = make_world(self.job.env, self.world.spec.states)
        teacher = self.make_teacher(everywhere)
        assert teacher is not None and isinstance(everywhere, SmallWorld)
        return policy_of(teacher, everywhere)

    def advance(self) -> dict[str, float]:
        number, progress = self.recipe.phase_at(self.steps)
        phase, learning = self.recipe.phases[number], self.recipe.learning
        place, knobs = self.run.place, self.run.table.knobs
        fading = progress / phase.fade_over
        knobs["rate"] = faded(phase.learning_rate, progress)
        knobs["exploration"] = faded(phase.epsilon, fading)
        place["teacher_share"] = faded(phase.teacher_share, progress)
        place["pull"] = min(faded(phase.pull, fading), 1) if phase.objective == "reinforce" else 1
        place["steps"] = before = self.steps  # gates spend steps too
        place["whole_episodes"] = place["whole_reward"] = 0

        self.run.advance(min(before + learning.games * learning.window, self._phase_ends[number]))
        self.steps, self.fitted = self.run.steps, int(knobs["updates"])
        self.model_calls += self.steps - before
        self.course.progress = self.steps / self.recipe.steps
        scalars = {
            "learning/rate": knobs["rate"] * knobs["plasticity"],
            "hand_off/pull": place["pull"],
        }
        if place["whole_episodes"]:
            scalars["train/score"] = place["whole_reward"] / place["whole_episodes"]
        return {name: float(value) for name, value in scalars.items()}

    def player(self, world: World) -> Player:
        return TablePlayer(self.weights(), world)

    def weights(self) -> dict[str, Array]:
        return {"values": self.run.table.values()}

    def recover(self, weights: dict[str, Array]) -> None:
        self.run.table.mind.weights[...] = weights["values"]

    def state(self) -> State:
        return {**super().state(), "run": self.run.state()}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.run.load_state(state["run"])
