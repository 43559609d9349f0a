"""Run folders: faults lose nothing, nothing is overwritten, and stored files are not trusted."""

import dataclasses
import errno
import json
import os
import pickle
import shlex
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from tutelage.arena.errors import UserError
from tutelage.arena.files import write_atomically
from tutelage.arena.panda.state import PANDA
from tutelage.students.store import read_student, save_student
from tutelage.training.evaluation import evaluate
from tutelage.training.storage.packing import pack, unpack
from tutelage.training.storage.runs import (
    CHECKPOINT,
    RECIPE,
    STUDENT,
    command,
    latest_run,
    locked,
    new_run,
)
from tutelage.training.train import Interrupted, resume, train

PHASES = [{"objective": "reinforce", "steps": 1024, "minibatch": 4}]
GAME = """
import pathlib, gymnasium
pathlib.Path(__file__).with_name("imported").touch()
def make():
    return gymnasium.make("CartPole-v1")
"""


def stop(_progress):
    signal.raise_signal(signal.SIGTERM)


@pytest.fixture(scope="module")
def half_done(tiny, tmp_path_factory):
    run = tmp_path_factory.mktemp("half")
    with pytest.raises(Interrupted):
        train(tiny(phases=PHASES), out=run, report=stop)
    return run


@pytest.fixture
def run(half_done, tmp_path):
    return shutil.copytree(half_done, tmp_path / "run")


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


@pytest.mark.parametrize("request_to_stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_gives_the_command(tiny, tmp_path, request_to_stop):
    before = signal.getsignal(request_to_stop)
    with pytest.raises(Interrupted) as stopped:
        train(tiny(), out=tmp_path, report=lambda _: signal.raise_signal(request_to_stop))
    assert command("resume", tmp_path) in str(stopped.value)
    assert (tmp_path / CHECKPOINT).exists() and signal.getsignal(request_to_stop) is before


@pytest.mark.skipif(os.name == "nt", reason="Another shell quotes in another way.")
@pytest.mark.parametrize("name", ["a b", "it's", "$(x); y", 'é "パンダ"', "--json"])
def test_a_printed_command_names_the_very_folder(name):
    *words, folder = shlex.split(command("resume", Path(name)))
    assert words == ["tutelage", "resume"] and not folder.startswith("-")
    assert Path(folder).absolute() == Path(name).absolute()


def test_a_full_disk_leaves_the_last_checkpoint(run, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    saved = (run / CHECKPOINT).read_bytes()
    with monkeypatch.context() as patch, pytest.raises(UserError, match=r"(?s)No space.*resume"):
        resume(run, report=lambda _: patch.setattr(os, "fsync", full))
    assert (run / CHECKPOINT).read_bytes() == saved and read_student(run / STUDENT)
    assert not list(run.glob("*.partial")) and resume(run).finished


def test_a_save_waits_for_a_reader_to_let_go(tmp_path, monkeypatch):
    replace, refusals = os.replace, [PermissionError()] * 2

    def as_on_windows(new, old):
        if refusals:
            raise refusals.pop()
        replace(new, old)

    monkeypatch.setattr(os, "replace", as_on_windows)
    write_atomically(tmp_path / "file", b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


def test_a_loss_that_is_not_finite_ends_the_run_and_can_be_mended(run, caplog):
    saved = (run / CHECKPOINT).read_bytes()
    edit(run / RECIPE, "reward_scale = 0.02", "reward_scale = 1e38")
    with pytest.raises(
        UserError, match=r"(?s)no longer finite.*checkpoint is intact.*recipe\.toml"
    ):
        resume(run)
    assert (run / CHECKPOINT).read_bytes() == saved
    edit(run / RECIPE, "reward_scale = 1e38", "reward_scale = 0.01")
    assert resume(run).finished
    assert "reward_scale was 0.02 at the checkpoint, and is 0.01" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("games = 8", "games = 1", "learning, games was 8"),
        ("memory = 8", "memory = 9", "student, memory was 8"),
        ("[machine]", "[coach]\n[machine]", "coach was None"),
        ("doubt = 0.0", "doubt = 1.0", "does not fit"),
        ("Panda-v0", "ThreeByThree-v0", "another game"),
        ("format = 7", "format = 8", "format 8.*Upgrade"),
    ],
)
def test_a_recipe_that_no_longer_fits_the_checkpoint_is_refused(run, old, new, words):
    saved = (run / CHECKPOINT).read_bytes()
    edit(run / RECIPE, old, new)
    with pytest.raises(UserError, match=words):
        resume(run)
    assert (run / CHECKPOINT).read_bytes() == saved


class Payload:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return Path.touch, (self.file,)


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "pickle", "swapped"])
def test_a_damaged_checkpoint_is_refused_and_kept(run, damage):
    content = (run / CHECKPOINT).read_bytes()
    damaged = {
        "empty": b"",
        "cut": content[:-9],
        "flipped": content[:-9] + bytes([content[-9] ^ 1]) + content[-8:],
        "pickle": pickle.dumps(Payload(run / "ran")),
        "swapped": (run / STUDENT).read_bytes(),
    }[damage]
    (run / CHECKPOINT).write_bytes(damaged)
    with pytest.raises(UserError, match="damaged"):
        resume(run)
    assert (run / CHECKPOINT).read_bytes() == damaged and not (run / "ran").exists()


def test_a_damaged_student_is_refused(run):
    file = run / STUDENT
    card, weights = read_student(file)
    for content in (b"", file.read_bytes()[:-9], pickle.dumps(Payload(run / "ran"))):
        file.write_bytes(content)
        with pytest.raises(UserError, match="damaged"):
            evaluate(run, episodes=2)
    for bias in (weights["output.bias"][1:], weights["output.bias"] * np.nan):
        save_student(file, card, weights | {"output.bias": bias})
        with pytest.raises(UserError, match="damaged"):
            evaluate(run, episodes=2)
    assert not (run / "ran").exists()


