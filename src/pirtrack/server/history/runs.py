"""The stretches that were recorded without a break. Their lengths come from the steady clock, and can be trusted."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from pirtrack.server.history.blocks import FrameTable
from pirtrack.server.history.database import Database

Run = tuple[float, float]
SHORTEST_BREAK_S = 1.5
"""Blocks of frames that follow each other more closely have no break in them."""


def runs_of(database: Database) -> list[Run]:
    return database.execute("SELECT start, until FROM runs ORDER BY start").fetchall()


def add_run(database: Database, start: float, end: float) -> None:
    last = database.execute("SELECT start, until FROM runs ORDER BY start DESC LIMIT 1").fetchone()
    database.execute("REPLACE INTO runs VALUES (?, ?)", (last[0] if last and last[1] >= start else start, end))


def runs_in_frames(database: Database) -> list[Run]:
    """For a history that does not list its runs: they lie between the frames that mark downtime."""
    end = (database.note("progress") or {}).get("end", 0.0)
    starts = np.fromiter((start for (start,) in database.execute("SELECT start FROM frames ORDER BY start")), float)
    edges: list[float] = []
    for start, length in zip(starts, np.diff(starts, append=math.inf), strict=True):
        is_down = len(edges) % 2 == 0
        if is_down or length > SHORTEST_BREAK_S:
            table = FrameTable.unpack([database.one("SELECT block FROM frames WHERE start = ?", start)])
            edges += table.frames["time"][np.diff(table.downtime(), prepend=is_down)].tolist()
    return list(zip(edges[::2], [*edges[1::2], end], strict=False))


def breaks(runs: list[Run]) -> list[Run]:
    return [(before[1], after[0]) for before, after in pairwise(runs)]


class RecordedTime:
    """Ages in seconds of recording. No jump of the machine's clock makes anything older by these."""

    def __init__(self, runs: list[Run]) -> None:
        self._times = np.ravel(runs)
        steps = np.diff(self._times, prepend=self._times[0])
        steps[::2] = 0
        self._recorded = np.cumsum(steps)

    def age_of(self, time: float) -> float:
        return float(self._recorded[-1] - np.interp(time, self._times, self._recorded))

    def time_of(self, age: float) -> float:
        return float(np.interp(self._recorded[-1] - age, self._recorded, self._times, left=-math.inf))
