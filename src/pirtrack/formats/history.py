"""Tables with a row for each change of state, as Home Assistant and building systems export them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from pirtrack.formats.cells import BLANKS, PACKED, cell_text, is_number, mended, unpacked
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.dates import is_spelled
from pirtrack.formats.rows import Rows
from pirtrack.formats.sensor_ids import SensorIds, listing
from pirtrack.formats.sorting import sorted_on_disk
from pirtrack.formats.table import Table
from pirtrack.formats.text_file import TextFile

SENSOR_COLUMNS = ("entity id", "entityid", "entity", "sensor id", "sensor", "device", "point name", "point", "tag")
STATE_COLUMNS = ("state", "value", "present value", "message", "status")
LEFT_OUT = -1
MAX_REMEMBERED = 20_000
"""Pairs of a name and a state. A meter that is left out may have no end of them."""
_CHANGE = np.dtype([("time", float), ("line", np.int64), ("state", np.int32)])


class StateNumbers:
    """Numbers the states that a log has: each is one sensor on, off or unavailable."""

    def __init__(self, text: TextFile, ids: SensorIds) -> None:
        self._text, self._ids = text, ids
        self._states: list[tuple[tuple[str, bool | None]]] = []
        self._known: dict[str | bytes, int] = {}
        self._switching, self._unwanted = set[str](), set[str]()

    def of(self, names: np.ndarray, words: np.ndarray, lines: np.ndarray) -> np.ndarray:
        pairs = np.column_stack([names, words])
        keys = (pairs.view(f"V{2 * pairs.itemsize}")[:, 0] if pairs.dtype == PACKED else names + "\n" + words).tolist()

        def learn(row: int) -> int:
            return self._number(keys[row], unpacked(names[row]), unpacked(words[row]), lines[row])

        return np.array(mended(map(self._known.__getitem__, keys), learn), int)

    def for_rows(self, numbers: np.ndarray) -> np.ndarray:
        """As `Rows.states`."""
        return np.fromiter(self._states, object, len(self._states))[numbers]

    def _number(self, key: str | bytes, cell: str, word: str, line: int) -> int:
        if cell in self._unwanted:
            return self._known.setdefault(key, LEFT_OUT) if len(self._known) < MAX_REMEMBERED else LEFT_OUT
        name, state, ids = cell_text(cell), word.strip(), self._ids
        if not name:
            self._text.skip(line, "names no sensor")
            return LEFT_OUT
        sensor = ids[name]
        a_count = ids.wanted is None and name.startswith("sensor.") and is_number(state)
        if ids.wanted is not None and not sensor:
            self._unwanted.add(cell)
        elif ids.is_state(state, sensor or name) and not a_count:
            sensor = ids.found[name] = sensor or name
            if (on := ids.state(state, sensor)) is not None:
                self._switching.add(name)
            self._states.append(((sensor, on),))
            return self._known.setdefault(key, len(self._states) - 1)
        elif ids.wanted is None and name not in self._switching:
            ids.found[name] = None  # a thermometer, say
        elif ids.wanted is not None and sensor not in ids.on_off and is_number(state):
            raise self._text.error(f"{name}: has a row for each sample; give each analog sensor a column", line)
        elif ids.wanted is not None or state.isalpha():
            self._text.skip(line, f"{name}: {state[:40]!r} is not on or off")
        return LEFT_OUT


def history_columns(table: Table, ids: SensorIds, options: TimeOptions) -> tuple[int, int | None] | None:
    """The columns of the sensor and of its state, if the table has a row for each change. Triggers need no state."""
    name, state = (_chosen(table, chosen) for chosen in (options.sensor_column, options.state_column))
    times, usual_state = table.time_columns(options.time_column), table.find(*STATE_COLUMNS)
    free = [place for place in range(len(table.names)) if place not in (*times, name, state)]
    if name is None:
        name = _sensor_column(table, ids, times[-1], free, has_state=state is not None or usual_state is not None)
    if name is None:
        return None
    if state is None:
        rows = [row for row in table.opening if ids.is_wanted(cell_text(row[name]))] or table.opening
        stated = [p for p in free if p != name and 2 * sum(ids.is_state(row[p]) for row in rows) > len(rows)]
        state = usual_state if usual_state in stated or not stated or table.find("state") is not None else stated[0]
        # Rows are triggers only if nothing else about a sensor varies, which could be its state in other words.
        others = [place for place in free if len({row[place] for row in rows}) < len(rows)]  # not row numbers
        if state is None and len({(*row[others], row[name]) for row in rows}) > len({row[name] for row in rows}):
            raise table.text.error("has no column with known states; give --on and --off", table.index + 1)
    return name, state


def _sensor_column(table: Table, ids: SensorIds, time: int, free: list[int], has_state: bool) -> int | None:
    """By the sensors in it, by its name, or as the most varied text beside one column of states or none."""
    usual = table.find(*SENSOR_COLUMNS)
    if (usual is None or not has_state) and any(map(ids.is_wanted, table.names)):
        return None
    timed = [row for row in table.opening.tolist() if _is_value(row[time])]  # not a row of units
    cells = {place: {cell_text(row[place]) for row in timed} - BLANKS for place in free}
    stated = [place for place, own in cells.items() if own and all(map(ids.is_state, own))]
    texts = [place for place, own in cells.items() if place not in stated and not any(map(_is_value, own))]
    listed = [place for place in (usual, *texts) if place in cells and any(map(ids.is_wanted, cells[place]))]
    if listed or (usual is not None and has_state):
        return [*listed, usual][0]
    if not texts or not (len(stated) == 1 or len(texts) == len(free)):
        return None
    most_varied = max(texts, key=lambda place: len(cells[place]))
    return usual if usual in texts and not stated else most_varied if len(cells[most_varied]) > 1 else None


def _chosen(table: Table, name: str | None) -> int | None:
    if name and table.chosen(name) is None:
        raise table.text.error(f"has no column {name!r}; it has {listing(table.names)}", table.index + 1)
    return table.chosen(name) if name else None


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_spelled(cell)


class History:
    """Its rows may come in any order, so they are sorted on disk before the first is given."""

    names: Sequence[str] = ()

    def __init__(self, table: Table, columns: tuple[int, int | None], ids: SensorIds, options: TimeOptions) -> None:
        self.table, self.ids = table, ids
        self._columns = [place for place in columns if place is not None]
        time_columns = table.time_columns(options.time_column)
        table.needs([*self._columns, *time_columns])  # a thermostat adds columns that only its own rows have
        table.begin(time_columns, options)
        self.times = table.times

    def rows(self) -> Iterator[Rows]:
        from sqlite3 import OperationalError

        text, states = self.table.text, StateNumbers(self.table.text, self.ids)
        try:
            for changes, done in sorted_on_disk(self._changes(states)):
                text.done = done
                yield Rows(changes["time"], changes["line"], {}, states.for_rows(changes["state"]))
        except OperationalError as error:
            raise text.error(f"could not be sorted in the temporary folder: {error}") from None

    def _changes(self, states: StateNumbers) -> Iterator[np.ndarray]:
        for block in self.table.blocks():
            cells = self.table.cells(block, packed=self._columns)
            names, *words = (cells.columns[place] for place in self._columns)
            numbers = states.of(names, words[0] if words else np.full_like(names, "on"), cells.lines)
            cells = cells.where(numbers != LEFT_OUT)
            changes = np.empty(len(cells.lines), _CHANGE)
            changes["time"], changes["line"] = self.table.read_times(cells), cells.lines
            changes["state"] = numbers[numbers != LEFT_OUT]
            self.times.notice_repeated_hour(changes["time"], cells.lines, cells.columns[self._columns[0]])
            yield changes[~np.isnan(changes["time"])]
