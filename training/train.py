"""`train` and `resume`."""

import functools
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import tomli_w

from ..arena.errors import UserError
from ..arena.files import locked, require_known_format, write_atomically
from ..arena.settings import read_toml
from .learning.learner import DivergedError
from .learning.trainer import Job
from .loop import Progress, work
from .processes.launch import launched_team, local_team
from .processes.team import Team
from .recipes.recipe import FORMAT, Recipe
from .recipes.references import note_changes, require_trust
from .recipes.resolve import canonical, resolve
from .storage.checkpoints import CheckpointError
from .storage.runs import CHECKPOINT, RECIPE, command, existing_run, new_run

Report = Callable[[Progress], None]


class Interrupted(KeyboardInterrupt):
    """Training stopped on request, and was saved."""

    def __init__(self, progress: Progress) -> None:
        super().__init__(f"Stopped and saved. To go on: {command('resume', progress.run)}")
        self.progress = progress


def read_recipe(run: Path) -> Recipe:
    table = read_toml(run / RECIPE)
    if isinstance(table.get("format"), int):
        require_known_format(table["format"], FORMAT, run / RECIPE)
    return Recipe.parse(table, str(run / RECIPE))


def job_of(run: Path, *, env: Any = None, teacher: Any = None, trust: bool = False) -> Job:
    """A run's job. `env` and `teacher` stand in for those that its recipe names."""
    recipe = read_recipe(run)
    for given, written in ((env, recipe.env), (teacher, recipe.teacher)):
        if given is None:
            require_trust(written, trust)
    env = recipe.env if env is None else canonical(env)
    teacher = recipe.teacher if teacher is None else canonical(teacher)
    given = {"env": env, "teacher": teacher}
    moved = {key: reference for key, reference in given.items() if isinstance(reference, str)}
    now = {getattr(recipe, key): reference for key, reference in moved.items()}
    code = {now.get(reference, reference): digest for reference, digest in recipe.code.items()}
    note_changes(code)
    return Job(recipe.model_copy(update={**moved, "code": code}), env, teacher)


def _write_recipe(run: Path, recipe: Recipe) -> None:
    text = tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True))
    write_atomically(run / RECIPE, text.encode())


def _ended(progress: Progress) -> Progress:
    if not progress.finished:
        raise Interrupted(progress)
    return progress


def _lead(job: Job, run: Path, report: Report | None) -> Progress:
    """Carry out a job in a locked folder, with `torchrun`'s processes or with our own."""
    size, launched = job.recipe.machine.workers or 1, launched_team()
    if launched and launched.size != size:
        raise UserError(f"This run needs {size} processes in all, not {launched.size}.")
    task = functools.partial(work, job, run)
    try:
        with nullcontext(launched) if launched else local_team(size, task) as team:
            if launched:
                team.deal([{"recipe": job.recipe.model_dump(), "run": str(run)}] * size)
            return task(team, report)
    except DivergedError as error:
        cure = f"Edit {run / RECIPE}, then run: {command('resume', run)}"
        raise DivergedError(f"{error}\n{_intact(run)}{cure}") from error
    except (UserError, OSError) as error:
        if isinstance(error, CheckpointError):
            raise
        raise UserError(f"{error}\n{_intact(run)}To go on: {command('resume', run)}") from error


def _intact(run: Path) -> str:
    return "The last checkpoint is intact. " * (run / CHECKPOINT).exists()


def _follow(team: Team, env: Any, teacher: Any) -> Progress:
    """Under `torchrun`, the leader has settled whatever adapts, and has the folder."""
    told = team.deal([])
    recipe = Recipe.parse(told["recipe"], "The leader's recipe")
    job = Job(recipe, env or recipe.env, teacher or recipe.teacher)
    return _ended(work(job, Path(told["run"]), team))


def run_job(job: Job, out: str | Path | None = None, report: Report | None = None) -> Progress:
    """Train a resolved job in a new run folder."""
    if (team := launched_team()) and not team.leads:
        return _follow(team, job.env, job.teacher)
    with new_run(out) as run:
        _write_recipe(run, job.recipe)
        return _ended(_lead(job, run, report))


def train(
    recipe: str | Path | Mapping[str, Any] | Recipe = "default",
    *,
    out: str | Path | None = None,
    report: Report | None = None,
    **choices: Any,
) -> Progress:
    """Train a student into the folder `out`, or the next numbered one under `runs/`.

    `recipe` is a preset's name, a TOML file, or the same as a dict. `choices` are those of
    `resolve`: env, teacher, student, ladder, steps, seed, workers, device and trust. `report` is
    called after every round. Ctrl-C saves the run and raises `Interrupted`.
    """
    return run_job(resolve(recipe, **choices), out, report)


def resume(
    run: str | Path | None = None,
    *,
    env: Any = None,
    teacher: Any = None,
    trust: bool = False,
    report: Report | None = None,
) -> Progress:
    """Continue a run, by default the latest.

    Pass `env` and `teacher` if they were Python objects, or if their files have moved.
    """
    if (team := launched_team()) and not team.leads:
        return _follow(team, env, teacher)
    with locked(existing_run(run)) as folder:
        job = job_of(folder, env=env, teacher=teacher, trust=trust)
        progress = _lead(job, folder, report)
        if env or teacher:  # only now, since they have proved to fit
            _write_recipe(folder, job.recipe)
        return _ended(progress)
