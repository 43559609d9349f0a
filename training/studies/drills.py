"""Does changing only where episodes start speed up learning the whole game?"""

from typing import Any, NamedTuple

from ...arena.small.soccer import SoccerGrid
from ...curriculum.base import Curriculum
from ...curriculum.coach import Coach, CoachSettings
from ...curriculum.drills import Drill, Drills, DrillSettings
from ...students.table import TableSettings
from ..statistics import Contrast
from ..tabular import TableRun
from .declaration import Beats, Expect, Study
from .developmental import SOURCE, SUCCESS, learning_curve, scaled, seeds, t90

BUDGET = 60_000


class Arm(NamedTuple):
    drills: DrillSettings | None = None
    coach: CoachSettings | None = None
    initial: float = 0


def _drilled(**situations: dict[str, Any]) -> Arm:
    """These in turn, or by default the world's own, until step 24,000."""
    practice = tuple(Drill(name=name, situation=where) for name, where in situations.items())
    return Arm(DrillSettings(practice=practice, order="blocked", share=1, until=0.4))


VARIED = _drilled()


def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    world = SoccerGrid(1)
    curricula: list[Curriculum] = [Drills(arm.drills, world)] if arm.drills else []
    curricula += [Coach(arm.coach, world)] if arm.coach else []
    settings = TableSettings(rate=0.3, discount=0.99, exploration=0.15, initial=arm.initial)
    return learning_curve(TableRun(world, settings, scaled(BUDGET, quick), seed, curricula), 2000)


def _faster(name: str, first: str, second: str, published: str, **more: Any) -> Beats:
    rule = Contrast.rank_verdict
    return Beats(name, "t90", first, second, published, lower_is_better=True, rule=rule, **more)


STUDY = Study(
    title="Drills",
    question="Does changing only where episodes start speed up learning the whole game?",
    source=SOURCE,
    arms={
        "Whole game": Arm(),
        "Varied drills": VARIED,
        "Fixed drills": _drilled(
            shooting={"rows": [3, 3], "columns": [9, 9], "ball": "carried"},
            fetching={"rows": [3, 3], "columns": [2, 2]},
        ),
        "Exploring starts": _drilled(anywhere={"columns": [0, 10], "ball": "anywhere"}),
        "Optimistic": Arm(initial=1),
    },
    seeds=seeds(30),
    trial=trial,
    family=5,
    claims=[
        _faster(
            "Varied drills beat whole games",
            "Varied drills",
            "Whole game",
            "15,125 vs 40,375, p ≤ 4e-9",
        ),
        _faster("Fixed drills beat whole games", "Fixed drills", "Whole game", "p ≤ 4e-9"),
        _faster(
            "Random starts help",
            "Exploring starts",
            "Whole game",
            "43,375 vs 40,375, p = 0.39",
            expect=Expect.FAILED,
        ),
        _faster(
            "Drills beat optimism with no curriculum",
            "Varied drills",
            "Optimistic",
            "15,125 vs 16,000: optimism matched them",
            expect=Expect.FAILED,
        ),
    ],
    measures=[
        t90(
            {
                "Whole game": 40_375,
                "Varied drills": 15_125,
                "Exploring starts": 43_375,
                "Optimistic": 16_000,
            },
            BUDGET,
        )
    ],
    curves=[SUCCESS],
)
