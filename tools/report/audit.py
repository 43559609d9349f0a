"""An audit as text."""

from ...training.audit import Audit, Finding
from .diagnosis import bullets

_UNLEARNED = 0.5  # a question that is explained less than this is worth a remark
_FEW_DECISIONS = 100_000


def _question(finding: Finding) -> str:
    return f"{finding.group}: {finding.asks}"


def _table(findings: list[Finding]) -> str:
    width = max(len(_question(finding)) for finding in findings)
    lines = [f"{'':{width}}     cases  from history  with secrets"]
    for each in findings:
        shares = f"{each.from_history:12.0%}  {each.with_secrets:12.0%}"
        shown = f"{'–':>12}  {'–':>12}" if each.verdict == "too rare" else shares
        lines.append(f"{_question(each):{width}}  {each.cases:8,}  {shown}  {each.verdict}")
    return "\n".join(lines)


def _advice(audit: Audit) -> list[str]:
    advice = []
    if audit.hidden:
        advice += [
            "A copy of it will do those at the wrong times, and plain RL may then stop it moving.",
            "Give the student what the teacher reads, or write a teacher that uses only the "
            "observation. Failing that, keep the default recipe's protected hand-off and guard.",
        ]
    if audit.hidden and audit.decisions < _FEW_DECISIONS:
        advice.append("On so few decisions, an honest teacher can look so too. Raise --seconds.")
    learnable = [each for each in audit.findings if each.verdict == "learnable"]
    if hard := [_question(each) for each in learnable if each.with_secrets < _UNLEARNED]:
        advice.append(
            f"Under half was explained of {', '.join(map(repr, hard))} in this short time, "
            "even with the secrets. The teacher may be random there, or only slow to learn."
        )
    if not audit.true_state:
        advice.append("A true_state() hook in the game would sharpen the audit.")
    return advice


def audit_text(audit: Audit) -> str:
    meaning = "Nothing that a student lacks explains much of its choices."
    if audit.hidden:
        meaning = f"It uses what a student cannot sense, for: {', '.join(audit.hidden)}."
    secrets = "the true state and " * audit.true_state + "what happened next"
    return (
        f"{audit.teacher} in {audit.env}: {audit.verdict.upper()}\n{meaning}\n\n"
        f"How much of its choices can be explained, after {audit.decisions:,} decisions.\n"
        f"The secrets are {secrets}.\n\n{_table(audit.findings)}\n"
        f"{bullets('Advice', _advice(audit))}"
    ).rstrip()
