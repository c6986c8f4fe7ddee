"""Adds to the history, summarises it, and keeps it within its retention and size."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.server.history.blocks import FrameTable, pack_readings
from pirtrack.server.history.database import Database
from pirtrack.server.history.summary import SPANS, Summary

if TYPE_CHECKING:
    from pirtrack.identity.naming import Sighting

DAY_S = 86400
FOR_EVER_DAYS = 36500
"""Stands for an infinite retention, which could not be shortened in proportion."""
MAX_WALKS = 200
SETTLING_S = 2.0
"""How long after its time a frame may still come."""
SUMMARY_PRIVILEGE = 20
"""When room is short, summaries stay this many times longer than the frames that they came from."""


class Retention(NamedTuple):
    readings_days: float = 14
    frames_days: float = 90
    megabytes: float = 2000


@dataclass
class Batch:
    """What happened from `start` to `end`. The frame `held` was the latest at the start."""

    start: float
    end: float
    held: Frame | None = None
    readings: list[Readings] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)


class HistoryWriter:
    """For one thread at a time. Each call is one transaction."""

    def __init__(self, folder: Path, retention: Retention) -> None:
        self.database = Database.open(folder, create=True)
        self.database.executescript("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000")
        self._retention = retention
        self._labels: dict[tuple[str, str | None], int] = {}
        self._expired_at = -math.inf

    def append(self, batch: Batch) -> None:
        database = self.database
        try:
            with database:
                progress = database.note("progress") or {"end": None, "summarised": None, "last_frame": 0}
                # Room is made first, so that a full disk mends itself as old data expires.
                self._expire(batch.end)
                if batch.readings:
                    row = (batch.readings[0].start, pack_readings(batch.readings))
                    database.execute("INSERT INTO readings VALUES (?, ?)", row)
                if frames := _with_gap(batch, progress["end"], progress["last_frame"]):
                    row_of_frames = (frames[0].time, len(frames), FrameTable.of(frames, self._label).pack())
                    database.execute("INSERT INTO frames VALUES (?, ?, ?)", row_of_frames)
                    progress["last_frame"] = frames[-1].time
                    if progress["summarised"] is None:
                        progress["summarised"] = int(frames[0].time // SPANS[0] * SPANS[0])
                if progress["summarised"] is not None:
                    progress["summarised"] = self._summarise(progress["summarised"], batch.end - SETTLING_S)
                for sighting in batch.sightings:
                    self._add_walk(sighting)
                for key, value in (batch.notes | {"progress": progress | {"end": batch.end}}).items():
                    database.set_note(key, value)
        except Exception:
            self._labels.clear()
            raise

    def set_note(self, key: str, value: object) -> None:
        with self.database:
            self.database.set_note(key, value)

    def rename(self, old: str, new: str) -> None:
        with self.database:
            self.database.execute("UPDATE labels SET text = ? WHERE kind = 'name' AND text = ?", (new, old))
        self._labels.clear()

    def forget(self, name: str, walk_keys: set[str]) -> None:
        """Frames hold a name by its number, so that removing one row removes it from all of them."""
        with self.database:
            self.database.executemany("DELETE FROM walks WHERE key = ?", [(key,) for key in walk_keys])
            self.database.execute("DELETE FROM labels WHERE kind = 'name' AND text = ?", (name,))
        self._labels.clear()
        self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _label(self, kind: str, text: str | None) -> int:
        if text is None:
            return 0
        if (kind, text) not in self._labels:
            self._labels[kind, text] = self.database.one(
                "SELECT id FROM labels WHERE kind = ? AND text = ?", kind, text
            ) or self.database.one("INSERT INTO labels (kind, text) VALUES (?, ?) RETURNING id", kind, text)
        return self._labels[kind, text]

    def _add_walk(self, sighting: Sighting) -> None:
        walk, sensor, room, name, confidence, track = sighting
        details = json.dumps([walk.end, sensor, room, confidence, track])
        row = (walk.start, walk.key, self._label("name", name), details, pack_readings([Readings(walk.signals)]))
        self.database.execute("REPLACE INTO walks VALUES (?, ?, ?, ?, ?)", row)
        self.database.execute("DELETE FROM walks WHERE rowid <= last_insert_rowid() - ?", (MAX_WALKS,))

    def _summarise(self, start: int, settled: float) -> int:
        """Store the summary of every period that has ended. Returns the start of the first minute that has not."""
        minute = SPANS[0]
        while start + minute <= settled:
            end = start + minute
            table = self.database.frame_table(start, end)
            summary = Summary.of(table, start, end)
            if summary.places["occupied_seconds"].any():
                self._add_summary(start, minute, summary)
            else:  # The server was off, perhaps for years: go on at the next frame.
                times = table.frames["time"]
                next_block = self.database.one("SELECT min(start) FROM frames WHERE start >= ?", end) or settled
                end = max(end, int(min([*times[times >= end], next_block, settled]) // minute * minute))
            for shorter, span in pairwise(SPANS):
                first = start // span * span
                if end >= first + span and (parts := self.database.summaries(shorter, first, first + span)):
                    self._add_summary(first, span, Summary.total(parts))
            start = end
        return start

    def _add_summary(self, start: int, span: int, summary: Summary) -> None:
        self.database.execute("REPLACE INTO summaries VALUES (?, ?, ?, ?)", (start, span, *summary.pack()))

    def _expire(self, now: float) -> None:
        """Delete what is past its retention. Past the size, shorten every retention in the same proportion."""
        if now < self._expired_at + SPANS[0] and not self._too_large():
            return
        self._expired_at = now
        readings_s, frames_s = (min(days, FOR_EVER_DAYS) * DAY_S for days in self._retention[:2])
        self._delete_before(now - readings_s, now - frames_s, now - frames_s)
        share = 0.0
        for table, kept_s in (("readings", readings_s), ("frames", frames_s)):
            oldest = self.database.one(f"SELECT min(start) FROM {table}") or now
            share = max(share, min((now - oldest) / max(kept_s, 1), 1))
        while self._too_large() and share * max(readings_s, frames_s) > 1:
            share *= 0.998
            summaries_s = min(share * SUMMARY_PRIVILEGE, 1) * frames_s
            self._delete_before(now - share * readings_s, now - share * frames_s, now - summaries_s)

    def _too_large(self) -> bool:
        pages = self.database.one("PRAGMA page_count") - self.database.one("PRAGMA freelist_count")
        return bool(pages * self.database.one("PRAGMA page_size") > self._retention.megabytes * 1e6)

    def _delete_before(self, readings: float, frames: float, summaries: float) -> None:
        execute = self.database.execute
        execute("DELETE FROM readings WHERE start < ?", (readings,))
        execute("DELETE FROM walks WHERE start < ?", (readings,))
        execute("DELETE FROM frames WHERE start < ?", (self.database.block_at("frames", frames),))
        each_span = [(span, summaries) for span in SPANS]
        self.database.executemany("DELETE FROM summaries WHERE span = ? AND start < ?", each_span)


def _with_gap(batch: Batch, stored_end: float | None, last_frame: float) -> list[Frame]:
    """The batch's frames. After a time that was not recorded, a frame with no confidence marks that time."""
    frames = batch.frames
    resumed = min(batch.start, frames[0].time) if frames else batch.start
    if stored_end is not None and last_frame and stored_end < resumed:
        held = [batch.held._replace(time=resumed)] if batch.held and not (frames and frames[0].time == resumed) else []
        frames = [Frame(max(stored_end, last_frame + 0.001), (), 0.0), *held, *frames]
    return [frame for frame in frames if frame.time > last_frame]
