"""Does blocked practice look better during training, yet lose on retention and transfer?"""

import itertools
from typing import Any, Literal, NamedTuple

import numpy as np

from ...arena.small.piano import KEYS, NOTES, PASSAGES, PRACTISED, Piano
from ...curriculum.drills import Drill, Drills, DrillSettings
from ...students.table import TableSettings
from ..statistics import estimate, with_interval
from ..tabular import TableRun
from .declaration import Beats, Check, Curve, Expect, Measure, Results, Study
from .developmental import SOURCE, scaled, seeds

EPISODES = 450
CHECK_EVERY = 15  # episodes
PLAYS = 5
ORDERS = list(itertools.permutations(range(PRACTISED)))


class Arm(NamedTuple):
    order: Literal["blocked", "interleaved"]
    shared: bool = True  # False: a feature for each passage and position, which is a table


def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    world, order = Piano(1, piece=seed), ORDERS[seed % len(ORDERS)]
    practice = tuple(Drill(name=list(world.drills)[passage]) for passage in order)
    drills = Drills(DrillSettings(practice=practice, order=arm.order, share=1, until=1), world)
    settings = TableSettings(linear=arm.shared, rate=0.4, discount=0.9, exploration=0.1)
    run = TableRun(world, settings, scaled(EPISODES, quick) * NOTES, seed, [drills])

    steps, rows = range(CHECK_EVERY * NOTES, run.budget + 1, CHECK_EVERY * NOTES), []
    for step in steps:
        run.advance(step)
        plays = [run.evaluate(PLAYS, {"passage": name}, random_ties=True) for name in PASSAGES]
        rows.append([played["total_reward"].mean() / NOTES for played in plays])
    scores = np.array(rows)
    known = practising = scores[:, :PRACTISED].mean(axis=1)
    if arm.order == "blocked":
        practising = scores[np.arange(len(steps)), np.repeat(order, len(steps) // PRACTISED)]
    return {
        "steps": list(steps),
        "practising": practising,
        "known": known,
        "acquisition": practising.mean(),
        "retention": known[-1],
        "transfer": scores[-1, -1],
        "last_passage": scores[-1, order[-1]],
    }


def _transfer_is_chance(results: Results) -> tuple[bool, str]:
    transfer = estimate(results.values(("Blocked, unshared", "Interleaved, unshared"), "transfer"))
    return transfer.low <= 1 / len(KEYS) <= transfer.high, with_interval(*transfer)


STUDY = Study(
    title="Variation",
    question="Does blocked practice look better during training, yet lose on retention and "
    "transfer?",
    source=SOURCE,
    arms={
        "Blocked": Arm("blocked"),
        "Interleaved": Arm("interleaved"),
        "Blocked, unshared": Arm("blocked", shared=False),
        "Interleaved, unshared": Arm("interleaved", shared=False),
    },
    seeds=seeds(40),
    trial=trial,
    claims=[
        Beats(
            "Blocked practice looks better while it lasts",
            "acquisition",
            "Blocked",
            "Interleaved",
            "0.796 vs 0.777, not significant",
            Expect.FAILED,
            note="The effect is real but small: 0.036 [0.029, 0.044] on seeds 1000-1299. The "
            "published gap, 0.019, has the same sign and lies at the low end of what samples of 40 "
            "from those give (95% between 0.019 and 0.055). No difference in the rules was found.",
        ),
        Beats(
            "Interleaving retains more",
            "retention",
            "Interleaved",
            "Blocked",
            "0.910 vs 0.793, p = 5e-10",
        ),
        Beats(
            "Interleaving transfers more",
            "transfer",
            "Interleaved",
            "Blocked",
            "0.779 vs 0.621, p ≤ 1.1e-5",
        ),
        Beats(
            "The retention gap survives without shared features",
            "retention",
            "Interleaved, unshared",
            "Blocked, unshared",
            "it vanished, p = 0.92",
            Expect.FAILED,
            primary=False,
        ),
        Check("Without shared features, transfer is chance", _transfer_is_chance, "1/8"),
        Beats(
            "Blocked practice wins on its last passage",
            "last_passage",
            "Blocked",
            "Interleaved",
            "no effect once counterbalanced",
            Expect.FAILED,
            primary=False,
        ),
    ],
    measures=[
        Measure("acquisition", "Score while practising", {"Blocked": 0.796, "Interleaved": 0.777}),
        Measure("retention", "Final score on A, B and C", {"Blocked": 0.793, "Interleaved": 0.91}),
        Measure(
            "transfer",
            "Final score on the unpractised passage",
            {"Blocked": 0.621, "Interleaved": 0.779},
        ),
    ],
    curves=[
        Curve("practising", "Score on what is being practised"),
        Curve("known", "Score on A, B and C"),
    ],
)
