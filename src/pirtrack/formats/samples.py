"""Recordings with a row for each time and a column for each sensor."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from pirtrack.formats.cells import BLANKS, cell_text, words
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.rows import Rows
from pirtrack.formats.sensor_ids import SensorIds, listing
from pirtrack.formats.states import STATES, state_of, state_word
from pirtrack.formats.table import Table, is_number, is_time_name
from pirtrack.formats.text_file import Block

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
        table, sensors, examples = self.table, dict[int, str](), self.table.examples()
        for place, name in enumerate(table.names):
            if place in self._time_columns or not name:
                continue
            if self.ids.wanted is None and not _may_be_sensor(name, [row[place].strip() for row in examples]):
                self.ids.found[name] = None
            elif sensor := self.ids[name]:
                if sensor in sensors.values():
                    raise table.text.error(f"has two columns for {sensor!r}", table.index + 1)
                sensors[place] = sensor
        return sensors

    def rows(self) -> Iterator[Rows]:
        self._notice_milliseconds()
        for block in self.table.blocks():
            if plain := self.table.plain_numbers(block, self.sensors):
                times, columns = plain
                samples = dict(zip(self.sensors.values(), columns, strict=True))
                yield Rows(times, block.first + np.arange(len(times)), samples, None, block.waited)
            else:
                yield self._cell_by_cell(block)

    def _cell_by_cell(self, block: Block) -> Rows:
        lines, columns = self.table.columns(block)
        times = self.table.read_times(lines, columns)
        for row in np.flatnonzero(np.isnan(times)).tolist():
            self._refuse_another_header([cell_text(cells[row]) for cells in columns], lines[row])
        samples, states = {}, np.full(len(lines), None)
        for place, sensor in self.sensors.items():
            if not any(cells := columns[place]):
                continue
            if (values := self.table.numbers.all(cells)) is None:
                values = np.full(len(cells), math.nan)
                for row, cell in enumerate(cells):
                    if not cell or math.isnan(times[row]):
                        continue
                    kind = self.ids.on_off.get(sensor)
                    if state_word(cell) in STATES or (kind == "person" and cell.strip().lower() not in BLANKS):
                        states[row] = (*(states[row] or ()), (sensor, state_of(cell, kind)))
                        continue
                    try:
                        values[row] = self.table.numbers.one(cell)
                    except ValueError as cause:
                        self.table.text.skip(lines[row], f"{sensor}: {cause}")
            samples[sensor] = values
        return Rows(times, np.array(lines, int), samples, states, block.waited)

    def _refuse_another_header(self, cells: list[str], line: int) -> None:
        """Files that were joined end to end may have their columns in different places."""
        if cells != self.table.names and sorted(cells) == sorted(self.table.names):
            raise self.table.text.error("is a second header, in another order; divide the file here", line)

    def _notice_milliseconds(self) -> None:
        """Boards count in milliseconds and seldom say so. As seconds, such times would be too far apart to use."""
        rows = self.table.examples()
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


def _may_be_sensor(name: str, cells: Sequence[str]) -> bool:
    if is_time_name(name) or " ".join(words(name)) in COUNTERS:
        return False
    filled = [cell for cell in cells if cell.lower() not in BLANKS]
    return not filled or any(state_word(cell) in STATES or (is_number(cell) and cell.count(".") < 2) for cell in filled)
