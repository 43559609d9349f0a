"""Receipts: every move of an evaluation, in a JSON file that can be checked by playing it again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError, model_validator

from ..arena.errors import UserError
from ..arena.files import write_atomically
from ..arena.world import WorldSpec
from ..curriculum.base import Outcome
from .recipes.references import FROM_PYTHON, named
from .swapping import twins

MAX_RECEIPTS = 10_000


class Receipt(BaseModel):
    """One episode. The lists have an entry a move."""

    seed: int = Field(ge=0, lt=2**63)
    commands: list[list[int | Annotated[float, Field(ge=-1, le=1)]]] = Field(min_length=1)
    rewards: list[float]
    states: list[int] | None  # those acted from, where they can be listed
    ending: Literal["terminal", "time limit"]

    @model_validator(mode="after")
    def _has_whole_moves(self) -> Self:
        if {len(self.rewards), len(self.states or self.rewards)} != {len(self.commands)}:
            raise ValueError("its commands, rewards and states differ in number")
        return self

    @classmethod
    def of(cls, outcome: Outcome, spec: WorldSpec, swap_sides: bool) -> Self:
        assert outcome.actions is not None and outcome.rewards is not None
        return cls(
            seed=outcome.start.seed,
            commands=(twins(spec)[outcome.actions] if swap_sides else outcome.actions).tolist(),
            rewards=outcome.rewards.tolist(),
            states=None if outcome.positions is None else outcome.positions.tolist(),
            ending="terminal" if outcome.terminated else "time limit",
        )


class Receipts(BaseModel):
    format: Literal[1] = 1
    player: str
    env: str
    version: str  # of the game's rules
    action_names: list[str]
    situation: dict[str, Any]
    swap_sides: bool
    episodes: list[Receipt] = Field(min_length=1, max_length=MAX_RECEIPTS)


def check_room(path: Path, episodes: int) -> None:
    """Refuse before playing what could not be written afterwards."""
    if episodes > MAX_RECEIPTS:
        raise UserError(f"Receipts hold at most {MAX_RECEIPTS:,} episodes. Lower --episodes.")
    if path.exists():
        raise UserError(f"{path} exists, and nothing is overwritten. Name another file.")
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent} for the receipts. Make it first.")


def write_receipts(
    path: Path,
    player: str,
    env: Any,
    spec: WorldSpec,
    outcomes: Sequence[Outcome],
    swap_sides: bool,
) -> None:
    receipts = Receipts(
        player=player,
        env=named(env) if isinstance(env, str) else FROM_PYTHON,
        version=spec.version,
        action_names=list(spec.actions.names),
        situation=dict(outcomes[0].start.situation),
        swap_sides=swap_sides,
        episodes=[Receipt.of(outcome, spec, swap_sides) for outcome in outcomes],
    )
    write_atomically(path, receipts.model_dump_json().encode())


def read_receipts(path: Path | str) -> Receipts:
    try:
        return Receipts.model_validate_json(Path(path).read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = "".join(f", {part}" for part in fault["loc"])
        raise UserError(f"{path} holds no valid receipts{place}: {fault['msg']}.") from None
