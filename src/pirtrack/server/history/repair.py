"""Finds damage in the history's file, and saves what is readable into a new one."""

from __future__ import annotations

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pirtrack.errors import DamagedError
from pirtrack.frames import Frame
from pirtrack.server.data_folder import set_aside
from pirtrack.server.history.blocks import FrameTable, holds_readings
from pirtrack.server.history.database import FILE_NAME, Database, noticing_damage
from pirtrack.server.history.leaves import rows_in_leaves
from pirtrack.server.history.migration import migrate_notes, read_as_current
from pirtrack.server.history.runs import add_run, runs_in_frames
from pirtrack.server.history.summariser import MINUTE, summarise
from pirtrack.server.troubles import log

COMPRESSED = ("notes", "walks", "frames", "rooms", "readings")
"""The tables whose last column is compressed, and so has a checksum."""


def is_sound(folder: Path, thoroughly: bool) -> bool:
    """Without `thoroughly`, only what a server needs in order to start is read."""
    try:
        with noticing_damage(folder / FILE_NAME), closing(Database.open(folder)) as database:
            read_as_current(database)
            if thoroughly and database.one("PRAGMA quick_check(1)") != "ok":
                return False
            for table in (*COMPRESSED, "labels", "conditions", "runs"):
                newest = "" if thoroughly or table not in COMPRESSED[2:] else "ORDER BY start DESC LIMIT 10"
                for row in database.execute(f"SELECT * FROM {table} {newest}"):
                    _check(table, row)
    except (DamagedError, TypeError):
        return False
    return True


def repair(folder: Path) -> None:
    """Set the file aside, and put what can be read of it in its place. Nothing may be writing it."""
    path = folder / FILE_NAME
    log.warning("%s is damaged. Saving what is readable.", path)
    for leftover in folder.glob(".repair-*"):
        shutil.rmtree(leftover)
    with TemporaryDirectory(prefix=".repair-", dir=folder) as scratch:
        (draft := Path(scratch) / FILE_NAME).touch()
        Database.create(draft)
        try:
            with closing(Database.open(draft.parent)) as new, new:
                _salvage(path, draft.parent, new)
        except (OSError, sqlite3.Error) as error:  # a full disk, most likely
            log.warning("Nothing could be saved of %s: %s", path, error)
        kept = set_aside(path)
        with suppress(FileNotFoundError):
            Path(f"{path}-wal").rename(f"{kept}-wal")
        Path(f"{path}-shm").unlink(missing_ok=True)
        draft.rename(path)


def _check(table: str, row: tuple[Any, ...]) -> None:
    if table in COMPRESSED:
        content = zlib.decompress(row[-1])
        if table in ("notes", "walks"):
            json.loads(content if table == "notes" else row[-2])


def _table_of(columns: tuple[Any, ...]) -> str | None:
    """A leaf does not say whose it is, but no two tables' rows look alike."""
    match columns:
        case (str(), bytes(), None, None, None):
            return "notes"
        case (None, str(), str(), None, None):
            return "labels"
        case (int() | float(), bytes() as block, None, None, None):
            return "readings" if holds_readings(block) else "rooms"
        case (int() | float(), int(), bytes(), None, None):
            return "frames"
        case (int(), int(), bytes(), bytes(), None):
            return "summaries"
        case (int() | float(), str(), int(), str(), bytes()):
            return "walks"
        case (int() | float(), str(), str(), None, None):
            return "conditions"
    return None


def _copy_rows(rows: Iterable[tuple[Any, ...]], new: Database) -> None:
    columns_of = cache(lambda table: [name for _, name, *_ in new.execute(f"PRAGMA table_info({table})")])
    for row in rows:
        with suppress(zlib.error, ValueError):
            if table := _table_of(row[1:]):
                values = dict(zip(["rowid", *columns_of(table)], row, strict=False))
                values.pop("id", None)  # another name of the rowid
                _check(table, (*values.values(),))
                marks = ", ".join("?" * len(values))
                new.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(values)}) VALUES ({marks})", [*values.values()])


def _salvage(path: Path, scratch: Path, new: Database) -> None:
    _copy_rows(rows_in_leaves(path, scratch), new)
    with path.open("rb") as file:
        version = int.from_bytes(file.read(64)[60:])
    if version == 1 or new.note("real"):
        migrate_notes(new)
    new.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", new.note("places") or ())
    stored = new.note("progress") or {}
    last_frame = _mark_lost_frames(new, stored.get("last_frame"))

    end = max(last_frame, stored.get("end") or new.one("SELECT max(start) FROM readings") or 0)
    progress = {"end": end or None, "summarised": None, "last_frame": last_frame}
    if last_frame:
        # Summaries have no checksum, so they are made again wherever there are frames.
        first = int(new.one("SELECT min(start) FROM frames") // MINUTE * MINUTE)
        new.execute("DELETE FROM summaries WHERE start + span > ?", (first,))
        progress["summarised"] = summarise(new, first, end - MINUTE)
    if end:
        new.set_note("progress", progress)
    for run in runs_in_frames(new):
        add_run(new, *run)


def _mark_lost_frames(new: Database, last_written: float | None) -> float:
    """What is lost becomes downtime, or the frame before it would hold on. Returns the time of the last frame."""
    rows = [row for (row,) in new.execute("SELECT rowid FROM frames ORDER BY rowid")]
    last_frame, last_label = 0.0, new.one("SELECT max(id) FROM labels") or 0
    for row, following in zip_longest(rows, rows[1:], fillvalue=0):
        table = FrameTable.unpack([new.one("SELECT block FROM frames WHERE rowid = ?", row)])
        last_frame = float(table.frames["time"][-1])
        last_label = max(last_label, *(int(table.people[kind].max(initial=0)) for kind in ("room", "zone", "name")))
        is_followed = following == row + 1 if following else last_frame == last_written
        if not (is_followed or table.downtime()[-1]):
            mark = FrameTable.of([Frame(last_frame := last_frame + 1e-4, (), 0.0)], lambda *_: 0).pack()
            new.execute(
                "REPLACE INTO frames (rowid, start, count, block) VALUES (?, ?, 1, ?)", (row + 1, last_frame, mark)
            )
    # The number of someone who was forgotten must not go to anyone else.
    new.execute("INSERT INTO labels VALUES (?, '', '')", (last_label + 1,))
    new.execute("DELETE FROM labels WHERE kind = ''")
    return last_frame
