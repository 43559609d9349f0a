"""The kind and size of a student, as a recipe and a student file state them."""

from typing import Annotated, Literal

from pydantic import Field

from ..arena.settings import KEYWORD, Settings

MAX_WIDTH = 2048

Kind = Literal["recurrent", "qnet", "table"]
_Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]


class Shape(Settings):
    """Observation → encoder layers → LSTM → head layers → outputs. A table ignores the sizes."""

    kind: Annotated[Kind, KEYWORD] = "recurrent"
    encoder: tuple[_Width, ...] = Field((128,), max_length=8)
    memory: int = Field(64, ge=0, le=MAX_WIDTH)  # the LSTM's width; 0 makes it feed-forward
    head: tuple[_Width, ...] = Field((), max_length=8)  # these see the encoding beside the memory
