"""A tiny Q-network beside authored and exact controllers, with every trial accounted for."""

from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from ...arena.small.three_by_three import ThreeByThree
from ...students.store import Card, read_student, save_student
from ..players import student_maker
from ..processes.threads import single_threaded
from ..reserved import open_reserved
from .declaration import Check, Curve, Expect, MissingResultError, Results, Study, Table
from .q_network import dqn
from .three_by_three_trials import Controller, Trial, authored, learned, path, search

COHORTS = {"1,000 updates": 1_000, "2,000 updates": 2_000}
DEVELOPMENT, RESERVED = (0, 3), (1, 2, 4, 6, 7)
# Whether left and right are swapped, and the starts.
SUITES = {
    "development": (False, DEVELOPMENT),
    "reserved starts": (False, RESERVED),
    "swapped commands": (True, DEVELOPMENT),
}
BATCH = 8
CHECKPOINTS = 20


def _development_return(controller: Controller, world: ThreeByThree) -> float:
    return float(np.mean([controller(world, start)["return"] for start in DEVELOPMENT]))


def train(updates: int, seed: int, quick: bool) -> dict[str, Any]:
    updates //= 50 if quick else 1
    learning = {"discount": 0.9, "target_every": 20}
    phase = {"learning_rate": 0.01, "epsilon": 0.3, "minibatch": BATCH, "epochs": BATCH}
    trainer = dqn(ThreeByThree(1), seed, 8, learning, {"steps": max(updates, 1), **phase})
    steps, returns, world = np.linspace(0, updates, CHECKPOINTS + 1), [], ThreeByThree(1)
    with single_threaded():
        for checkpoint in steps:
            while trainer.steps < checkpoint:
                trainer.advance()
            returns.append(_development_return(learned(trainer.player), world))
    return {
        "card": trainer.card.model_dump_json(),
        "weights": trainer.weights(),
        "updates": updates,
        "transitions": trainer.steps,
        "fitting_uses": trainer.fitted,
        "steps": steps,
        "development": returns,
    }


def _saved(results: Results, arm: str) -> dict[str, Controller]:
    """Each seed's controller, as read back from its student file."""
    controllers = {}
    for seed, trial in results.trials[arm].items():
        file = results.folder / f"updates-{trial['updates']}-seed-{seed}.safetensors"
        weights = {name: np.array(values, np.float32) for name, values in trial["weights"].items()}
        save_student(file, Card.model_validate_json(trial["card"]), weights)
        controllers[f"{arm}, seed {seed}"] = learned(student_maker(*read_student(file)))
    return controllers


def protocol(results: Results) -> dict[str, Any]:
    """Choose a cohort on the development starts alone, and only then open the other suites."""
    cohorts, world = {arm: _saved(results, arm) for arm in COHORTS}, ThreeByThree(1)
    returns = {
        arm: float(np.mean([_development_return(each, world) for each in cohort.values()]))
        for arm, cohort in cohorts.items()
        if cohort
    }
    chosen = max(returns, key=lambda arm: returns[arm], default=None)  # a tie goes to the cheaper
    controllers = {"authored": authored, "search": search, **_saved(results, "untrained")}
    controllers |= cohorts[chosen] if chosen else {}
    trials, openings = [], {}
    for suite, (swapped, starts) in SUITES.items():
        if suite != "development":
            openings[suite] = open_reserved(results.folder, suite, f"cohort of {chosen}")
        world = ThreeByThree(1, swapped)
        trials += [
            {"suite": suite, "controller": name, "start": start, **control(world, start)}
            for name, control in controllers.items()
            for start in starts
        ]
    return {"cohorts": returns, "chosen": chosen, "openings": openings, "trials": trials}


def _trials(results: Results, suite: str, controller: str | None = None) -> list[Trial]:
    """Of the controllers whose names begin so; by default the chosen cohort."""
    name = controller or str(results.derived["chosen"])
    everything = results.derived["trials"]
    found = [t for t in everything if t["suite"] == suite and t["controller"].startswith(name)]
    if not found:
        raise MissingResultError("no network finished training")
    return found


def _arrivals(trials: list[Trial]) -> int:
    return sum(trial["ending"] == "goal" for trial in trials)


def _routes(trials: list[Trial]) -> str:
    return "; ".join(f"{path(trial)} ({trial['return']:g})" for trial in trials)


def retraces(controller: str, published: str, results: Results) -> tuple[bool, str]:
    routes = _routes(_trials(results, "development", controller))
    return routes == published, routes


def search_counts(results: Results) -> tuple[bool, str]:
    counts = {(t["expansions"], t["queries"]) for t in _trials(results, "development", "search")}
    return counts == {(7, 28)}, "; ".join(f"{e} expansions, {q} queries" for e, q in counts)


def untrained_fails(results: Results) -> tuple[bool, str]:
    trials = _trials(results, "development", "untrained")
    return not _arrivals(trials), _routes(trials)


