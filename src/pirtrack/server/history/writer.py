"""Adds to the history, and changes the names in it."""

from __future__ import annotations

import json
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pirtrack.formats.atomic import replacing
from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.server.history.blocks import FrameTable, pack_readings, pack_rooms, renamed_readings
from pirtrack.server.history.database import FILE_NAME, Database, noticing_damage
from pirtrack.server.history.migration import migrate
from pirtrack.server.history.redating import Move, move_back
from pirtrack.server.history.repair import is_sound, repair
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.runs import add_run
from pirtrack.server.history.summariser import MINUTE, summarise
from pirtrack.server.identities import Names

if TYPE_CHECKING:
    from pirtrack.walk import Sighting

MAX_WALKS = 200
SETTLING_S = 2.0
"""How long after its time a frame may still come."""
CHECKED_WHOLE_BYTES = 20_000_000
"""Reading all of a larger file would hold up the start. Damage in it is found when that part is used."""


@dataclass
class Batch:
    """What happened from `start` to `end`. The frame `held` was the latest at the start."""

    start: float
    end: float
    held: Frame | None = None
    readings: list[Readings] = field(default_factory=list)
    frames: list[Frame] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    conditions: Mapping[str, str] = field(default_factory=dict)
    """Of each sensor, at the end."""
    notes: dict[str, Any] = field(default_factory=dict)
    identities: Names = field(default_factory=Names)
    """From the names that were in use to what is stored."""


