"""Reading each form of recording and writing tracks, against pandas on the same file. Made-up data."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import Figure
from benchmarks._processes import PANDAS, cost
from pirtrack.formats.clock import Clock
from pirtrack.formats.tracks import write_tracks
from pirtrack.frames import Frame, Person

OURS = "from pirtrack.formats.recording import read_recording\nfor _ in read_recording(sys.argv[1]): pass"
TRACKS = "from pirtrack.formats.tracks import read_tracks\nread_tracks(sys.argv[1])"
PANDAS_DATED = "import pandas\npandas.read_csv(sys.argv[1], parse_dates=[{0!r}]).sort_values({0!r})"
START = np.datetime64("2026-01-01T00:00:00.000")


def samples(count: int, form: str) -> Iterator[str]:
    values = np.random.default_rng(0).integers(0, 1024, (5000, 4)).tolist()
    labels = ["s1:", "s2:", "s3:", "s4:"] if form == "serial" else [""] * 4
    cells = [",".join(f"{label}{value}" for label, value in zip(labels, row, strict=True)) for row in values]
    yield "" if form == "serial" else "time,s1,s2,s3,s4\n"
    for first in range(0, count, len(cells)):
        ticks = np.arange(first, min(first + len(cells), count))
        stamps = [f"{tick / 50:.2f}," for tick in ticks.tolist()]
        if form != "seconds":
            dates = np.datetime_as_string(START + 20 * ticks).tolist()
            stamps = [f"{date[11:]} -> " if form == "serial" else f"{date}," for date in dates]
        yield "".join(f"{stamp}{row}\n" for stamp, row in zip(stamps, cells, strict=False))


def events(count: int, form: str) -> Iterator[str]:
    random = np.random.default_rng(0)
    yield "entity_id,state,last_changed\n" if form == "history" else ""
    for part in range(30):
        if form == "history":
            dates = np.datetime_as_string(START + random.integers(1, 900_000, count // 30).cumsum()).tolist()
            yield "".join(f"binary_sensor.motion_{part},{('on', 'off')[k % 2]},{t}Z\n" for k, t in enumerate(dates))
        else:
            dates = np.datetime_as_string(START + 15_001 * (part * (count // 30) + np.arange(count // 30))).tolist()
            yield "".join(f"{t[:10]} {t[11:]} M{k % 29} {('ON', 'OFF')[k % 2]}\n" for k, t in enumerate(dates))


def run(quick: bool) -> Iterator[Figure]:
    if not sys.platform.startswith("linux"):
        print("  skipped: peak memory is read from /proc")
        return
    day, year = (20_000, 20_000) if quick else (4_320_000, 2_000_000)
    cases = [
        ("half an hour of samples", samples(90_000, "seconds"), PANDAS, 1 if quick else 5),
        (f"{day:,} rows of samples", samples(day, "seconds"), PANDAS, 1),
        (f"{day:,} rows of dated samples", samples(day, "dated"), PANDAS_DATED.format("time"), 1),
        (f"{day // 10:,} lines of Serial Monitor text", samples(day // 10, "serial"), None, 1),
        (f"history of {year // 10:,} events", events(year // 10, "history"), None, 1),
        (f"history of {year:,} events", events(year, "history"), PANDAS_DATED.format("last_changed"), 1),
        (f"CASAS log of {year:,} events", events(year, "casas"), None, 1),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "recording"
        for name, text, peer, repeats in cases:
            with path.open("w") as file:
                file.writelines(text)
            seconds, megabytes = cost(OURS, path, repeats=repeats)
            yield Figure(f"{name}: CPU", seconds, "s")
            yield Figure(f"{name}: memory", megabytes, "MB")
            if peer:
                their_seconds, their_megabytes = cost(peer, path, repeats=repeats)
                yield Figure(f"{name}: CPU against pandas", seconds / their_seconds, "x")
                yield Figure(f"{name}: memory against pandas", megabytes / their_megabytes, "x")
        count = day // 50
        frames = [Frame(k / 10, tuple(Person(n, k % 7 / 3, n / 3, "hall") for n in (1, 2)), 0.9) for k in range(count)]
        start = time.process_time()
        with path.open("w") as file:
            write_tracks(file, frames, Clock())
        yield Figure(f"writing {count:,} frames of two people: CPU", time.process_time() - start, "s")
        seconds, megabytes = cost(TRACKS, path)
        yield Figure("reading them: CPU", seconds, "s")
        yield Figure("reading them: memory", megabytes, "MB")
