import os
import socket

import numpy as np
import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.files import locked
from tutelage.training.processes import trials
from tutelage.training.processes.trials import Trial, run_trials


def drawings(count):
    def draw(seed):  # nested, so that it travels by value
        return {"draw": np.random.default_rng(seed).random(2), "process": os.getpid()}

    return [Trial(str(seed), draw, (seed,)) for seed in range(count)]


def draws(finished):
    return [each.values["draw"] for each in finished]


def test_processes_give_the_same_results_in_order(tmp_path):
    alone = run_trials(drawings(6), tmp_path / "one", workers=1)
    shared = run_trials(drawings(6), tmp_path / "two", workers=2)
    assert draws(alone) == draws(shared)
    assert os.getpid() not in {each.values["process"] for each in shared}


def test_an_interrupted_batch_resumes_and_mends_damaged_files(tmp_path):
    calls = []

    def work(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"number": number}

    batch = [Trial(str(number), work, (number,)) for number in range(4)]
    with pytest.raises(KeyboardInterrupt):
        run_trials(batch, tmp_path, workers=1)
    assert [each.values["number"] for each in run_trials(batch, tmp_path, workers=1)] == [
        0,
        1,
        2,
        3,
    ]
    assert calls == [0, 1, 2, 2, 3]
    next(tmp_path.glob("*.json")).write_text("{")
    assert not any(each.error for each in run_trials(batch, tmp_path, workers=1))
    assert len(calls) == 6


def test_failures_are_returned_and_tried_again(tmp_path):
    batch = [Trial("a", lambda: 1 / 0, ()), Trial("b", lambda: {"score": np.nan}, ())]
    divided, diverged = run_trials(batch, tmp_path, workers=1)
    assert "ZeroDivisionError" in divided.error
    assert diverged.error
    assert run_trials([Trial("a", lambda: {"x": 1}, ())], tmp_path, workers=1)[0].values == {"x": 1}


def test_a_folder_in_use_or_unwritable_is_refused(tmp_path):
    with locked(tmp_path), pytest.raises(UserError, match="Another process"):
        run_trials(drawings(1), tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        run_trials(drawings(1), tmp_path / "file" / "trials")


@pytest.mark.parametrize("address", ["", "8786", "tcp://"])
def test_a_malformed_address_is_refused_before_connecting(tmp_path, address, monkeypatch):
    monkeypatch.delattr(trials, "_on_cluster")
    with pytest.raises(UserError, match="HOST:PORT"):
        run_trials(drawings(1), tmp_path, cluster=address)


def test_a_silent_scheduler_is_a_user_error(tmp_path, monkeypatch):
    monkeypatch.setattr(trials, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="No Dask scheduler"):
            run_trials(drawings(1), tmp_path, cluster=f"127.0.0.1:{ours.getsockname()[1]}")


def test_a_local_worker_that_dies_is_a_user_error(tmp_path):
    with pytest.raises(UserError, match="Finished trials are kept"):
        run_trials([*drawings(1), Trial("dies", os._exit, (1,))], tmp_path, workers=2)
