import json
import subprocess
import sys

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.small.crawler import Crawler
from tutelage.arena.small.three_by_three import ThreeByThree
from tutelage.teachers.solvers import maximum_mean_cycle
from tutelage.tools.report.study import study_page, study_text
from tutelage.training.studies import three_by_three_trials as grid
from tutelage.training.studies.declaration import Beats, Check, Expect, Measure, Study
from tutelage.training.studies.runner import find_study, run_study

SMALL_STUDIES = [
    *("blindfold", "drills", "self-coach", "variation", "lineage", "growth", "layouts"),
    *("concepts", "three-by-three", "crawler"),
]


@pytest.mark.parametrize("name", SMALL_STUDIES)
def test_a_quick_study_decides_every_claim(name, tmp_path):
    result = run_study(name, tmp_path, quick=True, workers=1)
    assert result["failures"] == []
    assert result["claims"]
    assert "undecided" not in [claim["outcome"] for claim in result["claims"]]
    assert all(each["arms"] for each in result["measures"] + result["curves"])
    study = find_study(name)
    assert all(set(measure.published) <= set(study.arms) for measure in study.measures)


def test_the_command_prints_json_and_writes_a_report(tmp_path):
    command = [sys.executable, "-m", "tutelage.tools", "study", "Concepts", "--quick", "--json"]
    done = subprocess.run(
        [*command, "--workers", "1"], cwd=tmp_path, capture_output=True, check=True
    )
    result = json.loads(done.stdout)
    assert {"name", "published", "measured", "agrees"} <= set(result["claims"][0])
    assert "data:image/svg+xml" in (tmp_path / result["report"]).read_text(encoding="utf-8")


def test_a_misspelt_study_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'three-by-three'"):
        find_study("three-by-tree")


def noisy(level, seed, quick):
    if level is None or (level, seed) == (0, 3):
        raise RuntimeError("<broken>")
    return {"score": level + np.random.default_rng(seed).random()}


def test_claims_are_judged_against_the_published_verdict(tmp_path):
    claims = [
        Beats("holds", "score", "high", "low", ""),
        Beats("was said to fail", "score", "high", "low", "", Expect.FAILED),
        Beats("reverses", "score", "low", "high", "", Expect.REVERSED),
        Beats("only fails", "score", "high", "same", "", Expect.REVERSED),
        Beats("has no trials", "score", "broken", "low", "", Expect.FAILED),
        Check(
            "ours",
            lambda results: (len(results.values("low", "score")) == 7, ""),
            "",
            Expect.PREDICTED,
        ),
    ]
    arms = {"low": 0, "high": 5, "same": 5, "broken": None}
    study = Study("Toy", "?", "us", arms, range(8), noisy, claims, [Measure("score", "Score")])
    result = run_study(study, tmp_path, workers=1)
    assert [claim["agrees"] for claim in result["claims"]] == [
        True,
        False,
        True,
        False,
        False,
        True,
    ]
    # Corrected for all five declared comparisons, though one could not be made.
    assert result["claims"][0]["contrast"]["mann_whitney"] == pytest.approx(5 * 2 / 6435)
    assert len(result["failures"]) == 9
    assert "Failed: low, seed 3" in study_text(result)
    assert "<broken>" not in study_page(result).html()


@pytest.mark.parametrize(
    ("buckets", "velocity", "steps"), [((36, 52), 0.893494, 16), ((9, 13), 3.465909, 12)]
)
def test_the_crawlers_best_gait(buckets, velocity, steps):
    cycle = maximum_mean_cycle(Crawler(1, *buckets).tables)
    assert (round(cycle.mean_reward, 6), len(cycle.states)) == (velocity, steps)


@pytest.mark.parametrize(
    ("controller", "start", "path", "total", "work"),
    [
        (grid.authored, 0, "0-3-6-7-8", 7, (0, 0)),
        (grid.authored, 3, "3-6-7-8", 8, (0, 0)),
        (grid.search, 0, "0-1-4-7-8", 7, (7, 28)),
        (grid.search, 3, "3-4-7-8", 8, (7, 28)),
    ],
)
def test_the_grids_baselines(controller, start, path, total, work):
    trial = controller(ThreeByThree(1), start)
    assert (grid.path(trial), trial["return"], trial["ending"]) == (path, total, "goal")
    assert (trial["expansions"], trial["queries"]) == work


def test_the_grids_other_endings():
    assert grid.search(ThreeByThree(1), 0, limit=3)["ending"] == "planning cutoff"
    swapped = grid.authored(ThreeByThree(1, swapped=True), 3)
    assert (swapped["ending"], grid.path(swapped)) == ("move limit", "3-6, 23 bumps")
    rightward = grid.learned(lambda world: grid.PolicyPlayer(world, np.full(9, grid.RIGHT)))
    fallen = rightward(ThreeByThree(1), 3)
    assert [move["event"] for move in fallen["moves"]] == ["continue", "hazard"]
    assert (fallen["return"], fallen["model_calls"]) == (-11, 2)


def test_every_rerun_counts_as_an_opening(tmp_path):
    runs = [run_study("three-by-three", tmp_path, quick=True, workers=1) for _ in range(2)]
    assert [run["derived"]["openings"]["reserved starts"] for run in runs] == [1, 2]
