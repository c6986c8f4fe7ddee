"""Questions to the history. It may be read while a server writes it, also from another process."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pirtrack.errors import DamagedError
from pirtrack.frames import Frame, RoomState
from pirtrack.readings import Readings
from pirtrack.server import identities
from pirtrack.server.history.blocks import FrameTable, Labels, renamed_readings, unpack_readings, unpack_rooms
from pirtrack.server.history.database import FILE_NAME, Database, noticing_damage
from pirtrack.server.history.migration import read_as_current
from pirtrack.server.history.runs import Run, breaks, runs_in_frames, runs_of
from pirtrack.server.history.summary import CELL_MM, PLACE, SITE, SPANS, WATCHED, Summary
from pirtrack.server.identities import Identities, Names
from pirtrack.signal.health import Condition
from pirtrack.walk import Sighting, Walk

if TYPE_CHECKING:
    from pirtrack.site import Site

BLOCKS_PER_READ = 50
MAX_BUCKETS = 1000
MAX_SUMMARIES_PER_CHART = 3000
MAX_FRAMES_CHART_S = 3700
"""Up to about an hour, a chart with steps under a minute is drawn from the frames."""
_FRAMES_AND_ROOMS = "block, (SELECT block FROM rooms WHERE rooms.start = frames.start)"


class History:
    """Rooms, zones and sensors come back under today's names. `on_damage` is told before an error says so."""

    def __init__(self, folder: Path, on_damage: Callable[[], object] = lambda: None) -> None:
        self.folder, self._on_damage = folder, on_damage

    @contextmanager
    def _open(self) -> Iterator[Database]:
        try:
            with noticing_damage(self.folder / FILE_NAME), closing(Database.open(self.folder)) as database:
                read_as_current(database)
                yield database
        except DamagedError:
            self._on_damage()
            raise

    def site(self) -> Site | None:
        """The one that was last in use. An earlier release did not keep it."""
        try:
            return Identities.parse((self.folder / identities.FILE_NAME).read_bytes()).site()
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return None

    def span(self) -> tuple[float, float] | None:
        """From the oldest thing stored to the last moment that the server recorded."""
        with self._open() as database:
            starts = [database.one(f"SELECT min(start) FROM {table}") for table in ("readings", "frames")]
            minute = database.oldest_minute()
            starts = [start for start in starts if start is not None]
            if not starts:
                return None
            if minute is not None and minute + SPANS[0] < min(starts):  # summaries have outlived their frames
                starts.append(minute)
            return min(starts), _progress(database)[1]

    def runs(self) -> list[Run]:
        """The stretches that were recorded without a break."""
        with self._open() as database:
            return runs_in_frames(database) if database.version == 1 else runs_of(database)

    def downtime(self, start: float = -math.inf, end: float = math.inf) -> list[Run]:
        """When nothing was recorded, between the first and the last moment of the history."""
        return [(max(a, start), min(b, end)) for a, b in breaks(self.runs()) if a < end and b > start]

    def sensors(self) -> list[str]:
        """Every sensor that a site of this server has had."""
        names = Names.in_folder(self.folder)
        with self._open() as database:
            return [
                names.of("sensor", each) for each in dict.fromkeys([*(database.note("sensors") or ()), *names.sensor])
            ]

    def names(self) -> list[str]:
        with self._open() as database:
            return [name for (name,) in database.execute("SELECT DISTINCT text FROM labels WHERE kind = 'name'")]

    def conditions(self, start: float = -math.inf, end: float = math.inf) -> list[tuple[float, str, Condition]]:
        """Each change of a sensor's condition, which holds until its next. One that holds at `start` has that time."""
        names, found = Names.in_folder(self.folder), {}
        with self._open() as database:
            rows = database.execute("SELECT * FROM conditions WHERE start < ? ORDER BY start", (end,))
            for time, sensor, condition in rows:
                found[max(time, start), names.of("sensor", sensor)] = Condition(condition)
        return [(time, sensor, condition) for (time, sensor), condition in found.items()]

    def readings(self, start: float = -math.inf, end: float = math.inf) -> Iterator[Readings]:
        names = Names.in_folder(self.folder)
        with self._open() as database:
            for (block,) in _blocks(database, "readings", "block", start, end):
                if (readings := unpack_readings(block, start, end)).start < math.inf:
                    yield renamed_readings(readings, names.sensor)

    def frames(self, start: float = -math.inf, end: float = math.inf) -> Iterator[Frame]:
        """The frame that holds at `start`, with that time, and every later one before `end`.

        A frame with nobody, no rooms and a confidence of 0 says that nothing is known from its time on.
        """
        if (span := self.span()) is None or start > span[1]:
            return
        held = None
        with self._open() as database:
            labels = self._labels(database)
            # What is written meanwhile may have labels that are not among these.
            for people, rooms in _blocks(database, "frames", _FRAMES_AND_ROOMS, start, min(end, span[1] + 0.001)):
                for frame in _FrameBlock(people, rooms, labels).during(start, end):
                    if frame.time <= start:
                        held = frame._replace(time=start)
                        continue
                    if held:
                        yield held
                        held = None
                    yield frame
        if held:
            yield held

    def thinned(self, start: float, end: float, limit: int) -> list[Frame]:
        """Every frame or, of more than `limit`, those that hold at that many evenly spaced times."""
        with self._open() as database:
            counts = "SELECT count FROM frames WHERE start >= ? AND start < ? LIMIT ?"
            stored = database.one(
                f"SELECT total(count) FROM ({counts})", database.block_at("frames", start), end, limit + 1
            )
            if stored <= limit:
                return list(self.frames(start, end))
            labels, frames, unpacked = self._labels(database), list[Frame](), None
            query = f"SELECT start, {_FRAMES_AND_ROOMS} FROM frames WHERE start <= ? ORDER BY start DESC LIMIT 1"
            recorded = max(start, database.one("SELECT min(start) FROM frames")), min(end, _progress(database)[1])
            for time in np.linspace(*recorded, limit, endpoint=False).tolist():
                for first, people, rooms in database.execute(query, (time,)).fetchall():
                    if first != unpacked:
                        unpacked, block = first, _FrameBlock(people, rooms, labels)
                    (frame,) = block.during(time, math.nextafter(time, math.inf))
                    if not frames or frame.time > frames[-1].time:
                        frames.append(frame._replace(time=max(frame.time, start)))
            return frames

    def heat(self, start: float, end: float) -> dict[str, Any]:
        """Person-seconds for each cell of the floor, by its centre."""
        with self._open() as database:
            cells = _summary(database, start, end, cells=True).cells
        side = CELL_MM / 1000
        columns = [(cells["column"] + 0.5) * side, (cells["row"] + 0.5) * side, cells["seconds"].astype(float).round(1)]
        return {"cell": side, "cells": np.column_stack(columns).tolist()}

    def dwell(self, start: float, end: float) -> dict[str, Any]:
        with self._open() as database:
            places = _summary(database, start, end, cells=False).places.tolist()
            rows = {place: [round(value, 3) for value in values] for place, *values in places}
            figures = {place: dict(zip((PLACE.names or ())[1:], row, strict=True)) for place, row in rows.items()}
            watched = figures.get(WATCHED, {}).get("occupied_seconds", 0.0)
            return {"watched": watched, **self._by_name(database, figures)}

    def occupancy(self, start: float, end: float, step: float) -> dict[str, Any]:
        """The mean count in each bucket of time, or None where the server was off. Buckets fit the stored periods."""
        step = max(step, (end - start) / (MAX_BUCKETS - 1), 1)
        usable = [span for span in SPANS if (end - start) / span <= MAX_SUMMARIES_PER_CHART] or [SPANS[-1]]
        span = max([span for span in usable if start % span == 0 == step % span], default=usable[0])
        if step < SPANS[0] and end - start < MAX_FRAMES_CHART_S:
            span = 1
        start, step = start // span * span, math.ceil(step / span) * span
        with self._open() as database:
            parts = (
                _stored_parts(database, start, end, span) if span in SPANS else _short_parts(database, start, end, step)
            )
            rows = np.frombuffer(b"".join(places for _, places in parts), PLACE)
            buckets = [int((time - start) // step) for time, _ in parts]
            bucket = np.repeat(buckets, [len(places) // PLACE.itemsize for _, places in parts]).astype(int)
            places, group = np.unique(np.append(rows["place"], [WATCHED, SITE]), return_inverse=True)
            seconds = np.zeros((len(places), math.ceil((end - start) / step)))
            spent = np.where(rows["place"] == WATCHED, rows["occupied_seconds"], rows["person_seconds"])
            np.add.at(seconds, (group[:-2], bucket), spent)
            watched = seconds[0]
            means = np.where(watched > 0, (seconds / np.maximum(watched, 1e-9)).round(3), np.array(None))
            series = dict(zip(places.tolist(), means.tolist(), strict=True))
            return {"start": start, "step": step, "site": series[SITE], **self._by_name(database, series)}

    def walks(self, limit: int = -1) -> list[Sighting]:
        """The stored sightings, newest first."""
        names, sightings = Names.in_folder(self.folder), []
        with self._open() as database:
            people = self._labels(database)["name"]
            query = "SELECT start, name, json, block FROM walks ORDER BY rowid DESC LIMIT ?"
            for start, name, details, block in database.execute(query, (limit,)):
                end, sensor, room, confidence, track = json.loads(details)
                walk = Walk(start, end, renamed_readings(unpack_readings(block), names.sensor).signals)
                place = names.of("sensor", sensor), names.of("room", room)
                sightings.append(Sighting(walk, *place, people.get(name), confidence, track))
        return sightings

    def _labels(self, database: Database) -> Labels:
        names, labels = Names.in_folder(self.folder), {kind: dict[int, str]() for kind in ("room", "zone", "name")}
        for number, kind, text in database.execute("SELECT id, kind, text FROM labels"):
            labels[kind][number] = names.of(kind, text)
        return labels

    def _by_name(self, database: Database, by_place: dict[int, Any]) -> dict[str, dict[str, Any]]:
        labels = self._labels(database)
        return {
            f"{kind}s": {name: by_place[place] for place, name in labels[kind].items() if place in by_place}
            for kind in ("room", "zone")
        }


class _FrameBlock:
    def __init__(self, people: bytes, rooms: bytes | None, labels: Labels) -> None:
        self._table, self._labels = FrameTable.unpack([people]), labels
        self._rooms = rooms and unpack_rooms(rooms, len(self._table.frames), labels["room"])

    def during(self, start: float, end: float) -> Iterator[Frame]:
        first, last = self._table.bounds(start, end)
        for number, frame in enumerate(self._table.rows(first, last).read(self._labels), first):
            yield Frame(*frame[:3], self._rooms[number] if self._rooms else self._rooms_by_count(frame))

    def _rooms_by_count(self, frame: Frame) -> tuple[RoomState, ...]:
        """Version 1 stored only the people."""
        counts = Counter(person.room for person in frame.people)
        rooms = self._labels["room"].values() if frame.people or frame.confidence != 0 else ()
        return tuple(RoomState(room, counts[room], float(room in counts), room in counts) for room in rooms)


def _blocks(database: Database, table: str, columns: str, start: float, end: float) -> Iterator[tuple[Any, ...]]:
    """Fetched a few at a time, so that a slow download does not keep the writer's log from being folded in."""
    query = f"""SELECT start, rowid, {columns} FROM {table} WHERE (start, rowid) > (?, ?) AND start < ?
                ORDER BY start, rowid LIMIT {BLOCKS_PER_READ}"""
    after = (database.block_at(table, start), -1)
    while rows := database.execute(query, (*after, end)).fetchall():
        after = rows[-1][:2]
        yield from (row[2:] for row in rows)


def _progress(database: Database) -> tuple[float, float]:
    """Until when there are summaries, and until when there are frames."""
    progress = database.note("progress") or {}
    return progress.get("summarised") or 0, progress.get("end") or 0


def _summary(database: Database, start: float, end: float, cells: bool) -> Summary:
    """Cover a period with the longest stored periods that fit in it, and its edges with frames."""
    summarised, recorded = _progress(database)
    # A longer period that began earlier has expired as a whole, although some of its minutes are left.
    start = max(start, database.oldest_minute() or start)

    def parts(start: float, end: float, spans: tuple[int, ...]) -> list[tuple[bytes, bytes]]:
        if start >= end:
            return []
        if not spans:
            return [Summary.of(database.frame_table(start, end), start, end).pack()]
        span, shorter = spans[-1], spans[:-1]
        first, last = math.ceil(start / span) * span, min(end, summarised) // span * span
        if first >= last:
            return parts(start, end, shorter)
        return parts(start, first, shorter) + database.summaries(span, first, last, cells) + parts(last, end, shorter)

    return Summary.total(parts(start, min(end, recorded), SPANS))


def _stored_parts(database: Database, start: float, end: float, span: int) -> list[tuple[float, bytes]]:
    """The start and the places of each period of one span, the last of which may be unfinished."""
    stored_until = min(_progress(database)[0], end) // span * span
    query = "SELECT start, places FROM summaries WHERE span = ? AND start >= ? AND start < ?"
    parts = database.execute(query, (span, start, stored_until)).fetchall()
    if (rest := max(stored_until, start)) < end:
        parts.append((rest, _summary(database, rest, end, cells=False).pack()[0]))
    return parts


def _short_parts(database: Database, start: float, end: float, step: float) -> list[tuple[float, bytes]]:
    end = min(end, _progress(database)[1])
    table, starts = database.frame_table(start, end), np.arange(start, end, step).tolist()
    periods = [(first, min(first + step, end)) for first in starts]
    return [(period[0], Summary.of(table.during(*period), *period).pack()[0]) for period in periods]
