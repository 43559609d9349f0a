"""Faults that are common in other RL code. Each test fails when its fault is put in.

Those of resuming are in test_resume.py, and filler steps in a loss in test_objectives.py.
"""

import functools
import os
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from tutelage.arena.kernel import source_key
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.registry import make_world
from tutelage.arena.seeds import Purpose, episode_seeds, stream
from tutelage.arena.world import ActionSpec, Player, Start, World, WorldSpec
from tutelage.students.store import read_student
from tutelage.teachers.baselines import Still
from tutelage.training.episodes import play_episodes
from tutelage.training.evaluation import evaluate
from tutelage.training.learning.collector import Collector
from tutelage.training.learning.course import Course
from tutelage.training.learning.model import Model, read
from tutelage.training.learning.network_trainer import NetworkTrainer
from tutelage.training.learning.trainer import Job
from tutelage.training.players import find_player
from tutelage.training.processes import launch
from tutelage.training.processes.team import Team
from tutelage.training.recipes.recipe import Recipe
from tutelage.training.train import train


class Clock(World):
    """It pays 1 a step, and shows the time in a buffer that it reuses. Game g lasts lengths[g]."""

    def __init__(self, *lengths, terminates=False, shown=True):
        super().__init__(WorldSpec("clock", "1", 1, ActionSpec((3,))), len(lengths))
        self.lengths, self.time, self.shown = np.array(lengths), np.zeros(len(lengths)), shown
        self.ends = self.terminated if terminates else self.truncated
        self.reward[:] = 1

    def _show(self):
        self.observation[:, 0] = self.time if self.shown else 1
        self.ends[:] = self.time >= self.lengths

    def reset(self, games, starts):
        self.time[games] = 0
        self._show()

    def step(self, actions):
        self.time += 1
        self._show()

    check_situation = state = load_state = render = lambda *_: None


class Counter(Player):
    """A teacher with memory: it answers with its own count of the episode's steps, modulo 3."""

    def __init__(self, games):
        self.count = np.zeros((games, 1), np.int64)

    def begin(self, games, seeds):
        self.count[games] = -1

    def decide(self, observation, last_action):
        self.count += 1
        return self.count % 3


def collector(world, table):
    recipe = Recipe.parse(table, "The recipe")
    torch.manual_seed(0)
    model = Model(world.spec, recipe)
    model.student.output.weight.data *= 100  # so that memory shows in the outputs
    return Collector(world, model, Course(recipe, world), Counter(world.size), recipe.learning)


@pytest.mark.parametrize(("terminates", "last"), [(False, 1 + 0.5 * 3), (True, 1)])
def test_a_time_out_bootstraps_from_the_final_observation(tiny, terminates, last):
    learning = {"window": 4, "discount": 0.5, "trace": 0, "reward_scale": 1}
    table = tiny(student={"encoder": [], "memory": 0}, learning=learning)
    collecting = collector(Clock(3, terminates=terminates), table)
    collecting.model.student.output.weight.data.fill_(1)  # the value is the time
    assert collecting.collect(None, True).target[:, 0].tolist() == [1.5, 2, last, 1.5]


@pytest.mark.parametrize("kind", ["recurrent", "qnet"])
def test_with_reward_one_a_step_the_value_is_one_over_one_minus_gamma(tiny, kind):
    table = tiny(
        teacher="none",
        student={"kind": kind, "memory": 0},
        learning={"window": 4, "discount": 0.8, "reward_scale": 1, "target_every": 1},
        phases=[{"objective": "reinforce", "steps": 2400, "learning_rate": [0.05, 0]}],
    )
    world = Clock(3, 3, shown=False)
    trainer = NetworkTrainer(Job(Recipe.parse(table, ""), None, "none"), world, Team())
    while trainer.steps < 2400:
        trainer.advance()
    assert trainer.collector.actor.values() == pytest.approx(5, abs=0.2)


def test_a_label_pairs_with_a_copy_of_the_observation_before_its_action(tiny):
    windows = collector(Clock(5), tiny(learning={"window": 7})).collect(None, False)
    assert windows.observation.flatten().tolist() == [0, 1, 2, 3, 4, 0, 1, 2]
    assert windows.label.flatten().tolist() == [0, 1, 2, 0, 1, 0, 1]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_filler_step_is_neither_live_nor_counted(tiny, mode):
    def make():
        games = [functools.partial(gymnasium.make, "CartPole-v1", steps) for steps in (3, 99)]
        return SyncVectorEnv(games, autoreset_mode=mode)

    collecting = collector(world := make_world(make, 2), tiny(learning={"window": 7}))
    collecting.rollout.teacher = None
    windows = collecting.collect(None, True)
    real = [1, 1, 1, 0, 1, 1, 1] if mode == AutoresetMode.NEXT_STEP else [1] * 7
    assert windows.live[:, 0].tolist() == windows.own[:, 0].tolist() == real
    figures = collecting.rollout.schedule.tally.figures(world)
    assert (figures["score"], figures["episode_steps"]) == (3, 3)


