"""Brings a history of an earlier release up to date."""

from __future__ import annotations

from pirtrack.server.history.database import FORMAT_VERSION, TABLES_2, Database
from pirtrack.server.history.runs import runs_in_frames


def migrate(database: Database) -> None:
    """In one transaction."""
    if database.version == 1:
        with database:
            database.executescript(f"BEGIN; {TABLES_2}")
            database.executemany("INSERT INTO runs VALUES (?, ?)", runs_in_frames(database))
            migrate_notes(database)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        database.version = FORMAT_VERSION


def migrate_notes(database: Database) -> None:
    """Version 1 marked real histories rather than trials, and kept people's names within the tracker's state."""
    if database.note("progress") and not database.note("real"):
        database.set_note("trial", True)
    if isinstance(state := database.note("state"), dict):
        for part in ("tracker", "namer"):
            database.set_note(part, state.get(part))
    database.execute("DELETE FROM notes WHERE key IN ('state', 'real')")


def read_as_current(database: Database) -> None:
    """A reader leaves the file alone, since an earlier release may be writing it."""
    if database.version == 1:
        database.executescript(TABLES_2.replace("CREATE TABLE", "CREATE TEMP TABLE"))
