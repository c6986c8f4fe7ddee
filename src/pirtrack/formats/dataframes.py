"""Readings and frames, from and to pandas. Only these functions need it, and they load it when called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.intake import seconds
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.tracks import COLUMNS, ROOM_COLUMNS
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.readings import Event, Readings, Signal

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_TIMES = ("time", "timestamp", "last_changed")
_SENSORS = ("sensor", "entity_id")
_STATES = ("state", "value")


def readings_from(table: DataFrame, analog: Mapping[str, bool]) -> Readings:
    """From a column for each sensor, or a row for each reading. `analog` tells which ids are of analog sensors.

    The values are as the table has them, for an `Intake` to check.
    """
    times, _, table = _times(table)
    order = np.argsort(times, kind="stable")
    table = table.iloc[order].set_axis(times[order])
    columns: Iterable[tuple[Any, Series]] = table.items()
    if (sensor := _column(table, _SENSORS)) and (state := _column(table, _STATES)):
        columns = table.groupby(sensor, sort=False, observed=True)[state]
    signals, events = {}, []
    for name, column in columns:
        given = column.dropna()
        if analog.get(id := str(name)):
            signals[id] = Signal(given.index.to_numpy(), given.to_numpy())
        else:
            events += [Event(time, id, on) for time, on in (given if id in analog else given[:1]).items()]
    return Readings(signals, sorted(events, key=itemgetter(0)), float(times.max(initial=-np.inf)))


def clock_of(table: DataFrame) -> Clock:
    return _times(table[:1])[1]


def frames_from(table: DataFrame) -> tuple[list[Frame], Clock]:
    """From the columns of a tracks file. Without `track`, people are numbered within each frame."""
    times, clock, table = _times(table)
    if "room" not in table and not {"x", "y"} <= {*table.columns}:
        raise InputError(f"a table of tracks needs x and y, or room; this one has {listing(map(str, table.columns))}")
    table = table.reindex(columns=["track", "x", "y", "room"])
    try:
        table = table.astype({"x": float, "y": float})
    except (TypeError, ValueError) as error:
        raise InputError(f"x and y must be numbers: {error}") from None
    cells = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    numbers: dict[Any, int] = {}
    frames = []
    for time, rows in groupby(sorted(zip(times.tolist(), cells, strict=True), key=itemgetter(0)), itemgetter(0)):
        present = (row for _, row in rows if row != [None] * 4)
        people = [
            Person(numbers.setdefault(place if track is None else track, len(numbers) + 1), x, y, room and str(room))
            for place, (track, x, y, room) in enumerate(present)
        ]
        frames.append(Frame(time, tuple(people)))
    return frames, clock


def readings_table(readings: Readings, clock: Clock) -> DataFrame:
    """Analog samples have a column for each sensor. With any on/off sensor, each reading is a row."""
    import pandas as pd

    if readings.events:
        words = {True: "on", False: "off", None: "unavailable"}
        columns = ["time", "sensor", "state"]
        parts = [pd.DataFrame([(time, id, words[on]) for time, id, on in readings.events], columns=columns)]
        parts += [pd.DataFrame({"time": t, "sensor": id, "state": v}) for id, (t, v) in readings.signals.items()]
        table = pd.concat(parts).sort_values("time", kind="stable", ignore_index=True)
    else:
        signals = {id: pd.Series(values, times) for id, (times, values) in readings.signals.items()}
        table = pd.DataFrame(signals).rename_axis("time").reset_index()
    return _on_clock(table, clock)


def tracks_table(frames: Iterable[Frame], clock: Clock) -> DataFrame:
    import pandas as pd

    nobody = [(None,) * len(Person._fields)]
    rows = [(frame.time, *person, frame.confidence) for frame in frames for person in frame.people or nobody]
    kinds = {"time": float, "track": "Int64", "x": float, "y": float, "spread": float, "confidence": float}
    return _on_clock(pd.DataFrame(rows, columns=list(COLUMNS)).astype(kinds), clock)


def rooms_table(frames: Iterable[Frame], clock: Clock) -> DataFrame:
    """A row whenever a room's state changes."""
    import pandas as pd

    rows, latest = [], dict[str, RoomState]()
    for frame in frames:
        for state in frame.rooms:
            if latest.get(state.room) != state:
                latest[state.room] = state
                rows.append((frame.time, state.room, state.count, state.probability, state.occupied))
    return _on_clock(pd.DataFrame(rows, columns=list(ROOM_COLUMNS)), clock)


def _column(table: DataFrame, names: tuple[str, ...]) -> Any:
    return next((column for column in table.columns if str(column).lower() in names), None)


def _times(table: DataFrame) -> tuple[np.ndarray, Clock, DataFrame]:
    """The times in seconds, how they were given, and the other columns."""
    import pandas as pd

    if (name := _column(table, _TIMES)) is not None:
        column, table = table[name], table.drop(columns=name)
    elif str(table.index.name).lower() in _TIMES or isinstance(table.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        column = table.index.to_series()
    else:
        raise InputError(f"the table needs a time column, or an index of times; it has {listing(map(str, table))}")
    if column.dtype.kind not in "fiumM" and len(column):
        try:
            has_offset = pd.Timestamp(column.iloc[0]).tzinfo is not None
            column = pd.to_datetime(column, format="ISO8601", utc=has_offset)
        except (TypeError, ValueError):
            raise InputError("the table's times must be seconds, datetimes or ISO 8601 text") from None
    return seconds(column, "the table"), Clock(column.dtype.kind == "M", getattr(column.dtype, "tz", None)), table


def _on_clock(table: DataFrame, clock: Clock) -> DataFrame:
    import pandas as pd

    if not clock.dated:
        return table
    dates = pd.to_datetime((table["time"].astype(float) * 1e6).round().astype("int64"), unit="us", utc=True)
    return table.assign(time=dates.dt.tz_convert(clock.zone))
