"""Can a learned model guide an agent that cannot see?"""

from typing import Any, Literal, NamedTuple

from ...arena.seeds import Purpose
from ...arena.small.home import GridHome
from ...arena.world import Player
from ...students.navigator import Navigator
from ...students.table import Table, TablePlayer, TableSettings
from ...teachers.baselines import Random
from ..episodes import fresh_starts, play_episodes
from ..statistics import Contrast
from ..tabular import TableRun
from .declaration import Beats, Expect, Measure, Study
from .developmental import SOURCE, SUCCESS, learning_curve, scaled, seeds, t90

BUDGET = 40_000
TEST_EPISODES = 30


class Arm(NamedTuple):
    method: Literal["plain", "replay", "dyna"] = "dyna"
    sense: str | None = None  # of the test; without one, the learning curve is the result
    home: str | int = "A"  # where it learns
    visited: str | int = "A"  # where it is tested


def _player(sense: str, table: Table, world: GridHome) -> Player:
    if sense == "random":
        return Random(world)
    if sense == "sighted":
        return TablePlayer({"values": table.values()}, world)
    touch = (lambda: world.bumped) if sense == "touch" else None
    return Navigator(table, world.size, world.rules.starts[0], touch)


def trial(arm: Arm, seed: int, quick: bool) -> dict[str, Any]:
    # Optimism does the exploring: a random walk almost never finds the goal.
    settings = TableSettings(method=arm.method, rate=0.1, discount=0.97, exploration=0.1, initial=1)
    run = TableRun(GridHome(1, arm.home), settings, scaled(BUDGET, quick), seed)
    if arm.sense is None:
        return learning_curve(run, 1000, random_ties=True)
    run.advance(run.budget)
    world = GridHome(TEST_EPISODES, arm.visited)
    starts = fresh_starts(seed, Purpose.EVALUATION, TEST_EPISODES)  # the same slips for all arms
    played = play_episodes(world, _player(arm.sense, run.table, world), starts)
    return {"arrival": played.tally.figures(world)["score"]}


def _claim(name: str, key: str, first: str, second: str, published: str, **more: Any) -> Beats:
    rule = more.pop("rule", Contrast.rank_verdict)
    return Beats(
        name, key, first, second, published, lower_is_better=key == "t90", rule=rule, **more
    )


STUDY = Study(
    title="Blindfold",
    question="Can a learned model guide an agent that cannot see, and does it speed learning "
    "beyond what extra updates would?",
    source=SOURCE,
    arms={"Plain Q": Arm("plain"), "Dyna-Q": Arm("dyna"), "Replay Q": Arm("replay")}
    | {
        f"{sense.capitalize()} in {home}": Arm(sense=sense, visited=home)
        for home in "AB"
        for sense in ("sighted", "blind", "touch", "random")
    },
    seeds=seeds(30),
    trial=trial,
    family=5,
    claims=[
        _claim("Dyna-Q learns faster than plain Q", "t90", "Dyna-Q", "Plain Q", "2,562 vs 25,500"),
        _claim(
            "The model causes that gain",
            "t90",
            "Dyna-Q",
            "Replay Q",
            "2,562 vs 2,500 for replay, p = 0.55",
            expect=Expect.FAILED,
            note="The luck of these seeds. On seeds 1000-1299 there is no gain, as published: "
            "2,293 vs 2,447 (p = 0.13). About 6% of samples of 30 from those show a difference.",
        ),
        _claim(
            "Dead reckoning alone works at home",
            "arrival",
            "Blind in A",
            "Sighted in A",
            "0.20 vs 0.97 sighted",
            expect=Expect.FAILED,
            rule=Contrast.no_worse_verdict,
        ),
        _claim(
            "Touch restores it",
            "arrival",
            "Touch in A",
            "Sighted in A",
            "0.975 vs 0.97 sighted",
            rule=Contrast.no_worse_verdict,
        ),
        _claim(
            "It collapses in another home",
            "arrival",
            "Touch in A",
            "Touch in B",
            "0.975 vs 0.29, p = 7e-18",
        ),
        _claim(
            "Sight does not rescue the other home",
            "arrival",
            "Sighted in A",
            "Sighted in B",
            "0.97 vs 0.00",
            primary=False,
        ),
    ],
    measures=[
        t90({"Plain Q": 25_500, "Dyna-Q": 2_562, "Replay Q": 2_500}, BUDGET),
        Measure(
            "arrival",
            "Share of test episodes that reach the goal",
            {"Sighted in A": 0.97, "Blind in A": 0.2, "Touch in A": 0.975}
            | {"Sighted in B": 0, "Touch in B": 0.29, "Random in B": 0.03},
        ),
    ],
    curves=[SUCCESS],
)
