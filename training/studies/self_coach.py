"""Can an agent make its own drills from its best games?"""

from ...curriculum.coach import CoachSettings
from ..statistics import Contrast
from .declaration import Beats, Expect, Study
from .developmental import SOURCE, SUCCESS, seeds, t90
from .drills import BUDGET, VARIED, Arm, trial

STUDY = Study(
    title="Self-coach",
    question="Can an agent make its own drills from its best games?",
    source=SOURCE,
    arms={
        "Whole game": Arm(),
        "Self-coach": Arm(coach=CoachSettings(share=0.75, until=0.4, episodes=10)),
        "Annealed": Arm(coach=CoachSettings(share=0.75, until=1, anneal=True, episodes=10)),
        "Teacher": VARIED,
    },
    seeds=seeds(30),
    trial=trial,
    claims=[
        Beats(
            "Self-coaching beats whole games",
            "t90",
            "Self-coach",
            "Whole game",
            "29,000 vs 40,375, p = 0.02",
            lower_is_better=True,
            note="The luck of these seeds. On seeds 1000-1299 it holds, near the published size: "
            "28,000 vs 44,533 (p = 1e-19). About 17% of samples of 30 from those miss it.",
        ),
        Beats(
            "It matches the teacher's drills",
            "t90",
            "Self-coach",
            "Teacher",
            "slower by 13,875 [9,125, 19,500], p = 2.9e-7",
            Expect.FAILED,
            lower_is_better=True,
            rule=Contrast.no_worse_verdict,
        ),
    ],
    measures=[
        t90(
            {"Whole game": 40_375, "Self-coach": 29_000, "Annealed": 28_750, "Teacher": 15_125},
            BUDGET,
        )
    ],
    curves=[SUCCESS],
)
