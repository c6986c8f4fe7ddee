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
PANDAS_DATED = "import pandas\nlog = pandas.read_csv(sys.argv[1], parse_dates=[2]{}).sort_values('last_changed')"
PANDAS_SAMPLES = "import pandas\npandas.read_csv(sys.argv[1], parse_dates=[0])"
EVENTS = """
from pirtrack.readings import Event
times = (log.last_changed - pandas.Timestamp(0, tz="UTC")).dt.total_seconds()
for _ in map(Event, times.tolist(), log.entity_id.tolist(), (log.state == "on").tolist()): pass"""
AMERICAN = "%m/%d/%Y %I:%M:%S %p"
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
    yield "entity_id,state,last_changed\n" if form != "casas" else ""
    for part in range(30):
        if form != "casas":
            moments = (START + random.integers(1, 900_000, count // 30).cumsum()).tolist()
            dates = [f"{t.isoformat('T', 'milliseconds')}Z" if form == "history" else f"{t:{form}}" for t in moments]
            yield "".join(f"binary_sensor.motion_{part},{('on', 'off')[k % 2]},{t}\n" for k, t in enumerate(dates))
        else:
            dates = np.datetime_as_string(START + 15_001 * (part * (count // 30) + np.arange(count // 30))).tolist()
            yield "".join(f"{t[:10]} {t[11:]} M{k % 29} {('ON', 'OFF')[k % 2]}\n" for k, t in enumerate(dates))


def run(quick: bool) -> Iterator[Figure]:
    if not sys.platform.startswith("linux"):
        print("  skipped: peak memory is read from /proc")
        return
    day, year = (20_000, 20_000) if quick else (4_320_000, 2_000_000)
    history, american = PANDAS_DATED.format(""), PANDAS_DATED.format(f", date_format={AMERICAN!r}")
    cases = [
        (f"{day:,} samples", samples(day, "seconds"), {"pandas": PANDAS}),
        (f"{year:,} events", events(year, "history"), {"pandas": history, "pandas, then events": history + EVENTS}),
        (f"{year // 4:,} events, US dates", events(year // 4, AMERICAN), {"pandas": american}),
        (f"{day // 10:,} dated samples", samples(day // 10, "dated"), {"pandas": PANDAS_SAMPLES}),
        (f"{day // 10:,} Serial Monitor lines", samples(day // 10, "serial"), {}),
        (f"{year // 10:,} CASAS events", events(year // 10, "casas"), {}),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "recording"
        for name, text, peers in cases:
            with path.open("w") as file:
                file.writelines(text)
            for reader, code in {"pirtrack": OURS, **peers}.items():
                seconds, megabytes = cost(code, path, repeats=1 if quick else 2)
                yield Figure(name, f"{seconds:.1f} s, {megabytes:.0f} MB", column=reader)
        count = day // 50
        frames = [Frame(k / 10, tuple(Person(n, k % 7 / 3, n / 3, "hall") for n in (1, 2)), 0.9) for k in range(count)]
        start = time.process_time()
        with path.open("w") as file:
            write_tracks(file, frames, Clock())
        yield Figure(f"writing {count:,} frames of two people: CPU", time.process_time() - start, "s")
        seconds, megabytes = cost(TRACKS, path)
        yield Figure("reading them: CPU", seconds, "s")
        yield Figure("reading them: memory", megabytes, "MB")
