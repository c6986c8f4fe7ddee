"""Real people under real on/off sensors (WSU CASAS and the SPHERE Challenge), beside simple baselines."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import SHARED_DATA, Figure
from benchmarks._tasks import figures_of
from pirtrack.benchmarking.results import Results
from pirtrack.benchmarking.run import benchmark
from pirtrack.formats.site_file import load_site
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker

WINDOW = 16
Method = Callable[[Site, Sequence[Event]], list[Frame]]


def tracker(site: Site, events: Sequence[Event]) -> list[Frame]:
    return list(Tracker(site).track([Readings(events=events)]))


def nearest_of(count: int) -> Method:
    """Told the number of people: each firing moves the nearest. With one, that is the sensor that fired last."""

    def method(site: Site, events: Sequence[Event]) -> list[Frame]:
        sensors, people, frames = {sensor.id: sensor for sensor in site.sensors}, [], []
        for time, sensor in ((event.time, sensors[event.sensor]) for event in events if event.on):
            here = sensor.position[:2] if sensor.position else (0.0, 0.0)
            gaps = [math.dist(here, (person.x, person.y)) for person in people] + [2.0] * (len(people) < count)
            track = gaps.index(min(gaps))
            people[track : track + 1] = [Person(track, *here, sensor.room)]
            frames.append(Frame(time, tuple(people)))
        return frames

    return method


def frame_at(frames: Sequence[Frame], time: float) -> Frame:
    index = bisect_right(frames, time, key=lambda frame: frame.time)
    return frames[index - 1] if index else Frame(time)


def _seconds(text: str) -> float:
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def casas(folder: Path, method: Method) -> float:
    """How well tracks stay with the labelled people over WINDOW firings."""
    site, agreeing = load_site(folder / "site.toml"), []
    positions = {sensor.id: sensor.position[:2] for sensor in site.sensors}
    for path in sorted(folder.glob("P*.txt")):
        rows = [row for row in map(str.split, path.read_text().splitlines()) if row and row[2] in positions]
        rows = [(Event(_seconds(f"{row[0]} {row[1]}"), row[2], row[3] == "ON"), row[4:]) for row in rows]
        frames, credits = method(site, sorted((event for event, _ in rows), key=lambda event: event.time)), []
        for event, labels in rows:
            if event.on and len(labels) == 2 and labels[0] in ("1", "2"):
                people = frame_at(frames, event.time).people
                nearest = min(people, key=lambda p: math.dist((p.x, p.y), positions[event.sensor]), default=None)
                credits.append((nearest and nearest.track, labels[0]))
        for start in range(0, len(credits) - WINDOW + 1, WINDOW):
            tally = Counter(credit for credit in credits[start : start + WINDOW] if credit[0] is not None)
            pairs = permutations([*{track for track, _ in tally}, None, None], 2)
            agreeing.append(max(tally[first, "1"] + tally[second, "2"] for first, second in pairs) / WINDOW)
    return float(np.mean(agreeing))


def _sphere_as_published(histories: Path, folder: Path) -> Path:
    """From the form of Home Assistant's history, in which each sequence begins on the hour."""
    for path in sorted(histories.glob("??.csv")):
        history, stays = pd.read_csv(path), pd.read_csv(path.with_suffix(".truth.csv"))
        origin = _seconds(stays.start[0]) // 3600 * 3600
        on, off = (history[history.state == state].reset_index() for state in ("on", "off"))
        tables = {
            "pir": (on.last_changed, off.last_changed, on.entity_id.str.extract(r"\.(.+)_motion")[0]),
            "location_0": (stays.start, stays.end, stays.room),
        }
        (folder / path.stem).mkdir()
        for name, (starts, ends, rooms) in tables.items():
            spans = {"start": starts.map(_seconds) - origin, "end": ends.map(_seconds) - origin, "name": rooms}
            pd.DataFrame(spans).to_csv(folder / path.stem / f"{name}.csv", index=False)
    return folder


def real_tasks() -> Results:
    """The real tasks of `pirtrack benchmark`, on every second log of each data set."""
    with TemporaryDirectory() as folder:
        sphere = _sphere_as_published(SHARED_DATA / "real/sphere", Path(folder))
        return benchmark(tasks=["casas", "sphere"], casas=SHARED_DATA / "real/casas", sphere=sphere)


def run(quick: bool) -> Iterator[Figure]:
    if not SHARED_DATA.is_dir():
        print("  skipped: needs the CASAS and SPHERE recordings")
        return
    yield from figures_of(real_tasks(), {"casas": "CASAS", "sphere": "SPHERE"})
    for name, method in (("pirtrack", tracker), ("last sensor", nearest_of(1)), ("nearest of two", nearest_of(2))):
        yield Figure(f"CASAS with measured positions: agreement, {name}", casas(SHARED_DATA / "real/casas", method))
