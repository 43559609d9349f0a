"""Do the lineage and blindfold results survive on generated maps?"""

import itertools
from collections.abc import Iterator
from typing import Any

from ...arena.small.home import GridHome
from ..statistics import LEVEL, figure, iqm, mann_whitney, mean
from . import blindfold, lineage
from .declaration import Check, Measure, Results, Study, Table
from .developmental import SOURCE, seeds

MAPS = range(5)
LEAST_DIFFERENCE = 10  # wall cells between the homes of a pair

# For each result: its measure, and the arms that are compared on each map.
_COMPARED = {
    "Lineage": ("final", "Advice", "No inheritance"),
    "Blindfold": ("arrival", "Touch in A", "Touch in B"),
}


def _home_pairs() -> Iterator[tuple[int, int]]:
    for first in itertools.count(0, 2):
        differing = GridHome(1, first).walls != GridHome(1, first + 1).walls
        if differing.sum() >= LEAST_DIFFERENCE:
            yield first, first + 1


def _on(arm: str, number: int) -> str:
    return f"{arm}, map {number + 1}"


_TRAPS = {
    _on(arm, number): lineage.Arm(settings, layout=number)
    for number in MAPS
    for arm, settings in (("Advice", lineage.ADVICE), ("No inheritance", lineage.NOTHING))
}
_HOMES = {
    _on(arm, number): blindfold.Arm(
        sense=arm.split()[0].lower(), home=a, visited=a if arm.endswith("A") else b
    )
    for number, (a, b) in zip(MAPS, _home_pairs(), strict=False)
    for arm in ("Touch in A", "Touch in B", "Sighted in A", "Random in B")
}


def trial(arm: lineage.Arm | blindfold.Arm, seed: int, quick: bool) -> dict[str, Any]:
    if isinstance(arm, lineage.Arm):
        return lineage.trial(arm, seed, quick)
    return blindfold.trial(arm, seed, quick)


def _by_map(results: Results, result: str) -> Iterator[tuple[float, float, float, bool]]:
    """Both arms' figures, the uncorrected p, and whether the map shows the result."""
    key, *arms = _COMPARED[result]
    for number in MAPS:
        first, second = (results.values(_on(arm, number), key) for arm in arms)
        p = mann_whitney(first, second)
        yield iqm(first), iqm(second), p, p < LEVEL and mean(first) > mean(second)


def _replicates(result: str, published: str) -> Check:
    def test(results: Results) -> tuple[bool, str]:
        key, *arms = _COMPARED[result]
        shown = sum(row[-1] for row in _by_map(results, result))
        pooled = [iqm(results.values([_on(arm, n) for n in MAPS], key)) for arm in arms]
        return shown >= 4, f"{shown}/{len(MAPS)} maps; pooled {' vs '.join(map(figure, pooled))}"

    return Check(f"The {result.lower()} result replicates on generated maps", test, published)


def _tables(results: Results) -> list[Table]:
    return [
        Table(
            f"{result}, by map",
            ("Map", *arms, "Mann-Whitney p", "Shown"),
            [
                (number + 1, figure(first), figure(second), f"{p:.2g}", "yes" if shown else "no")
                for number, (first, second, p, shown) in enumerate(_by_map(results, result))
            ],
        )
        for result, (_, *arms) in _COMPARED.items()
    ]


STUDY = Study(
    title="Fresh layouts",
    question="Do the lineage and blindfold results survive on generated maps?",
    source=SOURCE,
    arms=_TRAPS | _HOMES,
    seeds=seeds(20),
    arm_seeds=dict.fromkeys(_HOMES, seeds(15)),
    quick_seeds=2,
    trial=trial,
    claims=[
        _replicates("Lineage", "4/5 maps; the miss was 8.0 vs 0.3, p = 0.078"),
        _replicates("Blindfold", "5/5 maps; pooled 0.89 vs 0.13"),
    ],
    measures=[
        Measure("final", "Final greedy return in TrapGrid"),
        Measure("arrival", "Share of test episodes that reach the goal"),
    ],
    tables=_tables,
)