@pytest.mark.parametrize("teacher_share", [0, 0.5, 1])
def test_memory_is_cleared_at_an_episodes_start_and_nowhere_else(tiny, teacher_share):
    """The student sees every step, whoever acts, and the teacher's memory lasts as well."""
    collecting = collector(Clock(5, 8, 100), tiny(learning={"window": 4}))
    student, rng = collecting.model.student, np.random.default_rng(0)
    episode = student(torch.arange(21.0)[:, None, None], student.blank_memory(1)).value[:, 0]
    for _ in range(5):
        teacher_acts = rng.random((4, 3)) < teacher_share
        windows = collecting.collect(teacher_acts, True)
        time = windows.observation[:-1, :, 0].long()
        torch.testing.assert_close(collecting.values, episode[time])
        torch.testing.assert_close(read(student, windows, 4).value, episode[time])
        assert (windows.label[..., 0] == time % 3).all()
        assert (windows.action == windows.label)[teacher_acts].all()
        assert (windows.own.numpy() == ~teacher_acts).all()


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
def test_before_any_update_ppos_ratio_is_one(tiny, env):
    phases = [{"objective": "reinforce", "steps": 1000, "learning_rate": 0.03, "minibatch": 8}]
    job = Job(Recipe.parse(tiny(teacher="none", phases=phases), ""), env, "none")
    trainer = NetworkTrainer(job, make_world(env, 8), Team())
    assert all(trainer.advance()["learning/kl"] < 1e-10 for _ in range(5))


def test_the_normaliser_is_saved_in_the_student_and_frozen_in_play(tiny, tmp_path):
    phases = [{"objective": "reinforce", "steps": 512}]
    train(tiny(phases=phases), env="CartPole-v1", teacher="none", out=tmp_path)
    weights = read_student(tmp_path / "student.safetensors")[1]
    saved = {name: array for name, array in weights.items() if "normaliser" in name}
    assert saved["encoder.normaliser.count"] == 512
    assert saved["encoder.normaliser.mean"].any()
    assert (saved["encoder.normaliser.variance"] != 1).all()
    world = make_world("CartPole-v1", 2)
    player = find_player(tmp_path).make(world)
    play_episodes(world, player, [Start(0), Start(1)])
    assert all((player.network.get_buffer(name).numpy() == saved[name]).all() for name in saved)


def test_evaluation_gives_each_game_a_fixed_quota():
    world = Clock(1, 10)
    tally = play_episodes(world, Still(world), [Start(seed) for seed in range(6)]).tally
    assert sorted(tally.columns["steps"]) == [1, 1, 1, 10, 10, 10]


def test_neighbouring_seeds_ranks_and_purposes_share_no_stream():
    draws = [
        draw
        for seed in range(4)
        for purpose in Purpose
        for rank in range(3)
        for draw in stream(seed, purpose, rank).integers(2**62, size=50)
    ]
    assert len(set(draws)) == len(draws)
    alike = [set(episode_seeds(np.random.default_rng(0), purpose, 50)) for purpose in Purpose]
    assert len(set.union(*alike)) == 50 * len(Purpose)


def test_training_gating_development_and_evaluation_never_share_an_episode(
    tiny, tmp_path, monkeypatch
):
    played, reset = {}, PandaWorld.reset

    def watched(world, games, starts):
        played.setdefault(world.size, set()).update(start.seed for start in starts)
        reset(world, games, starts)

    monkeypatch.setattr(PandaWorld, "reset", watched)
    gate = {"threshold": 1e6, "episodes": 3}
    train(tiny(ladder={"rungs": [{"name": "a"}], "gate": gate}), out=tmp_path)
    evaluate(tmp_path, episodes=5)
    # Each purpose plays a batch of its own size.
    assert all(len(played[size]) >= size for size in (8, 3, 2, 5))
    assert len(set.union(*played.values())) == sum(map(len, played.values()))


@pytest.mark.parametrize("rules", ["rules.py", "rules/__init__.py"])
def test_the_kernel_cache_notices_a_change_in_another_file(tmp_path, rules):
    package = tmp_path / "game"
    (package / rules).parent.mkdir(parents=True)
    (package / "step.py").write_text(
        "from tutelage.arena.kernel import kernel\nfrom .rules import PRICE\n"
        "@kernel\ndef price():\n    return PRICE\n"
    )
    command = [sys.executable, "-B", "-c", "import game.step; print(game.step.price())"]
    environment = os.environ | {"TUTELAGE_CACHE": str(tmp_path / "cache")}
    for price in (1, 2):
        (package / rules).write_text(f"PRICE = {price}\n")
        assert int(subprocess.check_output(command, cwd=tmp_path, env=environment)) == price
    assert list(tmp_path.glob("cache/**/*.nbi")) and not list(package.rglob("*.nbi"))


@pytest.mark.parametrize(
    "line",
    ["from .rules import (\n    PRICE,\n)", "from . import other, rules", "  from .rules import X"],
)
def test_the_cache_key_follows_every_form_of_import(tmp_path, line):
    (tmp_path / "step.py").write_text(line)
    keys = set()
    for price in (1, 2):
        (tmp_path / "rules.py").write_text(f"PRICE = {price}")
        keys.add(source_key.__wrapped__(tmp_path / "step.py"))
    assert len(keys) == 2


def test_training_uses_one_thread_and_gives_the_others_back(tiny, tmp_path):
    before, during = torch.get_num_threads(), set()
    torch.set_num_threads(3)
    train(tiny(), out=tmp_path, report=lambda _: during.add(torch.get_num_threads()))
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (during, after) == ({1}, 3)


def test_workers_are_spawned_rather_than_forked(monkeypatch):
    monkeypatch.setattr(sys, "inherited", True, raising=False)

    def task(team):
        return team.gather({"inherited": hasattr(sys, "inherited")})

    with launch.local_team(2, task) as team:
        assert task(team) == [{"inherited": True}, {"inherited": False}]
