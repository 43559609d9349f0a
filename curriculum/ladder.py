"""Ladders: rungs of situations, each opened by mastery of the one below."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from ..arena.errors import UserError, suggest
from ..arena.settings import KEYWORD, Settings, plain, read_toml
from ..arena.world import Array, Start, State, World
from .base import Curriculum, Outcome
from .gate import Verdict, judge

MAX_RUNGS = 64
TOP = "full game"
SHIPPED = Path(__file__).with_name("ladders")
# How quickly a rung's running score follows new episodes.
_SMOOTHING = 0.02


class GateSettings(Settings):
    share: float = Field(0.6, ge=0, le=2)  # of the gap from the baseline to the teacher
    threshold: float | None = None  # a plain value to clear instead
    metric: Annotated[str, KEYWORD] = "score"  # or any figure of `evaluate`, such as "aim"
    confidence: float = Field(0.9, ge=0.5, lt=1)
    episodes: int = Field(32, ge=2, le=10_000)


class Rung(Settings):
    """In a file, every key but `name` and `gate` belongs to the situation."""

    name: str = Field(min_length=1)
    gate: GateSettings | None = None  # by default the ladder's
    situation: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="wrap")
    @classmethod
    def _gather_situation(cls, given: Any, validate: Any) -> Any:
        if isinstance(given, Mapping):
            own = {key: value for key, value in given.items() if plain(key) in cls.model_fields}
            rest = {key: value for key, value in given.items() if key not in own}
            nested = [own.pop(key) for key in list(own) if plain(key) == "situation"]
            if not all(isinstance(table, Mapping) for table in nested):
                raise ValueError("situation must be a table of keys.")
            given = {**own, "situation": dict(*nested[:1], **rest)}
        return validate(given)


class LadderSettings(Settings):
    """The rungs below the top. The top is always the full game."""

    rungs: tuple[Rung, ...] = Field(min_length=1, max_length=MAX_RUNGS)
    gate: GateSettings = GateSettings()
    check_every: float = Field(0.02, gt=0, le=1)  # a share of the budget
    floor: float = Field(0.1, gt=0, le=1)  # a mastered rung's weight; an unlearned one has 1

    @classmethod
    def explain_unknown(cls, key: str) -> str:
        if key in ("rules", "prices", "sensor", "reward", "rewards"):
            return (
                f"a ladder cannot change the {key}: the student would learn a different game. "
                "Its rungs set situations and nothing else."
            )
        return super().explain_unknown(key)

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [rung.name for rung in self.all_rungs]
        if len(set(names)) < len(names):
            raise ValueError(f"rungs need different names, and '{TOP}' is added for you.")
        return self

    @property
    def all_rungs(self) -> tuple[Rung, ...]:
        return (*self.rungs, Rung(name=TOP))

    def check(self, world: World, source: str) -> None:
        for number, rung in enumerate(self.rungs, 1):
            world.check_situation(rung.situation, f"{source}, rung {number} ({rung.name})")

    def find(self, name: str) -> Rung:
        """A rung by its name, or by its number from 1."""
        for number, rung in enumerate(self.all_rungs, 1):
            if plain(name) in (plain(rung.name), str(number)):
                return rung
        names = [rung.name for rung in self.all_rungs]
        raise UserError(f"There is no rung '{name}'. {suggest(name, names)}")


def read_ladder(name: str | Path, folder: Path = Path()) -> LadderSettings:
    """A ladder that we ship, by name, or a TOML file, whose path starts from `folder`."""
    shipped = {path.stem: path for path in SHIPPED.glob("*.toml")}
    path = shipped.get(plain(str(name)), folder / name)
    if not path.is_file():
        raise UserError(f"There is no ladder file {path}. {suggest(str(name), shipped)}")
    return LadderSettings.parse(read_toml(path), str(path))


class Ladder(Curriculum):
    """Mixes the open rungs. Whoever trains calls `examine` with unassisted play on `highest`."""

    def __init__(self, settings: LadderSettings) -> None:
        self.settings = settings
        self.rungs = settings.all_rungs
        self.opened = 1
        self.verdict: Verdict | None = None  # the last one on the highest open rung
        # By rung: episode returns of the baseline and the teacher, and of the student lately.
        self.spans = np.full((len(self.rungs), 2), np.nan)
        self.recent = np.full(len(self.rungs), np.nan)
        self._numbers = {rung.name: number for number, rung in enumerate(self.rungs)}

    @property
    def highest(self) -> Rung:
        return self.rungs[self.opened - 1]

    @property
    def gate(self) -> GateSettings | None:
        """The one that holds the student now. None at the top."""
        return None if self.opened == len(self.rungs) else self.highest.gate or self.settings.gate

    def mix(self) -> Array:
        """The chance of each open rung: more where more of the gap is left to close."""
        low, high = self.spans[: self.opened].T
        with np.errstate(divide="ignore", invalid="ignore"):
            left = np.nan_to_num((high - self.recent[: self.opened]) / (high - low), nan=1.0)
        weights = left.clip(self.settings.floor, 1)
        weights[-1] = 1
        return np.asarray(weights / weights.sum())

    def choose(self, start: Start, progress: float, rng: np.random.Generator) -> Start:
        rung = self.rungs[int(np.searchsorted(self.mix().cumsum()[:-1], rng.random()))]
        return dataclasses.replace(start, situation=rung.situation, label=rung.name)

    def hear(self, outcome: Outcome) -> None:
        start = outcome.start
        if start.label in self._numbers and start.limit is None and not start.opening:
            number = self._numbers[start.label]
            known = np.nan_to_num(self.recent[number], nan=outcome.total_reward)
            self.recent[number] = known + _SMOOTHING * (outcome.total_reward - known)

    def examine(self, samples: Array, needed: float) -> Verdict:
        """Open the next rung if the gate's metric, in these episodes, shows mastery."""
        assert self.gate is not None
        verdict = judge(samples, needed, self.gate.confidence)
        self.opened += verdict.passed
        self.verdict = None if verdict.passed else verdict
        return verdict

    def state(self) -> State:
        return {
            "opened": self.opened,
            "verdict": self.verdict and dataclasses.asdict(self.verdict),
            "spans": self.spans.copy(),
            "recent": self.recent.copy(),
        }

    def load_state(self, state: State) -> None:
        self.opened = state["opened"]
        self.verdict = state["verdict"] and Verdict(**state["verdict"])
        self.spans, self.recent = state["spans"].copy(), state["recent"].copy()
