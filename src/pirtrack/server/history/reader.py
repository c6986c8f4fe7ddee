"""Questions to the history. It may be read while a server writes it, also from another process."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.server.history.blocks import FrameTable, unpack_readings
from pirtrack.server.history.database import Database
from pirtrack.server.history.summary import CELL_MM, PLACE, SITE, SPANS, WATCHED, Summary
from pirtrack.walk import Walk

if TYPE_CHECKING:
    from pirtrack.identity.naming import Sighting

BLOCKS_PER_READ = 50
MAX_BUCKETS = 1000
MAX_SUMMARIES_PER_CHART = 3000
MAX_FRAMES_CHART_S = 3700
"""Up to about an hour, a chart with steps under a minute is drawn from the frames."""
_GROUPS = {"room": "rooms", "zone": "zones"}


class History:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _open(self) -> closing[Database]:
        return closing(Database.open(self.folder))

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
            return min(starts), database.note("progress")["end"]

    def sensors(self) -> list[str]:
        """Every sensor that a site of this server has had."""
        with self._open() as database:
            return database.note("sensors") or []

    def names(self) -> list[str]:
        with self._open() as database:
            return [name for (name,) in database.execute("SELECT text FROM labels WHERE kind = 'name'")]

    def readings(self, start: float = -math.inf, end: float = math.inf) -> Iterator[Readings]:
        for blocks in self._blocks("readings", start, end):
            for block in blocks:
                if (readings := unpack_readings(block, start, end)).start < math.inf:
                    yield readings

    def frames(self, start: float = -math.inf, end: float = math.inf) -> Iterator[Frame]:
        """The frame that holds at `start`, with that time, and every later one before `end`."""
        if (span := self.span()) is None or start > span[1]:
            return
        held = None
        for blocks in self._blocks("frames", start, end):
            with self._open() as database:
                labels = database.labels()
            for frame in FrameTable.unpack(blocks).during(start, end).read(labels):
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
            labels, frames, unpacked, table = database.labels(), list[Frame](), None, FrameTable.unpack([])
            query = "SELECT start, block FROM frames WHERE start <= ? ORDER BY start DESC LIMIT 1"
            recorded = max(start, database.one("SELECT min(start) FROM frames")), min(end, _progress(database)[1])
            for time in np.linspace(*recorded, limit, endpoint=False).tolist():
                for first, block in database.execute(query, (time,)).fetchall():
                    if first != unpacked:
                        unpacked, table = first, FrameTable.unpack([block])
                    (frame,) = table.during(time, math.nextafter(time, math.inf)).read(labels)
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
            return {"watched": watched, **_named(database, figures)}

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
            return {"start": start, "step": step, "site": series[SITE], **_named(database, series)}

    def walks(self) -> list[Sighting]:
        """The stored sightings, oldest first."""
        from pirtrack.identity.naming import Sighting  # slow to import, and `export` does without

        with self._open() as database:
            labels, sightings = database.labels(), []
            for start, name, details, block in database.execute("SELECT start, name, json, block FROM walks"):
                end, sensor, room, confidence, track = json.loads(details)
                walk = Walk(start, end, unpack_readings(block).signals)
                sightings.append(Sighting(walk, sensor, room, labels.get(name), confidence, track))
            return sightings

    def _blocks(self, table: str, start: float, end: float) -> Iterator[list[bytes]]:
        """A few at a time, so that a slow download does not keep the writer's log from being folded in."""
        query = f"""SELECT start, rowid, block FROM {table} WHERE (start, rowid) > (?, ?) AND start < ?
                    ORDER BY start, rowid LIMIT {BLOCKS_PER_READ}"""
        with self._open() as database:
            after = (database.block_at(table, start), -1)
            while rows := database.execute(query, (*after, end)).fetchall():
                after = rows[-1][:2]
                yield [block for *_, block in rows]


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


def _named(database: Database, by_place: dict[int, Any]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {group: {} for group in _GROUPS.values()}
    for place, kind, text in database.execute("SELECT id, kind, text FROM labels"):
        if place in by_place:
            found[_GROUPS[kind]][text] = by_place[place]
    return found
