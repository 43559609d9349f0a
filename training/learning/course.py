"""A recipe's curricula, chained: together they choose every training episode."""

import dataclasses

from ...arena.seeds import Purpose, episode_seeds, stream
from ...arena.world import Ints, Start, State, World
from ...curriculum.base import Curriculum, Outcome
from ...curriculum.coach import Coach
from ...curriculum.drills import Drills
from ...curriculum.ladder import Ladder
from ...curriculum.lineage import Lineage
from ...curriculum.opening import Opening
from ..episodes import Tally
from ..players import SCRIPTED
from ..recipes.recipe import Recipe


class Course:
    def __init__(self, recipe: Recipe, world: World, rank: int = 0) -> None:
        self.ladder = Ladder(recipe.ladder) if recipe.ladder else None
        self.lineage = Lineage(recipe.lineage, world) if recipe.lineage else None
        # A user's teacher is promised every step of an episode.
        users_teacher = recipe.teacher not in (*SCRIPTED, "none")
        chain = (
            self.ladder,
            Drills(recipe.drills, world) if recipe.drills else None,
            Coach(recipe.coach, world, watch_all=users_teacher) if recipe.coach else None,
            Opening(recipe.opening, world) if recipe.opening else None,
            self.lineage,
        )
        self.curricula: list[Curriculum] = [link for link in chain if link is not None]
        self.wants_moves = any(curriculum.wants_moves for curriculum in self.curricula)
        self.progress = 0.0  # through the whole budget; the trainer keeps it current
        self.tally = Tally()  # of whole episodes of the full game, until somebody takes it
        self.rng = stream(recipe.seed, Purpose.TRAINING, rank)
        self._world = world
        self._window = recipe.learning.window
        self.stagger()

    def stagger(self) -> None:
        """Cut each game's next episode short, at the edge of a window, if all have one length.

        Otherwise they would stay in step for ever, and a batch would show one moment of the game.
        """
        size, spec = self._world.size, self._world.spec
        self._to_stagger = size * bool(spec.score_steps and spec.horizon and size > 1)

    def next_start(self, game: int) -> Start:
        start = Start(int(episode_seeds(self.rng, Purpose.TRAINING, 1)[0]))
        for curriculum in self.curricula:
            start = curriculum.choose(start, self.progress, self.rng)
        if self._to_stagger:
            self._to_stagger -= 1
            windows = max((self._world.spec.horizon or 0) // self._window, 1)
            limit = start.limit or self._window * (1 + game % windows)
            start = dataclasses.replace(start, limit=limit)
        return start

    def finish(self, games: Ints, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            for curriculum in self.curricula:
                curriculum.hear(outcome)
        whole = [index for index, outcome in enumerate(outcomes) if _is_whole(outcome.start)]
        self.tally.add(self._world, games[whole], [outcomes[index] for index in whole])

    def state(self) -> State:
        return {
            "curricula": [curriculum.state() for curriculum in self.curricula],
            "rng": self.rng.bit_generator.state,
            "tally": self.tally.columns,
        }

    def load_state(self, state: State) -> None:
        for curriculum, saved in zip(self.curricula, state["curricula"], strict=True):
            curriculum.load_state(saved)
        self.rng.bit_generator.state = state["rng"]
        self.tally = Tally(state["tally"])


def _is_whole(start: Start) -> bool:
    return not (start.situation or start.history or start.opening or start.limit) and (
        start.state is None
    )
