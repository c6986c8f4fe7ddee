"""What a file holds, as text: itself, gzipped or not; a zip's members; a workbook's sheets; a recorder database."""

from __future__ import annotations

import csv
import gzip
import io
import os
import sys
import weakref
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from datetime import date, datetime, time
from functools import partial
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from pirtrack.errors import InputError

USUAL_ROW_BYTES = 64
EXAMPLE_SHEET_ROWS = 1000
MAX_ZIP_MEMBERS = 1000
MAX_WORKBOOK_BYTES = 1_000_000_000
"""Unpacked. A sheet is held in memory whole."""

ZIP, OLD_WORKBOOK, SQLITE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"SQLite format 3\0"
_WORKBOOK_MEMBERS = frozenset(("xl/workbook.xml", "xl/workbook.bin", "content.xml"))
_RECORDER_DOMAINS = ("binary_sensor.", "person.", "media_player.")
_RECORDER_CHANGES = """
    SELECT states_meta.entity_id, state, strftime('%Y-%m-%dT%H:%M:%fZ', last_updated_ts, 'unixepoch')
    FROM states_meta CROSS JOIN states USING (metadata_id)
    WHERE is_wanted(states_meta.entity_id) AND state != ''
        AND coalesce(last_changed_ts, last_updated_ts) = last_updated_ts  -- else only an attribute changed
    ORDER BY states_meta.metadata_id, last_updated_ts"""

Pieces = Iterator[tuple[bytes, float]]
"""Some bytes, and the share of all that has been read."""


class Part(NamedTuple):
    """One text in a file."""

    name: str
    stem: str
    read: Callable[[int], Pieces]
    """Takes about how many bytes to give at a time."""
    piped: bool = False
    """It comes as it is written, and can be read only once."""


def parts_of(path: str | Path, sensors: Collection[str] | None = None) -> list[Part]:
    """Told apart by their content. "-" is standard input. Of a database, only these sensors are read."""
    if str(path) == "-":
        return [_text("standard input", "-", lambda: nullcontext(sys.stdin.buffer), None)]
    name, path = str(path), Path(path)
    if not path.is_file():
        return [_text(name, name, partial(path.open, "rb"), None)]
    with path.open("rb") as file:
        start = file.read(len(SQLITE))
    if start == SQLITE:
        return [Part(name, path.stem, partial(_recorder_changes, name, sensors))]
    if start.startswith(OLD_WORKBOOK):
        return _sheets(name, path.stem, io.BytesIO(path.read_bytes()))
    if start.startswith(ZIP):
        return _unzipped(name, path.stem, path)
    return [_text(name, name, partial(path.open, "rb"), path.stat().st_size)]


def _text(name: str, path: str, opening: Callable[[], AbstractContextManager[Any]], size: int | None) -> Part:
    def read(piece_bytes: int) -> Pieces:
        try:
            with opening() as file:
                stream = gzip.GzipFile(fileobj=file) if file.peek(1).startswith(b"\x1f") else file
                while data := stream.read1(piece_bytes):
                    yield data, min(file.tell() / size, 1.0) if size else 0.0
        except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile):
            raise InputError(f"{name}: is compressed, and damaged or cut short") from None

    return Part(name, PurePath(path.removesuffix(".gz")).stem, read, size is None)


def _unzipped(name: str, stem: str, file: Path | IO[bytes]) -> list[Part]:
    try:
        archive = ZipFile(file)
        if _WORKBOOK_MEMBERS.isdisjoint(archive.namelist()):
            return _members(name, archive)
    except (BadZipFile, RuntimeError, NotImplementedError) as cause:
        raise InputError(f"{name}: is a zip that cannot be opened: {str(cause)[:200]}") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise InputError(f"{name}: unpacks to more than {MAX_WORKBOOK_BYTES // 10**9} GB, the limit; save it as CSV")
    return _sheets(name, stem, io.BytesIO(file.read_bytes()) if isinstance(file, Path) else file)


