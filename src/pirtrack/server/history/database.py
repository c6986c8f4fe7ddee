"""The SQLite file, and what both its writer and its readers ask of it. Times are seconds since the epoch, in UTC."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from pirtrack.errors import DamagedError, InputError
from pirtrack.server.history.blocks import FrameTable
from pirtrack.server.history.summary import SPANS

FILE_NAME = "history.sqlite"
FORMAT_VERSION = 2
OLDEST_SQLITE = (3, 15)
TABLES_1 = """
CREATE TABLE notes (key TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE labels (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE readings (start REAL NOT NULL, block BLOB NOT NULL);
CREATE INDEX readings_start ON readings (start);
CREATE TABLE frames (start REAL PRIMARY KEY, count INTEGER NOT NULL, block BLOB NOT NULL);
CREATE TABLE summaries (start INTEGER, span INTEGER, places BLOB, cells BLOB, PRIMARY KEY (span, start));
CREATE TABLE walks (start REAL, key TEXT UNIQUE, name INTEGER NOT NULL, json TEXT NOT NULL, block BLOB NOT NULL);
"""
TABLES_2 = """
CREATE TABLE rooms (start REAL PRIMARY KEY, block BLOB NOT NULL);
CREATE TABLE conditions (start REAL, sensor TEXT, condition TEXT NOT NULL, PRIMARY KEY (sensor, start));
CREATE TABLE runs (start REAL PRIMARY KEY, until REAL NOT NULL);
"""
"""What each version added. Rooms, zones and sensors are stored by their identity, and people by their name.

A row of `rooms` belongs to the row of `frames` with its start. A run is a stretch that was recorded without a break.
"""


class Database(sqlite3.Connection):
    version: int

    @classmethod
    def create(cls, path: Path) -> None:
        path.chmod(0o600)
        with closing(cls(path)) as database:
            database.executescript(f"BEGIN; {TABLES_1} {TABLES_2} PRAGMA user_version = {FORMAT_VERSION}; COMMIT")
            database.execute("PRAGMA journal_mode = WAL")

    @classmethod
    def open(cls, folder: Path) -> Database:
        path = folder / FILE_NAME
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise InputError(f"the history needs SQLite 3.15 or later, and this Python has {sqlite3.sqlite_version}")
        if not path.is_file():
            raise InputError(f"{folder}: holds no history; name the --data folder of `pirtrack serve`")
        with noticing_damage(path):
            database = cls(path, timeout=30, check_same_thread=False)
            try:
                database.version = database.one("PRAGMA user_version")
                if database.version < 1:
                    raise _damaged(path)
                if database.version > FORMAT_VERSION:
                    raise InputError(f"{path}: has format version {database.version}; upgrade pirtrack to read it")
            except Exception:
                database.close()
                raise
        return database

    def one(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.execute(query, values).fetchall()
        return rows[0][0] if rows else None

    def note(self, key: str) -> Any:
        stored = self.one("SELECT json FROM notes WHERE key = ?", key)
        return None if stored is None else json.loads(zlib.decompress(stored))

    def set_note(self, key: str, value: object) -> None:
        self.execute("REPLACE INTO notes VALUES (?, ?)", (key, zlib.compress(json.dumps(value).encode(), 1)))

    def block_at(self, table: str, time: float) -> float:
        """The start of the last block that begins before a time, or else that time."""
        start = self.one(f"SELECT max(start) FROM {table} WHERE start < ?", time)
        return time if start is None else start

    def frame_table(self, start: float, end: float) -> FrameTable:
        """Whole blocks, from before `start` if there are any."""
        query = "SELECT block FROM frames WHERE start >= ? AND start < ? ORDER BY start"
        return FrameTable.unpack([block for (block,) in self.execute(query, (self.block_at("frames", start), end))])

    def oldest_minute(self) -> int | None:
        return self.one("SELECT min(start) FROM summaries WHERE span = ?", SPANS[0])

    def summaries(self, span: int, start: float, end: float, cells: bool = True) -> list[tuple[bytes, bytes]]:
        columns = "places, cells" if cells else "places, x''"
        query = f"SELECT {columns} FROM summaries WHERE span = ? AND start >= ? AND start < ?"
        return self.execute(query, (span, start, end)).fetchall()


@contextmanager
def noticing_damage(path: Path) -> Iterator[None]:
    """Tells a damaged file from a full disk and from a mistake of our own."""
    try:
        yield
    except (zlib.error, json.JSONDecodeError, UnicodeDecodeError):
        raise _damaged(path) from None
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path) from None
        raise


def _damaged(path: Path) -> DamagedError:
    return DamagedError(f"{path}: is damaged; `pirtrack serve` saves what is readable of it, so try again after that")