def test_files_of_a_later_format_ask_for_an_upgrade(run):
    (run / CHECKPOINT).write_bytes(pack({"format": 4}))
    card, weights = read_student(run / STUDENT)
    save_student(run / STUDENT, card.model_copy(update={"format": 4}), weights)
    for opening in (resume, evaluate):
        with pytest.raises(UserError, match=r"format 4.*Upgrade"):
            opening(run)


def test_a_student_is_refused_in_another_game_with_both_descriptions(run):
    with pytest.raises(UserError, match=r"(?s)trained for: Panda-v0.*given: CartPole-v1"):
        evaluate(run, "CartPole-v1")
    card, weights = read_student(run / STUDENT)
    reordered = dict(reversed(card.world.fields.items()))
    for change in ({"version": "0"}, {"fields": reordered}):
        world = dataclasses.replace(card.world, **change)
        save_student(run / STUDENT, card.model_copy(update={"world": world}), weights)
        with pytest.raises(UserError, match="another game"):
            evaluate(run)


def test_nothing_is_overwritten(tiny, run, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "mine.txt").write_text("mine")
    before = {file: file.read_bytes() for file in tmp_path.glob("*/*")}
    for out, words in ((run, "tutelage resume"), (tmp_path / "notes", "not empty")):
        with pytest.raises(UserError, match=words):
            train(tiny(), out=out)
    with pytest.raises(UserError, match="Cannot make"):
        train(tiny(), out=tmp_path / "notes" / "mine.txt")
    with pytest.raises(UserError, match="not a run folder"):
        resume(tmp_path / "notes")
    assert before == {file: file.read_bytes() for file in tmp_path.glob("*/*")}


def test_a_folder_has_one_writer(run):
    with locked(run), pytest.raises(UserError, match="Another process"):
        resume(run)
    assert resume(run).finished


def test_a_start_that_was_killed_blocks_nothing(tiny, tmp_path):
    for leftover in (".lock", f"{RECIPE}.partial"):
        (tmp_path / leftover).write_text("123")
    assert train(tiny(), out=tmp_path).finished


def test_runs_are_numbered_and_the_latest_is_the_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="no run"):
        resume()
    with new_run(None) as first, new_run(None) as second:
        for folder in (first, second):
            (folder / RECIPE).touch()
    assert (first, second, latest_run()) == (Path("runs/001"), Path("runs/002"), second)


@pytest.fixture
def received(tiny, tmp_path, monkeypatch):
    """Somebody else's run, in a game of theirs that this user has never named."""
    game = tmp_path / "theirs" / "their_game.py"
    game.parent.mkdir()
    game.write_text(GAME)
    with pytest.raises(Interrupted):
        env = f"{game}:make"
        train(tiny(phases=PHASES), env=env, teacher="none", out=tmp_path / "run", report=stop)
    monkeypatch.setenv("TUTELAGE_HOME", str(tmp_path / "another home"))
    return tmp_path / "run", game


def test_a_runs_code_is_imported_only_when_trusted(received, caplog):
    run, game = received
    for opening in (resume, evaluate, lambda run: train(run / RECIPE, out=run / "again")):
        with pytest.raises(UserError, match=r"their_game\.py:make.*--trust"):
            opening(run)
    game.write_text(GAME + "# edited\n")
    assert resume(run, trust=True).finished
    assert "has changed since the run began" in caplog.text


def test_a_run_follows_its_game_to_another_folder(received, caplog):
    run, game = received
    moved = game.parent.rename(game.parent.with_name("my games")) / game.name
    assert resume(run, env=f"{moved}:make").finished
    assert "changed" not in caplog.text
    assert evaluate(run, episodes=2).episodes == 2
    assert resume(run).finished


@pytest.mark.parametrize("key", ["env", "teacher", "extends"])
def test_a_recipe_file_imports_nothing_untrusted(tmp_path, key):
    (tmp_path / "game.py").write_text(GAME)
    (tmp_path / "base.toml").write_text(f"teacher = '{tmp_path / 'game.py'}:make'")
    value = str(tmp_path / "base") if key == "extends" else " game.py:make "
    (tmp_path / "recipe.toml").write_text(f"{key} = {json.dumps(value)}")
    with pytest.raises(UserError, match=r"--trust|not a recipe file or a preset"):
        train(tmp_path / "recipe.toml", out=tmp_path / "run")
    assert not (tmp_path / "imported").exists()


def test_python_objects_must_be_given_again(tiny, tmp_path):
    def teacher(observation):
        return int(observation[2] > 0)

    with pytest.raises(Interrupted):
        train(tiny(), env="CartPole-v1", teacher=teacher, out=tmp_path, report=stop)
    with pytest.raises(UserError, match="Python object"):
        resume(tmp_path)
    assert resume(tmp_path, teacher=teacher).finished


@settings(deadline=None, derandomize=True, database=None, max_examples=50)
@given(arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_packing_keeps_any_array(array):
    state = unpack(pack({"a": [array.T, {"huge": 2**100, "none": None, "low": -np.inf}]}))
    back, plain = state["a"]
    assert (back.dtype, back.shape, back.tobytes()) == (
        array.dtype,
        array.T.shape,
        array.T.tobytes(),
    )
    assert plain == {"huge": 2**100, "none": None, "low": -np.inf}


def test_packing_keeps_records_aligned_and_refuses_objects():
    back = unpack(pack({"pandas": np.zeros(2, PANDA)}))["pandas"]
    assert back.dtype == PANDA and back.dtype.isalignedstruct
    with pytest.raises(TypeError, match="plain data"):
        pack({"code": np.array([print])})
