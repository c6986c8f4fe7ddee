"""Single cells of a table: text and numbers."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

BLANKS = frozenset(("", "-", "na", "n/a", "#n/a", "nan", "null", "none"))
LARGEST_NUMBER = 1e19
"""Above a date in nanoseconds, and far from where sums and squares overflow."""
PACKED = np.dtype("S64")
"""Short texts in Latin-1, which numpy reads without making an object of each."""

_FORMULA = re.compile(r"'*\s*[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '\u2019\u00a0\u202f])\d{3}(?:\1\d{3})*+(?:(?!\1)[.,]\d+)?")

Result = TypeVar("Result")


def text_cell(text: str) -> str:
    """Users' text on one line, which a spreadsheet shows and does not run. Quoting is left to the CSV writer."""
    text = _CONTROL.sub(" ", text)
    return f"'{text}" if _FORMULA.match(text) else text


def cell_text(cell: str) -> str:
    """The text that `text_cell` was given."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def unpacked(cell: object) -> str:
    return cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)


def words(name: str) -> list[str]:
    """'elapsedTime [ms]' as elapsed, time, ms."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[.,]?\d[\d., '\u2019\u00a0\u202f]*+([eE][-+]?\d+)?", cell.strip()) is not None


def mended(results: Iterator[Result], instead: Callable[[int], Result]) -> list[Result]:
    """All the results of a `map` over cells. For each cell that it refuses, `instead` is called with the place."""
    found: list[Result] = []
    while True:
        try:
            found.extend(results)
            return found
        except (KeyError, TypeError, ValueError):
            pass
        found.append(instead(len(found)))


class Numbers:
    """Reads numbers as one file writes them: with a decimal point or comma, and perhaps with thousands apart."""

    def __init__(self, columns: Iterable[Sequence[str]] = (), delimiter: str = ",") -> None:
        self._usual_mark = "," if delimiter == ";" else "."
        sure, possible = set[str](), set[str]()
        for column in columns:
            plain = [cell for cell in map(str.strip, column) if _NUMBER.fullmatch(cell.replace(",", "."))]
            sure |= {mark for cell in plain for mark in ".," if mark in cell and not _GROUPED.fullmatch(cell)}
            marks = {mark for cell in plain for mark in ".," if mark in cell}
            # Beside 998, 1.002 is a thousand and two.
            beside_hundreds = len(marks) == 1 and any(cell.isdecimal() and len(cell) == 3 for cell in plain)
            possible |= {".", ","} - marks if beside_hundreds else marks & {".", self._usual_mark}
        self.decimal_marks = sure or possible
        """Empty where the examples do not tell."""

    def one(self, cell: str) -> float:
        """NaN for a blank. Raises ValueError with the cause."""
        text = unicodedata.normalize("NFKC", cell).strip().replace("\u2212", "-")
        if text.lower() in BLANKS:
            return math.nan
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            if sum(not digit.isdigit() for digit in text[1:]) > 1 or mark not in ".,":
                text = text.replace(mark, "")
            elif not self.decimal_marks and mark != self._usual_mark:
                raise ValueError(f"{text!r} may have decimals or thousands; save numbers without thousands marks")
            elif self.decimal_marks and mark not in self.decimal_marks:
                text = text.replace(mark, "")
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or abs(number := float(text)) > LARGEST_NUMBER:
            raise ValueError(f"{cell.strip()[:40]!r} is not a number")
        return number

    @property
    def have_commas(self) -> bool:
        return "." not in (self.decimal_marks or self._usual_mark)

    def read(self, cells: np.ndarray, refuse: Callable[[int, ValueError], None]) -> np.ndarray:
        """A column as floats. `refuse` is called with the place and the cause of each cell that is no number."""
        if cells.dtype != object:
            return cells.astype(float)
        texts, known = cells.tolist(), dict[str, float]()

        def learn(place: int) -> float:
            try:
                return known.setdefault(texts[place], self.one(texts[place]))
            except ValueError as cause:
                refuse(place, cause)
                return math.nan

        return np.array(mended(map(known.__getitem__, texts), learn), float)
