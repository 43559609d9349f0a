"""Why does a clone of a good teacher stop moving under RL, and what prevents it?"""

import itertools
from functools import partial

from ..statistics import estimate, figure, iqm, mean, with_interval
from . import statue_changes as changes
from .declaration import Beats, Check, Curve, Expect, Measure, Results, Study
from .statue_trials import Arm, trial

_matched = partial(Arm, 6_000_000)
SEVEN = {
    "control": _matched(intervene=True),
    "variance reset": _matched(trainer=changes.FreshOptimiser),
    "reversed KL": _matched(trainer=changes.ReversedKL, anchored=True),
    "no confident holds": _matched(trainer=changes.NoConfidentHolds),
    "frozen trunk": _matched(trainer=changes.FrozenTrunk),
    "held exploration": _matched(trainer=changes.HeldExploration),
    "longer γ and λ": _matched(learning={"discount": 0.999, "trace": 0.99}),
}
_BOTH = (False, True)
EIGHT = {
    f"{teacher}, {'protected' if protected else 'plain'}{', ladder' * ladder}": Arm(
        3_000_000, teacher, protected, ladder
    )
    for teacher, protected, ladder in itertools.product(("expert", "honest"), _BOTH, _BOTH)
}
OURS = ("not published", Expect.PREDICTED)


def _with(**settings: object) -> tuple[str, ...]:
    return tuple(name for name, arm in EIGHT.items() if settings.items() <= vars(arm).items())


def _statues(results: Results, arm: str) -> tuple[bool, str]:
    """Whether `diagnose` calls most seeds a statue."""
    statues = results.values(arm, "statue")
    masses = " to ".join(f"{figure(iqm(results.values(arm, k)))}%" for k in ("first_mass", "mass"))
    return bool(
        statues.mean() > 0.5
    ), f"{statues.sum():.0f}/{len(statues)} statues, move mass {masses}"


def all_collapse(results: Results) -> tuple[bool, str]:
    arms = {arm: _statues(results, arm) for arm in SEVEN}
    told = "; ".join(f"{arm} {words}" for arm, (_, words) in arms.items())
    return all(collapsed for collapsed, _ in arms.values()), told


def approach_pays(results: Results) -> tuple[bool, str]:
    worth = estimate(results.values("control", "approach"))
    return worth.low > 0, with_interval(*worth)


# fmt: off
STUDY = Study(
    title="The statue",
    question="Why does a clone of a good teacher stop moving under RL, and what prevents it?",
    source="Ameya-bit/Ameya-bit.github.io",
    arms=SEVEN | EIGHT,
    seeds=range(10, 15),
    quick_seeds=1,
    trial=trial,
    claims=[
        Check("Plain PPO turns the expert's clone into a statue",
              partial(_statues, arm="expert, plain"), "move mass 63% to 0.1% within 2M steps"),
        Check("No single change saves it", all_collapse, "all seven collapsed alike"),
        Beats("A step bias lowers the statue's score", "score", "control", "control",
              "move mass 3% to 21%, and the score fell", second_key="pushed_score"),
        Check("A directed near approach pays", approach_pays, "+6.3"),
        Check("An honest teacher alone does not prevent it",
              partial(_statues, arm="honest, plain"), *OURS),
        Beats("The protected hand-off beats the plain one", "score", _with(protected=True),
              _with(protected=False), *OURS),
        Beats("The honest teacher beats the expert", "score", _with(teacher="honest"),
              _with(teacher="expert"), *OURS),
        Beats("A ladder beats none", "score", _with(ladder=True), _with(ladder=False), *OURS),
    ],
    curves=[
        Curve("masses", "Move mass, %", arms=tuple(EIGHT), title="Teacher, hand-off and ladder"),
        Curve("masses", "Move mass, %", arms=tuple(SEVEN), title="One change each"),
    ],
    measures=[
        Measure("score", "Final score"),
        Measure("mass", "Final move mass, %", {"expert, plain": 0.1}),
        Measure("strides", "Final strides in its own games, %"),
        Measure("statue", "Share of seeds diagnosed as a statue", statistic=mean),
        Measure("aim", "Final aim, %"),
        Measure("pushed_mass", "Move mass under the step bias, %", {"control": 21}),
        Measure("pushed_score", "Score under the step bias"),
        Measure("approach", "Worth of a directed near approach", {"control": 6.3}),
    ],
)
# fmt: on
