"""Scores a player on fresh episodes."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ..arena.errors import UserError
from ..arena.registry import built_in_name, make_world
from ..arena.seeds import Purpose
from ..curriculum.gate import mean_margin
from .episodes import fresh_starts, play_episodes
from .players import find_player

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
) -> Evaluation:
    """Score anything that `find_player` knows, on episodes that training never sees.

    By default there are 1,024 episodes in a built-in world, and 100 in a user's.
    """
    cast = find_player(player, env, greedy=greedy, trust=trust)
    if episodes is None:
        episodes = 1024 if built_in_name(cast.env) else 100
    if not 1 <= episodes <= MAX_EPISODES:
        raise UserError(f"Episodes must be from 1 to {MAX_EPISODES:,}, not {episodes:,}.")
    starts = fresh_starts(seed, purpose, episodes, situation=situation)
    with closing(make_world(cast.env, games_for(cast.env, episodes))) as world:
        world.check_situation(situation or {}, "The situation")
        tally = play_episodes(world, cast.make(world), starts).tally
        figures = tally.figures(world)
    score, margin = figures.pop("score"), mean_margin(tally.scores(world), 0.975)
    bounds = score - margin, score + margin
    return Evaluation(cast.name, world.spec.name, episodes, score, *bounds, tally.steps, figures)
