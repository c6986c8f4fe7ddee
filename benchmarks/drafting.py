"""How many of the true doors `init` finds. These homes guided its design."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import SHARED_DATA, Figure
from pirtrack.drafting.draft import draft_site
from pirtrack.errors import InputWarning
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.readings import Event, Readings


def end_to_end(paths: Iterable[Path]) -> list[Event]:
    """Each recording a day after the one before, as some share their date."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        runs = [read_recording(path).whole().events for path in sorted(paths)]
    return [e._replace(time=e.time - run[0].time + 86_400 * day) for day, run in enumerate(runs) for e in run]


def compared(folder: Path, pattern: str) -> Iterator[Figure]:
    """Only doors between rooms that have a sensor, or to outside, can be found."""
    site, draft = load_site(folder / "site.toml"), draft_site([Readings(events=end_to_end(folder.glob(pattern)))]).site
    true_room = {sensor.id: sensor.room for sensor in site.sensors}
    stands_for = {sensor.room: true_room[sensor.id] for sensor in draft.sensors} | {"outside": "outside"}
    true = {frozenset(door.joins) for door in site.doors if {*door.joins} <= {*stands_for.values()}}
    found = {pair for door in draft.doors if len(pair := frozenset(map(stands_for.get, door.joins))) == 2}
    name = f"{folder.relative_to(SHARED_DATA).parts[0]} {folder.name}"
    yield Figure(f"{name}: found of {len(true)}", len(found & true))
    yield Figure(f"{name}: false", len(found - true))


def run(quick: bool) -> Iterator[Figure]:
    if not SHARED_DATA.is_dir():
        print("  skipped: the recordings may not be passed on with the project")
        return
    for folder in sorted(SHARED_DATA.glob("*/weeks/*"))[: 1 if quick else None]:
        yield from compared(folder, "history.csv")
    yield from compared(SHARED_DATA / "real" / "sphere", "??.csv")
