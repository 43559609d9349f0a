"""What a study is made of: arms, seeds, a trial, measures, curves and claims."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np

from ...arena.world import Array
from ..statistics import RESAMPLES, Contrast, Statistic, Verdict, iqm


class MissingResultError(LookupError):
    """No trial of an arm finished with this measure."""


@dataclass
class Results:
    """What the trials returned, by arm and seed. Failed trials are not here."""

    trials: Mapping[str, Mapping[int, Mapping[str, Any]]]
    folder: Path
    quick: bool = False
    derived: Mapping[str, Any] = field(default_factory=dict)  # from `Study.derive`

    def has(self, arm: str, key: str) -> bool:
        return any(values.get(key) is not None for values in self.trials[arm].values())

    def values(self, arms: str | Sequence[str], key: str) -> Array:
        """One row a seed, pooled over `arms`. A trial whose value is None is left out."""
        names = [arms] if isinstance(arms, str) else arms
        rows = [values.get(key) for arm in names for values in self.trials[arm].values()]
        if all(row is None for row in rows):
            raise MissingResultError(f"no trial of {', '.join(names)} gave '{key}'")
        return np.array([row for row in rows if row is not None], float)


class Expect(StrEnum):
    """The published verdict."""

    HELD = "held"
    FAILED = "failed"
    REVERSED = "reversed"  # failed, and significant the other way
    PREDICTED = "predicted"  # there is none: the claim is our own, and is expected to hold


@dataclass(frozen=True)
class Beats:
    """A claim that one arm does better than another on one measure."""

    name: str
    key: str
    first: str | tuple[str, ...]  # several arms are pooled
    second: str | tuple[str, ...]
    published: str
    expect: Expect = Expect.HELD
    lower_is_better: bool = False
    rule: Callable[[Contrast], Verdict] = Contrast.verdict  # or another of its verdicts
    primary: bool = True  # Holm-corrected with the study's other primary claims
    second_key: str | None = None  # where the second sample is another measure
    note: str = ""  # the cause of a known difference from the published result


@dataclass(frozen=True)
class Check:
    """Any other claim. `test` returns whether it held, and what was measured, in words."""

    name: str
    test: Callable[[Results], tuple[bool, str]]
    published: str
    expect: Expect = Expect.HELD
    note: str = ""


@dataclass(frozen=True)
class Measure:
    """A number that trials return. It gets a table and a figure, over the arms that have it."""

    key: str
    label: str
    published: Mapping[str, float] = field(default_factory=dict)  # by arm
    statistic: Statistic | None = None  # instead of the study's; `mean` for a proportion
    budget: float | None = None  # larger values never arrived, and are counted
    arms: Sequence[str] = ()  # only these
    log: bool = False  # a logarithmic axis


@dataclass(frozen=True)
class Curve:
    """A list that trials return under `key`, against the list under `x`."""

    key: str
    label: str
    x: str = "steps"
    x_label: str = "Environment steps"
    arms: Sequence[str] = ()  # only these
    title: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""


@dataclass(frozen=True)
class Study:
    title: str
    question: str
    source: str  # who published the figures
    arms: Mapping[str, Any]  # each arm's settings, by name
    seeds: Sequence[int]
    # Called with an arm's settings, a seed and `quick`, perhaps on another machine. It returns
    # finite numbers, None, text, lists and arrays, by name.
    trial: Callable[[Any, int, bool], Mapping[str, Any]]
    claims: Sequence[Beats | Check]
    measures: Sequence[Measure] = ()
    curves: Sequence[Curve] = ()
    arm_seeds: Mapping[str, Sequence[int]] = field(default_factory=dict)  # where they differ
    quick_seeds: int = 3
    statistic: Statistic = iqm
    resamples: int = RESAMPLES  # of a difference
    family: int = 0  # Holm's family size, where it exceeds the number of primary claims
    # A second stage, run once after all trials. Claims and tables find it in `Results.derived`.
    derive: Callable[[Results], Mapping[str, Any]] | None = None
    tables: Callable[[Results], Sequence[Table]] | None = None

    def seeds_of(self, arm: str, quick: bool) -> list[int]:
        return list(self.arm_seeds.get(arm, self.seeds))[: self.quick_seeds if quick else None]
