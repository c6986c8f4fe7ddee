"""Reads the rows of a damaged SQLite file from its leaf pages, without the pages that lead to them."""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

PAGE_BYTES = 4096
TABLE_LEAF = 0x0D
"""The first byte of a page that holds a table's rows."""


def rows_in_leaves(path: Path, scratch: Path) -> Iterator[tuple[Any, ...]]:
    """The rowid and the first five columns of every readable row, of whichever table. What a table lacks is None.

    A copy gets the first page of a file with one table, and each leaf in turn as that table's root. SQLite then does
    the reading, and finds the pages into which long rows overflow where they always were.
    """
    copy = _with_log_folded_in(path, scratch / "copy")
    with copy.open("rb", buffering=0) as original, copy.open("r+b", buffering=0) as changed:
        changed.write(_first_page(scratch / "one-table"))
        original.seek(PAGE_BYTES)
        while len(page := original.read(PAGE_BYTES)) == PAGE_BYTES:
            if page[0] == TABLE_LEAF:
                changed.seek(PAGE_BYTES)
                changed.write(page)
                yield from _rows(copy)


def _with_log_folded_in(path: Path, copy: Path) -> Path:
    shutil.copyfile(path, copy)
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
            database.execute("PRAGMA wal_checkpoint")
    return copy


def _first_page(path: Path) -> bytes:
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA page_size = {PAGE_BYTES}; CREATE TABLE leaf (a, b, c, d, e)")
    page = bytearray(path.read_bytes()[:PAGE_BYTES])
    page[28:32] = bytes(4)  # the number of pages, which is then taken from the file's size
    return bytes(page)


def _rows(path: Path) -> list[tuple[Any, ...]]:
    rows, address = [], f"{path.resolve().as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as database, suppress(sqlite3.DatabaseError):
        for rowid in database.execute("SELECT rowid FROM leaf").fetchall():
            with suppress(sqlite3.DatabaseError):  # its overflow is lost
                rows += database.execute("SELECT rowid, * FROM leaf WHERE rowid = ?", rowid).fetchall()
    return rows
