"""The folder where one server keeps everything. Only its owner may look inside."""

from __future__ import annotations

import sqlite3
import stat
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing

T = TypeVar("T")
DAMAGED = "damaged"


class FolderInUse(InputError):
    pass


def claim(folder: Path) -> sqlite3.Connection:
    """Make the folder private. No other server can claim it until the result is closed or this process ends."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if (mode := folder.stat().st_mode) & stat.S_ISVTX:
        raise InputError(f"{folder}: is shared with other users; give --data a folder of its own")
    if mode & 0o077:
        folder.chmod(0o700)
    # SQLite's lock is the portable one.
    lock = sqlite3.connect(folder / "lock", timeout=0, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        lock.close()
        if isinstance(error, sqlite3.OperationalError):
            raise FolderInUse(
                f"{folder}: another server is using this folder; stop it, or choose another --data"
            ) from None
        set_aside(folder / "lock")
        return claim(folder)
    return lock


def set_aside(path: Path) -> Path:
    """Move a damaged file into the folder `damaged` beside it."""
    (folder := path.parent / DAMAGED).mkdir(0o700, exist_ok=True)
    return path.rename(folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{path.name}")


def set_aside_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob(f"{DAMAGED}/[0-9]*"), *folder.glob(f"*/{DAMAGED}/[0-9]*")])


def damage_notice(folder: Path) -> str:
    """It lasts, also over restarts, until the user has deleted what was set aside."""
    kept = [path for path in set_aside_in(folder) if not path.name.endswith("-wal")]
    names = ", ".join(dict.fromkeys(path.name.split("-", 3)[-1] for path in kept))
    folders = " and ".join(dict.fromkeys(str(path.parent) for path in kept))
    return names and (
        f"Found damaged: {names}. What could be read is in use. The damaged files are kept in {folders}, "
        "where nothing expires; delete them to end this notice."
    )


def read_kept(path: Path, parse: Callable[[bytes], T]) -> T | None:
    """What `parse` makes of a file of the data folder. None if it is missing, or damaged and now set aside."""
    try:
        return parse(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        set_aside(path)
        return None


def write_private(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.chmod(0o600)
        draft.write_text(text + "\n", encoding="utf-8")


def kept_text(path: Path, make: Callable[[], str]) -> str:
    """The one line of a private file, which is made if it is missing or damaged."""
    if (text := read_kept(path, _one_line)) is None:
        write_private(path, text := make())
    return text


def _one_line(content: bytes) -> str:
    if not ((text := content.decode("utf-8-sig").strip()) and text.isprintable()):
        raise ValueError("not one line of text")
    return text
