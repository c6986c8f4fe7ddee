"""Tables as spreadsheets save them: any separator, with titles above the header and empty rows anywhere.

numpy reads a block of whole rows. Any other block goes to the csv module line by line, so that a stray quote costs
only its own line: the readers of pandas, polars and pyarrow lose the rows after it.
"""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from pirtrack.formats.cells import LARGEST_NUMBER, PACKED, Numbers, cell_text, is_number, words
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.dates import SPELLED, is_spelled
from pirtrack.formats.sorting import backwards
from pirtrack.formats.text_file import MAX_HEAD_LINES, Block, TextFile, is_blank
from pirtrack.formats.times import TimeReader

DELIMITERS = "\t;,| "
EXAMPLE_ROWS = 10
MAX_COLUMNS = 10_000
_TIME_WORDS = frozenset(("time", "times", "timestamp", "datetime", "date", "epoch", "millis", "micros", "elapsed"))
_TIME_NAMES = re.compile(
    r"(t|ts|secs?|seconds?|ms|milliseconds|zeit|uhrzeit|last changed|last updated|created at)( (s|ms|us|ns|ts))?"
)
_DAY = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}|(\w+,? )?(\d\d?[ -][A-Za-z]{3,9}[ -]|[A-Za-z]{3,9} \d\d?, )\d{2,4}")
_TEXT, _COUNT, _FLOAT = np.dtype(object), np.dtype(np.int64), np.dtype(float)


class Cells(NamedTuple):
    """The whole rows of a block."""

    lines: np.ndarray
    columns: dict[int, np.ndarray]
    """By place. Each is of numbers, of packed texts, or of objects, which are texts."""
    waited: float = 0.0

    def where(self, kept: np.ndarray) -> Cells:
        return Cells(self.lines[kept], {place: cells[kept] for place, cells in self.columns.items()}, self.waited)


def split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


@lru_cache(maxsize=MAX_COLUMNS)
def is_time_name(name: str) -> bool:
    return bool(_TIME_WORDS.intersection(words(name)) or _TIME_NAMES.fullmatch(" ".join(words(name))))


