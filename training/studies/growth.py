"""Does starting small reach adult skill with less fall damage, and no more steps?"""

from typing import Any, Literal, NamedTuple

from ...arena.small.pendulum import GrowingPendulum
from ...curriculum.base import Curriculum
from ...curriculum.drills import Drill, Drills, DrillSettings
from ...students.table import TableSettings
from ..statistics import Contrast, time_to_threshold
from ..tabular import TableRun
from .declaration import Beats, Curve, Expect, Measure, Study
from .developmental import SOURCE, scaled, seeds
from .growth_schedules import Gated, Timed

BUDGET = 120_000
CHECK_EVERY = 4000
COMPETENT = 500
BALANCE_FIRST = DrillSettings(practice=(Drill(name="balancing"),), share=1, until=0.3)


class Arm(NamedTuple):
    schedule: Literal["adult", "linear", "jump", "adaptive"]
    balance_first: bool = False
    torque_power: float = 2
    damping_power: float = 0


def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    world, budget = GrowingPendulum(1, arm.torque_power, arm.damping_power), scaled(BUDGET, quick)
    curricula: list[Curriculum] = [Drills(BALANCE_FIRST, world)] if arm.balance_first else []
    if arm.schedule != "adult":
        curricula.append(Gated() if arm.schedule == "adaptive" else Timed(arm.schedule, budget))
    settings = TableSettings(
        rate=0.25, exploration=0.5, exploration_half_life=30_000, exploration_floor=0.08
    )
    run = TableRun(world, settings, budget, seed, curricula)
    steps, returns, damage = range(0, budget + 1, CHECK_EVERY), [], {}
    for step in steps:
        run.advance(step)
        adult = run.evaluate(5)
        returns.append(adult["total_reward"].mean())
        damage[step] = float(run.game["damage"])
    competence = time_to_threshold(steps, returns, COMPETENT, budget)
    totals = {name: adult[name].sum() for name in ("leaning_hits", "leaning_steps")}
    return {
        "steps": list(steps),
        "returns": returns,
        "competence": competence,
        "damage": damage[min(competence, budget)],
        **world.summarise(totals, adult["steps"].sum()),
    }


_GROWING = ("Linear", "Adaptive")
_MAIN = {
    "Adult": Arm("adult"),
    "Linear": Arm("linear"),
    "Adaptive": Arm("adaptive"),
    "Adult, balance first": Arm("adult", True),
    "Linear, balance first": Arm("linear", True),
    "Jump, balance first": Arm("jump", True),
    "Adaptive, balance first": Arm("adaptive", True),
}
# At size 1 the variants change nothing, so the adult arm is their control too.
_VARIANTS = {
    **{f"{name}, torque 40s³": _MAIN[name]._replace(torque_power=3) for name in _GROWING},
    **{f"{name}, damping s²": _MAIN[name]._replace(damping_power=2) for name in _GROWING},
}


def _less(name: str, key: str, first: str, second: str, published: str, **more: Any) -> Beats:
    return Beats(name, key, first, second, published, lower_is_better=True, **more)


STUDY = Study(
    title="Growth",
    question="Does starting small reach adult skill with less fall damage, and no more steps?",
    source=SOURCE,
    arms=_MAIN | _VARIANTS,
    seeds=seeds(40),
    arm_seeds=dict.fromkeys(_VARIANTS, seeds(20)),
    trial=trial,
    claims=[
        _less("Linear growth cuts damage", "damage", "Linear", "Adult", "100 vs 928"),
        _less("Adaptive growth cuts damage", "damage", "Adaptive", "Adult", "22 vs 928"),
        *(
            _less(
                f"{arm} growth is no slower",
                "competence",
                arm,
                "Adult",
                f"{steps} vs 81,000",
                rule=Contrast.no_worse_verdict,
                primary=False,
            )
            for arm, steps in zip(_GROWING, ("49,000", "52,000"), strict=True)
        ),
        _less(
            "Gradual growth beats a jump",
            "damage",
            "Linear, balance first",
            "Jump, balance first",
            "447 vs 156",
            expect=Expect.REVERSED,
        ),
        _less(
            "Balancing first helps",
            "competence",
            "Linear, balance first",
            "Linear",
            "95,800 vs 49,000",
            expect=Expect.REVERSED,
        ),
        *(
            _less(
                f"Damage is still cut: {arm.lower()}",
                "damage",
                arm,
                "Adult",
                "the ordering survived",
                primary=False,
            )
            for arm in _VARIANTS
        ),
    ],
    measures=[
        Measure(
            "damage",
            "Fall damage before competence",
            {"Adult": 928, "Linear": 100, "Adaptive": 22}
            | {"Linear, balance first": 447, "Jump, balance first": 156},
            log=True,
        ),
        Measure(
            "competence",
            "Steps to competence",
            {"Adult": 81_000, "Linear": 49_000, "Adaptive": 52_000}
            | {"Adult, balance first": 101_600, "Linear, balance first": 95_800},
            budget=BUDGET,
        ),
        Measure("leaning_on_target", "Final share of time on the targets that are not upright"),
    ],
    curves=[Curve("returns", "Greedy return on the adult body", arms=tuple(_MAIN))],
)