def _members(name: str, archive: ZipFile) -> list[Part]:
    members = [m for m in archive.infolist() if not m.is_dir() and not PurePath(m.filename).name.startswith(".")]
    if not 0 < len(members) <= MAX_ZIP_MEMBERS:
        raise InputError(f"{name}: holds {len(members):,} files, and a zip may hold 1 to {MAX_ZIP_MEMBERS:,}")
    if archive.fp:
        weakref.finalize(archive, archive.fp.close)  # members are read later, and perhaps never to their end
    parts = []
    for member in members:
        own, path = f"{name}/{member.filename}", PurePath(member.filename)
        if member.flag_bits & 1:
            raise InputError(f"{own}: has a password; unpack it first")
        with archive.open(member) as file:
            if path.suffix.lower() in (".xlsx", ".ods") and member.file_size <= MAX_WORKBOOK_BYTES:
                parts += _unzipped(own, path.stem, io.BytesIO(file.read()))
            else:
                parts.append(_text(own, member.filename, partial(archive.open, member), member.file_size))
    return parts


def _sheets(name: str, stem: str, file: IO[bytes]) -> list[Part]:
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        every = [book.get_sheet_by_name(sheet, load_merged_cells=False) for sheet in book.sheet_names]
    except CalamineError as cause:
        raise InputError(f"{name}: cannot be read as a workbook: {cause}") from None
    if not (sheets := [sheet for sheet in every if sheet.height]):
        raise InputError(f"{name}: is an empty workbook")
    if len(sheets) == 1:
        return [Part(name, stem, partial(_sheet_rows, sheets[0]))]
    return [Part(f"{name}[{sheet.name}]", sheet.name, partial(_sheet_rows, sheet)) for sheet in sheets]


def _sheet_rows(sheet: Any, piece_bytes: int) -> Pieces:
    # Midnight comes as a bare date, also in a column of dates with times.
    opening = islice(sheet.iter_rows(), EXAMPLE_SHEET_ROWS)
    timed = {place for row in opening for place, cell in enumerate(row) if isinstance(cell, datetime)}

    def shown(place: int, cell: object) -> object:
        if type(cell) is date and place in timed:
            return datetime.combine(cell, time())
        if isinstance(cell, float) and cell.is_integer():
            return int(cell)
        return " ".join(cell.splitlines()) if isinstance(cell, str) else cell

    rows = ([*map(shown, range(len(row)), row)] for row in sheet.iter_rows())
    return _as_csv(rows, sheet.total_height + 1, piece_bytes)


def _recorder_changes(path: str, sensors: Collection[str] | None, piece_bytes: int) -> Pieces:
    """Home Assistant's `home-assistant_v2.db`, as its History panel would download it."""
    import sqlite3

    wanted = {sensor.lower() for sensor in sensors or ()}
    address = f"{Path(path).resolve().as_uri()}?mode=ro"
    if not os.access(Path(path).resolve().parent, os.W_OK) and not Path(f"{path}-wal").exists():
        address += "&immutable=1"  # or SQLite would have to make a file beside it
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            if not database.execute("SELECT * FROM sqlite_master WHERE name = 'states_meta'").fetchone():
                raise InputError(f"{path}: is a database, but not the recorder's of Home Assistant 2023.4 or later")
            is_wanted = wanted.__contains__ if wanted else lambda entity: entity.startswith(_RECORDER_DOMAINS)
            database.create_function("is_wanted", 1, is_wanted, deterministic=True)
            yield b"entity_id,state,last_changed\n", 0.0
            yield from _as_csv(database.execute(_RECORDER_CHANGES), None, piece_bytes)
    except sqlite3.DatabaseError as cause:
        raise InputError(f"{path}: is a database that cannot be read: {cause}") from None


def _as_csv(rows: Iterable[Sequence[object]], count: int | None, piece_bytes: int) -> Pieces:
    rows, given = iter(rows), 0
    while some := [*islice(rows, piece_bytes // USUAL_ROW_BYTES + 1)]:
        csv.writer(text := io.StringIO()).writerows(some)
        given += len(some)
        yield text.getvalue().encode(), min(given / count, 1.0) if count else 0.0
