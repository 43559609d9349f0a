"""What the run loop needs from whatever learns: a network or a table."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from ...arena.registry import make_world
from ...arena.world import Array, Player, State, World
from ...students.store import Card
from ..players import find_player
from ..processes.team import Team
from ..recipes.recipe import Recipe
from .course import Course


@dataclass(frozen=True)
class Job:
    """A resolved recipe, with its game and teacher as references or as Python objects."""

    recipe: Recipe
    env: Any
    teacher: Any  # "none" for none

    def training_world(self, games: int) -> World:
        world = make_world(self.env, games)
        expects = self.recipe.learning.expected_pay and self.recipe.student.kind == "recurrent"
        return world.expecting() if expects else world


class Trainer(ABC):
    """One member's share of the learning. Every member of the team makes the same calls."""

    def __init__(self, job: Job, world: World, team: Team) -> None:
        self.job, self.recipe, self.world, self.team = job, job.recipe, world, team
        self.course = Course(self.recipe, world, team.rank)
        self.steps = 0  # transitions of the whole team, gating included
        self.fitted = 0  # examples fitted by this member
        self.model_calls = 0  # decisions of this member's student

    def make_teacher(self, world: World) -> Player | None:
        if self.job.teacher == "none":
            return None
        return find_player(self.job.teacher, self.job.env, trust=True).make(world)

    @property
    def card(self) -> Card:
        return Card(
            env=self.recipe.env,
            world=self.world.spec,
            shape=self.recipe.student,
            reward_scale=self.recipe.learning.reward_scale,
        )

    @abstractmethod
    def advance(self) -> dict[str, float]:
        """Play and learn for one short round, adding to `steps`. Returns its scalars."""

    @abstractmethod
    def player(self, world: World) -> Player:
        """The student as it is now, without exploration, for any batch of games."""

    @abstractmethod
    def weights(self) -> dict[str, Array]:
        """A copy of what goes in the student file."""

    @abstractmethod
    def recover(self, weights: dict[str, Array]) -> None:
        """Go back to these `weights()` after a collapse, and take more care from here on."""

    def state(self) -> State:
        return {
            "counts": [self.steps, self.fitted, self.model_calls],
            "course": self.course.state(),
        }

    def load_state(self, state: State) -> None:
        self.steps, self.fitted, self.model_calls = state["counts"]
        self.course.load_state(state["course"])
