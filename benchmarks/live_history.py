"""The server over time: its memory through a replayed week, and questions to a month of 50 people (simulated)."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import Figure, seconds
from benchmarks._live import Server, eventually
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.site_file import load_site
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings, Signal
from pirtrack.server.history.reader import History
from pirtrack.server.history.retention import DAY_S, Retention
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.simulation.world import World

STRETCH_S = 1200
ANALOG_EVERY_S = 4 * 3600


def replayed(folder: Path, hours: int) -> Iterator[Figure]:
    """Twenty minutes in the example flat, over and over. To save time, its analog room reports in one of twelve."""
    site = load_site("flat")
    once, _ = World(site, seed=2).populate(2, visits=True).advance(STRETCH_S)
    stretches = (
        Readings(
            {
                sensor: Signal((times + shift).round(3), values)
                for sensor, (times, values) in once.signals.items()
                if shift % ANALOG_EVERY_S == 0
            },
            [Event(round(moment + shift, 3), sensor, on) for moment, sensor, on in once.events],
        )
        for shift in range(0, hours * 3600, STRETCH_S)
    )
    with (folder / "week.csv").open("w") as file:
        write_recording(file, stretches, [sensor.id for sensor in site.sensors], Clock())
    with Server(folder, "flat", "--replay", "week.csv", "--speed", "inf", "--max-size", 20) as server:
        start, memory = eventually(lambda: server.get("history/span")["start"], 300), []
        while not memory or "has ended" not in server.log:
            memory.append(((server.get("state")["time"] - start) / 3600 / hours, server.megabytes()))
            time.sleep(0.5)
        done, megabytes = np.array(memory).T
        for seventh in (1, 2, 4, 7):
            at = float(np.interp(seventh / 7, done, megabytes))
            yield Figure(f"resident memory after {hours * seventh / 7:.3g} h of the flat", at, "MB")
        yield Figure(
            "history, bounded to 20 MB, with its log of up to 4 MB",
            sum(path.stat().st_size for path in folder.glob("data/history.*")) / 1e6,
            "MB",
        )


def questions(folder: Path, days: int) -> Iterator[Figure]:
    """Fifty people anywhere on 1,000 square metres: a frame each minute, and five a second in the last 20 minutes."""
    rng, start = np.random.default_rng(0), 1_800_000_000
    end, writer = start + days * DAY_S, HistoryWriter(folder, Retention())

    def frame(moment: float) -> Frame:
        spots = rng.uniform(0, [40, 25], (50, 2)).tolist()
        return Frame(moment, tuple(Person(n, x, y, f"{x // 4}-{y // 2.5}") for n, (x, y) in enumerate(spots)), 0.9)

    with closing(writer.database):
        writer.database.execute("PRAGMA synchronous = OFF")
        for first in range(start, end - 1200, 60):
            writer.append(Batch(first, first + 60, frames=[frame(first)]))
        for first in range(end - 1200, end):
            writer.append(Batch(first, first + 1, frames=[frame(first + fifth / 5) for fifth in range(5)]))
    history, period = History(folder), (start + 1234.5, end - 123.4)
    for name, question in {
        "600 frames": lambda: history.thinned(*period, 600),
        "heat map": lambda: history.heat(*period),
        "occupancy by the hour": lambda: history.occupancy(start, period[1], 3600),
        "dwell": lambda: history.dwell(*period),
    }.items():
        yield Figure(f"{name} of {days} days with 50 people", 1000 * seconds(question), "ms")


def run(quick: bool) -> Iterator[Figure]:
    with TemporaryDirectory() as name:
        yield from questions(Path(name), 1 if quick else 30)
        yield from replayed(Path(name), 1 if quick else 168)
