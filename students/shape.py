"""The kind and size of a student, as a recipe and a student file state them."""

import itertools
from typing import Annotated, Literal

from pydantic import Field

from ..arena.errors import UserError
from ..arena.settings import KEYWORD, Settings
from ..arena.world import WorldSpec
from .fields import column_of, columns_of

MAX_WIDTH = 2048
MAX_LANDMARK_KINDS = 8
MAX_BEARINGS = 64

Kind = Literal["recurrent", "qnet", "table"]
_Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]


class Landmark(Settings):
    """A kind of thing that stays put."""

    seen: str  # above 0 while it is in sight
    place: tuple[str, str]  # in the world's frame, not the player's
    within: float = Field(ge=0, le=1e9)  # sightings this close are of one spot
    lasts: int | None = Field(None, ge=0, le=10**6)  # one alone for longer sets the clock back


class Landmarks(Settings):
    kinds: tuple[Landmark, ...] = Field((), max_length=MAX_LANDMARK_KINDS)
    hour: int = Field(50, ge=1, le=10**6)  # steps between the marks on the clock's face

    def columns(self, spec: WorldSpec) -> list[int]:
        """Where each kind's `seen` and `place` are in a flat observation."""
        return [column_of(name, spec) for kind in self.kinds for name in (kind.seen, *kind.place)]


class Chart(Settings):
    """Lengths are in the unit of `edges`, and times in steps. With no `rays` there is no chart."""

    rays: tuple[str, ...] = Field((), max_length=8)  # each spans the view, from left to right
    edges: tuple[str, ...] = ()  # how far he is from the west, east, north and south
    facing: tuple[str, ...] = ()  # a unit vector: east, and south
    view: float = Field(120, gt=0, le=360)  # in degrees
    reach: float = Field(1, ge=1e-6, le=1e6)  # of his sight
    ray_length: float = Field(1, ge=1e-6, le=1e6)  # a ray shows 1 − distance / this, or 0
    stale_after: int = Field(50, ge=1, le=10**6)
    forget_after: int = Field(100, ge=1, le=10**6)

    def layout(self, spec: WorldSpec) -> tuple[list[int], list[range]]:
        """Where `edges` and `facing` are in a flat observation, and where each run of rays is."""
        if (len(self.edges), len(self.facing)) != (4, 2):
            raise UserError("The chart needs four senses in `edges`, and two in `facing`.")
        fans = [columns_of(name, spec) for name in self.rays]
        if any(len(fan) > MAX_BEARINGS for fan in fans):
            raise UserError(f"The chart is over the limit of {MAX_BEARINGS} rays in a run.")
        return [column_of(name, spec) for name in (*self.edges, *self.facing)], fans


class ReflexShape(Settings):
    """Rings have a number, or an option, for each bearing, all in the same order."""

    rings: tuple[str, ...] = Field((), max_length=32)  # of senses
    options: tuple[Annotated[int, Field(ge=0)], ...] = ()  # the first of each ring of actions
    beside: tuple[str, ...] = Field((), max_length=32)  # senses that belong to no bearing
    filters: int = Field(4, ge=1, le=64)

    def layout(self, spec: WorldSpec) -> tuple[int, list[int]]:
        """The number of bearings, and where all its senses are in a flat observation."""
        senses = [columns_of(name, spec) for name in (*self.rings, *self.beside)]
        bearings, total = len(senses[0]), sum(spec.actions.choices)
        columns = [column for sense in senses for column in sense]
        if any(len(ring) != bearings for ring in senses[: len(self.rings)]):
            raise UserError(f"Every ring of the reflex needs {bearings} numbers, as the first has.")
        if len(set(columns)) < len(columns):
            raise UserError("The reflex names a sense twice. Keep one.")
        if bearings > MAX_BEARINGS or max(columns) - min(columns) >= MAX_WIDTH:
            raise UserError(
                f"The reflex is over the limit of {MAX_BEARINGS} bearings, or of {MAX_WIDTH} "
                "numbers from its first sense to its last."
            )
        starts = [*sorted(self.options), total]
        if not self.options or min(b - a for a, b in itertools.pairwise(starts)) < bearings:
            raise UserError(
                f"The reflex's options must each begin a run of {bearings}, with no overlap, "
                f"among the {total} discrete options of {spec.name}."
            )
        return bearings, columns


class Shape(Settings):
    """Observation → encoder layers → LSTM → head layers → outputs. A table ignores the sizes."""

    kind: Annotated[Kind, KEYWORD] = "recurrent"
    encoder: tuple[_Width, ...] = Field((128,), max_length=8)
    memory: int = Field(64, ge=0, le=MAX_WIDTH)  # the LSTM's width; 0 makes it feed-forward
    head: tuple[_Width, ...] = Field((), max_length=8)  # these see the encoding beside the memory
    landmarks: Landmarks = Landmarks()  # with a memory, notes on these go to the encoder too
    chart: Chart = Chart()  # and so do notes on this
    reflex: ReflexShape = ReflexShape()  # from the senses straight to the outputs
