import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tutelage.arena.errors import UserError
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.world import Start
from tutelage.students.network import Network
from tutelage.teachers.baselines import Still
from tutelage.tools.cli import build_app
from tutelage.training import diagnosis
from tutelage.training.diagnosis.interventions import (
    Approach,
    Showing,
    TeacherTurn,
    pushed,
    worth_of_direction,
)
from tutelage.training.diagnosis.verdict import Findings, judge, onset
from tutelage.training.learning.learner import DivergedError
from tutelage.training.monitoring.probe_rows import play_rows
from tutelage.training.players import find_player
from tutelage.training.recipes.recipe import Recipe
from tutelage.training.recipes.resolve import resolve
from tutelage.training.train import train

GAMES = Path(__file__).parents[1] / "examples/benchmarks/verdicts.py"
RECIPE = Recipe.parse(
    {"phases": [{"objective": "imitate", "steps": 30}, {"objective": "reinforce", "steps": 60}]}, ""
)


def showing(score, moves):
    return Showing(score, 5, moves, None)


def findings(student, points=(), events=(), teacher=200, entropy=0.3):
    players = showing(-220, 0.47), showing(-14, 0), showing(teacher, 0.18), student
    return Findings(RECIPE, list(points), list(events), *players, entropy_share=entropy)


GOOD = {"steps": 30, "development/score": 120, "development/error": 3}
WILD = {"steps": 40, "learning/kl_peak": 50}


@pytest.mark.parametrize(
    ("found", "verdict", "began"),
    [
        (findings(showing(120, 0.17)), "healthy", None),
        (findings(showing(120, 0.02)), "healthy", None),
        (findings(showing(-14, 0), teacher=-15), "healthy", None),
        (findings(showing(120, 0.17), [WILD]), "healthy", None),
        (findings(showing(8, 0.01)), "statue", None),
        (findings(showing(-30, 0.2)), "aimless", 0),
        (findings(showing(-215, 0.47), entropy=0.99), "never learned", 0),
        (findings(showing(-215, 0.47), entropy=None), "never learned", 0),
        (findings(showing(-30, 0.2), [GOOD]), "relapsed", 30),
        (findings(showing(-14, 0), [GOOD, WILD]), "diverged", 40),
        (findings(showing(120, 0.2), [GOOD], [{"steps": 35, "kind": "diverged"}]), "diverged", 35),
    ],
)
def test_verdicts(found, verdict, began):
    assert (judge(found), onset(found, judge(found))) == (verdict, began)


def test_a_statue_begins_where_the_fall_does_and_not_where_cloning_settles():
    masses = [0.47, 0.25, 0.2, 0.2, 0.19, 0.12, 0.07, 0.02, 0.01]
    points = [
        {"steps": 10 * number, "probe/move_mass": mass, "probe/teacher_moves": 0.18}
        for number, mass in enumerate(masses, 1)
    ]
    assert onset(findings(showing(5, 0.01), points), "statue") == 50
    for point in points:
        point["development/move_share"], point["probe/move_mass"] = point["probe/move_mass"], 0.2
    assert onset(findings(showing(5, 0.01), points), "statue") == 50


@pytest.mark.parametrize("kind", ["recurrent", "qnet"])
def test_a_step_bias_reaches_the_move_mass_that_was_asked_for(tiny, kind):
    job = resolve(tiny(student={"kind": kind}))
    spec = PandaWorld(1).spec
    student, rows = Network(spec, job.recipe.student), play_rows(job, spec)
    _, bias, before = pushed(student, rows, 0)
    network, _, after = pushed(student, rows, 0.4)
    assert bias == 0
    assert after == pytest.approx(before + 0.4 * (1 - before), abs=0.02)
    assert pushed(network, rows, 0)[2] == pytest.approx(after, abs=0.02)
    assert pushed(student, rows, 0)[2] == before


def test_direction_pays_a_statue_and_both_branches_share_their_luck():
    world = PandaWorld(128)
    starts = [Start(seed, {"first_incident": "ahead"}) for seed in range(128)]
    worth = worth_of_direction(world, Still, Approach(world), starts)
    assert worth.reward > worth.margin
    random = find_player("random").make
    same = worth_of_direction(world, random, TeacherTurn(world, random, 100), starts)
    assert (same.reward, same.margin, same.moments) == (0, 0, 128)


def pond(tiny, out, learning_rate=0.05, teacher=f"{GAMES}:angler", **changes):
    phases = [{"objective": "imitate", "steps": 6400, "learning_rate": learning_rate}]
    recipe = tiny(**{"student": {"memory": 0}, "phases": phases} | changes)
    train(recipe, out=out, env=f"{GAMES}:Pond", teacher=teacher)


@pytest.fixture(autouse=True)
def few_episodes(monkeypatch):
    monkeypatch.setattr(diagnosis, "_episodes", lambda *_: 16)


@pytest.mark.parametrize(("rate", "verdict"), [(0.05, "healthy"), (0, "never learned")])
def test_the_command_on_a_users_game(tiny, tmp_path, rate, verdict):
    run = tmp_path / "a&b"
    pond(tiny, run, rate, watching={"probes": True})
    told = json.loads(CliRunner().invoke(build_app(), ["diagnose", str(run), "--json"]).stdout)
    assert told["verdict"] == verdict
    assert told["sweep"][-1]["showing"]["score"] < told["student"]["score"]
    page = Path(told["report"]).read_text("utf-8")
    assert f"Verdict: {verdict}" in page
    assert "a&amp;b" in page


def test_a_run_that_diverged_before_it_saved_anything(tiny, tmp_path):
    phases = [{"objective": "reinforce", "steps": 1000}]
    with pytest.raises(DivergedError):
        pond(tiny, tmp_path, phases=phases, learning={"reward_scale": 1e38})
    result = CliRunner().invoke(build_app(), ["diagnose", str(tmp_path)])
    assert "DIVERGED" in result.stdout
    assert "reward_scale" in result.stdout


def test_a_damaged_checkpoint_is_named(tiny, tmp_path):
    pond(tiny, tmp_path)
    (tmp_path / "checkpoint.safetensors").write_bytes(b"cut short")
    with pytest.raises(UserError, match="damaged"):
        diagnosis.diagnose(tmp_path)
    (tmp_path / "checkpoint.safetensors").unlink()
    assert diagnosis.diagnose(tmp_path).verdict == "healthy"
