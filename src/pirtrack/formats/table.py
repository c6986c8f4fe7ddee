"""Tables as spreadsheets save them: any separator, with titles above the header and empty rows anywhere."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice, repeat

import numpy as np

from pirtrack.formats.cells import LARGEST_NUMBER, Numbers, cell_text, words
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.dates import is_spelled
from pirtrack.formats.text_file import Block, TextFile
from pirtrack.formats.times import TimeReader

DELIMITERS = "\t;,| "
EXAMPLE_ROWS = 10
MAX_COLUMNS = 10_000
_TIME_WORDS = frozenset(("time", "times", "timestamp", "datetime", "date", "epoch", "millis", "micros", "elapsed"))
_TIME_NAMES = re.compile(
    r"(t|ts|secs?|seconds?|ms|milliseconds|zeit|uhrzeit|last changed|last updated|created at)( (s|ms|us|ns|ts))?"
)
_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}")

Columns = list[Sequence[str]]


def split(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split() if delimiter == " " else line.split(delimiter)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


@lru_cache(maxsize=MAX_COLUMNS)
def is_time_name(name: str) -> bool:
    return bool(_TIME_WORDS.intersection(words(name)) or _TIME_NAMES.fullmatch(" ".join(words(name))))


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[.,]?\d[\d., '\u2019\u00a0\u202f]*+([eE][-+]?\d+)?", cell.strip()) is not None


class Table:
    """The columns under the header at one index of a text's head."""

    def __init__(self, text: TextFile, index: int, delimiter: str) -> None:
        self.text, self.index, self.delimiter = text, index, delimiter
        self.names = [cell_text(cell) for cell in split(text.head[index].lstrip("#\ufeff"), delimiter)]
        while self.names and not self.names[-1]:
            self.names.pop()
        self.needed = len(self.names)
        """A row with fewer cells is not whole."""
        self._last_cell = ""

    def find(self, *names: str) -> int | None:
        """The first column with the first of these names that there is, in any letter case."""
        own = [words(name) for name in self.names]
        return next((own.index(words(name)) for name in names if words(name) in own), None)

    def time_columns(self, chosen: str | None = None) -> list[int]:
        """The first column of times, or the two that hold the date and the time of day."""
        if chosen:
            first = self.names.index(chosen) if chosen in self.names else self.find(chosen)
        else:
            first = next((place for place, name in enumerate(self.names) if is_time_name(name)), None)
        if first is None:
            return []
        day, hour = self.find("date"), self.find("time", "time of day")
        if day is not None and hour is not None and first in (day, hour):
            if any(is_spelled(f"{row[day]} {row[hour]}") and not is_spelled(row[day]) for row in self.examples()):
                return [day, hour]
            if not any(is_spelled(row[first]) for row in self.examples()):
                return [hour]
        return [first]

    def examples(self, count: int = EXAMPLE_ROWS) -> list[list[str]]:
        """The whole rows among the first lines."""
        rows = (self._fit(split(line, self.delimiter)) for _, line in self.text.filled_lines(self.index + 1))
        return [row for row in islice(rows, count) if row]

    def begin(self, time_columns: Sequence[int], options: TimeOptions) -> None:
        """Learn from the first rows how numbers and times are written."""
        if len(self.names) > MAX_COLUMNS:
            raise self.text.error(f"has more than {MAX_COLUMNS:,} columns, the limit", self.index + 1)
        if any("\ufffd" in name for name in self.names):
            raise self.text.error("is not UTF-8 text; save it as CSV in UTF-8", self.index + 1)
        rows, self._time_columns = self.examples(), time_columns
        self._rate, self._counted = options.rate or math.nan, 0
        self.numbers = Numbers(zip(*rows, strict=True), self.delimiter)
        examples = [" ".join(row[place].strip() for place in time_columns) for row in rows]
        heading = self.names[time_columns[-1]] if time_columns else ""
        self.times = TimeReader(self.text, examples, options, self.numbers, heading)

    def blocks(self) -> Iterator[Block]:
        for block in self.text.blocks(self.index + 1):
            lines = block.lines
            if lines and block.first + len(lines) - 1 == self.text.unended_line:
                before = self._last_cell if len(lines) == 1 else lines[-2].rpartition(self.delimiter)[2]
                if looks_cut(lines[-1].rpartition(self.delimiter)[2], before):
                    self.text.skip(self.text.unended_line, "the last line seems cut short")
                    lines = lines[:-1]
            if lines:
                self._last_cell = lines[-1].rpartition(self.delimiter)[2]
                yield block._replace(lines=lines)

    def columns(self, block: Block) -> tuple[Sequence[int], Columns]:
        """The line numbers of a block's whole rows, and their cells by column."""
        width, joined = len(self.names), self.delimiter.join(block.lines)
        if self._regular(block, joined):
            cells = joined.split(self.delimiter)
            return range(block.first, block.first + len(block.lines)), [cells[place::width] for place in range(width)]
        numbers, rows = [], []
        for number, line in enumerate(block.lines, block.first):
            if not line.strip(' \t,;|"') or line.startswith("#"):
                continue
            cells = split(line, self.delimiter)
            if row := self._fit(cells):
                numbers.append(number)
                rows.append(row)
            else:
                self.text.skip(number, f"has {len(cells)} cells, and the header {width}")
        return numbers, [*zip(*rows, strict=True)] or [()] * width

    def plain_numbers(self, block: Block, places: Collection[int]) -> tuple[np.ndarray, list[np.ndarray]] | None:
        """The quick way to a block's times and these columns, if every row is whole and they hold only numbers."""
        joined = "\n".join(block.lines)
        text = None if '"' in joined or "#" in joined else self.numbers.with_points(joined)
        commas_are_marks = self.delimiter != "," and self.times.numeric
        if text is None or not block.lines[0].strip() or not (text is joined or commas_are_marks):
            return None
        lines = block.lines if text is joined else text.split("\n")
        kinds = dict.fromkeys(self._time_columns, "f8" if self.times.numeric else "O")
        for number in ("i8", "f8"):  # counts are read twice as fast as decimals
            if (rows := self._typed(lines, kinds | dict.fromkeys(places, number))) is not None:
                break
        else:
            return None
        columns = [rows[str(place)].astype(float) for place in places]
        if not all((np.abs(column) <= LARGEST_NUMBER).all() for column in columns):
            return None
        if self.times.numeric and self._time_columns:
            times = self.times.in_seconds(rows[str(self._time_columns[0])])
            return None if times is None else (times, columns)
        cells = {place: rows[str(place)].tolist() for place in self._time_columns}
        return self.read_times(range(block.first, block.first + len(lines)), cells), columns

    def _typed(self, lines: list[str], kinds: Mapping[int, str]) -> np.ndarray | None:
        """A record for each line, with a field for each column. None if a line does not fit."""
        fields = [(str(place), kinds.get(place, "U1")) for place in range(len(self.names))]
        with suppress(ValueError):
            rows = np.loadtxt(lines, fields, delimiter=self.delimiter.strip(" ") or None, comments=None, ndmin=1)
            return rows if len(rows) == len(lines) else None
        return None

    def read_times(self, lines: Sequence[int], columns: Columns | Mapping[int, Sequence[str]]) -> np.ndarray:
        """Where there is no time column, the rows are counted at the rate that was given."""
        if not self._time_columns:
            self._counted += len(lines)
            return np.arange(self._counted - len(lines), self._counted) / self._rate
        first, *others = (columns[place] for place in self._time_columns)
        cells = [f"{day.strip()} {hour.strip()}" for day, hour in zip(first, *others, strict=True)] if others else first
        return self.times.read(cells, lines)

    def _regular(self, block: Block, joined: str) -> bool:
        """Whether every line is a whole row with no quotes."""
        gaps = len(self.names) - 1
        if '"' in joined or "#" in joined or self.delimiter == " " or not gaps or self.delimiter * gaps in block.lines:
            return False
        return set(map(str.count, block.lines, repeat(self.delimiter))) == {gaps}

    def _fit(self, cells: list[str]) -> list[str] | None:
        width = len(self.names)
        if len(cells) < self.needed or "".join(cells[width:]).strip():
            return None
        return cells[:width] + [""] * (width - len(cells))


