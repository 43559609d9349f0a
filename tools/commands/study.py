"""`tutelage study`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Cluster, Json, Workers, reporting


def study(
    name: Annotated[str | None, typer.Argument(help="The study. Leave out to list them.")] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Few seeds and short budgets, to check that it runs.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The folder for results. The default is results/NAME.")
    ] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Rerun a published study, and report each claim as published and as measured."""
    from ...training.studies import runner

    with reporting(as_json) as output:
        if name is None:
            questions = {each: runner.find_study(each).question for each in runner.study_names()}
            output.data = {"studies": questions}
            output.text = "\n".join(f"{each:16}{asks}" for each, asks in questions.items())
            return

        from ..report.progress import trial_progress
        from ..report.study import study_page, study_text

        name = runner.study_name(name)
        out = out or Path("results", f"{name}-quick" if quick else name)
        with trial_progress() as progress:
            result = runner.run_study(
                name, out, quick=quick, workers=workers, cluster=cluster, progress=progress
            )
        report = out / "report.html"
        study_page(result).write(report)
        output.data = result | {"report": str(report)}
        output.text = f"{study_text(result)}\nReport: {report}"
    if result["failures"]:
        raise typer.Exit(1)
