"""Moves back what was recorded while the machine's clock was ahead."""

from __future__ import annotations

import json
import math
from typing import NamedTuple

from pirtrack.server.history.blocks import FrameTable, shifted_readings
from pirtrack.server.history.database import Database
from pirtrack.server.history.runs import Run, breaks
from pirtrack.server.history.summary import SPANS

TOLERANCE_S = 60.0
"""The server's time may be this far ahead of the machine's clock. It then runs slow until they meet."""
BREAK_LEFT_S = 4.0
EARLIEST_CLOCK = 1.7e9
"""Late in 2023. A clock that shows less has not been set."""


class Move(NamedTuple):
    """Everything after `since` is `seconds` earlier."""

    since: float
    seconds: int


def moves_to(wall: float, now: float, runs: list[Run], disagreed_s: float) -> list[Move]:
    """How to bring a history that has reached `now` back to `wall`, newest first. Empty if that clock is in doubt.

    A clock that goes ahead leaves a break, which is closed again. But it may be the present clock that is wrong, as
    on a machine with no battery, so the one that more time speaks for is believed. For the present clock, that is
    how long it has disagreed, and the runs before the break, unless it stands in the middle of a later one.
    """
    runs = [*runs, (max(now, runs[-1][1]) if runs else now, now)]
    gaps, rooms, excess = [(-math.inf, runs[0][0]), *breaks(runs)], list[float](), now - wall
    while sum(rooms) < excess - TOLERANCE_S:
        start, end = gaps[-1 - len(rooms)]
        rooms.append(max(end - start - BREAK_LEFT_S, 0))
    earlier, doubted = runs[: -len(rooms)], runs[-len(rooms) :]
    against = sum(max(min(end, now - disagreed_s) - start, 0) for start, end in doubted)
    in_favour = disagreed_s + sum(end - start for start, end in earlier if doubted[0][0] > wall)
    if wall < EARLIEST_CLOCK or in_favour < against:
        return []
    moves = []
    # The longest break is the likeliest to be the clock's jump, so real downtime keeps its length.
    for room, (start, _) in sorted(zip(rooms, reversed(gaps), strict=False), reverse=True):
        if seconds := int(min(room, excess)):
            moves.append(Move(start + BREAK_LEFT_S / 2, seconds))
            excess -= seconds
    return sorted(moves, reverse=True)


def move_back(database: Database, since: float, seconds: int) -> None:
    def moved(time: float) -> float:
        return time - seconds if time > since else time

    def rows(table: str, first: float) -> list[tuple[int, float]]:
        """Oldest first, so that none lands on one that has yet to move."""
        return database.execute(
            f"SELECT rowid, start FROM {table} WHERE start >= ? ORDER BY start", (first,)
        ).fetchall()

    def cell(table: str, column: str, row: int) -> bytes:
        return database.one(f"SELECT {column} FROM {table} WHERE rowid = ?", row)

    for row, _ in rows("frames", database.block_at("frames", since)):
        frames, people = FrameTable.unpack([cell("frames", "block", row)])
        frames = frames.copy()
        frames["time"][frames["time"] > since] -= seconds
        database.execute("UPDATE frames SET block = ? WHERE rowid = ?", (FrameTable(frames, people).pack(), row))
    for table in ("readings", "walks"):
        for row, _ in rows(table, since):
            block = shifted_readings(cell(table, "block", row), -seconds)
            database.execute(f"UPDATE {table} SET block = ? WHERE rowid = ?", (block, row))
    for row, _ in rows("walks", since):
        end, *others = json.loads(cell("walks", "json", row))
        database.execute("UPDATE walks SET json = ? WHERE rowid = ?", (json.dumps([end - seconds, *others]), row))
    database.execute("UPDATE runs SET until = until - ? WHERE start > ?", (seconds, since))
    for table in ("frames", "rooms", "readings", "walks", "conditions", "runs"):
        changes = [(moved(start), row) for row, start in rows(table, since)]
        database.executemany(f"UPDATE {table} SET start = ? WHERE rowid = ?", changes)

    if progress := database.note("progress"):
        progress |= {key: moved(progress[key]) for key in ("end", "last_frame") if progress[key]}
        if (first := database.one("SELECT min(start) FROM frames")) is not None:
            progress["summarised"] = min(progress["summarised"], int(max(since, first) // SPANS[0] * SPANS[0]))
        database.execute("DELETE FROM summaries WHERE start + span > ?", (since,))
        database.set_note("progress", progress)
