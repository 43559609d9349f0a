from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, reporting


def export(
    run: Annotated[
        Path | None, typer.Argument(help="A run folder or a student file. By default the latest.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("student.onnx"),
    as_json: Json = False,
) -> None:
    """Export a student as ONNX, for a game engine."""
    from ...training.export import export

    with reporting(as_json) as output:
        result = export(run, out)
        lines = [f"Wrote {result.file}."]
        for side, tensors in (("in", result.inputs), ("out", result.outputs)):
            for name, shape in tensors.items():
                lines.append(f"  {side:4}{name} [{', '.join(['batch', *map(str, shape)])}]")
        output.data, output.text = asdict(result), "\n".join(lines)
