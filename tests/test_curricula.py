"""Drills, the self-coach, openings and lineages, each by itself."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutelage.arena.errors import UserError
from tutelage.arena.registry import make_world
from tutelage.arena.world import History, Start
from tutelage.curriculum.base import Outcome
from tutelage.curriculum.coach import Coach, CoachSettings
from tutelage.curriculum.drills import Drills, DrillSettings
from tutelage.curriculum.lineage import Lineage, LineageSettings
from tutelage.curriculum.memory import BestEpisodes
from tutelage.curriculum.opening import Opening, OpeningSettings
from tutelage.teachers.baselines import Random
from tutelage.training.episodes import play_episodes
from tutelage.training.storage.packing import pack, unpack
from tutelage.training.train import train

SOCCER, TRAP, PANDA = (make_world(name, 1) for name in ("SoccerGrid", "TrapGrid", "Panda"))
WHOLE = Start(0)


def episode(rewards, positions=None, start=WHOLE, terminated=True):
    steps = len(rewards)
    positions = np.array(positions or range(steps))
    moves = positions[:, None] % 4, np.array(rewards, np.float32), positions
    return Outcome(start, float(sum(rewards)), steps, terminated, *moves)


def chosen(curriculum, progress, count=300, start=WHOLE):
    rng = np.random.default_rng(0)
    return [curriculum.choose(start, progress, rng) for _ in range(count)]


def labels(curriculum, progress):
    return {start.label for start in chosen(curriculum, progress)}


def test_drills_come_in_blocks_or_mixed_and_then_stop():
    blocked = Drills(DrillSettings(order="blocked", share=1, until=0.4), SOCCER)
    assert [labels(blocked, at) for at in (0.19, 0.2, 0.4)] == [{"shooting"}, {"fetching"}, {""}]
    assert labels(Drills(DrillSettings(), SOCCER), 0) == {"shooting", "fetching", ""}


def test_a_drill_refines_the_situation_that_it_is_given():
    written = {"practice": [{"name": "x", "situation": {"rows": [0, 1]}}], "share": 1, "limit": 7}
    drills = Drills(DrillSettings.parse(written, "recipe"), SOCCER)
    (start,) = chosen(drills, 0, 1, Start(5, {"ball": "carried"}))
    assert start == Start(5, {"ball": "carried", "rows": [0, 1]}, limit=7, label="x")


@pytest.mark.parametrize(
    ("drill", "words"),
    [
        ("shoting", "Did you mean 'shooting'"),
        ({"name": "x", "situation": {"prize": 2}}, "drill 'x'.*unknown key"),
        ({"name": "x", "situation": {"rows": [9, 9]}}, "drill 'x'.*no free cell"),
    ],
)
def test_a_bad_drill_is_refused(drill, words):
    with pytest.raises(UserError, match=words):
        Drills(DrillSettings.parse({"practice": [drill]}, "recipe"), SOCCER)


@given(
    st.lists(st.tuples(st.integers(-2, 2), st.integers(1, 4)), max_size=12),
    st.sampled_from(["earliest", "shortest"]),
)
@settings(deadline=None, derandomize=True)
def test_the_memory_keeps_the_best(episodes, ties):
    memory = BestEpisodes(3, ties)
    for seed, (reward, steps) in enumerate(episodes):
        memory.offer(episode([0] * (steps - 1) + [reward], start=Start(seed)))
    ranks = [(-reward, steps * (ties == "shortest")) for reward, steps in episodes]
    best = sorted(range(len(episodes)), key=ranks.__getitem__)[:3]
    assert [kept.seed for kept in memory.episodes] == best


def test_fragments_and_the_teachers_play_are_not_remembered():
    memory, history = BestEpisodes(3), History(0, np.zeros((2, 1), np.int64))
    for start in (Start(0, history=history), Start(0, opening=1), Start(0, limit=1)):
        assert not memory.offer(episode([9], start=start, terminated=False))
    assert memory.offer(episode([9], start=Start(0, limit=5)))


def test_the_coach_draws_from_all_states_until_an_episode_stands_out():
    coach = Coach(CoachSettings(share=1, episodes=1), SOCCER)
    assert chosen(coach, 0, 1) == [WHOLE]
    coach.hear(episode([0, 0], [1, 2]))
    coach.hear(episode([0], [3]))
    assert {start.state for start in chosen(coach, 0)} == {1, 2, 3}
    coach.hear(episode([0] * 9 + [1], [7] * 9 + [8]))
    states = [start.state for start in chosen(coach, 0)]
    assert set(states) == {7, 8} and 120 < states.count(8) < 180
    assert labels(coach, 0.4) == {""}


def test_in_the_arena_the_coach_returns_to_the_very_moment():
    situation = next(iter(PANDA.drills.values()))
    (outcome,) = play_episodes(PANDA, Random(PANDA), [Start(3, situation)], True).outcomes
    coach = Coach(CoachSettings(share=1, limit=50), PANDA)
    coach.hear(outcome)
    restored = Coach(coach.settings, PANDA)
    restored.load_state(unpack(pack(coach.state())))
    (practice,) = chosen(restored, 0, 1)
    history = practice.history
    assert (history.watched, practice.limit) == (32, 50)

    def seen(start, actions):
        PANDA.reset(np.array([0]), [start])
        for action in actions:
            PANDA.step(action[None])
        return PANDA.observation.tolist()

    assert seen(practice, history.actions[-32:]) == seen(
        outcome.start, outcome.actions[: len(history.actions)]
    )


def test_a_users_teacher_sees_a_coached_episode_from_its_first_step(tiny, tmp_path):
    # This teacher fails if it misses the first sight of an apple.
    orchard = Path(__file__).parents[1] / "examples/orchard"
    recipe = tiny(coach={"share": 1, "until": 1, "watched": 1}, lineage={"lives": 2})
    game, teacher = f"{orchard}/game.py:make", f"{orchard}/bots.py:Honest"
    assert train(recipe, env=game, teacher=teacher, steps=3000, out=tmp_path / "run").finished


def test_openings_shrink_with_time_and_when_the_teacher_finishes_alone():
    opening = Opening(OpeningSettings(share=1), SOCCER)
    assert [chosen(opening, at, 1)[0].opening for at in (0, 0.25, 0.5)] == [50, 25, 0]
    for _ in range(30):
        opening.hear(episode([0] * 11, start=chosen(opening, 0, 1)[0]))
    assert chosen(opening, 0, 1)[0].opening == 10


def test_a_tables_advice_is_distinct_pairs_from_the_best_episode_on():
    lineage = Lineage(LineageSettings(cap=4), TRAP)
    lineage.hear(episode([0, 0, 1], [20, 21, 22]))
    lineage.hear(episode([0, 0, 0, 5], [30, 31, 30, 20]))
    assert lineage.pairs(TRAP.live_states, None).tolist() == [[30, 2], [31, 3], [20, 0], [21, 1]]
    lineage.begin_life()
    assert not len(lineage.pairs(TRAP.live_states, None))


def test_a_networks_advice_leads_up_to_the_biggest_rewards_within_the_cap():
    rewards = [0] * 100
    rewards[29], rewards[59], rewards[60], rewards[64], rewards[90] = 2, 3, 2.5, 1, -4
    lineage = Lineage(LineageSettings(cap=22, sequence=10), PANDA)
    lineage.hear(episode(rewards))
    histories = [start.history for start in lineage.sequences(None)]
    assert [(len(each.actions), each.watched) for each in histories] == [
        (60, 10),
        (30, 10),
        (65, 2),
    ]


@pytest.mark.parametrize(("inherit", "amount"), [("random", 100), ("nothing", 0), ("weights", 0)])
def test_the_controls_pass_on_nothing_that_was_learned(inherit, amount):
    lineage, rng = Lineage(LineageSettings(inherit=inherit), TRAP), np.random.default_rng(0)
    lineage.hear(episode([5], [0]))
    pairs = lineage.pairs(TRAP.live_states, rng)
    assert len(np.unique(pairs, axis=0)) == amount and np.isin(pairs[:, 0], TRAP.live_states).all()
    assert sum(start.history.watched for start in lineage.sequences(rng)) == amount


def test_plasticity_halves_with_age_and_returns_at_birth():
    lineage = Lineage(LineageSettings(lives=2, half_life=0.5), TRAP)
    lineage.begin_life()
    assert (lineage.plasticity(0.25), lineage.birth_due(0.49)) == (0.5, False)
    assert lineage.birth_due(0.5)
    lineage.begin_life()
    assert (lineage.plasticity(0.5), lineage.birth_due(1)) == (1, False)
