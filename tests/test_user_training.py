import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from tutelage.training.evaluation import evaluate
from tutelage.training.recipes import survey
from tutelage.training.recipes.resolve import resolve
from tutelage.training.train import train

VAULT = {"env": "examples/vault.py:Vault", "teacher": "examples/vault.py:peek", "workers": 1}
QUIET = {"watching": {"evaluations": 1, "probes": False}}


def test_the_default_abandons_a_cheat_and_keeps_the_rest_of_its_advice(tmp_path):
    train(QUIET, out=tmp_path / "default", steps="50k", **VAULT)
    train({**QUIET, "extends": "clone"}, out=tmp_path / "copy", steps="5k", **VAULT)
    assert evaluate(tmp_path / "default").score > 0.8
    assert evaluate(tmp_path / "copy", episodes=300).score < -0.3


class Recall(gym.Env):
    """Shows a cue, then pays for naming it two steps later. One wrong answer is always masked."""

    action_space = spaces.Discrete(3, start=-1)

    def __init__(self, picture=False):
        self.picture = picture
        self.observation_space = spaces.Box(0, 255, (24, 24, 3) if picture else (3, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cue, self.time = int(self.np_random.integers(3)), 0
        return self.show()

    def show(self):
        seen = np.zeros(self.observation_space.shape, np.uint8)
        if self.time == 0:
            seen[len(seen) // 3 * self.cue :][: len(seen) // 3] = 200 if self.picture else 2
        self.banned = (self.cue + self.np_random.integers(1, 3)) % 3
        return seen, {"action_mask": np.arange(3) != self.banned}

    def step(self, action):
        assert action + 1 != self.banned
        self.time += 1
        seen, info = self.show()
        return seen, float(self.time == 3 and action + 1 == self.cue), self.time == 3, False, info


@pytest.mark.parametrize("mode", [None, *AutoresetMode])
def test_masks_memory_and_images_learn_in_every_mode(mode, tmp_path):
    def env():
        return SyncVectorEnv([Recall] * 16, autoreset_mode=mode) if mode else Recall(picture=True)

    recipe = {**QUIET, "learning": {"games": 16, "window": 8}}
    train(recipe, out=tmp_path, env=env, teacher=lambda env: env.cue - 1, steps="5k", workers=1)
    assert evaluate(tmp_path, env, greedy=True).score == 1


def test_defaults_follow_reward_scale_and_speed_but_not_past_the_user(monkeypatch):
    def resolved(scale=1, recipe="default"):
        def env():
            return gym.wrappers.TransformReward(gym.make("Pendulum-v1"), lambda r: r * scale)

        return resolve(recipe, env=env).recipe

    usual, rich = resolved(), resolved(1000)
    assert rich.learning.reward_scale == pytest.approx(usual.learning.reward_scale / 1000)
    assert -1000 < usual.learning.initial_value < -300  # random play loses about 6 a step
    own = resolved(recipe={"learning": {"Discount": 0.5, "games": 6}}).learning
    assert (own.discount, own.games) == (0.5, 6)

    ticks = iter(range(10**6))
    monkeypatch.setattr(survey, "perf_counter", lambda: next(ticks) * 0.02)
    slow = resolved()
    assert slow.steps < usual.steps / 5
    assert slow.phases[0].epochs > usual.phases[0].epochs


def test_a_perfect_score_ends_a_run_unless_it_was_given_a_budget(tmp_path):
    def env():
        return gym.make("CartPole-v1", max_episode_steps=120)

    choices = {"env": env, "teacher": lambda seen: int(seen[2] + seen[3] > 0), "workers": 1}
    assert resolve(steps="1M", **choices).recipe.watching.enough is None
    recipe = {"watching": {"evaluations": 200, "episodes": 4, "probes": False}}
    done = train(recipe, out=tmp_path, **choices)
    assert done.finished and done.score == 120 and done.steps < done.budget / 4


def test_a_script_with_lambdas_and_no_main_guard_trains_on_two_workers(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import gymnasium\n"
        "from tutelage.training.train import train\n"
        "print('began')\n"
        "done = train(env=lambda: gymnasium.make('CartPole-v1'),\n"
        "             teacher=lambda seen: int(seen[2] + seen[3] > 0), steps='4k', workers=2)\n"
        "print(done.finished)\n"
    )
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stdout.split() == ["began", "True"], result.stderr


@pytest.mark.parametrize(
    ("recipe", "student", "taught"),
    [
        ("default", "qnet", True),
        ("default", "qnet", False),
        ("statue", None, True),
        ("long", None, True),
        ("lineage", None, False),
        ({"drills": {"practice": [{"name": "clear", "situation": {"fog": 0}}]}}, None, False),
        ({"coach": {}}, None, True),
    ],
)
def test_presets_and_curricula_run_on_a_users_game(recipe, student, taught, tmp_path):
    recipe = {"extends": recipe} if isinstance(recipe, str) else recipe
    done = train(
        {**recipe, "learning": {"games": 8}, "watching": {**QUIET["watching"], "episodes": 2}},
        out=tmp_path,
        env="examples/orchard/game.py:make",
        teacher="examples/orchard/bots.py:Honest" if taught else "none",
        student=student,
        steps=1500,
        workers=1,
    )
    assert done.finished and done.fitted_examples > done.steps
