"""Scores a player on fresh episodes."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..arena.errors import UserError
from ..arena.registry import built_in_name, make_world
from ..arena.seeds import Purpose
from ..curriculum.gate import mean_margin
from .episodes import fresh_starts, play_episodes
from .players import find_player
from .receipts import check_room, write_receipts
from .reserved import open_reserved
from .storage.runs import RUNS
from .swapping import Swapped

MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Evaluation:
    """`score` is points per minute in the arena, and the mean return elsewhere."""

    player: str
    env: str
    episodes: int
    score: float
    score_low: float  # with score_high, a 95% interval
    score_high: float
    transitions: int
    figures: dict[str, float]  # the world's own, such as "move_share" and "aim"
    model_calls: int = 0  # a student makes one a transition
    openings: int | None = None  # of the reserved episodes, if these were they

    def as_dict(self) -> dict[str, Any]:
        return {**self.figures, **{k: v for k, v in vars(self).items() if k != "figures"}}


def games_for(env: Any, episodes: int) -> int:
    """How many games to play at once: an even split, in batches that stay in the cache."""
    batches = -(-episodes // (512 if built_in_name(env) else 16))
    return -(-episodes // batches)


def evaluate(
    player: Any = None,
    env: Any = None,
    *,
    episodes: int | None = None,
    seed: int = 0,
    greedy: bool = False,
    trust: bool = False,
    purpose: Purpose = Purpose.EVALUATION,
    situation: Mapping[str, Any] | None = None,
    swap_sides: bool = False,
    receipts: Path | None = None,
) -> Evaluation:
    """Score anything that `find_player` knows, on episodes that training never sees.

    By default there are 1,024 episodes in a built-in world, and 100 in a user's. The purpose
    `RESERVED` is counted in runs/reserved.log. `swap_sides` exchanges left and right.
    `receipts` is a new file for every move.
    """
    cast = find_player(player, env, greedy=greedy, trust=trust)
    if episodes is None:
        episodes = 1024 if built_in_name(cast.env) else 100
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"Episodes must be from 1 to {MAX_EPISODES:,}, not {episodes:,}.")
    if receipts:
        check_room(receipts, episodes)
    starts = fresh_starts(seed, purpose, episodes, situation=situation)
    with closing(make_world(cast.env, games_for(cast.env, episodes))) as world:
        world.check_situation(situation or {}, "The situation")
        actor = Swapped(cast.make(world), world.spec) if swap_sides else cast.make(world)
        reserved = purpose is Purpose.RESERVED
        openings = open_reserved(RUNS, world.spec.name, cast.name) if reserved else None
        played = play_episodes(world, actor, starts, keep_moves=receipts is not None)
        if receipts:
            write_receipts(receipts, cast.name, cast.env, world.spec, played.outcomes, swap_sides)
        tally = played.tally
        figures = tally.figures(world)
        if world.spec.states and not situation:
            from ..teachers.solvers import optimum

            if (best := optimum(world) or 0) > 0:
                figures |= {"optimum": best, "optimum_share": figures["score"] / best}
    score, margin = figures.pop("score"), mean_margin(tally.scores(world), 0.975)
    bounds = score - margin, score + margin
    calls = tally.steps if cast.file else 0
    return Evaluation(
        cast.name, world.spec.name, episodes, score, *bounds, tally.steps, figures, calls, openings
    )
