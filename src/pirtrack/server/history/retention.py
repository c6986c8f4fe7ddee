"""Keeps the history within its days and its size."""

from __future__ import annotations

from typing import NamedTuple

from pirtrack.server.history.database import Database
from pirtrack.server.history.runs import RecordedTime, runs_of
from pirtrack.server.history.summary import SPANS

DAY_S = 86400
FOR_EVER_DAYS = 36500
"""Stands for an infinite retention, which could not be shortened in proportion."""
SUMMARY_TIMES_LONGER = 20
"""When room is short, summaries stay this many times longer than the frames that they came from."""


class Retention(NamedTuple):
    """Days count while the server records, so that a wrong date never deletes anything."""

    readings_days: float = 14
    frames_days: float = 90
    megabytes: float = 2000

    def is_exceeded(self, database: Database) -> bool:
        pages = database.one("PRAGMA page_count") - database.one("PRAGMA freelist_count")
        return bool(pages * database.one("PRAGMA page_size") > self.megabytes * 1e6)

    def enforce(self, database: Database) -> None:
        """Delete what is past its days. Past the size, shorten every retention in the same proportion."""
        recorded = RecordedTime(runs_of(database))
        readings_s, frames_s = (min(days, FOR_EVER_DAYS) * DAY_S for days in self[:2])
        _delete_before(database, *map(recorded.time_of, (readings_s, frames_s, frames_s)))
        share = 0.0
        for table, kept_s in (("readings", readings_s), ("frames", frames_s)):
            if (oldest := database.one(f"SELECT min(start) FROM {table}")) is not None:
                share = max(share, min(recorded.age_of(oldest) / max(kept_s, 1), 1))
        while self.is_exceeded(database) and share * max(readings_s, frames_s) > 1:
            share *= 0.998
            ages = share * readings_s, share * frames_s, min(share * SUMMARY_TIMES_LONGER, 1) * frames_s
            _delete_before(database, *map(recorded.time_of, ages))
        database.execute("DELETE FROM runs WHERE until < ?", (recorded.time_of(max(readings_s, frames_s)),))


def _delete_before(database: Database, readings: float, frames: float, summaries: float) -> None:
    first_block = database.block_at("frames", frames)
    for table, time in (("readings", readings), ("walks", readings), ("frames", first_block), ("rooms", first_block)):
        database.execute(f"DELETE FROM {table} WHERE start < ?", (time,))
    database.executemany("DELETE FROM summaries WHERE span = ? AND start < ?", [(span, summaries) for span in SPANS])
    # The condition that holds at the limit stays.
    holding = "SELECT max(start), sensor FROM conditions WHERE start < ? GROUP BY sensor HAVING count(*) > 1"
    database.executemany(
        "DELETE FROM conditions WHERE start < ? AND sensor = ?", database.execute(holding, (frames,)).fetchall()
    )
