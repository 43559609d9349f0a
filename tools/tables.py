"""Scores as a plain-text table."""

from collections.abc import Sequence

from ..training.evaluation import Evaluation

_SHARES = {
    "hold_share": "holds",
    "move_share": "strides",
    "aim": "aim",
    "optimum_share": "of optimum",
}


def score_table(evaluations: Sequence[Evaluation]) -> str:
    shares = [name for name in _SHARES if name in evaluations[0].figures]
    rows = [["player", "score", "95% interval", "episodes", *(_SHARES[name] for name in shares)]]
    for result in evaluations:
        style = ".1f" if max(abs(each.score) for each in evaluations) >= 20 else ".3f"
        rows.append(
            [
                result.player,
                f"{result.score:{style}}",
                f"{result.score_low:{style}} to {result.score_high:{style}}",
                f"{result.episodes:,}",
                *(f"{result.figures[name]:.1%}" for name in shares),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
        for row in rows
    )
