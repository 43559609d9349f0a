"""`tutelage replay`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Trust, reporting

_FAULTS_SHOWN = 10


def replay(
    file: Annotated[Path, typer.Argument(help="Receipts from `tutelage evaluate --receipts`.")],
    episode: Annotated[
        int | None, typer.Option(min=1, help="Also print this episode, move by move.")
    ] = None,
    env: Annotated[str | None, typer.Option(help="The game, if it has moved.")] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Check receipts by playing their moves again."""
    from ...arena.errors import UserError
    from ...training.receipts import read_receipts
    from ...training.replay import replay
    from ..report.receipts import moves_text

    with reporting(as_json) as output:
        receipts = read_receipts(file)
        count = len(receipts.episodes)
        if episode and episode > count:
            raise UserError(f"{file} has episodes 1 to {count}, not {episode}.")
        faults = replay(receipts, env, trust=trust)
        moves = sum(len(each.commands) for each in receipts.episodes)
        output.data = {"episodes": count, "moves": moves, "mismatches": faults}
        lines = [moves_text(receipts, episode)] if episode else []
        lines += [f"Episode {number}: {fault}." for number, fault in faults.items()][:_FAULTS_SHOWN]
        lines.append(
            f"{count - len(faults):,} of {count:,} episodes replay exactly ({moves:,} moves)."
        )
        output.text = "\n".join(lines)
    if faults:
        raise typer.Exit(1)
