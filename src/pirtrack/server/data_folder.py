"""The folder where one server keeps everything. Only its owner may look inside."""

from __future__ import annotations

import sqlite3
import stat
from collections.abc import Callable
from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing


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


def kept_text(path: Path, make: Callable[[], str]) -> str:
    """The content of a private file, which is made if it is missing or empty."""
    if not (path.exists() and path.read_text(encoding="utf-8").strip()):
        with replacing(path) as draft:
            draft.chmod(0o600)
            draft.write_text(make() + "\n", encoding="utf-8")
    return path.read_text(encoding="utf-8").strip()
