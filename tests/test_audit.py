import json
import math

import gymnasium
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from tutelage.arena.errors import UserError
from tutelage.arena.panda.rules import ACTIONS
from tutelage.tools.cli import build_app
from tutelage.tools.report.audit import audit_text
from tutelage.training import audit as auditing
from tutelage.training.audit import audit
from tutelage.training.audit import guessers as audit_guessers
from tutelage.training.audit.questions import questions


@pytest.fixture(autouse=True)
def short_budget(monkeypatch):
    """By counts, with the clock out of the way."""
    monkeypatch.setattr(auditing, "_MOST_STEPS", 2**14)
    monkeypatch.setattr(audit_guessers, "_UPDATES", 100)


class Doors(gymnasium.Env):
    """Now and then a lamp lights, and one of two doors pays. Only the lamp can be seen."""

    observation_space = gymnasium.spaces.Discrete(2)
    action_space = gymnasium.spaces.Discrete(3)
    hold_actions = (0,)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.lit, self.door, self.time = 0, 1, 0
        return self.lit, {}

    def step(self, action):
        reward = float(self.lit and action == self.door)
        self.lit, self.door = int(self.np_random.random() < 0.15), self.np_random.integers(1, 3)
        self.time += 1
        return self.lit, reward, False, self.time == 64, {}


class OpenDoors(Doors):
    def true_state(self):
        return [self.door]


def peeks(lit, env):
    return env.unwrapped.door * lit


def looks_privileged(lit, env):
    return env.unwrapped.lit


def guesses(lit, env):
    return int(env.unwrapped.np_random.integers(1, 3)) * lit


@pytest.mark.parametrize("game", [Doors, OpenDoors])
def test_a_rare_hidden_choice_is_found_with_or_without_the_true_state(game):
    result = audit(peeks, game, seconds=3600)
    assert (result.verdict, result.hidden) == ("privileged", ["move"])
    verdicts = {(each.group, each.asks): each.verdict for each in result.findings}
    assert verdicts["move", "when"] == "learnable"
    assert verdicts["move", "which"] == "hidden"
    assert ("true_state()" in audit_text(result)) == (game is Doors)


@pytest.mark.parametrize("teacher", [looks_privileged, guesses])
def test_neither_reading_the_game_nor_tossing_a_coin_is_privilege(teacher):
    assert audit(teacher, OpenDoors, seconds=3600).verdict == "learnable"


def test_the_command_calls_the_expert_privileged(monkeypatch):
    monkeypatch.setattr(auditing, "_MOST_STEPS", 2**17)
    result = CliRunner().invoke(build_app(), ["audit", "expert", "--seconds", "3600", "--json"])
    assert json.loads(result.stdout)["verdict"] == "privileged"


def test_when_and_which_add_up_to_the_log_loss():
    scores, label = torch.randn(1, 1, 17), torch.tensor([[[3]]])
    asked = {(q.group, q.asks): float(q.loss) for q in questions(scores, label, ACTIONS)}
    whole = -float(scores.log_softmax(-1)[0, 0, 3])
    assert asked["move", "when"] + asked["move", "which"] == pytest.approx(whole, rel=1e-3)
    assert asked["dodge", "which"] == 0


@pytest.mark.parametrize("seconds", [0, math.nan, np.inf])
def test_impossible_times_are_refused(seconds):
    with pytest.raises(UserError, match="seconds"):
        audit("expert", seconds=seconds)
