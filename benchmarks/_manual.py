"""The tables of docs/figures.md. Those of a benchmark stand between `<!--NAME-->` and `<!--/NAME-->`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from benchmarks import Figure

PAGE = Path(__file__).parents[1] / "docs" / "figures.md"
_MARKED = re.compile(r"<!--(\w+)-->\n(.*?)<!--/\1-->", re.DOTALL)


def marked(page: str) -> dict[str, str]:
    """Each benchmark's tables, in the order of the page."""
    return dict(_MARKED.findall(page))


def tables(figures: Iterable[Figure]) -> str:
    """A row that shares no column with those before it begins a new table."""
    rows: dict[str, dict[str, str]] = {}
    for figure in figures:
        if figure.column:
            rows.setdefault(figure.name, {})[figure.column] = figure.text
    groups: list[dict[str, dict[str, str]]] = []
    for name, cells in rows.items():
        if not groups or not any(cells.keys() & earlier for earlier in groups[-1].values()):
            groups.append({})
        groups[-1][name] = cells
    return "\n".join(map(_markdown, groups))


def _markdown(rows: dict[str, dict[str, str]]) -> str:
    columns = [*dict.fromkeys(column for cells in rows.values() for column in cells)]
    lines = [["", *columns], *([name, *(cells.get(column, "") for column in columns)] for name, cells in rows.items())]
    head, *body = (f"| {' | '.join(line)} |\n" for line in lines)
    return head + "|---" * len(lines[0]) + "|\n" + "".join(body)


def with_tables(page: str, name: str, text: str) -> str:
    return _MARKED.sub(lambda found: f"<!--{name}-->\n{text}<!--/{name}-->" if found[1] == name else found[0], page)
