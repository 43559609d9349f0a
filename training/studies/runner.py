"""Finds a study by name, runs its trials and writes its result."""

import importlib
import inspect
import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...arena.errors import UserError, suggest
from ...arena.kernel import source_key
from ...arena.settings import plain
from ..processes.trials import Counter, Finished, Trial, run_trials, to_json, write_json
from .declaration import Results, Study
from .summary import judge_claims, summarise_curve, summarise_measure

RESULT_FILE = "result.json"
QUICK_WARNING = "A quick run has few seeds and short budgets. Its verdicts say nothing."

_DECLARATION = re.compile(r"^STUDY\b", re.MULTILINE)


def _modules() -> dict[str, Path]:
    # By reading, since importing every study would load torch for those that need none.
    files = sorted(Path(__file__).parent.glob("*.py"))
    return {
        file.stem.replace("_", "-"): file
        for file in files
        if _DECLARATION.search(file.read_text(encoding="utf-8"))
    }


def study_names() -> list[str]:
    return list(_modules())


def study_name(name: str) -> str:
    """The name as we spell it."""
    spelt = plain(name).replace("_", "-")
    if spelt not in _modules():
        raise UserError(f"There is no study called '{name}'. {suggest(name, _modules())}")
    return spelt


def find_study(name: str) -> Study:
    module = importlib.import_module(f"{__package__}.{_modules()[study_name(name)].stem}")
    study: Study = module.STUDY
    return study


def gather(
    trials: Sequence[tuple[str, int]], finished: Sequence[Finished]
) -> tuple[dict[str, dict[int, dict[str, Any]]], list[dict[str, Any]]]:
    """The values by arm and seed, and a row for each failed trial."""
    values: dict[str, dict[int, dict[str, Any]]] = {arm: {} for arm, _ in trials}
    failures = []
    for (arm, seed), result in zip(trials, finished, strict=True):
        if result.error:
            failures.append(
                {"arm": arm, "seed": seed, "error": result.error, "trace": result.trace}
            )
        else:
            values[arm][seed] = result.values
    return values, failures


def run_study(
    study: str | Study,
    out: Path | str,
    *,
    quick: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Counter | None = None,
) -> dict[str, Any]:
    """Run a study, by name or of your own, and write the result to `out`/result.json.

    Trials that an earlier call left in `out` are reused, unless their code has changed since.
    """
    began = time.perf_counter()
    out = Path(out)
    if isinstance(study, str):
        name = study_name(study)
        study, code = find_study(name), source_key(_modules()[name])
    else:
        name = study.title
        code = source_key(Path(inspect.getfile(study.trial))) + repr(study.arms)
    trials = [(arm, seed) for arm in study.arms for seed in study.seeds_of(arm, quick)]
    batch = [
        Trial(repr((name, code, arm, seed, quick)), study.trial, (study.arms[arm], seed, quick))
        for arm, seed in trials
    ]
    finished = run_trials(
        batch, out / "trials", workers=workers, cluster=cluster, progress=progress
    )
    values, failures = gather(trials, finished)
    results = Results(values, out, quick)
    if study.derive:
        results.derived = study.derive(results)
    warnings = [QUICK_WARNING] * quick
    if failures:
        warnings.append(f"{len(failures)} of {len(batch)} trials failed, and are in no statistic.")
    result = {
        "name": name,
        "title": study.title,
        "question": study.question,
        "source": study.source,
        "quick": quick,
        "warnings": warnings,
        "claims": judge_claims(study, results),
        "measures": [summarise_measure(each, results, study.statistic) for each in study.measures],
        "curves": [summarise_curve(each, results, study.statistic) for each in study.curves],
        "tables": [asdict(table) for table in study.tables(results)] if study.tables else [],
        "derived": results.derived,
        "seeds": {arm: study.seeds_of(arm, quick) for arm in study.arms},
        "failures": failures,
        "trial_seconds": sum(each.seconds for each in finished),
        "seconds": time.perf_counter() - began,
    }
    write_json(out / RESULT_FILE, result | {"trials": values})
    plain_result: dict[str, Any] = json.loads(to_json(result))
    return plain_result
