"""A run that is stopped and resumed ends as one that was left alone, bit for bit."""

import runpy
import shutil
import signal
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tutelage.training import loop
from tutelage.training.train import Interrupted, resume, train

KILLS = runpy.run_path(str(Path(__file__).parents[1] / "examples/benchmarks/kills.py"))
carry_on, ending = KILLS["carry_on"], KILLS["ending"]


def stop_at(share, how=lambda: signal.raise_signal(signal.SIGINT)):
    pending = [how]

    def report(progress):
        if pending and progress.steps >= share * progress.budget:
            pending.pop()()

    return report


def crash():
    raise ZeroDivisionError


# Starting a second worker takes seconds, so most of that is left to the script.
@pytest.mark.parametrize("case", [case for case in KILLS["CASES"] if case != "qnet-two"])
def test_resuming_is_exact(case, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "has_fast_bfloat16", lambda: True)  # slow will do
    carry_on(case, tmp_path / "alone")
    for share in (0.7,) if case.endswith("two") else (0.1, 0.3, 0.5, 0.7, 0.82):
        with pytest.raises(Interrupted, match="tutelage resume"):
            carry_on(case, tmp_path / "stopped", stop_at(share))
    assert carry_on(case, tmp_path / "stopped").finished
    assert ending(tmp_path / "stopped") == ending(tmp_path / "alone")


def test_work_past_the_checkpoint_is_redone_and_tensorboard_steps_only_rise(tiny, tmp_path):
    alone, run = tmp_path / "alone", tmp_path / "run"
    train(tiny(), out=alone)
    with pytest.raises(ZeroDivisionError):  # before any checkpoint
        train(tiny(), out=run, report=stop_at(0.2, crash))
    with pytest.raises(Interrupted):
        resume(run, report=stop_at(0.4))
    with pytest.raises(ZeroDivisionError):
        resume(run, report=stop_at(0.8, crash))
    resume(run)
    assert ending(run) == ending(alone)
    events = EventAccumulator(str(run), purge_orphaned_data=False).Reload()
    assert [event.step for event in events.Scalars("loss/imitation")] == [*range(128, 1025, 128)]


def test_checkpoints_follow_the_clock(tiny, tmp_path, monkeypatch):
    assert loop.CHECKPOINT_SECONDS < 30
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(ZeroDivisionError):
        train(tiny(), out=tmp_path, report=stop_at(0.5, crash))
    steps = []
    resume(tmp_path, report=lambda progress: steps.append(progress.steps))
    assert steps[0] == 512 + 128


def test_a_run_can_be_moved_or_copied_and_resumed_once_finished(tiny, tmp_path):
    train(tiny(), out=tmp_path / "alone")
    with pytest.raises(Interrupted):
        train(tiny(), out=tmp_path / "run", report=stop_at(0.5))
    copied = shutil.copytree(tmp_path / "run", tmp_path / "копия 1")
    moved = (tmp_path / "run").rename(tmp_path / "パンダ's run")
    for run in (copied, moved, moved):
        assert resume(run).steps == 1024
        assert ending(run) == ending(tmp_path / "alone")


def test_a_game_that_cannot_be_saved_resumes_at_fresh_episodes(tiny, tmp_path, caplog):
    table = tiny(
        env="CartPole-v1", teacher="none", phases=[{"objective": "reinforce", "steps": 512}]
    )
    with pytest.raises(Interrupted):
        train(table, out=tmp_path, report=stop_at(0.5))
    assert resume(tmp_path).steps == 512
    assert "fresh episodes" in caplog.text


def test_a_bfloat16_run_goes_on_where_there_is_none(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(loop, "has_fast_bfloat16", lambda: True)
    with pytest.raises(Interrupted):
        carry_on("hand-off", tmp_path, stop_at(0.3))
    monkeypatch.setattr(loop, "has_fast_bfloat16", lambda: False)
    assert resume(tmp_path).finished
    assert "using float32" in caplog.text
