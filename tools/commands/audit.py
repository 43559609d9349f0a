from typing import Annotated

import typer

from .options import Env, Json, Seed, Trust, reporting


def audit(
    teacher: Annotated[str, typer.Argument(help="expert, honest, FILE.py:NAME or any player.")],
    env: Env = None,
    seed: Seed = 0,
    seconds: Annotated[
        float, typer.Option(help="The most time to take; raise it for a slow game.")
    ] = 45,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Say whether a student can learn from this teacher, and which actions not."""
    from ...training.audit import audit as audit_teacher
    from ..report.audit import audit_text

    with reporting(as_json) as output:
        result = audit_teacher(teacher, env, seed=seed, seconds=seconds, trust=trust)
        output.data, output.text = result.as_dict(), audit_text(result)
