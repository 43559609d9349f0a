"""A copy of one game at one decision, with the recent past that a picture of it shows."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...world import Array
from ..rules import HOLD, ROLL, RULES
from ..sensor import as_records
from ..state import Mode, Record
from .pen import Point, between, polar

if TYPE_CHECKING:
    from ..world import PandaWorld

NEWS_DECISIONS = 18
TRAIL_DECISIONS = 60
# The camera rests until he is this far from its centre, so that glancing about does not shake it.
_SLACK_PX = 85.0
_CATCH_UP = 0.3
_MARCH_DECISIONS = 6
_SETTLED_DECISIONS = 14
_LOOK_AHEAD_PX = 140.0


class Happening(Enum):
    PAY = auto()
    FORFEIT = auto()
    KNOCK = auto()
    ROLL = auto()
    IMPACT = auto()


class News(NamedTuple):
    what: Happening
    tick: int
    place: Point
    points: float = 0.0


class Footprint(NamedTuple):
    tick: int
    place: Point
    heading: int


class Ghost(NamedTuple):
    """Where a player believes a panda to be."""

    place: Point
    lying: bool
    floored: bool
    trust: float


@dataclass(frozen=True)
class Scene:
    game: Record
    pandas: Array
    fences: Array
    seen: Record  # the observation
    focus: Point  # where a camera that follows him points
    news: tuple[News, ...] = ()
    trail: tuple[Footprint, ...] = ()


def place_of(body: Record) -> Point:
    return float(body["x"]), float(body["y"])


def capture(world: PandaWorld, index: int, before: Scene | None = None) -> Scene:
    """`before` is the same game one decision earlier."""
    game = world.games[index].copy()
    pandas = world.pandas[index, : game["pandas"]].copy()
    fences = world.fences[index, : game["fences"]].copy()
    seen = as_records(world.observation)[index].copy()
    place, tick = place_of(game), int(game["tick"])
    if before is None:
        return Scene(game, pandas, fences, seen, place)

    news = [each for each in before.news if tick - each.tick < NEWS_DECISIONS]
    trail = [each for each in before.trail if tick - each.tick < TRAIL_DECISIONS]
    if HOLD < game["did"] < ROLL:
        trail.append(Footprint(tick, place_of(before.game), int(game["heading"])))
    news += _news(before, game, pandas)
    return Scene(
        game, pandas, fences, seen, _refocus(before.focus, game, trail), tuple(news), tuple(trail)
    )


def _refocus(focus: Point, game: Record, trail: list[Footprint]) -> Point:
    """Ahead of him while he marches, and toward what he looks at once he has settled."""
    place, tick = place_of(game), game["tick"]
    if tick - (trail[-1].tick if trail else 0) > _SETTLED_DECISIONS:
        target = polar(place, int(game["heading"]) * math.pi / 4, _LOOK_AHEAD_PX)
    else:
        lately = next((step.place for step in trail if tick - step.tick < _MARCH_DECISIONS), place)
        target = between(lately, place, 2)
    away = max(math.dist(focus, target), _SLACK_PX)
    return between(focus, target, _CATCH_UP * (1 - _SLACK_PX / away))


def _news(before: Scene, game: Record, pandas: Array) -> list[News]:
    tick, news = int(game["tick"]), []
    for what, part in ((Happening.KNOCK, "knock_costs"), (Happening.ROLL, "roll_costs")):
        if cost := game[part] - before.game[part]:
            news.append(News(what, tick, place_of(game), -cost))
    emptied = (before.pandas["escrow"] > 0) & (pandas["escrow"] == 0)
    for index in np.flatnonzero(emptied):
        panda = pandas[index]
        if panda["attended"] == RULES.release_decisions:
            news.append(News(Happening.PAY, tick, place_of(panda), panda["paid"]))
        else:
            lost = before.pandas["escrow"][index]
            news.append(News(Happening.FORFEIT, tick, place_of(panda), lost))
    for panda in pandas[(pandas["mode"] == Mode.FLOORED) & (pandas["age"] == 0)]:
        news.append(News(Happening.IMPACT, tick, place_of(panda)))
    return news


@dataclass(frozen=True)
class Instant:
    """A point on the way from one decision to the next."""

    before: Scene
    after: Scene
    share: float = 1.0

    @property
    def tick(self) -> float:
        return self.blend(self.before.game["tick"], self.after.game["tick"])

    def blend(self, start: float, end: float) -> float:
        return float(start + (end - start) * self.share)

    def turn(self, start: float, end: float) -> float:
        """An angle, by the shorter way round."""
        return self.blend(start, start + math.remainder(end - start, math.tau))

    def place(self, start: Record, end: Record) -> Point:
        return between(place_of(start), place_of(end), self.share)
