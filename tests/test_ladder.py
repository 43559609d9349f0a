"""Ladders, their gates, and what a rung may not do."""

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.world import Start
from tutelage.curriculum.base import Outcome
from tutelage.curriculum.gate import judge
from tutelage.curriculum.ladder import Ladder, LadderSettings, read_ladder
from tutelage.training.recipes.resolve import resolve
from tutelage.training.train import train

RUNGS = [{"name": "pen", "width": 500, "height": 400, "fences": 0}, {"name": "yard", "pandas": 4}]


def ladder(**settings):
    return Ladder(LadderSettings.parse({"rungs": RUNGS, **settings}, "The ladder"))


def test_a_gate_needs_the_lower_bound_to_clear():
    # The standard error is √(2.5 / 5), and Student's t at 0.9 with 4 degrees is 1.5332.
    verdict = judge([1, 2, 3, 4, 5], 2.0, 0.9)
    assert (verdict.mean, verdict.bound) == pytest.approx((3, 1.9159), abs=1e-4)
    assert not verdict.passed and judge([1, 2, 3, 4, 5], 1.9, 0.9).passed
    assert judge([1, 2, 3, 4, 5], 2.9, 0.5).passed
    assert not judge([0] * 9 + [100], 5, 0.9).passed  # one lucky episode


def chosen(ladder, draws=2000):
    rng = np.random.default_rng(0)
    labels = [ladder.choose(Start(0), 0.5, rng).label for _ in range(draws)]
    return {label: labels.count(label) / draws for label in set(labels)}


def test_rungs_open_one_at_a_time_up_to_the_full_game():
    climb = ladder()
    assert not climb.examine(np.array([1.0, 2.0]), 5).passed
    assert chosen(climb) == {"pen": 1}
    for opened in ({"pen", "yard"}, {"pen", "yard", "full game"}):
        assert climb.examine(np.array([9.0, 9.0]), 5).passed
        assert set(chosen(climb)) == opened
    assert climb.gate is None and climb.highest.situation == {}


def test_a_mastered_rung_fades_to_the_floor_and_returns_when_forgotten():
    climb = ladder(floor=0.25)
    climb.examine(np.array([9.0, 9.0]), 5)
    climb.spans[0] = 0, 100
    for score, share in ((100, 0.2), (0, 0.5)):
        for _ in range(500):
            climb.hear(Outcome(Start(0, label="pen"), score, 1200, False))
        assert chosen(climb)["pen"] == pytest.approx(share, abs=0.03)


def test_the_shipped_ladder_fits_the_arena():
    shipped = read_ladder("arena")
    shipped.check(PandaWorld(1), "arena")
    assert shipped.find(" Full Game").situation == {}
    assert shipped.find("1") == shipped.rungs[0]
    with pytest.raises(UserError, match="Did you mean 'full game'"):
        shipped.find("ful game")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[rungs]]\nname="a"\nstride_cost=0', r"rung 1 \(a\).*rules and prices"),
        ('[[rungs]]\nname="a"\nbounty=500', "rules and prices"),
        ('[[rungs]]\nname="a"\ncone_px=900', "the sensor"),
        ('[[rungs]]\nname="a"\n[rungs.sensor]\nx=1', "the sensor"),
        ('[rules]\nx=1\n[[rungs]]\nname="a"', "cannot change the rules"),
        ('[[rungs]]\nname="a"\n[[rungs]]\nname="b"\npands=3', r"rung 2 \(b\).*mean 'pandas'"),
        ('[[rungs]]\nname="a"\nwidth=400\nheight=400\nfences=3', "no free floor"),
        ('[[rungs]]\nname="a"\n[[rungs]]\nname="a"', "different names"),
        ('[[rungs]]\nname="a"\nsituation=3', "table"),
        ("[[rungs]]\npandas=3", "rungs 1, name: this is missing"),
        ('[rungs]\nname="a"', r"\[\[double\]\]"),
        ('[gate]\nshaer=0.5\n[[rungs]]\nname="a"', "gate: .*mean 'share'"),
        ('[gate]\nconfidence=1\n[[rungs]]\nname="a"', "confidence"),
        ('[gate]\nmetric="aimm"\n[[rungs]]\nname="a"', "mean 'aim'"),
        ("", "rungs: this is missing"),
        ("".join(f'[[rungs]]\nname="{number}"\n' for number in range(65)), "at most 64"),
    ],
)
def test_a_bad_ladder_is_refused_before_any_work(tiny, tmp_path, text, words):
    file = tmp_path / "steps.toml"
    file.write_text(text)
    with pytest.raises(UserError, match=rf"steps\.toml.*{words}"):
        resolve(tiny(), ladder=file)


@pytest.mark.parametrize(("threshold", "kinds"), [(-1e6, ["unlock"] * 2), (1e6, ["held"])])
def test_a_run_says_what_its_gates_did_and_pays_for_them(tiny, tmp_path, threshold, kinds):
    gate = {"threshold": threshold, "episodes": 2}
    progress = train(tiny(ladder={"rungs": RUNGS, "gate": gate}), out=tmp_path)
    assert [event["kind"] for event in progress.events] == kinds
    assert progress.steps == 8 * 16 + len(kinds) * 2 * 1200
