"""A comparison's result as a page, and as text whose table is Markdown."""

from .page import Badge, Page, Tone, cell_text
from .sections import Data, add_curve, add_failures, add_measure, failure_lines, interval_text

_TONES = {"better": Tone.GOOD, "worse": Tone.BAD, "no difference found": Tone.PLAIN}
_HEADLINE_FIGURES = ("move_share", "aim")


def _verdict(judged: Data | None) -> Badge | None:
    if judged is None:
        return None
    p = max(judged["mann_whitney"], judged["welch"])
    return Badge(f"{judged['verdict']} (p {p:.2g})", _TONES.get(judged["verdict"], Tone.WARNING))


def _arrival(steps: Data | None) -> str | None:
    if steps is None:
        return None
    seeds = len(steps["values"])
    if steps["never"] == seeds:
        return "never"
    return interval_text(steps) + f", {steps['never']}/{seeds} never" * bool(steps["never"])


def _summary(result: Data) -> tuple[list[str], list[list[object]]]:
    rows = [
        {
            "Recipe": arm["name"],
            "Seeds": f"{sum(not each['error'] for each in arm['seeds'])}/{len(arm['seeds'])}",
            "Score": arm["score"] and interval_text(arm["score"]),
            "Against first": _verdict(arm["score_against_first"]),
            "Steps to threshold": _arrival(arm["steps_to_threshold"]),
            "Steps against first": _verdict(arm["steps_against_first"]),
            **{_label(key): arm["figures"].get(key) for key in _HEADLINE_FIGURES},
        }
        for arm in result["arms"]
    ]
    columns = [column for column in rows[0] if any(row[column] is not None for row in rows)]
    return columns, [[row[column] for column in columns] for row in rows]


def _label(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _setting(result: Data) -> str:
    return (
        f"{result['steps']:,} steps of {result['env']}. Interquartile means with 95% intervals; "
        "p is the larger of Mann-Whitney's and Welch's, after Holm's correction."
    )


def _yardsticks(result: Data) -> dict[str, float]:
    threshold = {} if result["threshold"] is None else {"threshold": result["threshold"]}
    return {**result["references"], **threshold}


def comparison_page(result: Data) -> Page:
    arms = result["arms"]
    page = Page(" vs ".join(arm["name"] for arm in arms), _setting(result))
    for verdict in result["verdicts"]:
        page.notice(verdict)
    for warning in result["warnings"]:
        page.notice(warning, Tone.WARNING)
    page.table(*_summary(result))
    add_curve(page, result["curve"], _yardsticks(result))
    for measure in result["measures"]:
        add_measure(page, measure)
    page.heading("Costs and other figures")
    keys = dict.fromkeys(key for arm in arms for key in arm["figures"])
    page.table(
        ["Interquartile mean", *(arm["name"] for arm in arms)],
        [[_label(key), *(arm["figures"].get(key) for arm in arms)] for key in keys],
    )
    page.heading("Every seed")
    page.table(
        ["Recipe", "Seed", "Score", "Run"],
        [
            [arm["name"], str(row["seed"]), row["score"], row["run"] or Badge("failed", Tone.BAD)]
            for arm in arms
            for row in arm["seeds"]
        ],
    )
    add_failures(page, result["failures"])
    return page


def comparison_text(result: Data) -> str:
    columns, rows = _summary(result)
    cells = [columns, *([cell_text(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    table = [f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells]
    marks = ", ".join(f"{name} {cell_text(score)}" for name, score in _yardsticks(result).items())
    scale = [f"For scale: {marks}."] if marks else []
    warnings = [f"Warning: {warning}" for warning in result["warnings"]]
    closing = [*result["verdicts"], *warnings, *failure_lines(result["failures"])]
    return "\n".join([_setting(result), *scale, "", *table, "", *closing])
