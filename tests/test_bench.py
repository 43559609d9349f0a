"""The benchmark's plumbing. Nothing here depends on how fast anything is."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tutelage.arena.errors import UserError
from tutelage.arena.panda.world import SPEC
from tutelage.tools.bench import as_dict, bench, learning, peer
from tutelage.tools.bench.timing import WINDOW, pace, ppo_recipe
from tutelage.tools.cli import build_app
from tutelage.training.learning.model import Model
from tutelage.training.recipes.recipe import Recipe


def test_the_figures_that_scripts_read_are_there(monkeypatch):
    def small(width, steps, batch):
        return ppo_recipe(width, steps, 8, batch)

    for name, value in {"ppo_recipe": small, "GAMES": 8, "_ROUND": 8 * WINDOW}.items():
        monkeypatch.setattr(learning, name, value)
    monkeypatch.setattr(learning, "BATCH", 4 * WINDOW)
    data = json.loads(json.dumps(as_dict(bench(quick=True)), allow_nan=False))
    ours, theirs = data["ppo_steps_per_second"], data["peer_steps_per_second"]
    assert data["sim_steps_per_second"] > 0 and set(ours) == {"64", "128"}
    assert data["ppo_over_peer"] == {width: ours[width] / theirs[width] for width in ours}


def test_a_part_can_be_picked_on_the_command_line():
    output = CliRunner().invoke(build_app(), ["bench", "sim", "--quick"]).stdout
    assert "Arena with sensor" in output and "PPO" not in output
    with pytest.raises(UserError, match="Did you mean 'ppo'"):
        bench(["pppo"])


def test_the_peer_gets_a_network_of_our_size():
    ours = Model(SPEC, Recipe.parse(ppo_recipe(64, 1), "The recipe"))
    theirs = peer._peer(64, 128, 128).policy
    sizes = [sum(weight.numel() for weight in model.parameters()) for model in (ours, theirs)]
    assert sizes[0] == sizes[1]


def test_the_peer_is_told_of_time_outs():
    arena = peer.Arena(2)
    arena.reset()
    steps = [arena.step(np.zeros(2, int)) for _ in range(1201)]
    assert [number for number, step in enumerate(steps, 1) if step[2].any()] == [1200]
    assert steps[1199][3][0]["TimeLimit.truncated"]


def test_the_pace_leaves_out_the_first_round_and_the_last(tmp_path):
    points = [{"steps": 100 * n, "seconds": s} for n, s in enumerate((9, 10, 11, 50), 1)]
    (tmp_path / "history.json").write_text(json.dumps({"points": points}))
    assert pace(tmp_path) == 100
