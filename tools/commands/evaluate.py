from pathlib import Path
from typing import Annotated

import typer

from .options import Env, Json, Seed, Trust, reporting


def evaluate(
    player: Annotated[
        str | None,
        typer.Argument(help="expert, honest, still, random, a run, a student or FILE.py:NAME."),
    ] = None,
    env: Env = None,
    episodes: Annotated[
        int | None, typer.Option(help="By default 1,024, or 100 in your own game.")
    ] = None,
    seed: Seed = 0,
    greedy: Annotated[bool, typer.Option("--greedy", help="Take the likeliest action.")] = False,
    reserved: Annotated[
        bool, typer.Option("--reserved", help="Open the reserved episodes. Openings are counted.")
    ] = False,
    swap_sides: Annotated[
        bool, typer.Option("--swap-sides", help="Change a rule: left goes right, and right left.")
    ] = False,
    receipts: Annotated[
        Path | None, typer.Option(help="Write every move to this new file, for `tutelage replay`.")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Score a player on fresh episodes."""
    from ...arena.seeds import Purpose
    from ...training.evaluation import evaluate as evaluate_player
    from ..tables import score_table

    with reporting(as_json) as output:
        result = evaluate_player(
            player,
            env,
            episodes=episodes,
            seed=seed,
            greedy=greedy,
            trust=trust,
            purpose=Purpose.RESERVED if reserved else Purpose.EVALUATION,
            swap_sides=swap_sides,
            receipts=receipts,
        )
        output.data, output.text = result.as_dict(), score_table([result])
        if reserved:
            output.text += f"\nThis was opening {result.openings} of the reserved episodes."
