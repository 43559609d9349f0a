"""Teams of real processes: our own workers, the command line and `torchrun`, all on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
import tomli_w
import torch

from tutelage.arena.errors import UserError
from tutelage.arena.files import locked
from tutelage.training import loop
from tutelage.training.processes import launch, spares, worker
from tutelage.training.storage.runs import CHECKPOINT, STUDENT, command
from tutelage.training.train import resume, train

TUTELAGE = [sys.executable, "-m", "tutelage.tools"]
posix = pytest.mark.skipif(os.name == "nt", reason="It needs process groups.")


def workers_of(process):
    children = process.children(recursive=True)
    return [child for child in children if alive(child) and worker.__file__ in child.cmdline()]


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def listening(process):
    addresses = set()
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            addresses |= {c.laddr for c in member.net_connections() if c.status == "LISTEN"}
    return addresses


@contextmanager
def started(arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(arguments, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in (*process.children(recursive=True), process):
                    member.kill()


def test_three_members_talk_and_a_workers_mistake_reaches_the_user():
    def task(team):
        total = team.add_up(torch.tensor([team.rank + 1.0])).item()
        dealt = team.deal([{"card": card} for card in "abc"])["card"]
        heard = team.gather({"total": total, "card": dealt})
        if team.rank == 2:
            raise UserError("Only the last one fails.")
        return heard

    with pytest.raises(UserError, match="Only the last one"), launch.local_team(3, task) as team:
        assert task(team) == [{"total": 6, "card": card} for card in "abc"]
        team.totals(1)
    assert not workers_of(psutil.Process())


@pytest.mark.parametrize("workers", [1, 2])
def test_spare_workers_are_hired_or_dismissed(tiny, tmp_path, monkeypatch, workers):
    monkeypatch.setattr(spares, "cores", lambda: 3)
    during = []
    with spares.head_start(None):
        wait_for(lambda: len(workers_of(psutil.Process())) == 2)
        early = workers_of(psutil.Process())
        report = lambda _: during.append(workers_of(psutil.Process()))  # noqa: E731
        train(tiny(), workers=workers, out=tmp_path, report=report)
    assert len(during[0]) == workers - 1 and set(during[0]) <= set(early)
    assert not workers_of(psutil.Process())


def test_a_worker_that_dies_at_start_up_is_noticed(tiny, tmp_path, monkeypatch):
    (tmp_path / "dies.py").write_text("raise SystemExit(1)")
    monkeypatch.setattr(worker, "__file__", str(tmp_path / "dies.py"))
    with pytest.raises(UserError, match="A worker process died"):
        train(tiny(), workers=2, out=tmp_path / "run")


def test_a_worker_that_dies_later_leaves_a_checkpoint(tiny, tmp_path, monkeypatch):
    def kill(_progress):
        for member in workers_of(psutil.Process()):
            member.kill()

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    with pytest.raises(UserError, match=r"worker process died.\nThe last checkpoint is intact"):
        train(tiny(), workers=2, out=tmp_path, report=kill)
    assert not workers_of(psutil.Process()) and (tmp_path / CHECKPOINT).exists()


def test_a_teacher_that_cannot_be_sent_to_a_worker_is_refused(tiny, tmp_path):
    lock = threading.Lock()
    with pytest.raises(UserError, match="one worker"):
        train(
            tiny(), env="CartPole-v1", teacher=lambda _: int(lock.locked()), workers=2, out=tmp_path
        )


@posix
def test_ctrl_c_saves_and_a_killed_leader_leaves_no_worker_and_no_lock(tiny, tmp_path):
    recipe, run = tmp_path / "recipe.toml", tmp_path / "my run"
    recipe.write_text(tomli_w.dumps(tiny()))
    choices = ["--steps", "1B", "--workers", "2", "--out", run]
    with started([*TUTELAGE, "train", recipe, *choices]) as leader:
        wait_for(lambda: (run / STUDENT).exists() or leader.poll() is not None)
        (member,) = workers_of(leader)
        assert {address.ip for address in listening(leader)} == {"127.0.0.1"}
        with pytest.raises(UserError, match="Another process"):
            resume(run)
        os.killpg(leader.pid, signal.SIGINT)
        errors = leader.communicate()[1]
    assert leader.returncode == 130 and not alive(member)
    assert command("resume", run) in errors and "Traceback" not in errors
    with started([*TUTELAGE, "resume", run]) as leader:
        wait_for(lambda: workers_of(leader) or leader.poll() is not None)
        (member,) = workers_of(leader)
        leader.kill()
    wait_for(lambda: not alive(member))
    with locked(run):
        assert (run / CHECKPOINT).exists()


@posix
def test_torchrun_gives_the_same_student_as_local_workers(tiny, tmp_path):
    table = tiny(env="ThreeByThree-v0")
    (tmp_path / "recipe.toml").write_text(tomli_w.dumps(table))
    train(table, workers=2, out=tmp_path / "local")
    # torchrun's usual store listens on every interface. With these settings it has none.
    environment = os.environ | {"TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1"}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--rdzv-backend", "c10d", "--rdzv-conf", "store_type=file"]
    torchrun += ["--rdzv-endpoint", tmp_path / "store", "--local-addr", "127.0.0.1"]
    arguments = [*torchrun, *TUTELAGE[1:], "train", "recipe.toml", "--out", "launched", "--json"]
    addresses = set()
    with started(arguments, env=environment, cwd=tmp_path) as agent:
        wait_for(lambda: addresses.update(listening(agent)) or agent.poll() is not None)
        output, errors = agent.communicate()
    assert agent.returncode == 0, errors
    assert json.loads(output)["steps"] == 1024
    assert {address.ip for address in addresses} == {"127.0.0.1"}
    local, launched = ((tmp_path / run / STUDENT).read_bytes() for run in ("local", "launched"))
    assert local == launched


@pytest.mark.parametrize("one_machine", [True, False])
def test_every_member_gets_the_sum(one_machine):
    def task(team):
        team._one_machine = one_machine
        total = team.add_up(torch.full((300_000,), 10.0**team.rank))
        return team.gather({"sums": total.unique().tolist()})

    with launch.local_team(3, task) as team:
        assert task(team) == [{"sums": [111]}] * 3
