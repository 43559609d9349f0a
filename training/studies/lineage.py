"""Can short lives that pass on their best episodes beat copied values, or one long life?"""

from typing import Any, NamedTuple

from ...arena.small.trap import CANDY_PRIZE, GOAL_PRIZE, TrapGrid
from ...curriculum.lineage import Lineage, LineageSettings
from ...students.table import TableSettings
from ..statistics import mean
from ..tabular import TableRun
from .declaration import Beats, Check, Curve, Expect, Measure, Results, Study
from .developmental import SOURCE, scaled, seeds

LIVES, LIFE = 5, 15_000
EXPLORATION = 0.4


class Arm(NamedTuple):
    lineage: LineageSettings
    initial: float = 0
    exploration_floor: float = 0
    replayed: int = 0  # of the last life's transitions, which the newborn rehearses once
    layout: int | None = None


ADVICE, NOTHING = LineageSettings(lives=LIVES), LineageSettings(lives=LIVES, inherit="nothing")
LONG = LineageSettings(
    lives=1, inherit="nothing", half_life=1 / 15
)  # 5,000 steps, as in the others


def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    world, life = TrapGrid(1, arm.layout), scaled(LIFE, quick)
    lineage = Lineage(arm.lineage, world)
    settings = TableSettings(
        rate=0.3,
        discount=0.99,
        exploration=EXPLORATION,
        exploration_floor=arm.exploration_floor,
        initial=arm.initial,
    )
    run = TableRun(world, settings, LIVES * life, seed, [lineage])
    steps, returns, remembered = range(life, run.budget + 1, life), [], []
    for step in steps:
        lessons = run.rng.permutation(run.table.recent(life * bool(arm.replayed)))[: arm.replayed]
        run.begin_life_if_due()
        run.table.rehearse(lessons)
        run.advance(step)
        returns.append(run.evaluate(1)["total_reward"][0])
        remembered.append(lineage.best.best_reward)
    return {
        "steps": list(steps),
        "returns": returns,
        "remembered": remembered,
        "final": returns[-1],
        "arrives": returns[-1] == GOAL_PRIZE,
    }


def _hands_on(arm: str, published: str, expect: Expect) -> Check:
    def test(results: Results) -> tuple[bool, str]:
        found = results.values(arm, "remembered")[:, :-1] == GOAL_PRIZE
        learned = results.values(arm, "returns")[:, 1:][found] == GOAL_PRIZE
        return learned.sum() > len(learned) / 2, f"{learned.sum()}/{len(learned)} hand-offs"

    return Check(f"{arm} mostly passes on a goal that the teacher found", test, published, expect)


def _found_but_not_learned(results: Results) -> tuple[bool, str]:
    counts = []
    for arm, checkpoint in (("No inheritance", 0), ("Long life", -1)):
        found, learned = (
            results.values(arm, key)[:, checkpoint] == GOAL_PRIZE
            for key in ("remembered", "returns")
        )
        counts.append(int((found & ~learned).sum()))
    text = f"{counts[0]}/{len(found)} first lives, {counts[1]}/{len(found)} long lives"
    return all(counts), text


_TRAPPED = (
    "No inheritance",
    "Table copy",
    "Long life",
    "Slow long life",
    "Full replay",
    "Small replay",
)

STUDY = Study(
    title="Lineage",
    question="Can short lives that pass on their best episodes beat copied values, or one long "
    "life?",
    source=SOURCE,
    arms={
        "Advice": Arm(ADVICE),
        "Shortest ties": Arm(LineageSettings(lives=LIVES, ties="shortest")),
        "No inheritance": Arm(NOTHING),
        "Table copy": Arm(LineageSettings(lives=LIVES, inherit="weights")),
        "Long life": Arm(LONG),
        "Slow long life": Arm(LineageSettings(lives=1, inherit="nothing", half_life=1 / 3)),
        "Constant-ε long life": Arm(LONG, exploration_floor=EXPLORATION),
        "Random advice": Arm(LineageSettings(lives=LIVES, inherit="random")),
        "Optimistic long life": Arm(LONG, initial=5),
        "Full replay": Arm(NOTHING, replayed=LIFE),
        "Small replay": Arm(NOTHING, replayed=100),
    },
    seeds=seeds(60),
    trial=trial,
    family=9,
    claims=[
        *(
            Beats(f"Advice beats {arm.lower()}", "final", "Advice", arm, "10.0 vs 0.3")
            for arm in _TRAPPED
        ),
        Beats("Advice beats random advice", "final", "Advice", "Random advice", "10.0 vs 0.0"),
        Beats(
            "Advice beats blanket optimism",
            "final",
            "Advice",
            "Optimistic long life",
            "48/60 vs 60/60 reach the goal",
            Expect.FAILED,
        ),
        Beats(
            "Constant exploration rescues the long life",
            "final",
            "Constant-ε long life",
            "Long life",
            "0.3 vs 0.3",
            Expect.FAILED,
        ),
        Check(
            "Lives find the goal without learning it",
            _found_but_not_learned,
            "16/60 first lives, 19/60 long lives",
        ),
        _hands_on("Advice", "129/129", Expect.HELD),
        _hands_on("Full replay", "0/35", Expect.FAILED),
        _hands_on("Small replay", "0/54", Expect.FAILED),
    ],
    measures=[
        Measure(
            "final",
            "Final greedy return",
            {"Advice": 10, "Shortest ties": 9.33, "Random advice": 0, "Optimistic long life": 10}
            | dict.fromkeys((*_TRAPPED, "Constant-ε long life"), CANDY_PRIZE),
        ),
        Measure(
            "arrives",
            "Share of seeds that reach the goal",
            {"Advice": 0.8, "Optimistic long life": 1},
            mean,
        ),
    ],
    curves=[
        Curve(
            key,
            label,
            arms=(
                "Advice",
                "Shortest ties",
                "No inheritance",
                "Long life",
                "Random advice",
                "Optimistic long life",
            ),
        )
        for key, label in (("returns", "Greedy return"), ("remembered", "Best remembered return"))
    ],
)
