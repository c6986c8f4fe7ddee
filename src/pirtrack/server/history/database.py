"""The SQLite file, and what both its writer and its readers ask of it. Times are seconds since the epoch, in UTC."""

from __future__ import annotations

import json
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from pirtrack.errors import InputError
from pirtrack.server.history.blocks import FrameTable
from pirtrack.server.history.summary import SPANS

FILE_NAME = "history.sqlite"
FORMAT_VERSION = 1
SCHEMA = f"""
BEGIN;
CREATE TABLE notes (key TEXT PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE labels (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, text TEXT NOT NULL);
CREATE TABLE readings (start REAL NOT NULL, block BLOB NOT NULL);
CREATE INDEX readings_start ON readings (start);
CREATE TABLE frames (start REAL PRIMARY KEY, count INTEGER NOT NULL, block BLOB NOT NULL);
CREATE TABLE summaries (start INTEGER, span INTEGER, places BLOB, cells BLOB, PRIMARY KEY (span, start));
CREATE TABLE walks (start REAL, key TEXT UNIQUE, name INTEGER NOT NULL, json TEXT NOT NULL, block BLOB NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Database(sqlite3.Connection):
    @classmethod
    def open(cls, folder: Path, create: bool = False) -> Database:
        path = folder / FILE_NAME
        if create:
            path.touch(0o600)
        elif not path.is_file():
            raise InputError(f"{folder}: holds no history; name the --data folder of `pirtrack serve`")
        database = cls(path, timeout=30, check_same_thread=False)
        try:
            version = database.one("PRAGMA user_version")
            if version == 0 and create:
                database.execute("PRAGMA journal_mode = WAL")
                database.executescript(SCHEMA)
            elif version != FORMAT_VERSION:
                raise InputError(f"{path}: has format version {version}, and this release reads {FORMAT_VERSION}")
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path}: cannot be opened: {error}") from None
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

    def labels(self) -> dict[int, str]:
        return dict(self.execute("SELECT id, text FROM labels"))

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
