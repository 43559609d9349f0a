import json
from pathlib import Path

import pytest
import torch

from tutelage.arena.errors import UserError
from tutelage.arena.registry import make_world
from tutelage.arena.seeds import Purpose
from tutelage.tools.report.receipts import moves_text
from tutelage.training.evaluation import evaluate
from tutelage.training.receipts import read_receipts
from tutelage.training.replay import replay
from tutelage.training.swapping import twins

FILE = Path("receipts.json")


@pytest.fixture(autouse=True)
def _in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("player", "env", "swap"),
    [
        ("honest", None, False),
        ("honest", None, True),
        ("random", "GridHome-v0", True),
        ("random", "ConceptWorld-v0", False),
        ("random", "CartPole-v1", False),
        ("random", "Pendulum-v1", False),
    ],
)
def test_receipts_replay_and_add_up_to_the_evaluation(player, env, swap):
    result = evaluate(player, env, episodes=3, receipts=FILE, swap_sides=swap)
    receipts = read_receipts(FILE)
    assert replay(receipts) == {}
    assert sum(len(each.commands) for each in receipts.episodes) == result.transitions
    assert len(moves_text(receipts, 1).splitlines()) == len(receipts.episodes[0].rewards) + 2
    if env:
        assert sum(sum(e.rewards) for e in receipts.episodes) / 3 == pytest.approx(result.score)


def edited(change):
    evaluate("expert", "ThreeByThree-v0", episodes=2, receipts=FILE)
    data = json.loads(FILE.read_text())
    change(data, data["episodes"][1])
    FILE.write_text(json.dumps(data))
    return read_receipts(FILE)


def drop_last_move(_, episode):
    for key in ("commands", "rewards", "states"):
        episode[key].pop()


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda _, e: e["rewards"].__setitem__(1, 5), "move 2 has reward 5"),
        (lambda _, e: e["commands"].__setitem__(0, [0]), "move 2 has state"),
        (lambda _, e: e.update(ending="time limit"), "does not end as written"),
        (drop_last_move, "does not end as written"),
    ],
)
def test_a_changed_receipt_is_found(change, fault):
    faults = replay(edited(change))
    assert list(faults) == [2]
    assert fault in faults[2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, e: e["commands"].__setitem__(0, [9]), "not one of 0 to 3"),
        (lambda _, e: e["commands"].__setitem__(0, [1, 1]), "damaged"),
        (lambda _, e: e["rewards"].pop(), "differ in number"),
        (lambda data, _: data.update(version="0"), "version"),
        (lambda data, _: data.update(env="unread.py:make"), "--trust"),
    ],
)
def test_unplayable_receipts_are_refused(change, message):
    with pytest.raises(UserError, match=message):
        replay(edited(change))


def test_receipts_overwrite_nothing():
    FILE.write_text("mine")
    with pytest.raises(UserError, match="nothing is overwritten"):
        evaluate("still", episodes=1, receipts=FILE)
    assert FILE.read_text() == "mine"


def test_openings_are_counted_by_game_and_share_no_episode():
    def seeds(name, **options):
        result = evaluate("random", "GridHome-v0", episodes=5, receipts=Path(name), **options)
        return result.openings, {each.seed for each in read_receipts(name).episodes}

    ordinary = seeds("a")
    first, second = seeds("b", purpose=Purpose.RESERVED), seeds("c", purpose=Purpose.RESERVED)
    assert (ordinary[0], first[0], second[0]) == (None, 1, 2)
    assert first[1] == second[1]
    assert not first[1] & ordinary[1]
    assert evaluate("random", "TrapGrid-v0", episodes=1, purpose=Purpose.RESERVED).openings == 1


def test_swapped_sides_defeat_a_player_that_knows_the_old_rules():
    assert evaluate("expert", "ThreeByThree-v0", episodes=1).score == 7
    assert evaluate("expert", "ThreeByThree-v0", episodes=1, swap_sides=True).score == -24
    with pytest.raises(UserError, match="cannot be swapped"):
        evaluate("random", "Crawler-v0", episodes=1, swap_sides=True)


def test_the_arena_mirrors_strides_and_rolls():
    spec = make_world("Panda-v0", 1).spec
    twin = dict(zip(spec.actions.names, [spec.actions.names[i] for i in twins(spec)], strict=True))
    assert (twin["hold"], twin["stride_ahead"]) == ("hold", "stride_ahead")
    assert (twin["stride_left"], twin["roll_ahead_right"]) == ("stride_right", "roll_ahead_left")


def test_a_student_is_scored_on_one_thread_and_the_users_setting_comes_back():
    seen = set()

    def bot(observation):
        seen.add(torch.get_num_threads())
        return 0

    torch.set_num_threads(2)
    try:
        evaluate(bot, "CartPole-v1", episodes=1)
        assert (seen, torch.get_num_threads()) == ({1}, 2)
    finally:
        torch.set_num_threads(1)
