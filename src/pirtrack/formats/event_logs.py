"""Recordings with a line for each change of state: Home Assistant histories and CASAS logs."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import compress, count
from operator import not_

import numpy as np

from pirtrack.formats.cells import Numbers, cell_text
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.rows import Rows
from pirtrack.formats.sensor_ids import SensorIds
from pirtrack.formats.sorting import sorted_on_disk
from pirtrack.formats.states import state_of
from pirtrack.formats.table import EXAMPLE_ROWS, Table, is_number
from pirtrack.formats.text_file import TextFile
from pirtrack.formats.times import TimeReader

_CASAS = re.compile(
    r"""[\s"]*+
    (\d{1,4}[-/.]\d\d?[-/.]\d{1,4} | \d\d?[ -][a-z]{3,9}[ -]\d{2,4} | [a-z]{3,9}[ ]\d\d?,[ ]\d{4}) [T\s,;"]++
    (\d\d?:\d\d:\d\d(?:[.,]\d++)? (?:[ ]?[ap]m\b | Z | [-+]\d\d:?\d\d)?) [\s,;"]++
    ([^\W\d][^\s,;"]*+) [\s,;"]++ ([^\s,;"]++)""",
    re.IGNORECASE | re.VERBOSE,
)
_CHANGE = np.dtype([("time", float), ("line", np.int64), ("state", np.int32)])
_LEFT_OUT = -1


class _States:
    """Numbers the states that a log has: each is one sensor on, off or unavailable."""

    def __init__(self, text: TextFile, ids: SensorIds) -> None:
        self._text, self._ids = text, ids
        self._states: list[tuple[tuple[str, bool | None]]] = []
        self._known: dict[tuple[str, str], int] = {}
        self._switching, self._unwanted = set[str](), set[str]()

    def numbers(self, names: Sequence[str], words: Sequence[str], lines: Sequence[int]) -> np.ndarray:
        numbers = [*map(self._known.get, zip(names, words, strict=True))]
        for row in range(len(numbers)) if None in numbers else ():
            if numbers[row] is None:
                numbers[row] = self._number(names[row], words[row], lines[row])
        return np.array(numbers, int)

    def for_rows(self, numbers: np.ndarray) -> np.ndarray:
        """As `Rows.states`."""
        return np.fromiter(map(self._states.__getitem__, numbers.tolist()), object, len(numbers))

    def _number(self, cell: str, word: str, line: int) -> int:
        if cell in self._unwanted or (cell, word) in self._known:
            return self._known.get((cell, word), _LEFT_OUT)
        name, state, ids = cell_text(cell), word.strip().lower(), self._ids
        if not name:
            self._text.skip(line, "names no sensor")
            return _LEFT_OUT
        sensor = ids[name]
        a_count = ids.wanted is None and name.startswith("sensor.") and not state.isalpha()
        kind = ids.on_off.get(sensor or "", "person" if name.startswith(("person.", "device_tracker.")) else None)
        if ids.wanted is not None and not sensor:
            self._unwanted.add(cell)
        elif _is_state(word, kind) and not a_count:
            sensor = ids.found[name] = sensor or name
            if (on := state_of(word, kind)) is not None:
                self._switching.add(name)
            self._states.append(((sensor, on),))
            return self._known.setdefault((cell, word), len(self._states) - 1)
        elif ids.wanted is None and name not in self._switching:
            ids.found[name] = None  # a thermometer, say
        elif ids.wanted is not None and sensor not in ids.on_off and is_number(word):
            raise self._text.error(f"{name}: has a row for each sample; give each analog sensor a column", line)
        elif ids.wanted is not None or state.isalpha():
            self._text.skip(line, f"{name}: {word[:40]!r} is not on or off")
        return _LEFT_OUT


def _is_state(word: str, kind: str | None = None) -> bool:
    try:
        state_of(word, kind)
    except ValueError:
        return False
    return True


def starts_casas_log(line: str) -> bool:
    return (match := _CASAS.match(line)) is not None and _is_state(match[4])


class CasasLog:
    names: Sequence[str] = ()

    def __init__(self, text: TextFile, index: int, ids: SensorIds, options: TimeOptions) -> None:
        self.text, self.ids = text, ids
        matches = map(_CASAS.match, text.head[index : index + EXAMPLE_ROWS])  # never wait for a quiet home's pipe
        self.times = TimeReader(text, [f"{m[1]} {m[2]}" for m in matches if m], options, Numbers())

    def rows(self) -> Iterator[Rows]:
        states = _States(self.text, self.ids)
        for block in self.text.blocks():
            matches = [*map(_CASAS.match, block.lines)]
            for number, line in compress(enumerate(block.lines, block.first), map(not_, matches)):
                if line.strip(" \t,;") and not line.startswith("#"):
                    self.text.skip(number, f"{line[:60]!r} is not a date, a time, a sensor and its state")
            if lines := [*compress(count(block.first), matches)]:
                days, hours, names, words = zip(*map(re.Match.groups, filter(None, matches)), strict=True)
                numbers = states.numbers(names, words, lines)
                used = (numbers != _LEFT_OUT).tolist()
                lines, stamps = [*compress(lines, used)], map(" ".join, compress(zip(days, hours, strict=True), used))
                times = self.times.read([*stamps], lines)
                yield Rows(times, np.array(lines, int), {}, states.for_rows(numbers[used]), block.waited)


def history_columns(table: Table) -> tuple[int, int] | None:
    """The columns of the sensor and of its state, if the table has a row for each change."""
    name = table.find("entity id", "entityid", "entity", "sensor id", "sensor", "device")
    state = table.find("state", "value", "message", "status")
    return None if name is None or state is None else (name, state)


class History:
    """Its rows may come in any order, so they are sorted on disk before the first is given."""

    names: Sequence[str] = ()

    def __init__(self, table: Table, columns: tuple[int, int], ids: SensorIds, options: TimeOptions) -> None:
        self.table, self.ids, self._columns = table, ids, columns
        time_columns = table.time_columns(options.time_column)
        table.needed = max(*columns, *time_columns) + 1  # a thermostat adds columns that only its own rows have
        table.begin(time_columns, options)
        self.times = table.times

    def rows(self) -> Iterator[Rows]:
        from sqlite3 import OperationalError

        text, states = self.table.text, _States(self.table.text, self.ids)
        try:
            for changes, done in sorted_on_disk(self._changes(states)):
                text.done = done
                yield Rows(changes["time"], changes["line"], {}, states.for_rows(changes["state"]))
        except OperationalError as error:
            raise text.error(f"could not be sorted in the temporary folder: {error}") from None

    def _changes(self, states: _States) -> Iterator[np.ndarray]:
        name, word = self._columns
        for block in self.table.blocks():
            lines, columns = self.table.columns(block)
            numbers = states.numbers(columns[name], columns[word], lines)
            if not all(used := (numbers != _LEFT_OUT).tolist()):
                lines, columns = [*compress(lines, used)], [[*compress(cells, used)] for cells in columns]
            changes = np.empty(len(lines), _CHANGE)
            changes["time"], changes["line"] = self.table.read_times(lines, columns), lines
            changes["state"] = numbers[numbers != _LEFT_OUT]
            self.times.notice_repeated_hour(changes["time"], lines, columns[name])
            yield changes[~np.isnan(changes["time"])]
