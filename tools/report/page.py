"""Builds one self-contained HTML page from text, tables and figures. All text is escaped.

page = Page("Title", "One sentence under it")
page.notice("It collapsed at step 40,000.", Tone.BAD)
page.heading("Learning")
with page.figure("Score over training") as axes:
    axes.plot(steps, scores)
page.table(["Arm", "Verdict"], [["clone", Badge("healthy", Tone.GOOD)]])
page.write(path)
"""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ...arena.errors import UserError
from ...training.statistics import figure as rounded

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")

_STYLE: Any = {
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a919c",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8eaee",
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.hashsalt": "tutelage",
    "text.parse_math": False,  # users' names may hold dollar signs
}


class Tone(StrEnum):
    PLAIN = "plain"
    GOOD = "good"
    WARNING = "warning"
    BAD = "bad"


@dataclass(frozen=True)
class Badge:
    """A table cell that stands out."""

    text: str
    tone: Tone = Tone.PLAIN


def cell_text(value: object) -> str:
    match value:
        case None:
            return "–"
        case Badge():
            return value.text
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return rounded(value)
    return str(value)


class Page:
    def __init__(self, title: str, subtitle: str = "") -> None:
        self.title = title
        self.subtitle = subtitle
        self._blocks: list[dict[str, Any]] = []

    def _add(self, kind: str, **content: object) -> None:
        self._blocks.append({"kind": kind, **content})

    def heading(self, text: str) -> None:
        self._add("heading", text=text)

    def text(self, text: str) -> None:
        self._add("text", text=text)

    def notice(self, text: str, tone: Tone = Tone.PLAIN) -> None:
        self._add("notice", text=text, tone=tone)

    def facts(self, facts: Mapping[str, object]) -> None:
        """A row of headline figures, by label."""
        self._add("facts", facts={label: cell_text(value) for label, value in facts.items()})

    def details(self, summary: str, text: str) -> None:
        """Preformatted text, folded away."""
        self._add("details", summary=summary, text=text)

    def table(self, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        """Cells are text, numbers, None or a `Badge`."""
        cells = [[(cell_text(cell), getattr(cell, "tone", None)) for cell in row] for row in rows]
        self._add("table", columns=columns, rows=cells)

    @contextmanager
    def canvas(self, caption: str, height: float = 3.4) -> Iterator[Figure]:
        """A matplotlib figure in the page's style, `height` inches high. It is added on leaving."""
        with matplotlib.rc_context(_STYLE):
            drawing = Figure(figsize=(9, height), layout="constrained")
            yield drawing
            image = io.BytesIO()
            drawing.savefig(image, format="svg", metadata={"Date": None})
        self._add("figure", caption=caption, image=base64.b64encode(image.getvalue()).decode())

    @contextmanager
    def figure(self, caption: str, height: float = 3.4) -> Iterator[Axes]:
        """A `canvas` with one pair of axes."""
        with self.canvas(caption, height) as drawing:
            yield drawing.subplots()

    def html(self) -> str:
        source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        template: jinja2.Template = jinja2.Template(source, autoescape=True, trim_blocks=True)
        return template.render(title=self.title, subtitle=self.subtitle, blocks=self._blocks)

    def write(self, path: Path) -> None:
        try:
            path.write_text(self.html(), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot write {path}: {error.strerror}.") from None
