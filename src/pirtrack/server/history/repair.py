"""Finds damage in the history's file, and saves what is readable into a new one."""

from __future__ import annotations

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pirtrack.errors import DamagedError
from pirtrack.frames import Frame
from pirtrack.server.data_folder import set_aside
from pirtrack.server.history.blocks import FrameTable
from pirtrack.server.history.database import FILE_NAME, Database, noticing_damage
from pirtrack.server.history.migration import migrate_notes, read_as_current
from pirtrack.server.history.runs import add_run, runs_in_frames
from pirtrack.server.history.summariser import MINUTE, summarise
from pirtrack.server.troubles import log

COMPRESSED = ("notes", "walks", "frames", "rooms", "readings")
"""The tables whose last column is compressed, and so has a checksum."""
LAST_ROW = 2**40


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
            with closing(_opened_anyhow(path, draft)) as old, closing(Database.open(draft.parent)) as new, new:
                _salvage(old, new)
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


def _opened_anyhow(path: Path, empty: Path) -> Database:
    """If the first page is lost, a copy gets that of an empty history, whose tables begin on the same pages."""

    def opened(path: Path) -> Database:
        database = Database(path)
        database.execute("PRAGMA writable_schema = ON")  # or a file that is shorter than it says is refused
        return database

    with suppress(sqlite3.DatabaseError), closing(opened(path)) as database:
        if database.one("SELECT count(*) FROM sqlite_master"):
            return opened(path)
    content = empty.read_bytes()
    first_page = bytearray(content[: int.from_bytes(content[16:18])])
    first_page[28:32] = bytes(4)  # the number of pages, which is then taken from the file's size
    with shutil.copyfile(path, empty.with_name("copy")).open("r+b") as copy:
        copy.write(first_page)
    return opened(empty.with_name("copy"))


def _readable_rows(database: Database, table: str) -> Iterator[tuple[Any, ...] | None]:
    """In the order of writing, with None wherever some are lost."""
    first = 0
    while first is not None:
        try:
            # Python reads a row ahead, and would lose it to an error in the next one.
            found = database.execute(f"SELECT rowid, * FROM {table} WHERE rowid >= ? LIMIT 1", (first,)).fetchall()
            if not found:
                return
            first = found[0][0]
            _check(table, found[0][1:])
        except (sqlite3.DatabaseError, zlib.error, TypeError, ValueError):
            yield None
            first = _next_readable(database, table, first)
        else:
            yield found[0][1:]
            first += 1


def _next_readable(database: Database, table: str, lost: int) -> Any:
    """Leap ever further past a lost row, then go back to the first one that can be reached. None if there is none."""

    def reaches(row: int) -> bool:
        with suppress(sqlite3.DatabaseError):
            return database.one(f"SELECT rowid FROM {table} WHERE rowid >= ? LIMIT 1", row) is not None
        return False

    leap = 1
    while not reaches(lost + leap):
        if (leap := leap + 1 + leap // 50) > LAST_ROW:
            return None
    while leap > 1 and reaches(lost + leap - 1):
        leap -= 1
    return lost + leap


def _salvage(old: Database, new: Database) -> None:
    for table in ("notes", "labels", "readings", "walks", "rooms", "conditions", "summaries"):
        for row in filter(None, _readable_rows(old, table)):
            new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    if old.one("PRAGMA user_version") == 1:
        migrate_notes(new)
    new.executemany("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", new.note("places") or ())
    last_frame = _salvage_frames(old, new)

    end = max(last_frame, (new.note("progress") or {}).get("end") or new.one("SELECT max(start) FROM readings") or 0)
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


def _salvage_frames(old: Database, new: Database) -> float:
    """What is lost becomes downtime, or the frame before it would hold on. Returns the time of the last frame."""
    last_frame, is_down, last_label = 0.0, True, new.one("SELECT max(id) FROM labels") or 0
    for row in _readable_rows(old, "frames"):
        if row is None and is_down:
            continue
        table = (
            FrameTable.unpack([row[-1]]) if row else FrameTable.of([Frame(last_frame + 1e-4, (), 0.0)], lambda *_: 0)
        )
        times = table.frames["time"].tolist()
        new.execute("INSERT OR IGNORE INTO frames VALUES (?, ?, ?)", (times[0], len(times), table.pack()))
        last_frame, is_down = max(last_frame, times[-1]), bool(table.downtime()[-1])
        last_label = max(last_label, *(int(table.people[kind].max(initial=0)) for kind in ("room", "zone", "name")))
    # The number of someone who was forgotten must not go to anyone else.
    new.execute("INSERT INTO labels VALUES (?, '', '')", (last_label + 1,))
    new.execute("DELETE FROM labels WHERE kind = ''")
    return last_frame
