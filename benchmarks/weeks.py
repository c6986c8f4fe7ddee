"""Fortnights under on/off sensors, beside the best of the simple rules: a real home, and an independent simulator's."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import SHARED_DATA, Figure
from pirtrack import Frame, Person, Tracker, load_site, read_recording
from pirtrack.benchmarking import rules
from pirtrack.benchmarking.cases import Answer, Case
from pirtrack.benchmarking.measures import RIGHT_COUNT, ROOM_ERROR
from pirtrack.formats.merging import joined

STEP_S = 10.0
NAMES = {
    "real/weeks/alone": "Real",
    "real/weeks/alone-no-contact": "Real, contact removed",
    "real/weeks/alone-90s": "Real, 90 s holds",
    "real/weeks/overlaid-30s": "Real, two overlaid",
}


def _truth(path: Path) -> list[Frame]:
    stays = pd.read_csv(path, parse_dates=["start", "end"])
    changes = defaultdict(list)
    for stay in stays.itertuples():
        changes[stay.start.timestamp()].append((stay.Index, stay.room))
        changes[stay.end.timestamp()].append((stay.Index, None))
    rooms, frames = {}, []
    for time in sorted(changes):
        rooms = {stay: room for stay, room in (rooms | dict(changes[time])).items() if room}
        frames.append(Frame(time, tuple(Person(stay, room=room) for stay, room in rooms.items())))
    return frames


def _scores(folder: Path) -> np.ndarray:
    """Ours and the best rule's room error, and then their right count. Each measure has its own best rule."""
    site = load_site(folder / "site.toml")
    readings = joined(list(read_recording(folder / "history.csv", site=site)))
    case = Case(site, readings, _truth(folder / "truth.csv"), np.arange(readings.start, readings.end, STEP_S))
    ours = Answer.of_frames(case, list(Tracker(site).track([readings])))
    theirs = [answer for rule in (rules.timer, rules.last_room, rules.latch) for answer in rule(case)]
    errors, counts = ([measure.of(case, each) for each in (ours, *theirs)] for measure in (ROOM_ERROR, RIGHT_COUNT))
    return np.array([errors[0], min(errors[1:]), counts[0], max(counts[1:])])


def _row(name: str, scores: np.ndarray, in_table: bool = True) -> Iterator[Figure]:
    columns = {"Room error": "", "Rule's error": "", "Right count": "%", "Rule's count": "%"}
    for (column, unit), value in zip(columns.items(), scores.tolist(), strict=True):
        value = value if unit else f"{value:.3f}"
        yield Figure(name, value, unit, column) if in_table else Figure(f"{name}: {column}", value, unit)


def run(quick: bool) -> Iterator[Figure]:
    if not SHARED_DATA.is_dir():
        print("weeks: skipped, for want of the recordings", file=sys.stderr)
        return
    for folder, name in list(NAMES.items())[: 1 if quick else None]:
        yield from _row(name, _scores(SHARED_DATA / folder))
    simulated = {
        path.name: _scores(path) for path in sorted(SHARED_DATA.glob("simulated/weeks/*"))[: 1 if quick else None]
    }
    for name, scores in simulated.items():
        yield from _row(f"simulated {name}", scores, in_table=False)
    yield from _row("Simulated, mean of six", np.mean([*simulated.values()], axis=0))