class Table:
    """The columns under the header at one index of a text's head."""

    def __init__(self, text: TextFile, index: int, delimiter: str) -> None:
        self.text, self.index, self.delimiter = text, index, delimiter
        self.names = [cell_text(cell) for cell in split(text.head[index].lstrip("#\ufeff"), delimiter)]
        while self.names and not self.names[-1]:
            self.names.pop()
        self.needed = len(self.names)
        """A row with fewer cells is not whole."""

    def find(self, *names: str) -> int | None:
        """The first column with the first of these names that there is, in any letter case."""
        own = [words(name) for name in self.names]
        return next((own.index(words(name)) for name in names if words(name) in own), None)

    def chosen(self, name: str) -> int | None:
        """The column that a user has named."""
        return self.names.index(name) if name in self.names else self.find(name)

    def time_columns(self, chosen: str | None = None) -> list[int]:
        """The first column of times, by its name or else its cells; or the two with the date and the time of day."""
        named = [self.chosen(chosen)] if chosen else [p for p, name in enumerate(self.names) if is_time_name(name)]
        rows = self.examples if named or len(self.names) > 1 else []
        spelled = {place: m for row in rows for place, cell in enumerate(row) if (m := SPELLED.fullmatch(cell.strip()))}
        days = [place for row in rows for place, cell in enumerate(row) if _DAY.fullmatch(cell.strip())]
        hours = [place for place, match in spelled.items() if not match["day"]]
        dated = {place for place, match in spelled.items() if match["day"]} | {*days}
        first = named[0] if named else min(dated) if len(dated) == 1 else None
        if days and hours and first in (days[0], hours[0]):
            return [days[0], hours[0]]
        if first is not None and first == self.find("date") and first not in spelled and len(named) > 1:
            first = named[1]
        return [] if first is None or not (named or first in spelled) else [first]

    @cached_property
    def examples(self) -> list[list[str]]:
        """The whole rows among the first lines."""
        rows = (self._fit(split(line, self.delimiter)) for _, line in self.text.filled_lines(self.index + 1))
        return [*filter(None, islice(rows, EXAMPLE_ROWS))]

    @cached_property
    def opening(self) -> np.ndarray:
        """[row, column]: as many rows as have come with the examples, for which a pipe need not be waited for."""
        lines = self.text.head[self.index + 1 :][:MAX_HEAD_LINES] if self.examples else []
        rows = [self._fit(split(line, self.delimiter)) for line in lines if not is_blank(line)]
        return np.array([*filter(None, rows)], object).reshape(-1, len(self.names))

    def needs(self, places: Collection[int]) -> None:
        """Let rows end after the last of these columns."""
        self.needed = max(places) + 1
        for learned in ("examples", "opening"):
            vars(self).pop(learned, None)

    def begin(self, time_columns: Sequence[int], options: TimeOptions) -> None:
        """Learn from the first rows how numbers and times are written."""
        if len(self.names) > MAX_COLUMNS:
            raise self.text.error(f"has more than {MAX_COLUMNS:,} columns, the limit", self.index + 1)
        if any("\ufffd" in name for name in self.names):
            raise self.text.error("is not UTF-8 text; save it as CSV in UTF-8", self.index + 1)
        self._time_columns, self._rate, self._counted = time_columns, options.rate or math.nan, 0
        self.numbers = Numbers(zip(*self.examples, strict=True), self.delimiter)
        stamps = self._stamps(dict(enumerate(self.opening.T))) if time_columns else self.opening[:0, 0]
        heading = self.names[time_columns[-1]] if time_columns else ""
        self.times = TimeReader(self.text, stamps[: len(self.examples)].tolist(), options, self.numbers, heading)
        self._newest_first = self.times.run_backwards(stamps)
        del self.opening

    def blocks(self) -> Iterator[Block]:
        """The lines below the header, the oldest first."""
        return backwards(self._uncut()) if self._newest_first else self._uncut()

    def cells(
        self, block: Block, texts: Collection[int] = (), numbers: Collection[int] = (), packed: Collection[int] = ()
    ) -> Cells:
        """These columns and the times. All come as objects unless every cell is of the kind that was asked for."""
        kinds = dict.fromkeys(self._time_columns, _FLOAT if self.times.numeric else PACKED)
        kinds |= dict.fromkeys(packed, PACKED) | dict.fromkeys(texts, _TEXT)
        attempts = [kinds | dict.fromkeys(numbers, kind) for kind in (_COUNT, _FLOAT)]  # counts are read twice as fast
        every_line = np.arange(block.numbers.start, block.numbers.stop, block.numbers.step)
        for attempt in [*attempts[: 2 if numbers else 1], dict.fromkeys(attempts[0], _TEXT)]:
            with suppress(ValueError):
                return Cells(every_line, self._regular(block.lines, attempt), block.waited)
        lines, rows = [], []
        for number, line in zip(block.numbers, block.lines, strict=True):
            if is_blank(line) or line.startswith("#"):
                continue
            if row := self._fit(cells := split(line, self.delimiter)):
                lines.append(number)
                rows.append(row)
            else:
                self.text.skip(number, f"has {len(cells)} cells, and the header {len(self.names)}")
        columns = np.array(rows, object).reshape(-1, len(self.names)).T
        return Cells(np.array(lines, int), {place: columns[place] for place in attempts[0]}, block.waited)

    def read_times(self, cells: Cells) -> np.ndarray:
        """Where there is no time column, the rows are counted at the rate that was given."""
        if self._time_columns:
            return self.times.read(self._stamps(cells.columns), cells.lines)
        self._counted += len(cells.lines)
        return np.arange(self._counted - len(cells.lines), self._counted) / self._rate

    def _stamps(self, columns: Mapping[int, np.ndarray]) -> np.ndarray:
        day, *hour = (columns[place] for place in self._time_columns)
        return day + np.array(" ", day.dtype) + hour[0] if hour else day

    def _uncut(self) -> Iterator[Block]:
        above = ""
        for block in self.text.blocks(self.index + 1):
            *_, above, last = above, *(line.rpartition(self.delimiter)[2] for line in block.lines[-2:])
            if block.numbers[-1] == self.text.unended_line and looks_cut(last, above):
                self.text.skip(self.text.unended_line, "the last line seems cut short")
                block = Block(block.numbers[:-1], block.lines[:-1])
            above = last
            if block.lines:
                yield block

    def _regular(self, lines: list[str], kinds: Mapping[int, np.dtype]) -> dict[int, np.ndarray]:
        """Columns of these numpy types. Raises ValueError unless each line is a whole row that has them."""
        text = "\n" + "\n".join(lines)
        if is_blank(lines[0]) or "\0" in text or ("#" in text and "\n#" in text) or ('"' in text and ' "' in text):
            raise ValueError
        numeric = [kind in (_COUNT, _FLOAT) for kind in kinds.values()]
        if self.numbers.have_commas and any(numeric):
            if "." in text or self.delimiter == "," or not all(numeric):
                raise ValueError
            lines = text[1:].replace(",", ".").split("\n")
        fields = [(str(place), kinds.get(place, "U1")) for place in range(self.needed)]
        used = range(self.needed) if self.needed < len(self.names) else None
        delimiter = self.delimiter.strip(" ") or None
        rows = np.loadtxt(lines, fields, None, delimiter, usecols=used, ndmin=1, quotechar='"')
        columns = {place: rows[str(place)] for place in kinds}
        if (
            len(rows) < len(lines)
            or any(map(_overflows, columns.values()))
            or self.delimiter * (len(self.names) - 1) in lines
        ):
            raise ValueError
        return columns

    def _fit(self, cells: list[str]) -> list[str] | None:
        width = len(self.names)
        if len(cells) < self.needed or "".join(cells[width:]).strip():
            return None
        return cells[:width] + [""] * (width - len(cells))