def accounts_balance(results: Results) -> tuple[bool, str]:
    keys = ("updates", "transitions", "fitting_uses")
    updates, transitions, uses = (results.values(list(COHORTS), key) for key in keys)
    trial = next(trial for arm in COHORTS for trial in results.trials[arm].values())
    size = sum(np.size(values) for values in trial["weights"].values())
    exact = size == 116 and np.array_equal([updates, BATCH * updates], [transitions, uses])
    return exact, (
        f"{size} parameters; {updates.sum():,.0f} updates, {transitions.sum():,.0f} transitions, "
        f"{uses.sum():,.0f} fitting uses"
    )


def matches_search(suite: str, results: Results) -> tuple[bool, str]:
    best = {trial["start"]: trial["return"] for trial in _trials(results, suite, "search")}
    trials = _trials(results, suite)
    optimal = sum(trial["return"] == best[trial["start"]] for trial in trials)
    return optimal == len(
        trials
    ), f"{optimal}/{len(trials)} optimal, {_arrivals(trials)} at the goal"


def only_search_adapts(results: Results) -> tuple[bool, str]:
    names = {"search": "search", "authored": "authored", "network": None}
    trials = {label: _trials(results, "swapped commands", name) for label, name in names.items()}
    shares = [_arrivals(each) / len(each) for each in trials.values()]
    words = ", ".join(f"{label} {_arrivals(each)}/{len(each)}" for label, each in trials.items())
    return shares == [1, 0, 0], f"at the goal: {words}"


def _account(trials: list[Trial]) -> list[object]:
    successes = [len(trial["moves"]) for trial in trials if trial["ending"] == "goal"]
    return [
        f"{len(successes)}/{len(trials)}",
        np.mean([trial["return"] for trial in trials]),
        np.mean([len(trial["moves"]) for trial in trials]),
        np.mean(successes) if successes else None,
        *(np.mean([t[unit] for t in trials]) for unit in ("model_calls", "expansions", "queries")),
    ]


def tables(results: Results) -> list[Table]:
    derived: Mapping[str, Any] = results.derived
    groups = groupby(derived["trials"], lambda trial: (trial["suite"], trial["controller"]))
    opened = ", ".join(f"{suite} {count}" for suite, count in derived["openings"].items())
    return [
        Table(
            "Cohorts",
            ["Cohort", "Mean development return", "Chosen"],
            [[arm, score, arm == derived["chosen"]] for arm, score in derived["cohorts"].items()],
            f"Openings counted in this folder: {opened}. Training may visit reserved starts.",
        ),
        Table(
            "Means for each controller",
            [
                *("Suite", "Controller", "Goals", "Return", "Moves", "Moves to a goal"),
                *("Model calls", "Expansions", "Edge queries"),
            ],
            [[*key, *_account(list(trials))] for key, trials in groups],
            "Moves, calls, expansions and queries are unlike units. None includes training.",
        ),
        Table(
            "Every trial",
            ["Suite", "Controller", "Start", "Cells", "Ending", "Return"],
            [
                [t["suite"], t["controller"], t["start"], path(t), t["ending"], t["return"]]
                for t in derived["trials"]
            ],
            "result.json has each one's receipt, move by move.",
        ),
    ]


_AUTHORED, _SEARCHED = "0-3-6-7-8 (7); 3-6-7-8 (8)", "0-1-4-7-8 (7); 3-4-7-8 (8)"
_OURS = ("not published", Expect.PREDICTED)

# fmt: off
STUDY = Study(
    title="Three-by-three",
    question="How does a tiny Q-network compare with authored and exact controllers?",
    source="a published protocol with figures for its baselines, and none for trained networks",
    arms={"untrained": 0, **COHORTS},
    seeds=(7, 19, 41),
    arm_seeds={"untrained": (7,)},
    trial=train,
    derive=protocol,
    tables=tables,
    claims=[
        Check("The authored policy's returns", partial(retraces, "authored", _AUTHORED), _AUTHORED),
        Check("Search's returns", partial(retraces, "search", _SEARCHED), _SEARCHED),
        Check("Search's counts", search_counts, "7 expansions, 28 queries"),
        Check("An untrained network misses the goal", untrained_fails,
              "0-1-2-5 (−12); 3, 24 bumps (−24), which depends on its initial weights"),
        Check("An update is one transition and eight fitting uses", accounts_balance,
              "116 parameters; n updates, n transitions, 8n fitting uses"),
        Check("The chosen cohort matches search from the development starts",
              partial(matches_search, "development"), *_OURS),
        Check("It matches search from the reserved starts",
              partial(matches_search, "reserved starts"), *_OURS,
              note="Training starts at 0, so cells off its own route get little practice. The "
                   "table of trials shows any detour."),
        Check("With left and right swapped, only search arrives", only_search_adapts, *_OURS),
    ],
    curves=[Curve("development", "Return from the development starts", arms=list(COHORTS))],
)
# fmt: on
