from contextlib import nullcontext
from typing import Annotated

import typer

from .options import Json, Output, reporting


def bench(
    parts: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="part",
            help="sim, gymnasium, ppo, students, evaluate, viewer, commands, scaling or compiling. "
            "By default all but compiling.",
        ),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Rough figures, by default of the first three parts.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Time Tutelage on this machine, beside sb3-contrib if it is installed."""
    from ..bench import as_dict
    from ..bench import bench as run_bench

    # Without --json, the figures go to standard output as they come.
    with reporting(as_json) if as_json else nullcontext(Output()) as output:
        figures = run_bench(parts or (), quick, report=lambda figure: print(figure, flush=True))
        output.data = as_dict(figures)
