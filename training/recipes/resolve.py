"""From a preset or a file, and the user's choices, to a job with nothing left open."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...arena.errors import UserError, suggest
from ...arena.files import require_known_format
from ...arena.registry import PANDA, built_in_name, make_world
from ...arena.settings import plain, read_toml
from ...arena.user.code import absolute
from ...curriculum.ladder import LadderSettings, read_ladder
from ..learning.trainer import Job
from ..players import SCRIPTED
from .adapt import adapt
from .checks import check_job, check_ladder, check_rows
from .recipe import FORMAT, Recipe, parse_steps
from .references import FROM_PYTHON, fingerprints, named, require_trust

PRESETS = Path(__file__).parents[1] / "presets"
_NONE = "none"

Table = dict[str, Any]


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Table:
    """Tables merge key by key; anything else is replaced."""
    result = dict(base)
    for key, value in changes.items():
        known = result.get(key)
        both = isinstance(value, Mapping) and isinstance(known, Mapping)
        result[key] = merged(known, value) if both else value  # type: ignore[arg-type]
    return result


def _spelt_plainly(written: Mapping[str, Any], source: str, depth: int = 2) -> Table:
    """The keys of the recipe and of its own tables. Deeper ones may be a user's game's."""
    table: Table = {}
    for key, value in written.items():
        name = plain(str(key))
        if name in table:
            raise UserError(f"{source}: '{name}' is given twice. Keep one.")
        inner = depth > 1 and name != "code" and isinstance(value, Mapping)
        table[name] = _spelt_plainly(value, f"{source}, {name}", depth - 1) if inner else value
    return table


def _with_parents(preset: Path) -> Table:
    table = read_toml(preset)
    parent = table.pop("extends", None)
    return merged(_with_parents(preset.with_name(f"{parent}.toml")), table) if parent else table


def _preset(name: str, env: Any, kind: str, taught: bool) -> Table:
    """presets/FAMILY/NAME[.KIND][.untaught].toml, the most particular that there is."""
    family = "arena" if env == PANDA else "small" if built_in_name(env) else "user"
    shipped = {path.stem: path for path in (PRESETS / family).glob("*.toml")}
    name = plain(name)
    untaught = [] if taught else [f"{name}.{kind}.untaught", f"{name}.untaught"]
    for stem in (*untaught[:1], f"{name}.{kind}", *untaught[1:], name):
        if path := shipped.get(stem):
            return _with_parents(path)
    names = sorted({stem.partition(".")[0] for stem in shipped})
    raise UserError(
        f"'{name}' is not a recipe file or a preset for this game. {suggest(name, names)}"
    )


def _without_teacher(phases: list[Table]) -> list[Table]:
    kept = [phase for phase in phases if phase["objective"] == "reinforce"]
    if not kept:
        raise UserError("This recipe only imitates, so it needs a --teacher.")
    return [phase | {"pull": 0, "teacher_share": 0} for phase in kept]


def _read(recipe: str | Path | Mapping[str, Any] | Recipe) -> tuple[Table, str, Path]:
    """What the user wrote, what to call it in messages, and where its paths start from."""
    if isinstance(recipe, Recipe):
        recipe = recipe.model_dump(exclude_none=True)
    if isinstance(recipe, Mapping):
        return _spelt_plainly(recipe, "The recipe"), "The recipe", Path()
    path = Path(recipe)
    if not os.path.isfile(path) and path.suffix.lower() != ".toml":  # noqa: PTH113
        return {"extends": str(recipe)}, f"The recipe '{recipe}'", Path()
    table = _spelt_plainly(read_toml(path), str(path))
    if isinstance(table.get("format"), int):
        require_known_format(table["format"], FORMAT, path)
    for key in ("env", "teacher", "extends"):
        if not isinstance(table.get(key, ""), str):
            raise UserError(f"{path}, {key}: it must be text in quotes.")
    return table, str(path), path.parent


def _reference(given: Any, written: str | None, folder: Path, trust: bool) -> Any:
    """A game or a teacher: the one given directly, or else the one written in the recipe."""
    if given is None and written is not None:
        with contextlib.chdir(folder):
            given = _canonical(written.strip())
            require_trust(given, trust)
        return given
    return canonical(given)


def canonical(given: Any) -> Any:
    """A game or a teacher that the user has named, in a form that works from any folder."""
    return named(_canonical(str(given))) if isinstance(given, str | Path) else given


def _canonical(reference: str) -> str:
    if name := built_in_name(reference):
        return f"tutelage.arena:{name}"
    if plain(reference) in (*SCRIPTED, _NONE):
        return plain(reference)
    # Not Path.exists, which raises for a name that is too long.
    is_path = os.path.exists(reference)  # noqa: PTH110
    return str(Path(reference).resolve()) if is_path else absolute(reference)


def _ladder(given: Any, folder: Path) -> Any:
    if not isinstance(given, str | Path):
        return given
    return None if plain(str(given)) == _NONE else read_ladder(str(given).strip(), folder)


def resolve(
    recipe: str | Path | Mapping[str, Any] | Recipe = "default",
    *,
    env: Any = None,
    teacher: Any = None,
    student: str | None = None,
    ladder: str | Path | LadderSettings | None = None,
    steps: int | str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    device: str | None = None,
    trust: bool = False,
) -> Job:
    """Arguments win over the recipe, and the recipe over the preset that it `extends`."""
    budget = None if steps is None else _steps(steps)
    table, source, folder = _read(recipe)
    env = _reference(env, table.pop("env", None), folder, trust)
    env = PANDA if env is None else env
    teacher = _reference(teacher, table.pop("teacher", None), folder, trust)
    chosen = {
        "student": {"kind": student} if student else {},
        "machine": {k: v for k, v in (("workers", workers), ("device", device)) if v is not None},
        **({} if seed is None else {"seed": seed}),
    }
    table = merged(table, {key: value for key, value in chosen.items() if value != {}})
    # A resolved recipe states its format, and stands alone whatever the presets are by now.
    if "extends" in table or "phases" not in table:
        table.pop("format", None)
    if "format" not in table:
        written = table.get("student")
        kind = written.get("kind") if isinstance(written, Mapping) else None
        taught = env == PANDA if teacher is None else teacher != _NONE
        preset = _preset(
            table.pop("extends", "default"), env, plain(str(kind or "recurrent")), taught
        )
        if teacher is None:
            teacher = preset.get("teacher", "honest" if env == PANDA else _NONE)
        if teacher == _NONE and "phases" not in table:
            preset["phases"] = _without_teacher(preset["phases"])
        own, table = table, merged(preset, table)
    else:
        own, teacher = table, teacher or _NONE
    for key, value in (("env", env), ("teacher", teacher)):
        table[key] = value if isinstance(value, str) else FROM_PYTHON
    table["format"] = FORMAT  # a later format has only added keys, whose defaults change nothing
    table["code"] = fingerprints(table["env"], table["teacher"])
    ladder, folder = (table.get("ladder"), folder) if ladder is None else (ladder, Path())
    job = Job(Recipe.parse(table | {"ladder": _ladder(ladder, folder)}, source), env, teacher)
    with contextlib.closing(make_world(env, 1)) as world:
        if job.recipe.ladder:
            in_file = isinstance(ladder, str | Path)
            check_ladder(job.recipe.ladder, job, world, str(ladder) if in_file else source)
        check_job(job, world, source)
        resolved = adapt(job, world, {**own, "steps": budget})
        check_rows(max(phase.store for phase in resolved.phases), world, source)
    return Job(resolved.with_steps(budget) if budget else resolved, env, teacher)


def _steps(given: int | str) -> int:
    try:
        steps: int = parse_steps(str(given))
    except ValueError as error:
        raise UserError(f"--steps: {error}") from None
    if not steps:
        raise UserError("--steps must be at least 1.")
    return steps
