"""`tutelage compare`."""

from pathlib import Path
from typing import Annotated

import typer

from .options import Cluster, Env, Json, Trust, Workers, reporting


def compare(
    recipes: Annotated[
        list[str], typer.Argument(help="Presets or TOML files. Each is judged against the first.")
    ],
    env: Env = None,
    teacher: Annotated[str | None, typer.Option(help="The teacher of every recipe.")] = None,
    student: Annotated[str | None, typer.Option(help="recurrent, qnet or table.")] = None,
    steps: Annotated[
        str | None,
        typer.Option(help="Every recipe's budget, such as 5M. The default is their smallest."),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs of each recipe.")] = 5,
    seed: Annotated[
        int, typer.Option(min=0, help="The first seed. Use seeds that you did not tune on.")
    ] = 1000,
    threshold: Annotated[
        float | None,
        typer.Option(help="The score to count steps to. The default is 90% of the teacher's gain."),
    ] = None,
    episodes: Annotated[int | None, typer.Option(help="Episodes for each final score.")] = None,
    out: Annotated[
        Path, typer.Option(help="The folder for results. Finished trials in it are reused.")
    ] = Path("results/compare"),
    workers: Workers = None,
    cluster: Cluster = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Train recipes on many seeds with matched budgets, and say which is better."""
    from ...training.compare import compare
    from ..report.compare import comparison_page, comparison_text
    from ..report.progress import trial_progress

    with reporting(as_json) as output:
        with trial_progress() as progress:
            result = compare(
                recipes,
                out,
                env=env,
                teacher=teacher,
                student=student,
                steps=steps,
                trust=trust,
                seeds=seeds,
                seed=seed,
                threshold=threshold,
                episodes=episodes,
                workers=workers,
                cluster=cluster,
                progress=progress,
            )
        report = out / "report.html"
        comparison_page(result).write(report)
        output.data = result | {"report": str(report)}
        output.text = f"{comparison_text(result)}\nReport: {report}"
    if result["failures"]:
        raise typer.Exit(1)
