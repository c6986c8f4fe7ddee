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
    except sqlite3.OperationalError:
        lock.close()
        raise InputError(f"{folder}: another server is using this folder; stop it, or choose another --data") from None
    return lock


def set_aside(path: Path) -> Path:
    """Move a damaged file into the folder `damaged` beside it."""
    (folder := path.parent / DAMAGED).mkdir(0o700, exist_ok=True)
    return path.rename(folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{path.name}")


def damage_notices(folder: Path) -> list[str]:
    """They last, also over restarts, until the user has deleted what was set aside."""
    kept = sorted([*folder.glob(f"{DAMAGED}/*"), *folder.glob(f"*/{DAMAGED}/*")])
    folders = {path.name.split("-", 3)[-1]: path.parent for path in kept}
    return [f"{name} was damaged, and is kept in {where}." for name, where in folders.items()]


def read_kept(path: Path, parse: Callable[[bytes], T]) -> T | None:
    """What `parse` makes of a file of the data folder. None if it is missing, or damaged and now set aside."""
    try:
        return parse(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError):
        set_aside(path)
        return None


def kept_text(path: Path, make: Callable[[], str]) -> str:
    """The content of a private file, which is made if it is missing or empty."""
    if not (path.exists() and path.read_text(encoding="utf-8").strip()):
        with replacing(path) as draft:
            draft.chmod(0o600)
            draft.write_text(make() + "\n", encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()
