import json

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.tools.report.compare import comparison_page, comparison_text
from tutelage.training import compare as comparing
from tutelage.training.compare import compare
from tutelage.training.compare.summary import summarise_comparison
from tutelage.training.evaluation import evaluate
from tutelage.training.recipes.recipe import Recipe


def tiny(learning_rate, steps=2048, env="TrapGrid-v0"):
    return {
        "format": 1,
        "env": env,
        "teacher": "expert",
        "student": {"encoder": [32], "memory": 0},
        "learning": {"games": 8, "window": 8},
        "watching": {"evaluations": 4, "episodes": 4, "probes": False},
        "phases": [{"objective": "imitate", "steps": steps, "learning_rate": learning_rate}],
    }


def test_a_comparison_matches_budgets_keeps_failures_and_resumes(tmp_path, monkeypatch):
    trained, run_job = [], comparing.run_job

    def fail_once(job, run):
        trained.append(job.recipe.seed)
        if len(trained) == 3:
            raise RuntimeError("<power cut>")
        return run_job(job, run)

    monkeypatch.setattr(comparing, "run_job", fail_once)
    recipes = {"frozen": tiny(0, steps=9999), "<b>$learns$": tiny(0.03)}
    first = compare(recipes, tmp_path, seeds=2, episodes=8, workers=1)
    assert [row["error"] for row in first["arms"][0]["seeds"]] == [
        None,
        "RuntimeError: <power cut>",
    ]
    assert first["arms"][1]["score_against_first"]["verdict"] == "too few seeds"
    assert "--seeds 4" in first["warnings"][0]
    assert "1/2" in comparison_text(first)
    html = comparison_page(first).html()
    assert "&lt;power cut&gt;" in html
    assert "<b>" not in html

    result = compare(recipes, tmp_path, seeds=5, episodes=8, workers=1)
    assert len(trained) == 11
    frozen, learns = result["arms"]
    assert {row["transitions"] for arm in result["arms"] for row in arm["seeds"]} == {2048}
    assert learns["score_against_first"]["verdict"] == "better"
    assert frozen["steps_to_threshold"]["values"] == [2049] * 5
    assert result["references"]["expert"] > result["threshold"] > result["references"]["random"]
    kept = learns["seeds"][0]
    assert evaluate(kept["run"], episodes=8, seed=kept["seed"]).score == kept["score"]
    assert json.loads((tmp_path / "result.json").read_text()) == result


def summarised(**scores):
    recipes = {
        arm: Recipe.parse(tiny(number / 10, steps=100), "test") for number, arm in enumerate(scores)
    }
    costs = {
        "transitions": 100,
        "fitted_examples": 0,
        "model_calls": 0,
        "seconds": 0,
        "figures": {},
    }
    trials = {
        arm: {
            seed: {"score": score, "curve_steps": [50, 104], "curve_scores": [0, score], **costs}
            for seed, score in enumerate(values)
        }
        for arm, values in scores.items()
    }
    return summarise_comparison(recipes, trials, [], 10, {})


def test_verdicts_in_plain_words():
    base = np.arange(10.0, 16)
    result = summarised(base=base, up=base + 20, down=base - 20, same=base + 0.5, lost=[])
    judged = [arm["score_against_first"] for arm in result["arms"]]
    words = [None, "better", "worse", "no difference found", None]
    assert [each and each["verdict"] for each in judged] == words
    assert result["verdicts"][0].startswith("up scores higher than base. The difference is 20 [")
    # Arriving in a last round that overshoots the budget is still arriving.
    assert [arm["steps_to_threshold"]["never"] for arm in result["arms"][:3]] == [0, 0, 6]
    assert not result["warnings"]


def test_no_variance_is_flagged():
    assert "Likely bug: every seed of stuck" in summarised(stuck=[3] * 5)["warnings"][0]


@pytest.mark.parametrize(
    ("recipes", "options", "message"),
    [
        (["default", "default"], {}, "twice"),
        (["default"], {"seeds": 0}, "seeds"),
        (["default"], {"threshold": float("nan")}, "finite"),
        (["defualt"], {}, "Did you mean 'default'"),
        ({"a": tiny(0), "b": tiny(0, env="GridHome-v0")}, {}, "different games"),
    ],
)
def test_mistakes_are_refused_before_any_trial(tmp_path, recipes, options, message):
    with pytest.raises(UserError, match=message):
        compare(recipes, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
