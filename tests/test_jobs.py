import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from filelock import FileLock

from tutelage.arena.errors import UserError
from tutelage.training import jobs
from tutelage.training.jobs import Job, run_jobs
from tutelage.training.studies.runner import run_study


def drawing_jobs(count, pause=0.0):
    def draw(seed):  # nested, so that it travels by value
        time.sleep(pause)
        return {"draw": np.random.default_rng(seed).random(2), "process": os.getpid()}

    return [Job(str(seed), draw, (seed,)) for seed in range(count)]


def draws(finished):
    return [each.values["draw"] for each in finished]


def test_processes_give_the_same_results_in_order(tmp_path):
    alone = run_jobs(drawing_jobs(6), tmp_path / "one", workers=1)
    shared = run_jobs(drawing_jobs(6), tmp_path / "two", workers=2)
    assert draws(alone) == draws(shared)
    assert os.getpid() not in {each.values["process"] for each in shared}


def test_an_interrupted_batch_resumes_and_mends_damaged_files(tmp_path):
    calls = []

    def work(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise KeyboardInterrupt
        return {"number": number}

    batch = [Job(str(number), work, (number,)) for number in range(4)]
    with pytest.raises(KeyboardInterrupt):
        run_jobs(batch, tmp_path, workers=1)
    assert [each.values["number"] for each in run_jobs(batch, tmp_path, workers=1)] == [0, 1, 2, 3]
    assert calls == [0, 1, 2, 2, 3]
    next(tmp_path.glob("*.json")).write_text("{")
    assert not any(each.error for each in run_jobs(batch, tmp_path, workers=1))
    assert len(calls) == 6


def test_failures_are_returned_and_tried_again(tmp_path):
    batch = [Job("a", lambda: 1 / 0, ()), Job("b", lambda: {"score": np.nan}, ())]
    divided, diverged = run_jobs(batch, tmp_path, workers=1)
    assert "ZeroDivisionError" in divided.error
    assert diverged.error
    assert run_jobs([Job("a", lambda: {"x": 1}, ())], tmp_path, workers=1)[0].values == {"x": 1}


def test_a_folder_in_use_or_unwritable_is_refused(tmp_path):
    with FileLock(tmp_path / "lock"), pytest.raises(UserError, match="Another command"):
        run_jobs(drawing_jobs(1), tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="Cannot write"):
        run_jobs(drawing_jobs(1), tmp_path / "file" / "trials")


@pytest.mark.parametrize("address", ["", "8786", "tcp://"])
def test_a_malformed_address_is_refused_before_connecting(tmp_path, address, monkeypatch):
    monkeypatch.delattr(jobs, "_on_cluster")
    with pytest.raises(UserError, match="HOST:PORT"):
        run_jobs(drawing_jobs(1), tmp_path, cluster=address)


def test_a_silent_scheduler_is_a_user_error(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="No Dask scheduler"):
            run_jobs(drawing_jobs(1), tmp_path, cluster=f"127.0.0.1:{ours.getsockname()[1]}")


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and process, and two workers, each in a folder of its own."""
    # Dask serves HTTP even with no dashboard, on every interface unless it is given one.
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = []

    def start(*arguments):
        folder = tmp_path / f"machine{len(processes)}"
        folder.mkdir()
        command = [sys.executable, "-m", "dask", *arguments, *loopback]
        processes.append(subprocess.Popen(command, cwd=folder))

    try:
        card = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", str(card))
        while not (card.exists() and card.read_text().rstrip().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(card.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--no-nanny", "--nthreads", "1", "--local-directory", ".")
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[0], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_matches_local_results_and_survives_losses(tmp_path, cluster):
    address, scheduler, workers = cluster
    listening = {
        connection.laddr.ip
        for process in (scheduler, *workers)
        for connection in psutil.Process(process.pid).net_connections()
        if connection.status == psutil.CONN_LISTEN
    }
    assert listening == {"127.0.0.1"}

    remote = run_study("concepts", tmp_path / "remote", quick=True, cluster=address)
    local = run_study("concepts", tmp_path / "local", quick=True, workers=1)
    assert (remote["measures"], remote["claims"]) == (local["measures"], local["claims"])

    def lose_a_worker(finished, total):
        if finished == 4:
            workers[0].kill()

    expected = draws(run_jobs(drawing_jobs(12), tmp_path / "expected", workers=1))
    batch = drawing_jobs(12, pause=0.1)
    survived = run_jobs(batch, tmp_path / "survived", cluster=address, progress=lose_a_worker)
    assert draws(survived) == expected
    assert len({each.values["process"] for each in survived}) == 2
    assert workers[0].poll() is not None