class HistoryWriter:
    """For one thread at a time. Each call is one transaction."""

    def __init__(self, folder: Path, retention: Retention) -> None:
        self.folder, self._retention = folder, retention
        self._labels: dict[tuple[str, str], int] = {}
        self._conditions: dict[str, str] = {}
        self._expired_at = -math.inf
        if not (path := folder / FILE_NAME).exists():
            with replacing(path) as draft:  # so that an empty file can only be a damaged one
                Database.create(draft)
        if not is_sound(folder, thoroughly=path.stat().st_size < CHECKED_WHOLE_BYTES):
            repair(folder)
        self._open()

    def close(self) -> None:
        self.database.close()

    def repair_if_damaged(self) -> None:
        self.close()
        try:
            if not is_sound(self.folder, thoroughly=True):
                repair(self.folder)
        finally:
            self._open()

    def append(self, batch: Batch) -> None:
        if batch.start == batch.end and not (batch.frames or batch.readings or batch.sightings):
            # No time has passed. The held frame would take the place of one that may yet come at this very time.
            self.set_notes(batch.notes)
            return
        with self._transaction() as database:
            progress = database.note("progress") or {"end": None, "summarised": None, "last_frame": 0}
            add_run(database, _first_time(batch), batch.end)
            # Room is made first, so that a full disk mends itself as old data expires.
            if abs(batch.end - self._expired_at) >= MINUTE or self._retention.is_exceeded(database):
                self._expired_at = batch.end
                self._retention.enforce(database)
            if batch.readings:
                block = pack_readings([renamed_readings(each, batch.identities.sensor) for each in batch.readings])
                database.execute("INSERT INTO readings VALUES (?, ?)", (batch.readings[0].start, block))
            if frames := _with_downtime(batch, progress["end"], progress["last_frame"]):
                self._add_frames(frames, batch.identities)
                progress["last_frame"] = frames[-1].time
                if progress["summarised"] is None:
                    progress["summarised"] = int(frames[0].time // MINUTE * MINUTE)
            if progress["summarised"] is not None:
                progress["summarised"] = summarise(database, progress["summarised"], batch.end - SETTLING_S)
            for sighting in batch.sightings:
                self._add_walk(sighting, batch.identities)
            for sensor, condition in batch.conditions.items():
                self._add_condition(batch.end, batch.identities.of("sensor", sensor), str(condition))
            for key, value in (batch.notes | {"progress": progress | {"end": batch.end}}).items():
                database.set_note(key, value)

    def note(self, key: str) -> Any:
        with self._transaction() as database:
            return database.note(key)

    def set_notes(self, notes: Mapping[str, object]) -> None:
        with self._transaction() as database:
            for key, value in notes.items():
                database.set_note(key, value)

    def move_back(self, moves: Sequence[Move]) -> None:
        with self._transaction() as database:
            for move in moves:
                move_back(database, *move)

    def rename(self, old: str, new: str) -> None:
        """If someone has the new name already, the two become one."""
        with self._transaction() as database:
            database.execute("UPDATE labels SET text = ? WHERE kind = 'name' AND text = ?", (new, old))
        self._labels.clear()

    def correct_walk(self, start: float, name: str | None) -> None:
        with self._transaction() as database:
            database.execute("UPDATE walks SET name = ? WHERE start = ?", (self._label(Names(), "name", name), start))

    def forget(self, name: str, walk_starts: Collection[float]) -> None:
        """Frames hold a name by its number, so that removing one row removes it from all of them."""
        with self._transaction() as database:
            database.executemany("DELETE FROM walks WHERE start = ?", [(start,) for start in walk_starts])
            database.execute("DELETE FROM labels WHERE kind = 'name' AND text = ?", (name,))
            database.execute("DELETE FROM notes WHERE key = 'namer'")
            if enrolled := database.note("enrolled"):
                enrolled["people"].pop(name, None)
                database.set_note("enrolled", enrolled)
        self._labels.clear()
        self.database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self) -> None:
        self.database = Database.open(self.folder)
        self.database.executescript("PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000")
        self._labels, self._conditions = {}, {}
        migrate(self.database)

    @contextmanager
    def _transaction(self) -> Iterator[Database]:
        try:
            with noticing_damage(self.folder / FILE_NAME), self.database:
                yield self.database
        except Exception:
            self._labels, self._conditions = {}, {}
            raise

    def _label(self, identities: Names, kind: str, name: str | None) -> int:
        if name is None:
            return 0
        key, database = (kind, identities.of(kind, name)), self.database
        if key not in self._labels:
            if database.one("SELECT id FROM labels WHERE kind = ? AND text = ?", *key) is None:
                database.execute("INSERT INTO labels (kind, text) VALUES (?, ?)", key)
            self._labels[key] = database.one("SELECT id FROM labels WHERE kind = ? AND text = ?", *key)
        return self._labels[key]

    def _add_frames(self, frames: Sequence[Frame], identities: Names) -> None:
        database, label, known = self.database, partial(self._label, identities), len(self._labels)
        start = frames[0].time
        database.execute(
            "INSERT INTO frames VALUES (?, ?, ?)", (start, len(frames), FrameTable.of(frames, label).pack())
        )
        database.execute("REPLACE INTO rooms VALUES (?, ?)", (start, pack_rooms(frames, label)))
        if len(self._labels) > known:
            # A second copy, or one damaged page would leave every stored frame without its rooms.
            database.set_note("places", database.execute("SELECT * FROM labels WHERE kind != 'name'").fetchall())

    def _add_walk(self, sighting: Sighting, identities: Names) -> None:
        walk, sensor, room, name, confidence, track = sighting
        details = [walk.end, identities.of("sensor", sensor), identities.of("room", room), confidence, track]
        block = pack_readings([renamed_readings(Readings(walk.signals), identities.sensor)])
        row = (walk.start, walk.key, self._label(identities, "name", name), json.dumps(details), block)
        self.database.execute("REPLACE INTO walks VALUES (?, ?, ?, ?, ?)", row)
        self.database.execute("DELETE FROM walks WHERE rowid <= last_insert_rowid() - ?", (MAX_WALKS,))

    def _add_condition(self, time: float, sensor: str, condition: str) -> None:
        if self._conditions.get(sensor) != condition:
            latest = "SELECT condition FROM conditions WHERE sensor = ? ORDER BY start DESC LIMIT 1"
            if self.database.one(latest, sensor) != condition:
                self.database.execute("REPLACE INTO conditions VALUES (?, ?, ?)", (time, sensor, condition))
            self._conditions[sensor] = condition


def _first_time(batch: Batch) -> float:
    return min(batch.start, batch.frames[0].time) if batch.frames else batch.start


def _with_downtime(batch: Batch, stored_end: float | None, last_frame: float) -> list[Frame]:
    """The batch's frames. After a time that was not recorded, a frame with no confidence marks that time."""
    frames, resumed = batch.frames, _first_time(batch)
    if stored_end is not None and last_frame and stored_end < resumed:
        held = [batch.held._replace(time=resumed)] if batch.held and not (frames and frames[0].time == resumed) else []
        frames = [Frame(max(stored_end, last_frame + 0.001), (), 0.0), *held, *frames]
    return [frame for frame in frames if frame.time > last_frame]
