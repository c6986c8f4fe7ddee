"""One self-contained HTML page of text, tables and figures, with a paper's published results beside ours."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2

from pirtrack.plotting.canvas import styled_figure

PUBLISHED_COLOUR = "#9aa3ad"

Cell = str | int | float | None


class Comparison(NamedTuple):
    """One of our results beside the paper's. `spec` formats both numbers: ".2f", ".1%"."""

    measure: str
    ours: Cell
    published: Cell = None
    spec: str = ".2f"


def _shown(cell: object, spec: str) -> str:
    if cell is None:
        return "\N{EN DASH}"
    return format(cell, spec) if isinstance(cell, float) else str(cell)


class Report:
    """Filled from top to bottom. All text is shown as it stands, never as markup."""

    def __init__(self, title: str, paper: str, *, simulated: bool) -> None:
        self.title, self.paper, self.simulated = title, paper, simulated
        self.ours = "Ours (simulated)" if simulated else "Ours (your recordings)"
        self.published = "Published (real)"
        self.comparisons: dict[str, Comparison] = {}
        self._blocks: list[dict[str, Any]] = []

    def section(self, heading: str, *paragraphs: str) -> None:
        self._blocks.append({"heading": heading})
        self.text(*paragraphs)

    def text(self, *paragraphs: str) -> None:
        self._blocks += [{"text": paragraph} for paragraph in paragraphs]

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]], spec: str = ".2f") -> None:
        """The first column names the rows. `spec` formats the floats."""
        shown = [[_shown(cell, spec) for cell in row] for row in rows]
        self._blocks.append({"caption": caption, "header": header, "rows": shown})

    def compare(self, caption: str, rows: Sequence[Comparison]) -> None:
        """A table of our results and the published ones, each marked with where it came from."""
        self.comparisons |= {row.measure: row for row in rows}
        self.table(caption, ["", self.ours, self.published], map(_cells, rows))

    @contextmanager
    def figure(self, caption: str, rows: int = 1, columns: int = 1, height: float = 3.0, **grid: Any) -> Iterator[Any]:
        """Yield axes to draw on, as `Figure.subplots(rows, columns, **grid)` gives them. The height is in inches."""
        with styled_figure(8.4, height) as figure:
            yield figure.subplots(rows, columns, **grid)
            picture = io.BytesIO()
            figure.savefig(picture, format="svg", dpi=150, metadata={"Date": None})
        self._blocks.append({"caption": caption, "svg": base64.b64encode(picture.getvalue()).decode()})

    def summary(self) -> str:
        """Every comparison, as plain text."""
        rows = [("", self.ours, self.published), *map(_cells, self.comparisons.values())]
        first, second, third = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(f"{name:{first}}  {ours:>{second}}  {theirs:>{third}}" for name, ours, theirs in rows)

    def html(self) -> str:
        source = files("pirtrack.plotting").joinpath("page.html").read_text(encoding="utf-8")
        return jinja2.Template(source, autoescape=True).render(report=self, blocks=self._blocks)


def _cells(row: Comparison) -> tuple[str, str, str]:
    return row.measure, _shown(row.ours, row.spec), _shown(row.published, row.spec)
