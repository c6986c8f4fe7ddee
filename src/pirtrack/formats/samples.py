"""Recordings with a row for each time and a column for each sensor."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pirtrack.formats.cells import BLANKS, cell_text, is_number, words
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.rows import Rows
from pirtrack.formats.sensor_ids import SensorIds, listing
from pirtrack.formats.table import Cells, Table, is_time_name, split

COUNTERS = frozenset(("", "count", "counter", "index", "n", "no", "row", "sample", "seq", "sequence", "unnamed 0"))
"""Names of columns that number the rows."""


class Samples:
    def __init__(self, table: Table, ids: SensorIds, options: TimeOptions) -> None:
        self.table, self.ids = table, ids
        self._time_columns = table.time_columns(options.time_column)
        if not self._time_columns and not options.rate:
            raise table.text.error(
                f"none of {listing(table.names)} is known as a time column; give --time-column or --rate",
                table.index + 1,
            )
        table.begin(self._time_columns, options)
        self.times = table.times
        self.names = [name for place, name in enumerate(table.names) if place not in self._time_columns and name]

    @cached_property
    def sensors(self) -> dict[int, str]:
        """By column."""
        table, sensors, examples = self.table, dict[int, str](), self.table.examples
        for place, name in enumerate(table.names):
            if place in self._time_columns or not name:
                continue
            if self.ids.wanted is None and not self._may_be_sensor(name, [row[place].strip() for row in examples]):
                self.ids.found[name] = None
            elif sensor := self.ids[name]:
                if sensor in sensors.values():
                    raise table.text.error(f"has two columns for {sensor!r}", table.index + 1)
                sensors[place] = sensor
        return sensors

    def rows(self) -> Iterator[Rows]:
        self._notice_milliseconds()
        worded = [place for place, sensor in self.sensors.items() if self.ids.own_words and sensor in self.ids.on_off]
        for block in self.table.blocks():
            cells = self.table.cells(block, worded, self.sensors.keys() - worded)
            times, states = self.table.read_times(cells), np.full(len(cells.lines), None)
            for line in cells.lines[np.isnan(times)].tolist():
                self._refuse_another_header(block.lines[block.numbers.index(line)], line)
            samples = {sensor: self._values(cells, place, times, states) for place, sensor in self.sensors.items()}
            yield Rows(times, cells.lines, samples, states if any(states.tolist()) else None, block.waited)

    def _values(self, cells: Cells, place: int, times: np.ndarray, states: np.ndarray) -> np.ndarray:
        """A column's numbers. Its words go into `states`."""
        sensor, column = self.sensors[place], cells.columns[place]
        if column.dtype == object and (worded := self._states_among({*column.tolist()}, sensor)):
            column = column.copy()
            for cell, on in worded.items():
                for row in (rows := np.flatnonzero(column == cell)).tolist():
                    states[row] = (*(states[row] or ()), (sensor, on))
                column[rows] = ""

        def refuse(row: int, cause: ValueError) -> None:
            if not math.isnan(times[row]):
                why = f"{column[row][:40]!r} is not on or off" if sensor in self.ids.on_off else cause
                self.table.text.skip(cells.lines[row], f"{sensor}: {why}")

        return self.table.numbers.read(column, refuse)

    def _states_among(self, cells: set[str], sensor: str) -> dict[str, bool | None]:
        """Numbers are levels, unless the user has named them as states."""
        ids = self.ids
        words = (cell for cell in cells if not is_number(cell) or (ids.own_words and sensor in ids.on_off))
        return {w: ids.state(w, sensor) for w in words if w.strip().lower() not in BLANKS and ids.is_state(w, sensor)}

    def _may_be_sensor(self, name: str, cells: Sequence[str]) -> bool:
        if is_time_name(name) or " ".join(words(name)) in COUNTERS:
            return False
        filled = [cell for cell in cells if cell.lower() not in BLANKS]
        return not filled or any(
            self.ids.is_state(cell) or (is_number(cell) and cell.count(".") < 2) for cell in filled
        )

    def _refuse_another_header(self, text: str, line: int) -> None:
        """Files that were joined end to end may have their columns in different places."""
        names = [cell_text(cell) for cell in split(text, self.table.delimiter)]
        if names != self.table.names and sorted(names) == sorted(self.table.names):
            raise self.table.text.error("is a second header, in another order; divide the file here", line)

    def _notice_milliseconds(self) -> None:
        """Boards count in milliseconds and seldom say so. As seconds, such times would be too far apart to use."""
        rows = self.table.examples
        analog = [place for place, sensor in self.sensors.items() if sensor not in self.ids.on_off]
        if not self._time_columns or self.times.stated_unit or self.times.per_second != 1 or len(rows) < 3:
            return
        cells = [row[self._time_columns[0]].strip() for row in rows]
        if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
            return
        step = np.median(np.diff([int(cell) for cell in cells]))
        values = {row[place].strip() for row in rows for place in analog}
        if 2 <= step <= 200 and any(map(is_number, values - {"0", "1"})):
            self.times.per_second = 1e3
            self.table.text.warn(f"times {step:.0f} apart are read as milliseconds; name the column time_ms to say so")
