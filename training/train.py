"""`train` and `resume`."""

import functools
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomli_w

from ..arena.errors import UserError
from ..arena.settings import read_toml
from ..students.store import require_known_format, write_atomically
from .loop import Progress, work
from .recipe import FORMAT, Recipe
from .references import named, note_changes, require_trust
from .resolve import resolve
from .runs import CHECKPOINT, RECIPE, existing_run, locked, new_run
from .team import MemberLostError, Team, launched_size, launched_team, local_team
from .trainer import Job

Report = Callable[[Progress], None]


class Interrupted(KeyboardInterrupt):
    """Training stopped on request, and was saved."""

    def __init__(self, progress: Progress) -> None:
        super().__init__(f"Stopped and saved. To go on: {resume_command(progress.run)}")
        self.progress = progress


def resume_command(run: Path) -> str:
    return f'tutelage resume "{run}"' if " " in str(run) else f"tutelage resume {run}"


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
    note_changes(recipe.code)
    return Job(
        recipe,
        recipe.env if env is None else named(env),
        recipe.teacher if teacher is None else named(teacher),
    )


def _carry_out(job: Job, run: Path, team: Team | None, report: Report | None) -> Progress:
    """`team` is given under `torchrun`. Otherwise this process starts its own."""
    try:
        with ExitStack() as stack:
            if team is None:
                task = functools.partial(work, job, run)
                team = stack.enter_context(local_team(job.recipe.machine.workers or 1, task))
            progress = work(job, run, team, report if team.leads else None)
    except (UserError, MemberLostError, OSError) as error:
        reason = "A worker process died." if isinstance(error, MemberLostError) else error
        saved = f"\nThe last checkpoint is intact. To go on from it: {resume_command(run)}"
        raise UserError(f"{reason}{saved * (run / CHECKPOINT).exists()}") from error
    if not progress.finished:
        raise Interrupted(progress)
    return progress


def _leaders_job(team: Team, job: Job | None, run: Path | None) -> tuple[Recipe, Path]:
    """What adapts was settled by the leader, and the others follow."""
    told = team.gather({"recipe": job.recipe.model_dump(), "run": str(run)} if job else {})[0]
    return Recipe.parse(told["recipe"], "The leader's recipe"), Path(told["run"])


def run_job(job: Job, out: str | Path | None = None, report: Report | None = None) -> Progress:
    """Train a resolved job in a new run folder."""
    team = launched_team() if launched_size() else None
    if team and not team.leads:
        recipe, run = _leaders_job(team, None, None)
        return _carry_out(Job(recipe, job.env, job.teacher), run, team, None)
    with new_run(out) as run:
        text = tomli_w.dumps(job.recipe.model_dump(mode="json", exclude_none=True))
        write_atomically(run / RECIPE, text.encode())
        if team:
            _leaders_job(team, job, run)
        return _carry_out(job, run, team, report)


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
    """Continue a run, by default the latest. Pass `env` and `teacher` if they were objects."""
    team = launched_team() if launched_size() else None
    if team and not team.leads:
        recipe, folder = _leaders_job(team, None, None)
        job = Job(recipe, env or recipe.env, teacher or recipe.teacher)
        return _carry_out(job, folder, team, None)
    with locked(existing_run(run)) as folder:
        job = job_of(folder, env=env, teacher=teacher, trust=trust)
        if team:
            if team.size != job.recipe.machine.workers:
                raise UserError(f"This run needs {job.recipe.machine.workers} processes in all.")
            _leaders_job(team, job, folder)
        return _carry_out(job, folder, team, report)
