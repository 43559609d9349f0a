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
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Score a player on fresh episodes."""
    from ...training.evaluation import evaluate as evaluate_player
    from ..tables import score_table

    with reporting(as_json) as output:
        result = evaluate_player(
            player, env, episodes=episodes, seed=seed, greedy=greedy, trust=trust
        )
        output.data, output.text = result.as_dict(), score_table([result])
