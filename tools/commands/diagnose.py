from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Trust, reporting


def diagnose(
    run: Annotated[Path | None, typer.Argument(help="A run folder. By default the latest.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The HTML report. By default diagnosis.html in the run.")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Say whether, when and why a run collapsed, and what to do."""
    from ...training.diagnosis import diagnose as diagnose_run
    from ..report.diagnosis import diagnosis_page, diagnosis_text

    with reporting(as_json) as output:
        diagnosis = diagnose_run(run, trust=trust)
        report = out or diagnosis.run / "diagnosis.html"
        diagnosis_page(diagnosis).write(report)
        output.data = diagnosis.as_dict() | {"report": str(report)}
        output.text = f"{diagnosis_text(diagnosis)}\nReport: {report}"
