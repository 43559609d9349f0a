from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Trust, reporting


def resume(
    run: Annotated[Path | None, typer.Argument(help="A run folder. By default the latest.")] = None,
    env: Annotated[str | None, typer.Option(help="The run's game, if its file has moved.")] = None,
    teacher: Annotated[str | None, typer.Option(help="Its teacher, if that has moved.")] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Continue an interrupted run."""
    from ...training.train import resume as resume_run
    from ..summary import run_and_summarise

    with reporting(as_json) as output:
        output.data, output.text = run_and_summarise(
            lambda report: resume_run(run, env=env, teacher=teacher, trust=trust, report=report)
        )
