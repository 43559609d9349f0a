"""Runs the tutorial as it is written, at a small budget."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from tutelage.tools.cli import build_app

ROOT = Path(__file__).parents[1]
SMALLER = {
    "train": "--steps 3k --workers 1",
    "evaluate": "--episodes 4",
    "record": "--episodes 2",
    "watch": "--record seen.gif --seconds 0.5",
}


@pytest.fixture
def fresh_copy(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    monkeypatch.setattr("tutelage.training.datasets.cache_root", lambda: tmp_path)
    return tmp_path


def test_the_tutorial(fresh_copy, capsys):
    text, app = (ROOT / "docs" / "tutorial.md").read_text("utf-8"), build_app()
    caught = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(block, names := {})
            caught += [names["caught"]] if "caught" in names else []
            continue
        for line in block.splitlines():
            _, *words = shlex.split(line)
            app([*words, *SMALLER.get(words[0], "").split()], standalone_mode=False)
            assert capsys.readouterr().out.strip(), line
    assert len(caught) == 2
    for made in ("runs/ladder/student.safetensors", "runs/shown/student.safetensors", "seen.gif"):
        assert (fresh_copy / made).stat().st_size
