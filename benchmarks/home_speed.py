"""What on/off tracking costs, from a small log to a building of 1,000 sensors (simulated)."""

from __future__ import annotations

import json
import time
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import Figure
from benchmarks._processes import PANDAS, PIRTRACK, cost
from benchmarks._sites import building
from benchmarks.real_homes import frame_at
from pirtrack import Readings, Tracker
from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.household import MONDAY, Household

TICK_S = 0.1
COLUMN = "CPU"


def _command(days: float) -> tuple[float, float, int]:
    """CPU seconds of `track`, of pandas reading the same history, and its events."""
    with TemporaryDirectory() as folder:
        history, tracks = Path(folder, "history.csv"), Path(folder, "tracks.csv")
        cost(PIRTRACK, "simulate", "home", "--days", days, "-o", history)
        ours, _ = cost(PIRTRACK, "track", "home", history, "-o", tracks, repeats=3)
        return ours, cost(PANDAS, history, repeats=3)[0], history.read_text().count("\n") - 1


def _building(corridors: int, live_s: float) -> Iterator[Figure]:
    """Two working days. Then it runs live: ten updates a second, and a saved state a minute."""
    site, start = building(corridors), MONDAY + 2.45 * 86_400
    household = Household(site, 2.5, life=Life(3 * corridors, visits_a_day=10, workplace=True))
    events, tracker = household.events, Tracker(site)
    ticks = np.arange(start, start + live_s, TICK_S).tolist()
    cuts = [bisect_left(events, tick, key=lambda event: event.time) for tick in ticks]
    frames = tracker.update(Readings(events=events[: cuts[0]], until=start))
    began = time.process_time()
    for number, (tick, first, last) in enumerate(zip(ticks[1:], cuts, cuts[1:], strict=False)):
        tracker.update(Readings(events=events[first:last], until=tick))
        if number % 600 == 0:
            json.dumps(tracker.state())
    name = f"{len(site.sensors):,} sensors"
    yield Figure(f"{name}, live", (time.process_time() - began) / live_s, "%", COLUMN)
    hours = MONDAY + 3600 * np.r_[np.arange(10, 16, 0.1), np.arange(34, 40, 0.1)]
    true, found = household.counts(hours).sum(axis=1), np.array([len(frame_at(frames, t).people) for t in hours])
    yield Figure(f"{name}: people in, during working hours", true.mean())
    yield Figure(f"{name}: people found", found.mean())
    yield Figure(f"{name}, live", float(np.abs(found - true).mean() / true.mean()), "%", "Count's error")


def run(quick: bool) -> Iterator[Figure]:
    yield Figure("A small log", _command(0.05)[0], "s", COLUMN)
    ours, pandas, events = _command(1 if quick else 14)
    yield Figure("A fortnight: events", events)
    yield Figure("A fortnight", ours / pandas, "times pandas", COLUMN)
    yield from _building(*((5, 30) if quick else (100, 300)))
