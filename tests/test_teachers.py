"""The arena's teachers: their shape, and that the honest one cannot cheat."""

import inspect

import numpy as np
import pytest

from tutelage.arena.panda.rules import HOLD
from tutelage.arena.panda.state import Mode
from tutelage.arena.panda.world import PandaWorld
from tutelage.arena.seeds import Purpose
from tutelage.arena.world import Start
from tutelage.teachers.baselines import Random
from tutelage.teachers.honest import Honest
from tutelage.training.episodes import Quota, fresh_starts
from tutelage.training.evaluation import evaluate
from tutelage.training.rollout import Record, Rollout


def test_the_game_has_the_right_shape():
    expert, honest, still, random = (
        evaluate(player, episodes=1024, seed=2024)
        for player in ("expert", "honest", "still", "random")
    )
    assert 0.80 <= expert.figures["hold_share"] <= 0.95
    assert expert.figures["aim"] >= 0.90
    assert honest.score - still.score >= 0.45 * (expert.score - still.score)
    assert expert.score >= 330 and honest.score >= 150
    assert random.score < still.score < 0


@pytest.mark.parametrize("teacher_share", [1.0, 0.7])
def test_recorded_observations_alone_reproduce_every_decision(teacher_share):
    """Also while somebody else is playing, and across the start of an episode."""
    games, steps = 8, 1400
    world = PandaWorld(games)
    starts = fresh_starts(0, Purpose.EVALUATION, 2 * games)
    rollout = Rollout(world, Random(world), Quota(world, starts), Honest(games))
    record, rng = Record(world, steps), np.random.default_rng(0)
    for row in range(steps):
        rollout.step(record, row, rng.random(games) < teacher_share)
    del world, rollout
    assert len(np.unique(record.label)) > 10
    # The first episodes and the second, each by a teacher that has seen nothing else.
    for rows in (range(1200), range(1200, steps)):
        replayer = Honest(games)
        replayer.begin(np.arange(games), np.zeros(games, np.int64))
        for row in rows:
            decision = replayer.decide(record.observation[row], record.action[row - 1])
            assert (decision == record.label[row]).all()


def test_the_honest_teacher_is_given_nothing_to_cheat_with():
    assert list(inspect.signature(Honest.decide).parameters)[1:] == ["observation", "last_action"]
    assert not any(isinstance(value, PandaWorld) for value in vars(Honest(1)).values())


def test_twins_that_differ_only_in_whether_he_saw_the_impact():
    """A panda lies 400 px ahead: asleep, floored before he looked, or floored as he looked."""
    world, teacher = PandaWorld(3), Honest(3)
    situation = {"width": 1920, "height": 1080, "pandas": 1, "fences": 0}
    world.reset(np.arange(3), [Start(0, situation)] * 3)
    games, panda = world.games, world.pandas[:, 0]
    games["x"], games["y"], games["heading"], games["next_incident"] = 960, 540, 6, 10**6
    panda["x"], panda["y"], panda["left"] = 960, 140, 80
    panda["mode"], panda["age"] = (Mode.SLEEPING, Mode.FLOORED, Mode.FLOORED), (5, 5, -1)
    teacher.begin(np.arange(3), np.zeros(3, np.int64))
    action, watching = np.full((3, 1), HOLD), np.zeros(3, int)
    for step in range(40):
        world.step(action)
        if step == 2:
            assert (world.observation == world.observation[0]).all()
        wanted = teacher.decide(world.observation, action)
        assert wanted[0] == wanted[1]
        action = wanted.copy() if step >= 2 else action
        near = np.hypot(games["x"] - 960, games["y"] - 140) <= 180
        watching += near & (action[:, 0] == HOLD)
    assert watching[0] >= 20 and watching[2] == 0
