"""The run loop that every member of a team goes through."""

import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..arena.world import World
from .learning.learner import DivergedError
from .learning.network_trainer import NetworkTrainer
from .learning.precision import has_fast_bfloat16
from .learning.trainer import Job, Trainer
from .monitoring.monitor import Monitor, stopped_early
from .processes.memory import keeping_memory
from .processes.team import Team
from .processes.threads import single_threaded
from .storage.checkpoints import Checkpoint, CheckpointError, read_checkpoint
from .storage.journal import Journal
from .storage.runs import RECIPE

CHECKPOINT_SECONDS = 20.0
_REPEAT_SECONDS = 1.0


@dataclass(frozen=True)
class Progress:
    """A run as it stands. `score` is the saved student's, on the development episodes."""

    run: Path
    steps: int
    budget: int
    seconds: float
    phase: str
    score: float | None
    fitted_examples: int
    model_calls: int
    points: list[dict[str, float]]  # measurements so far, each with its "steps"
    events: list[dict[str, Any]]  # each with "steps", "kind" and "text"

    @property
    def finished(self) -> bool:
        return self.steps >= self.budget or stopped_early(self.events)


def make_trainer(job: Job, world: World, team: Team) -> Trainer:
    if job.recipe.student.kind == "table":
        from .learning.table_trainer import TableTrainer

        return TableTrainer(job, world, team)
    return NetworkTrainer(job, world, team)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Ctrl-C or SIGTERM asks for a stop after the round. Ctrl-C again does not wait."""
    requested = threading.Event()
    first_at = math.inf

    def request(number: int, _frame: object) -> None:
        nonlocal first_at
        first_at = min(first_at, time.monotonic())
        # Launchers pass on a signal that we got as well, so one request can arrive twice.
        if number == signal.SIGINT and time.monotonic() - first_at > _REPEAT_SECONDS:
            raise KeyboardInterrupt
        requested.set()

    in_main_thread = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
    before = {stop: signal.signal(stop, request) for stop in stops}
    try:
        yield requested
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def _runnable_here(job: Job, team: Team) -> Job:
    """A run may have moved to a processor that lacks its precision."""
    machine = job.recipe.machine
    if machine.precision != "bfloat16" or (machine.device == "cpu" and has_fast_bfloat16()):
        return job
    if team.leads:
        logging.getLogger("tutelage").warning("There is no fast bfloat16 here: using float32.")
    machine = machine.model_copy(update={"precision": "float32"})
    return replace(job, recipe=job.recipe.model_copy(update={"machine": machine}))


def _restore(run: Path, monitor: Monitor) -> float:
    """Go back to the checkpoint, if there is one, and return its seconds of training.

    Only the leader needs the folder, so machines need no shared disk.
    """
    team = monitor.trainer.team
    checkpoint = read_checkpoint(run, monitor.trainer) if team.leads else None
    checkpoint = checkpoint or Checkpoint(0.0, [{}] * team.size)
    if state := team.deal(checkpoint.members):
        try:
            monitor.load_state(state)
        except RuntimeError:  # torch's word for weights of other names or shapes
            raise CheckpointError(
                f"The network that {run / RECIPE} describes does not fit the checkpoint. "
                "Undo what was changed there."
            ) from None
    return checkpoint.seconds


def _progress(run: Path, monitor: Monitor, seconds: float) -> Progress:
    trainer, recipe = monitor.trainer, monitor.trainer.recipe
    return Progress(
        run=run,
        steps=trainer.steps,
        budget=recipe.steps,
        seconds=seconds,
        phase=recipe.phases[recipe.phase_at(trainer.steps)[0]].title,
        score=monitor.guard.score if monitor.guard.weights else None,
        fitted_examples=trainer.fitted * trainer.team.size,
        model_calls=trainer.model_calls * trainer.team.size,
        points=monitor.points,
        events=monitor.events,
    )


def work(
    job: Job, run: Path, team: Team, report: Callable[[Progress], None] | None = None
) -> Progress:
    """Train from the run's checkpoint, if it has one, until the budget ends or a stop is asked."""
    with ExitStack() as stack:
        stack.enter_context(single_threaded())
        stack.enter_context(keeping_memory())
        stop = stack.enter_context(_stop_requests())
        games = team.share(job.recipe.learning.games)
        world = stack.enter_context(closing(job.training_world(games)))
        monitor = Monitor(make_trainer(_runnable_here(job, team), world, team))
        stack.callback(monitor.examiner.close)
        seconds = _restore(run, monitor)
        journal = stack.enter_context(closing(Journal(run, monitor))) if team.leads else None
        saved_at = time.monotonic()
        began = saved_at - seconds
        stopping = monitor.finished
        while not stopping:
            try:
                monitor.round(time.monotonic() - began)
            except DivergedError as error:
                monitor.note("diverged", str(error))
                if journal:
                    journal.write_history()
                raise
            overdue = time.monotonic() - saved_at > CHECKPOINT_SECONDS
            stops, saves = team.totals(stop.is_set(), overdue)
            stopping = monitor.finished or stops > 0
            if journal:
                journal.catch_up()
            if stopping or saves:
                saved_at = time.monotonic()
                members = team.collect(monitor.state())
                if journal:
                    journal.save(Checkpoint(saved_at - began, members))
                del members
            if report:
                report(_progress(run, monitor, time.monotonic() - began))
        if journal:
            journal.catch_up()
        return _progress(run, monitor, time.monotonic() - began)
