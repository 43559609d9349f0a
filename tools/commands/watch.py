"""`tutelage watch`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from .options import Env, Seed, Trust


def watch(
    players: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="player",
            help="expert, honest, still, random, human, a run folder, a student file or "
            "FILE.py:NAME. The default is the latest run.",
        ),
    ] = None,
    env: Env = None,
    seed: Seed = 0,
    rung: Annotated[
        str | None, typer.Option(help="Play a rung of the ladder, by name or number.")
    ] = None,
    greedy: Annotated[
        bool, typer.Option("--greedy", help="Students take their likeliest action.")
    ] = False,
    trust: Trust = False,
    senses: Annotated[
        bool, typer.Option("--senses", help="Begin by showing only what the hat senses.")
    ] = False,
    skip: Annotated[float, typer.Option(help="Begin this many seconds into the episode.")] = 0.0,
    seconds: Annotated[
        float | None, typer.Option(help="Stop after this long. A GIF lasts 12 by default.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE.gif", help="Write a GIF, and open no window.")
    ] = None,
) -> None:
    """Watch players side by side on one seed. Press H in the window for its keys."""
    # A student of one game gains nothing from threads, and waiting for them drops frames.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    from .. import viewer

    viewer.watch(
        *players or (),
        env=env,
        seed=seed,
        rung=rung,
        greedy=greedy,
        trust=trust,
        senses=senses,
        skip=skip,
        seconds=seconds,
        record=record,
    )
    if record:
        print(f"Wrote {record} ({record.stat().st_size / 1e6:.1f} MB).")
