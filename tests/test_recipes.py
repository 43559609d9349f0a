"""Recipes as people write them: read alike however they are saved, or refused with the place."""

import sys

import pytest
import tomli_w

from tutelage.arena.errors import UserError, import_extra
from tutelage.training.recipes.recipe import parse_steps
from tutelage.training.recipes.resolve import PRESETS, resolve

RECIPE = """\
# Mine.
seed = 7
ladder = "лестница 1.toml"

[student]
kind = "qnet"
memory = 16

[learning]
reward_scale = 0.5

[[phases]]
name = "模仿"
objective = "warm_up"
steps = "5M"
"""
LADDER = """\
[gate]
metric = "aim"

[[rungs]]
name = "двор"
first_incident = "behind"
"""
SAVINGS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "stray spaces": lambda text: text.replace('= "', '=\t" ').replace('"\n', ' "  \n  '),
    "upper case": lambda text: text.upper(),
    "hyphens": lambda text: text.replace("_", "-"),
    "full width": lambda text: text.replace("5M", "\uff15\uff2d").replace("qnet", "\uff51net"),
    "quoted numbers": lambda text: text.replace("16", '"16"').replace("0.5", '"0.5"'),
}


def resolved(folder, recipe=RECIPE, ladder=LADDER, **choices):
    (folder / "лестница 1.toml").write_bytes(ladder.encode())
    (folder / "my recipe.toml").write_bytes(recipe.encode())
    return resolve(folder / "my recipe.toml", **choices).recipe


@pytest.mark.parametrize("saving", SAVINGS)
def test_files_are_read_alike_however_they_are_saved(tmp_path, saving):
    # The case of a name or a path is the user's own.
    recipe, ladder = (
        SAVINGS[saving](text).replace("ЛЕСТНИЦА 1.TOML", "лестница 1.toml").replace("ДВОР", "двор")
        for text in (RECIPE, LADDER)
    )
    found = resolved(tmp_path, recipe, ladder)
    assert (found.seed, found.student.kind, found.student.memory) == (7, "qnet", 16)
    assert (found.learning.reward_scale, found.steps) == (0.5, 5_000_000)
    assert (found.phases[0].name, found.phases[0].objective) == ("模仿", "warm_up")
    assert (found.ladder.rungs[0].name, found.ladder.gate.metric) == ("двор", "aim")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("seed", "sead", "'sead'. Did you mean 'seed'"),
        ("memory", "memmory", "student: .*Did you mean 'memory'"),
        ("steps", "setps", "phases 1: .*Did you mean 'steps'"),
        ("seed = 7", "seed = 7\nSeed = 8", "given twice"),
        ("memory = 16", "memory = 16\nMemory = 8", "student: 'memory' is given twice"),
        ("seed = 7", "seed = -1", "seed: .*0"),
        ("seed = 7", "seed = true", "must be a number"),
        ("seed = 7", "env = 3", "env: .*text"),
        ("seed = 7", "watching = 3", "watching: .*table"),
        ("seed = 7", "format = 99", "format 99.*Upgrade"),
        ("seed = 7", 'teacher = "none"', "need a teacher"),
        ("0.5", "nan", "learning, reward_scale: .*finite"),
        ("0.5", "0,5", "line 10.*like 0.5"),
        ('"5M"', "5M", 'line 15.*"5M"'),
        ('"5M"', '"5 million"', "phases 1, steps: .*5e6"),
        ('"5M"', "0", "at least one step"),
        ('"qnet"', "qnet", "line 6.*straight quotes"),
        ('"qnet"', "“qnet”", "LEFT DOUBLE QUOTATION MARK"),
        ("seed = 7", "seed\u00a0= 7", "NO-BREAK SPACE"),
        ("лестница 1", "C:\\Users\\me", "single quotes"),
        ('"qnet"', '"lstm"', "student, kind: .*'recurrent'"),
        ("[[phases]]", "[phases]", r"\[\[double\]\]"),
        ("seed = 7", "seed = " + "[" * 5000, "not valid TOML"),
        ("# Mine.", "#" * 1_000_000, "limit"),
        ("memory = 16", "memory = 2049", "2048"),
        ("memory = 16", "memory = 2048\nencoder = [2048]", "limit of 20,000,000"),
        ("reward_scale = 0.5", "games = 65537", "65536"),
        ("reward_scale = 0.5", "games = 65536\nwindow = 4096", "limit"),
        ("reward_scale = 0.5", "games = 2\n[machine]\nworkers = 3", "each worker needs a game"),
        ('"5M"', '"5M"\nstore = "50M"', "limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_gets_its_file_its_place_and_a_cure(tmp_path, old, new, words):
    with pytest.raises(UserError, match=rf"(?s)my recipe\.toml.*{words}"):
        resolved(tmp_path, RECIPE.replace(old, new))


def test_a_file_that_cannot_be_read_says_why(tmp_path):
    (tmp_path / "wide.toml").write_text(RECIPE, "utf-16")
    (tmp_path / "folder.toml").mkdir()
    for name, words in (("wide", "as UTF-8"), ("absent", "Cannot read"), ("folder", "Cannot read")):
        with pytest.raises(UserError, match=words):
            resolve(tmp_path / f"{name}.toml")


@pytest.mark.parametrize("text", ["5M", "5m", "5e6", "5_000_000", " 5000k ", "0.005B", "5.0 M"])
def test_steps_are_written_in_many_ways(text):
    assert parse_steps(text) == 5_000_000


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        *(({"steps": text}, "--steps") for text in ("0", "-5", "1.5", "5,000", "nan", "1e999999")),
        ({"recipe": "defualt"}, "Did you mean 'default'"),
        ({"recipe": "x" * 5000}, "not a recipe"),
        ({"teacher": "honnest"}, "Did you mean 'honest'"),
        ({"ladder": "arenna"}, "Did you mean 'arena'"),
        ({"student": "table"}, "listed"),
        ({"workers": 0}, "workers"),
        ({"workers": 257}, "256"),
        ({"seed": 2**63}, "seed"),
        ({"device": "gpu"}, "cuda"),
        ({"device": "cuda:99"}, "no cuda:99"),
    ],
)
def test_a_bad_choice_is_refused(choice, words):
    with pytest.raises(UserError, match=words):
        resolve(**choice)


def test_arguments_win_and_steps_scale_every_phase(tiny):
    phases = [{"objective": "imitate", "steps": steps} for steps in (1, 1, 1, 3)]
    recipe = resolve(tiny(phases=phases, seed=1), steps="1k", seed=2, student="QNet").recipe
    assert (recipe.steps, recipe.seed, recipe.student.kind) == (1000, 2, "qnet")
    assert [phase.steps for phase in recipe.phases] == pytest.approx([167, 167, 167, 500], abs=1)


@pytest.mark.parametrize(
    "preset", sorted({file.name.split(".")[0] for file in PRESETS.glob("arena/*")})
)
def test_a_resolved_recipe_resolves_to_itself(tmp_path, preset):
    recipe = resolve(preset).recipe
    file = tmp_path / "recipe.toml"
    file.write_text(tomli_w.dumps(recipe.model_dump(mode="json", exclude_none=True)))
    assert resolve(file).recipe == recipe


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "sb3_contrib", None)
    with pytest.raises(UserError, match=r"pip install .*\[bench\]"):
        import_extra("sb3_contrib", "bench")
