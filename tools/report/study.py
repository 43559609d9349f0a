"""A study's result as a page, and as text."""

from .page import Badge, Page, Tone
from .sections import Data, add_curve, add_failures, add_measure, failure_lines


def _agreeing(result: Data) -> str:
    return f"{sum(claim['agrees'] for claim in result['claims'])} of {len(result['claims'])}"


def study_page(result: Data) -> Page:
    page = Page(result["title"], result["question"])
    for warning in result["warnings"]:
        page.notice(warning, Tone.WARNING)
    page.facts(
        {
            "Verdicts that agree": _agreeing(result),
            "Arms": len(result["seeds"]),
            "Trials": sum(map(len, result["seeds"].values())),
            "Seconds in trials": float(result["trial_seconds"]),
        }
    )
    page.heading("Claims")
    page.table(
        ["Claim", "Published", "Measured", "Verdict"],
        [
            [
                claim["name"],
                f"{claim['expected'].capitalize()}: {claim['published']}",
                f"{claim['outcome'].capitalize()}: {claim['measured']}",
                Badge("agrees", Tone.GOOD) if claim["agrees"] else Badge("differs", Tone.BAD),
            ]
            for claim in result["claims"]
        ],
    )
    for claim in result["claims"]:
        if claim["note"]:
            page.notice(f"{claim['name']}. {claim['note']}")
    page.text(f"Source: {result['source']}")
    for curve in result["curves"]:
        add_curve(page, curve)
    for measure in result["measures"]:
        add_measure(page, measure)
    for table in result["tables"]:
        page.heading(table["title"])
        if table["note"]:
            page.text(table["note"])
        page.table(table["columns"], table["rows"])
    add_failures(page, result["failures"])
    return page


def study_text(result: Data) -> str:
    lines = [f"{result['title']}: {result['question']}", ""]
    for claim in result["claims"]:
        lines += [
            f"{'agrees ' if claim['agrees'] else 'DIFFERS'}  {claim['name']}",
            f"         published  {claim['expected']}: {claim['published']}",
            f"         measured   {claim['outcome']}: {claim['measured']}",
        ]
        if claim["note"]:
            lines.append(f"         note       {claim['note']}")
    lines += ["", f"{_agreeing(result)} verdicts agree.", *result["warnings"]]
    return "\n".join(lines + failure_lines(result["failures"]))
