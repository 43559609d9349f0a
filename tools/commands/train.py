from pathlib import Path
from typing import Annotated

import typer

from .options import Env, Json, Trust, reporting


def train(
    recipe: Annotated[
        str,
        typer.Argument(help="A TOML file, or default, quick, long, base, clone, statue, lineage."),
    ] = "default",
    out: Annotated[Path | None, typer.Option(help="A new folder. By default runs/NNN.")] = None,
    env: Env = None,
    teacher: Annotated[
        str | None, typer.Option(help="honest, expert, none, FILE.py:NAME, a run or a dataset.")
    ] = None,
    student: Annotated[str | None, typer.Option(help="recurrent, qnet or table.")] = None,
    ladder: Annotated[str | None, typer.Option(help="A TOML file, arena or none.")] = None,
    steps: Annotated[str | None, typer.Option(help="The budget, such as 5M.")] = None,
    seed: Annotated[int | None, typer.Option(help="The random seed. By default 0.")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes. By default, by cores.")] = None,
    device: Annotated[str | None, typer.Option(help="cpu or cuda.")] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Train a student from a teacher."""
    from ...training.processes.spares import head_start

    # Other games and devices often train with one worker.
    with reporting(as_json) as output, head_start(workers or (1 if env or device else None)):
        from ...training.train import train as train_student
        from ..summary import run_and_summarise

        output.data, output.text = run_and_summarise(
            lambda report: train_student(
                recipe,
                out=out,
                report=report,
                env=env,
                teacher=teacher,
                student=student,
                ladder=ladder,
                steps=steps,
                seed=seed,
                workers=workers,
                device=device,
                trust=trust,
            )
        )
