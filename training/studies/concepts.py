"""Can counts and averages alone discover a hidden rule, and apply it to an unseen object?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...arena.small.concepts import BASIC, FAR_KEY, NEAR_KEY, Colour, Layout
from ...students.concepts import Curiosity, Eyes, Traits, Values
from ..statistics import Contrast, figure, mean, time_to_threshold
from .concept_lives import Life, Until, table_life
from .declaration import Beats, Check, Curve, Expect, Measure, Results, Study

TRANSFER = Layout(objects=(("red", 7, 0),), start=(0, 0), steps=80)
FLIPPED = Layout(food="green")
CHOICE = Layout(objects=(("red", 0, 6), ("green", 6, 0)), food="green", start=(3, 3), steps=80)
UNLOCKING = Layout(objects=(("yellow", 4, 3), ("red", 7, 0)), steps=100)
ERRAND = Layout(objects=FAR_KEY.objects, steps=150)
CORNERS = Layout(objects=(("yellow", 0, 0), ("red", 7, 7)), energy=80, steps=150)
CHECKPOINTS = (30, 60, 100, 150, 200)

Row = dict[str, Any]


def discovery(life: Life) -> Row:
    survival = life.train(BASIC, 200).mean()
    clusters = life.agent["concepts"][0] if life.agent["eyes"] == Eyes.CLUSTERING else None
    return {"survival": survival, "transfer": life.test(TRANSFER)[1].mean(), "clusters": clusters}


def flip(life: Life) -> Row:
    life.train(BASIC, 200)
    episodes, prefers_green = range(20, 201, 20), []
    beliefs = life.agent["beliefs"][0, :, 0]
    for _ in episodes:
        life.train(FLIPPED, 20)
        values = np.where(beliefs["meals"] >= 3, beliefs["value"], -np.inf)
        prefers_green.append(values.argmax() == Colour.GREEN)
    meals = life.test(CHOICE, until=Until.ANY_MEAL)[0]["meal"]
    return {
        "switch": time_to_threshold(episodes, prefers_green, 1, 200),
        "green": np.mean(meals == Colour.GREEN),
        "red": np.mean(meals == Colour.RED),
    }


def unlocking(life: Life) -> Row:
    life.train(NEAR_KEY, 300)
    return {"unlocked": life.test(UNLOCKING)[1].mean()}


def errand(life: Life) -> Row:
    life.train(FAR_KEY, 600)
    games, fed = life.test(ERRAND)
    return {"errand": np.where(fed, games["steps"], ERRAND.steps).mean(), "fed": fed.mean()}


def exploring(life: Life) -> Row:
    success = []
    for episodes in np.diff(CHECKPOINTS, prepend=0).tolist():
        life.train(FAR_KEY, episodes)
        success.append(life.test(CORNERS, trials=20)[1].mean())
    return {"episodes": CHECKPOINTS, "corners": success, "explored": np.mean(success)}


def trial(arm: tuple[Callable[[Life], Row], Traits] | None, seed: int, quick: bool) -> Row:
    if arm is None:
        games = np.repeat(BASIC.game(), 200)
        fed = table_life(seed, games, np.repeat(TRANSFER.game(), 30))
        return {"survival": games["steps"].mean(), "transfer": fed.mean()}
    experiment, traits = arm
    return experiment(Life(traits, seed))


def switches(results: Results) -> tuple[bool, str]:
    switched = results.values("window of 40", "switch") <= 200
    return bool(switched.mean() >= 0.8), f"{switched.sum()}/{len(switched)} switched"


def three_clusters(results: Results) -> tuple[bool, str]:
    found = results.values("clustering", "clusters")
    return round(found.mean()) == 3, f"{figure(found.mean())} ± {figure(found.std(ddof=1))}"


planner = partial(Traits, Values.PLANNED)
beats = partial(Beats, rule=Contrast.interval_verdict, primary=False)

# fmt: off
STUDY = Study(
    title="Concepts",
    question="Can counts and averages alone discover a hidden rule and apply it to a new object?",
    source="loyality7/non-neural-agent",
    arms={
        "random": (discovery, Traits(Values.NONE)),
        "memory only": (discovery, Traits(Values.CELL)),
        "Q-learning": None,
        "concept": (discovery, Traits()),
        "oracle": (discovery, Traits(eyes=Eyes.ORACLE)),
        "clustering": (discovery, Traits(eyes=Eyes.CLUSTERING)),
        "lifetime average": (flip, Traits(lifetime=True)),
        "window of 40": (flip, Traits()),
        "random, with a key": (unlocking, Traits(Values.NONE)),
        "flat": (unlocking, Traits()),
        "conjunctive": (unlocking, Traits(Values.CONCEPT_AND_KEY)),
        "value iteration": (unlocking, planner()),
        "no habit": (errand, planner()),
        "habit": (errand, planner(habit=True)),
        "wandering": (exploring, planner()),
        "curious about colours": (exploring, planner(curiosity=Curiosity.CONCEPTS)),
        "curious about cells": (exploring, planner(curiosity=Curiosity.CELLS)),
        "live counts": (exploring, planner(curiosity=Curiosity.LIVE_CELLS)),
    },
    seeds=range(20),
    trial=trial,
    statistic=mean,
    resamples=5_000,
    claims=[
        beats("Concepts outlive random play", "survival", "concept", "random", "82.16 vs 65.09"),
        beats("Concepts outlive a memory of places", "survival", "concept", "memory only",
              "82.16 vs 69.94"),
        beats("Concepts transfer better than random play", "transfer", "concept", "random",
              "0.39 vs 0.10"),
        beats("Concepts transfer better than a memory of places", "transfer", "concept",
              "memory only", "0.39 vs 0.00"),
        Check("At least 80% of seeds switch when the rule flips", switches, "20/20 switched"),
        beats("With a window, green then beats red", "green", "window of 40", "window of 40",
              "0.64 vs 0.16, d 6.075", second_key="red"),
        beats("With a lifetime average, green then beats red", "green", "lifetime average",
              "lifetime average", "0.51 vs 0.44; difference 0.073 [0.023, 0.123], d 0.877",
              second_key="red",
              note="Both colours stay far above the threshold (red 8, green 13) and the test is "
                   "symmetric, so no gap is to be expected. On 2,000 other seeds it is −0.003 "
                   "[−0.010, 0.005], and 16 of 100 sets of 20 seeds show a chance gap."),
        beats("Values by colour and key beat flat values", "unlocked", "conjunctive", "flat",
              "0.31 vs 0.26; difference 0.053 [0.002, 0.107], d 0.616",
              note="The effect is real but small: 0.056 [0.050, 0.061] on 2,000 other seeds. "
                   "Only 37 of 100 sets of 20 seeds detect it."),
        beats("Value iteration beats values by colour and key", "unlocked", "value iteration",
              "conjunctive", "0.64 vs 0.31; difference 0.333 [0.282, 0.382], d 4.097"),
        beats("Habit shortens the way to a far key", "errand", "habit", "no habit",
              "52.8 vs 94.7; difference −41.9 [−49.1, −34.9], d −3.57", lower_is_better=True),
        beats("Clustering transfers worse than the oracle", "transfer", "oracle", "clustering",
              "0.39 vs 0.37, d 0.186", Expect.FAILED),
        Check("Clustering recovers the three colours", three_clusters, "7.65 ± 1.53 clusters",
              Expect.FAILED),
        beats("Curiosity about cells beats wandering", "explored", "curious about cells",
              "wandering", "0.0 on every seed", Expect.FAILED),
        beats("Live counts free the curious agent", "explored", "live counts",
              "curious about cells", "not published", Expect.PREDICTED),
    ],
    measures=[
        Measure("survival", "Survival in training, steps", {
            "random": 65.09, "memory only": 69.94, "Q-learning": 67.5, "concept": 82.16,
            "oracle": 82.3, "clustering": 82.3}),
        Measure("transfer", "Success with an unseen red object", {
            "random": 0.10, "memory only": 0.0, "Q-learning": 0.0, "concept": 0.39,
            "oracle": 0.39, "clustering": 0.37}),
        Measure("clusters", "Clusters found", {"clustering": 7.65}),
        Measure("switch", "Episodes to switch", {"lifetime average": 145, "window of 40": 25},
                budget=200),
        Measure("green", "Picks green", {"lifetime average": 0.51, "window of 40": 0.64}),
        Measure("red", "Picks red", {"lifetime average": 0.44, "window of 40": 0.16}),
        Measure("unlocked", "Success with a near key", {
            "random, with a key": 0.09, "flat": 0.26, "conjunctive": 0.31,
            "value iteration": 0.64}),
        Measure("errand", "Steps to food behind a far key", {"no habit": 94.7, "habit": 52.8}),
        Measure("fed", "Success with a far key", {"no habit": 0.47, "habit": 0.71}),
        Measure("explored", "Success in opposite corners, over all checkpoints",
                {"curious about cells": 0.0}),
    ],
    curves=[Curve("corners", "Success", "episodes", "Training episodes", title="Curiosity")],
)
# fmt: on
