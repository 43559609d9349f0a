"""`audit`: can this teacher be learned through the student's sensor, and for which actions not?

The evidence is the teacher's answers alone. Its name and its signature are never looked at.
"""

import dataclasses
import math
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ...arena.errors import UserError
from ...arena.registry import built_in_name, make_world
from ...arena.world import ActionSpec
from ...curriculum.gate import mean_margin
from ..learning.network_trainer import NetworkTrainer
from ..learning.trainer import Job
from ..players import SCRIPTED, find_player
from ..processes.team import Team
from ..processes.threads import single_threaded
from ..recipes.recipe import FORMAT
from ..recipes.resolve import resolve
from ..recipes.survey import fit_seconds, survey
from .guessers import Clues, Guesser, fit_guesser, gather_clues, losses, paced
from .questions import blind_scores, questions

# A question is hidden if secrets explain this much of it beyond history, and this much of the
# rest that history leaves. They explain a little of any teacher that takes long to learn.
HIDDEN_SHARE = 0.05
HIDDEN_SHARE_OF_REST = 0.25
FEWEST_CASES = 30
_CONFIDENCE = 0.999

SECONDS, MAX_SECONDS = 45.0, 3600
# Shares of the time, the last for each guesser. Budgets are planned to fit inside them.
_CLONING, _GATHERING, _GUESSING = 0.55, 0.15, 0.15
_WINDOW = 32
_UPDATE_STEPS = 512
_FEWEST_STEPS, _MOST_STEPS = 1024, 2**21
_MOST_EPOCHS = 16
_MOST_STORED_NUMBERS = 50_000_000
_CLUE_SHARE, _MOST_CLUES = 0.4, 2**18  # fresh steps for the guessers, beside the clone's


@dataclass(frozen=True)
class Finding:
    """One question about one group of actions, on games that no guesser was fitted to.

    The shares are of the loss of a guess that looks at nothing: 0 is no better, 1 is perfect.
    """

    group: str
    asks: str
    cases: int
    from_history: float
    with_secrets: float
    margin: float  # of the gap between those two
    verdict: str  # "learnable", "hidden" or "too rare"