def _overflows(cells: np.ndarray) -> bool:
    if cells.dtype == PACKED:
        return bool(cells[:, None].view(np.uint8)[:, -1].any())
    return cells.dtype != _TEXT and not (np.abs(cells) <= LARGEST_NUMBER).all()


def looks_cut(cell: str, above: str) -> bool:
    """Whether the last cell of a file with no final line end is like the start of the one above it."""
    cell, above = (re.sub(r"\d", "0", text.strip().lstrip("-")) for text in (cell, above))
    return 0 < len(cell) < len(above) and above.startswith(cell)


def header_at(text: TextFile, index: int, key_columns: Callable[[Table], Sequence[int]]) -> Table | None:
    """The table whose header is at this index, if numbers or times soon follow in its key column."""
    for delimiter in DELIMITERS:
        if delimiter not in text.head[index] or not (keys := key_columns(table := Table(text, index, delimiter))):
            continue
        if any(is_spelled(name) or _DAY.fullmatch(name) for name in table.names):
            continue  # a title that gives the date
        rows = 0
        for below, line in islice(text.filled_lines(index + 1), EXAMPLE_ROWS):
            cells, rows = split(line, delimiter), rows + 1
            cell = cells[keys[-1]] if len(cells) >= max(min(len(table.names), 3), max(keys) + 1) > 1 else ""
            if is_number(cell) or is_spelled(cell):
                return table
            if len(cells) == len(table.names) and is_time_name(table.names[keys[-1]]) and not cell[:1].isalpha():
                continue  # units, or a damaged row
            if any(key_columns(Table(text, below, other)) for other in DELIMITERS if other in line):
                break  # that was a title, and this is the header
        if not rows and len(table.names) > 1:
            return table
    return None