def looks_cut(cell: str, above: str) -> bool:
    """Whether the last cell of a file with no final line end is like the start of the one above it."""
    cell, above = (re.sub(r"\d", "0", text.strip().lstrip("-")) for text in (cell, above))
    return 0 < len(cell) < len(above) and above.startswith(cell)


def header_at(text: TextFile, index: int, key_columns: Callable[[Table], Sequence[int]]) -> Table | None:
    """The table whose header is at this index, if numbers or times soon follow in its key column."""
    for delimiter in DELIMITERS:
        if delimiter not in text.head[index] or not (keys := key_columns(table := Table(text, index, delimiter))):
            continue
        if any(is_spelled(name) or _DATE.fullmatch(name) for name in table.names):
            continue  # a title that gives the date
        rows = 0
        for below, line in islice(text.filled_lines(index + 1), EXAMPLE_ROWS):
            cells, rows = split(line, delimiter), rows + 1
            cell = cells[keys[-1]] if len(cells) >= max(min(len(table.names), 3), max(keys) + 1) > 1 else ""
            if is_number(cell) or is_spelled(cell):
                return table
            if any(key_columns(Table(text, below, other)) for other in DELIMITERS if other in line):
                break  # that was a title, and this is the header
        if not rows and len(table.names) > 1:
            return table
    return None