@dataclass(frozen=True)
class Audit:
    teacher: str
    env: str
    verdict: str  # "learnable" or "privileged"
    hidden: list[str]  # the groups that a student cannot learn in full
    findings: list[Finding]
    true_state: bool  # whether the game has one; hindsight is always used
    decisions: int

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def _job(teacher: Any, env: Any, seed: int, steps: int, window: int, **fitting: float) -> Job:
    """A clone that soon takes over from the teacher, whose own moves would give its plans away."""
    games = int(np.clip(_power_of_two(steps / _WINDOW / 128), 8, 256))
    minibatch = _UPDATE_STEPS // window
    phase = {"objective": "imitate", "minibatch": minibatch, **fitting}
    recipe = {
        "format": FORMAT,
        "student": {"encoder": [128], "memory": 64, "head": [64]},
        # A privileged critic is never fitted here, but it has the true state recorded.
        "learning": {"games": games, "window": window, "critic": "privileged"},
        "phases": [
            phase | {"steps": steps // 4, "teacher_share": [1, 0], "learning_rate": 6e-3},
            phase | {"steps": steps * 3 // 4, "learning_rate": [6e-3, 3e-4]},
        ],
    }
    return resolve(recipe, env=env, teacher=teacher, seed=seed, workers=1)


def _power_of_two(number: float) -> int:
    return int(2 ** math.floor(math.log2(max(number, 1))))


def _affordable(job: Job, seconds: float) -> Job:
    """Half of the time for play, and half for fitting."""
    with closing(make_world(job.env, 1)) as world:
        spec = world.spec
    pace = survey(job, job.teacher)
    fitted, played = (
        int(np.clip(_power_of_two(seconds / 2 / each), _FEWEST_STEPS, _MOST_STEPS))
        for each in (fit_seconds(spec, job.recipe.student), pace.step_seconds)
    )
    steps = min(played, fitted)
    store = min(steps // 2, _MOST_STORED_NUMBERS // spec.observation_size) * (steps < fitted)
    window = min(_power_of_two(4 * pace.episode_steps), _WINDOW)
    epochs = min(fitted / steps, _MOST_EPOCHS)
    return _job(job.teacher, job.env, job.recipe.seed, steps, window, epochs=epochs, store=store)


def _clone(trainer: NetworkTrainer, seconds: float) -> int:
    """Returns the steps played. When it falls behind the clock, its schedule skips ahead."""
    budget, played = trainer.recipe.steps, 0
    for progress in paced(math.inf, seconds):
        before = trainer.steps = max(trainer.steps, int(progress * budget))
        trainer.advance()
        played += trainer.steps - before
        if trainer.steps >= budget:
            break
    return played


def _finding(group: str, asks: str, cases: int, by_game: np.ndarray) -> Finding:
    """`by_game` is [3, games]: the losses of the blind, the plain and the informed guesser."""
    blind, plain, informed = by_game / max(by_game[0].mean(), 1e-9)
    gap, margin = float((plain - informed).mean()), mean_margin(plain - informed, _CONFIDENCE)
    hidden = gap > max(HIDDEN_SHARE, HIDDEN_SHARE_OF_REST * plain.mean(), margin)
    verdict = "too rare" if cases < FEWEST_CASES else "hidden" if hidden else "learnable"
    from_history, with_secrets = (float((blind - each).mean()) for each in (plain, informed))
    return Finding(group, asks, cases, from_history, with_secrets, margin, verdict)


def _compare_guessers(
    clues: Clues, games: int, actions: ActionSpec, seconds: float
) -> list[Finding]:
    """Five eighths of the games fit the guessers, one checks them, and two are the test."""
    eighth = torch.arange(clues.live.shape[1]) % games % 8
    fitting, checking, test = map(clues.pick, (eighth < 5, eighth == 5, eighth > 5))
    blind = blind_scores(fitting.label[fitting.live], actions)
    usual = losses(blind.expand_as(fitting.scores), fitting, actions).mean(1)
    weights = 1 / (usual + 0.01 * usual.max() + 1e-3)
    guesses = [blind.expand_as(test.scores)]
    for informed in (False, True):
        guesser = Guesser(clues, informed)
        fit_guesser(guesser, fitting, checking, weights, actions, seconds)
        with torch.no_grad():
            guesses.append(guesser(test))
    by_window = torch.stack([losses(guess, test, actions) for guess in guesses], 1).numpy()
    asked = questions(test.scores, test.label, actions)
    return [
        _finding(question.group, question.asks, int((question.cases * test.live).sum()), rows)
        for question, rows in zip(asked, by_window, strict=True)
    ]


def audit(
    teacher: Any, env: Any = None, *, seed: int = 0, seconds: float = SECONDS, trust: bool = False
) -> Audit:
    """Clone `teacher` briefly, then see how much better secrets predict it than history does.

    `teacher` is anything that `find_player` knows. The secrets are the game's true state and
    what happened next. It takes at most about `seconds`.
    """
    if teacher == "none":
        raise UserError("There is nothing to audit in 'none'. Name a teacher.")
    if not 1 <= seconds <= MAX_SECONDS:
        raise UserError(f"An audit takes from 1 to {MAX_SECONDS:,} seconds, not {seconds:g}.")
    cast = find_player(teacher, env, trust=trust)
    job = _job(teacher, cast.env, seed, _MOST_STEPS, _WINDOW)
    if not (built_in_name(job.env) and job.teacher in SCRIPTED):
        job = _affordable(job, _CLONING * seconds)
    recipe = job.recipe
    with (
        single_threaded(),
        torch.random.fork_rng(devices=[]),
        closing(make_world(job.env, recipe.learning.games)) as world,
    ):
        torch.default_generator.manual_seed(seed)
        trainer = NetworkTrainer(job, world, Team())
        played = _clone(trainer, _CLONING * seconds)
        steps = min(_CLUE_SHARE * recipe.steps, _MOST_CLUES)
        rounds = math.ceil(steps / world.size / recipe.learning.window)
        clues = gather_clues(trainer, rounds, _GATHERING * seconds)
        findings = _compare_guessers(clues, world.size, world.spec.actions, _GUESSING * seconds)
    hidden = list(dict.fromkeys(each.group for each in findings if each.verdict == "hidden"))
    verdict = "privileged" if hidden else "learnable"
    decisions = played + int(clues.live.sum())
    spec = world.spec
    return Audit(cast.name, spec.name, verdict, hidden, findings, spec.truth_size > 0, decisions)
