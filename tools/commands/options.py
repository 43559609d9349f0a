"""Options and output that commands share."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from typing import Annotated

import typer

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]
Env = Annotated[
    str | None,
    typer.Option(help="A Gymnasium id, or FILE.py:NAME. The default is the panda arena."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**63 - 1, help="The random seed.")]
Trust = Annotated[bool, typer.Option("--trust", help="Import the code that the run names.")]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the trials on the Dask scheduler at this address."),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, max=1024, help="Trials to run at once here. The default is one a core."),
]


@dataclass
class Output:
    """A command's result, in both of its forms."""

    data: Mapping[str, object] = field(default_factory=dict)
    text: str = ""


@contextmanager
def reporting(as_json: bool) -> Iterator[Output]:
    """Print the result on leaving. Until then, whatever anyone prints goes to standard error."""
    output = Output()
    sys.stdout.flush()
    # By descriptor too, for child processes and native libraries.
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield output
    finally:
        os.dup2(saved, 1)
        os.close(saved)
    print(json.dumps(output.data, allow_nan=False) if as_json else output.text)
