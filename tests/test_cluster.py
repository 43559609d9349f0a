import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tutelage.arena.errors import UserError
from tutelage.training.compare import compare
from tutelage.training.processes.trials import Trial, run_trials
from tutelage.training.studies.runner import run_study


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


def test_a_cluster_matches_local_results_and_survives_losses(tmp_path, cluster, monkeypatch):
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

    def square(number):  # nested, so that it travels by value
        time.sleep(0.1)
        return {"square": number**2, "process": os.getpid()}

    batch = [Trial(str(number), square, (number,)) for number in range(12)]
    survived = run_trials(batch, tmp_path / "survived", cluster=address, progress=lose_a_worker)
    assert [each.values["square"] for each in survived] == [number**2 for number in range(12)]
    assert len({each.values["process"] for each in survived}) == 2
    assert workers[0].poll() is not None

    # The user's files are gone before the first trial starts, as they are on another machine.
    game = tmp_path / "project"
    game.mkdir()
    (game / "far_rules.py").write_text(
        "NAME = 'CartPole-v1'\ndef push(seen): return int(seen[3] > 0)"
    )
    (game / "far_game.py").write_text(
        "import gymnasium\nimport far_rules\ndef make(): return gymnasium.make(far_rules.NAME)"
    )
    recipe = {
        "format": 1,
        "student": {"encoder": [8], "memory": 4},
        "learning": {"games": 4, "window": 8},
        "watching": {"evaluations": 2, "episodes": 2, "probes": False},
        "phases": [{"objective": "imitate", "steps": 96}],
    }
    options = {"env": f"{game}/far_game.py:make", "teacher": f"{game}/far_rules.py:push"}
    options |= {"seeds": 2, "episodes": 2}
    here = compare({"tiny": recipe}, tmp_path / "here", workers=1, **options)
    there = compare(
        {"tiny": recipe},
        tmp_path / "there",
        cluster=address,
        progress=lambda *_: shutil.rmtree(game, ignore_errors=True),
        **options,
    )
    assert not there["failures"]
    assert (there["curve"], there["measures"]) == (here["curve"], here["measures"])
    students = [
        Path(result["arms"][0]["seeds"][0]["run"], "student.safetensors").read_bytes()
        for result in (here, there)
    ]
    assert students[0] == students[1]

    def lose_the_scheduler(finished, total):
        if finished == 2:
            scheduler.kill()

    monkeypatch.setattr("tutelage.training.processes.trials.CONNECT_SECONDS", 3)
    with pytest.raises(UserError, match="Finished trials are kept"):
        run_trials(batch, tmp_path / "cut", cluster=address, progress=lose_the_scheduler)
    resumed = run_trials(batch, tmp_path / "cut", workers=1)
    assert {each.values["process"] for each in resumed} == {workers[1].pid, os.getpid()}
