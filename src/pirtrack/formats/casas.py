"""Logs of the CASAS smart homes: a date, a time, a sensor by one to three names, and its state."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

import numpy as np

from pirtrack.formats.cells import Numbers
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.history import LEFT_OUT, StateNumbers
from pirtrack.formats.rows import Rows
from pirtrack.formats.sensor_ids import SensorIds
from pirtrack.formats.table import EXAMPLE_ROWS
from pirtrack.formats.text_file import TextFile, is_blank
from pirtrack.formats.times import TimeReader

_LINE = re.compile(
    r"""^(?:[ \t"]*+
    (\d{1,4}[-/.]\d\d?[-/.]\d{1,4} | \d\d?[ -][a-z]{3,9}[ -]\d{2,4} | [a-z]{3,9}[ ]\d\d?,[ ]\d{4}) [T \t,;"]++
    (\d\d?:\d\d:\d\d(?:[.,]\d++)? (?:[ ]?[ap]m\b | Z | [-+]\d\d:?\d\d)?) [ \t,;"]++
    ([^\W\d][^\s,;"]*+ [ \t,;"]++ [^\s,;"].*+) | .*+)$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
"""Gives the date, the time and the fields; or three empty texts for any other line."""
_CODE = re.compile(r"[A-Z]{1,5}\d+\w*")


def _name_and_state(ids: SensorIds, text: str) -> tuple[str, str]:
    """A sensor goes by its code, `M003`, or else by all its names, `Bedroom Closet`. Further fields are ignored."""
    fields = re.findall(r'[^\s,;"]+', text)
    place = 1
    while place < min(3, len(fields) - 1) and fields[place][0].isalpha() and not ids.is_state(fields[place]):
        place += 1
    if fields[place][0].isdecimal() and _CODE.fullmatch(fields[0]) and "." not in fields[place]:
        place = 1  # a mistyped state, and then the number of a person
    return fields[0] if _CODE.fullmatch(fields[0]) else " ".join(fields[:place]), fields[place]


def starts_casas_log(line: str, ids: SensorIds) -> bool:
    fields = _LINE.findall(line)[0][2]
    return bool(fields) and ids.is_state(_name_and_state(ids, fields)[1])


class CasasLog:
    names: Sequence[str] = ()

    def __init__(self, text: TextFile, index: int, ids: SensorIds, options: TimeOptions) -> None:
        self.text, self.ids = text, ids
        found = _LINE.findall("\n".join(text.head[index : index + EXAMPLE_ROWS]))  # never wait for a quiet home's pipe
        self.times = TimeReader(text, [f"{day} {hour}" for day, hour, _ in found if day], options, Numbers())

    def rows(self) -> Iterator[Rows]:
        states, divided = StateNumbers(self.text, self.ids), lru_cache(10_000)(partial(_name_and_state, self.ids))
        for block in self.text.blocks():
            days, hours, fields = np.array(_LINE.findall("\n".join(block.lines)), object).T
            for row in np.flatnonzero(days == "").tolist():
                if not is_blank(line := block.lines[row]) and not line.startswith("#"):
                    self.text.skip(block.numbers[row], f"{line[:60]!r} is not a date, a time, a sensor and its state")
            if len(rows := np.flatnonzero(days != "")):
                lines = block.numbers.start + rows
                names, words = np.array([*map(divided, fields[rows].tolist())], object).T
                numbers = states.of(names, words, lines)
                used = numbers != LEFT_OUT
                times = self.times.read(days[rows[used]] + " " + hours[rows[used]], lines[used])
                yield Rows(times, lines[used], {}, states.for_rows(numbers[used]), block.waited)
