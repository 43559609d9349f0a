import sys

import pytest

from tutelage.arena.errors import UserError
from tutelage.arena.user import code
from tutelage.arena.user.world import user_world
from tutelage.training.evaluation import evaluate
from tutelage.training.train import train


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    home = tmp_path / "my игра"
    home.mkdir()
    (home / "near_by.py").write_text("VALUE = 7\n")
    (home / "my_bot.py").write_text(
        "import pathlib\nfrom near_by import VALUE\n"
        "pathlib.Path(__file__).with_name('imported').touch()\n"
        "def bot(): return VALUE\n"
    )
    monkeypatch.setenv("TUTELAGE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(home)
    yield home
    for name in ("near_by", "my_bot"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("reference", ["my_bot.py:bot", "my_bot:bot"])
def test_code_imports_its_neighbours_from_any_folder(reference, folder, monkeypatch):
    anywhere = code.absolute(reference)
    monkeypatch.chdir(folder.parent)
    assert code.load(anywhere)() == 7


@pytest.mark.parametrize("reference", ["my_bot.py:bot", "my_bot:bot", "my_bot:Game-v0"])
def test_only_named_or_trusted_code_passes(reference, folder, monkeypatch):
    with pytest.raises(UserError, match="--trust"):
        code.require_trust(reference, trusted=False)
    code.require_trust(reference, trusted=True)
    code.remember(reference)
    code.require_trust(code.absolute(reference), trusted=False)
    code.fingerprint(reference)
    assert not (folder / "imported").exists()

    (folder.parent / "my_bot.py").write_text("")
    monkeypatch.chdir(folder.parent)
    with pytest.raises(UserError, match="--trust"):
        code.require_trust(reference, trusted=False)


def test_only_code_needs_trust():
    for name in ("CartPole-v1", "tutelage.arena:Panda-v0", "honest", r"C:\runs\1", "C:/runs/1"):
        assert not code.names_code(name)
    assert code.names_code(r"C:\games\game.py:make")


def test_the_fingerprint_follows_neighbours(folder):
    before = code.fingerprint("my_bot.py:bot")
    assert before == code.fingerprint("my_bot:bot")
    (folder / "near_by.py").write_text("VALUE = 8\n")
    assert code.fingerprint("my_bot.py:bot") != before


def test_mistakes_in_a_reference(folder):
    (folder / "broken.py").write_text("x = 1\ndef f(:\n")
    for reference, words in [
        ("my_bot.py:bott", "Did you mean 'bot'"),
        ("absent.py:bot", "no file absent.py"),
        ("absent:bot", "no module absent"),
        ("broken.py:f", r"(?s)SyntaxError.*line 2\n    def f\(:"),
    ]:
        with pytest.raises(UserError, match=words):
            code.load(reference)


def test_a_module_may_register_an_id(folder):
    (folder / "registers.py").write_text(
        "import gymnasium\n"
        "gymnasium.register('Mine-v0', 'gymnasium.envs.classic_control:PendulumEnv')\n"
    )
    assert user_world("registers:Mine-v0", 2).spec.name == "Mine-v0"


def test_annotations_may_name_what_only_a_type_checker_imports(folder):
    (folder / "typed.py").write_text(
        "import gymnasium\n"
        "def make(pole: Length = 1) -> Game: return gymnasium.make('CartPole-v1')\n"
        "def lean(seen: Sight) -> Move: return int(seen[2] + seen[3] > 0)\n"
        "class Bot:\n"
        "    def __init__(self, env: Game): pass\n"
        "    def __call__(self, seen: Sight): return lean(seen)\n"
    )
    for teacher in ("typed.py:lean", "typed.py:Bot"):
        assert evaluate(teacher, "typed.py:make", episodes=2).score > 100
    recipe = {"watching": {"evaluations": 1, "episodes": 2, "probes": False}}
    game, bot = code.load("typed.py:make"), code.load("typed.py:Bot")
    assert train(recipe, env=game, teacher=bot, steps=2000, workers=2).finished
