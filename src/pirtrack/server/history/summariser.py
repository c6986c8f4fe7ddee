"""Stores the summary of each minute, quarter, hour and day as it ends."""

from __future__ import annotations

from itertools import pairwise

from pirtrack.server.history.database import Database
from pirtrack.server.history.summary import SPANS, Summary

MINUTE, QUARTER = SPANS[:2]


def summarise(database: Database, start: int, settled: float) -> int:
    """Every period from the minute `start` that has ended by `settled`. Returns the first minute that has not."""
    while start + MINUTE <= settled:
        end = start + MINUTE
        table = database.frame_table(start, end)
        summary, times = Summary.of(table, start, end), table.frames["time"]
        is_watched = summary.places["occupied_seconds"].any()
        if not ((times >= start) & (times < end)).any():
            # Until the next frame all minutes are alike. If the server was off, that may be for years.
            next_block = database.one("SELECT min(start) FROM frames WHERE start >= ?", end) or settled
            alike_until = int(min([*times[times >= end], next_block, settled]) // MINUTE * MINUTE)
            end = max(end, min(alike_until, start // QUARTER * QUARTER + QUARTER) if is_watched else alike_until)
        if is_watched:
            _store(database, range(start, end, MINUTE), summary)
        for shorter, span in pairwise(SPANS):
            first = start // span * span
            if end >= first + span and (parts := database.summaries(shorter, first, first + span)):
                _store(database, range(first, first + span, span), Summary.total(parts))
        start = end
    return start


def _store(database: Database, periods: range, summary: Summary) -> None:
    row = periods.step, *summary.pack()
    database.executemany("REPLACE INTO summaries VALUES (?, ?, ?, ?)", [(start, *row) for start in periods])
