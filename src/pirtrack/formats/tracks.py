"""Tracks and truth files, with a row for each person in each frame, and rooms files."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress, groupby
from operator import is_not
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.cells import cell_text, text_cell
from pirtrack.formats.clock import Clock, TimeOptions
from pirtrack.formats.containers import parts_of
from pirtrack.formats.rows import Rows, in_order
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.table import Cells, Table, header_at
from pirtrack.formats.text_file import TextFile
from pirtrack.frames import Frame, Person, RoomState

if TYPE_CHECKING:
    from pirtrack.site import Site

COLUMNS = ("time", "track", "x", "y", "room", "zone", "name", "spread", "confidence")
ROOM_COLUMNS = ("time", "room", "count", "probability", "occupied")
_NOTHING = frozenset(("", "-", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"))
_OTHER_NAMES = {"track": ("track id", "person", "id"), "x": ("x m",), "y": ("y m",)}


def write_tracks(
    file: TextIO, frames: Iterable[Frame], clock: Clock, header: bool = True, site: Site | None = None
) -> None:
    """Each frame is written as soon as it comes.

    With a `site`, a frame that repeats the rows before it is left out, except where an analog room sets the pace.
    """
    if header:
        file.write(",".join(COLUMNS) + "\n")
    analog = site.analog_rooms.keys() if site else set[str]()
    every_frame = site is None or len(analog) == len(site.rooms)
    nobody, written, before = "," * (len(COLUMNS) - 1), -math.inf, None
    for time, people, confidence, _ in frames:
        sure = _decimal(confidence)
        rows = [
            f",{track},{_decimal(x)},{_decimal(y)},{_texts(room, zone, name)},{_decimal(spread)},{sure}\n"
            for track, x, y, room, zone, name, spread in people
        ] or [f"{nobody}{sure if confidence == 0 else ''}\n"]  # a confidence of 0 says that nobody was watching
        if every_frame or rows != before or any(person.room in analog for person in people):
            # Frames less than a microsecond apart must not be read back as one.
            written, before = max(round(time, 6), written + 1e-6), rows
            stamp = clock.format(written)
            file.write(stamp + stamp.join(rows))


def writing_rooms(file: TextIO, frames: Iterable[Frame], clock: Clock) -> Iterator[Frame]:
    """Passes the frames on, and writes a row for each room of the first and then whenever a room's values change.

    A frame without rooms begins a time that is unknown, and gives each room a row of empty cells.
    """
    file.write(",".join(ROOM_COLUMNS) + "\n")
    before: Sequence[RoomState] = ()
    written: dict[str, str] = {}
    for frame in frames:
        if frame.rooms is not before:
            cells = {
                state.room: f"{state.count},{state.probability:.3f},{state.occupied:.0f}"
                for state in changed_rooms(before, frame.rooms)
            }
            cells = cells if frame.rooms else dict.fromkeys(written, ",,")
            if rows := [f",{_texts(room)},{own}\n" for room, own in cells.items() if written.get(room) != own]:
                stamp = clock.format(frame.time)
                file.write(stamp + stamp.join(rows))
                written.update(cells)
            before = frame.rooms
        yield frame


def changed_rooms(before: Sequence[RoomState], now: Sequence[RoomState]) -> Iterable[RoomState]:
    """Those that may have changed. The tracker hands on the same object for a room that has not."""
    return compress(now, map(is_not, now, before)) if len(before) == len(now) else now


def _decimal(number: float | None) -> str:
    return "" if number is None else f"{number:z.3f}"


@lru_cache(maxsize=4096)
def _texts(*texts: str | None) -> str:
    cells = (text_cell(text or "") for text in texts)
    return ",".join('"' + cell.replace('"', '""') + '"' if {*cell} & {*',;"'} else cell for cell in cells)


class Stay(NamedTuple):
    """One person was in a room from `start` to `end`. Nothing is said of other times, or of other people."""

    start: float
    end: float
    room: str


def read_tracks(path: str | Path, times: TimeOptions | None = None) -> tuple[list[Frame], Clock]:
    """Rows may come in any order. Only `time`, and `x` and `y` or `room` or `track`, are needed."""
    table = _open(path, times or TimeOptions())
    if _lists_stays(table):
        raise table.text.error("lists stays in rooms, where tracks are needed")
    return _frames(table), table.times.clock


def read_truth(path: str | Path, times: TimeOptions | None = None) -> tuple[list[Frame] | list[Stay], Clock]:
    """Tracks, or a diary with the columns start, end and room."""
    table = _open(path, times or TimeOptions())
    return _stays(table) if _lists_stays(table) else _frames(table), table.times.clock


def _lists_stays(table: Table) -> bool:
    return None not in (table.find("start"), table.find("end"), table.find("room"))


def _open(path: str | Path, options: TimeOptions) -> Table:
    def time_columns(table: Table) -> list[int]:
        start = table.find("start")
        return [start] if start is not None and _lists_stays(table) else table.time_columns(options.time_column)

    part, *others = parts_of(path)
    if others:
        raise InputError(f"{path}: holds {len(others) + 1} tables, where one is needed")
    text = TextFile(part)
    for index, _ in text.filled_lines():
        if table := header_at(text, index, time_columns):
            table.begin(time_columns(table), options)
            if table.times.origin is not None:
                raise text.error("has times of day with no date; write seconds, or dates with the times")
            return table
    raise text.unrecognised("is not a tracks file: it needs a header like time,track,x,y,room, with times below it")


def _stays(table: Table) -> list[Stay]:
    stays = []
    end, room = table.find("end") or 0, table.find("room") or 0
    for block in table.blocks():
        cells = table.cells(block, [end, room])
        starts, ends = table.read_times(cells).tolist(), table.times.read(cells.columns[end], cells.lines).tolist()
        for line, stay in zip(cells.lines, map(Stay, starts, ends, map(cell_text, cells.columns[room])), strict=True):
            if stay.end < stay.start or not stay.room:
                table.text.skip(line, "ends before it starts" if stay.room else "names no room")
            elif stay.start <= stay.end:
                stays.append(stay)
    table.text.sum_up()
    return sorted(stays)


def _frames(table: Table) -> list[Frame]:
    places = {name: table.find(name, *_OTHER_NAMES.get(name, ())) for name in COLUMNS[1:]}
    if (places["x"] is None) != (places["y"] is None) or all(places[name] is None for name in ("track", "x", "room")):
        raise table.text.error(
            f"needs the columns track, x, y and room; it has {listing(table.names)}", table.index + 1
        )
    times, numbers, rows = [np.empty(0)], list[int](), list[tuple[Any, ...]]()
    for block in table.blocks():
        # The row of an empty frame may stop after its time.
        padding = table.delimiter * (len(table.names) - 1)
        padded = [line if table.delimiter in line or not line.strip() else line + padding for line in block.lines]
        cells = table.cells(block._replace(lines=padded), [place for place in places.values() if place is not None])
        times.append(stamps := table.read_times(cells))
        numbers += cells.lines.tolist()
        rows += zip(*(_column(table, name, place, cells, stamps) for name, place in places.items()), strict=True)
    every = Rows(np.concatenate(times), np.array(numbers, int), {}, np.fromiter(rows, object, len(rows)))
    table.times.notice_repeated_hour(every.times, every.lines, np.array([row[0] for row in rows], object))
    labels = [*dict.fromkeys(row[0] for row in compress(rows, ~np.isnan(every.times)) if row[0])]
    numbered = all(label.removesuffix(".0").isdecimal() and len(label) < 16 for label in labels)
    tracks = {label: int(float(label)) if numbered else place for place, label in enumerate(labels, 1)}
    ordered = (
        row
        for some in in_order([every[np.argsort(every.times, kind="stable")]], table.text, table.times.clock)
        if some.states is not None
        for row in zip(some.times.tolist(), some.lines.tolist(), some.states, strict=True)
    )
    return [_frame(table.text, time, group, tracks) for time, group in groupby(ordered, lambda row: row[0])]


def _column(table: Table, name: str, place: int | None, cells: Cells, times: np.ndarray) -> list[Any]:
    """One column's values, with None for blanks. A row with an unreadable number loses its time."""
    if place is None:
        return [None] * len(times)
    column = cells.columns[place]
    if name in ("track", "room", "zone", "name"):
        texts = {cell: None if cell.strip() in _NOTHING else cell_text(cell) for cell in set(column)}
        return [texts[cell] for cell in column]

    def refuse(row: int, cause: ValueError) -> None:
        if not math.isnan(times[row]):
            table.text.skip(cells.lines[row], f"{name}: {cause}")
            times[row] = math.nan

    return [None if value != value else value for value in table.numbers.read(column, refuse).tolist()]


def _frame(text: TextFile, time: float, rows: Iterable[tuple[float, int, Any]], tracks: dict[str, int]) -> Frame:
    people: dict[int, Person] = {}
    confidence = None
    for _, line, (label, x, y, room, zone, name, spread, confidence) in rows:  # noqa: B007
        if (x is None) != (y is None):
            raise text.error("has only one of x and y", line)
        if label is None and x is None and room is None:
            continue
        if label is None and tracks:
            raise text.error("has a place but no track", line)
        person = Person(tracks[label] if label else len(people) + 1, x, y, room, zone, name, spread)
        if people.setdefault(person.track, person) != person:
            raise text.error(f"track {label} is in two places at one time; have the times lost their fractions?", line)
    return Frame(time, tuple(people.values()), confidence)
