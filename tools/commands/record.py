from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .options import Env, Json, Seed, Trust, reporting


def record(
    player: Annotated[
        str | None, typer.Argument(help="Any player, or 'human'. By default the latest run.")
    ] = None,
    env: Env = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder. By default, one in Minari's local store.")
    ] = None,
    episodes: int = 100,
    seed: Seed = 0,
    greedy: Annotated[
        bool, typer.Option("--greedy", help="A student takes its best action.")
    ] = False,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Write demonstrations as a Minari dataset, which `train --teacher` can learn from."""
    from ...arena.settings import plain
    from ...training import demonstrations

    with reporting(as_json) as output:
        if plain(player or "") == "human":
            from ..viewer import human_episodes

            result = demonstrations.record_person(
                human_episodes, env, out=out, episodes=episodes, seed=seed
            )
        else:
            result = demonstrations.record(
                player, env, out=out, episodes=episodes, seed=seed, greedy=greedy, trust=trust
            )
        output.data = asdict(result)
        output.text = (
            f"Wrote {result.episodes:,} episodes ({result.steps:,} steps, "
            f"mean return {result.mean_return:.4g}) to {result.dataset}"
        )
