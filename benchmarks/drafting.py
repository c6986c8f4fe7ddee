"""How many of the true doors `init` finds, and how soon. The homes guided its design; the offices are simulated."""

from __future__ import annotations

import time
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks import SHARED_DATA, Figure
from benchmarks._sites import building
from pirtrack.drafting.draft import draft_site
from pirtrack.errors import InputWarning
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.readings import Event, Readings
from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.household import Household
from pirtrack.site import Site


def end_to_end(paths: Iterable[Path]) -> list[Event]:
    """Each recording a day after the one before, as some share their date."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        runs = [read_recording(path).whole().events for path in sorted(paths)]
    return [e._replace(time=e.time - run[0].time + 86_400 * day) for day, run in enumerate(runs) for e in run]


def compared(name: str, site: Site, events: list[Event]) -> Iterator[Figure]:
    """Only doors between rooms that have a sensor, or to outside, can be found."""
    began = time.process_time()
    draft = draft_site([Readings(events=events)]).site
    yield Figure(f"{name}: CPU", time.process_time() - began, "s")
    true_room = {sensor.id: sensor.room for sensor in site.sensors}
    stands_for = {sensor.room: true_room[sensor.id] for sensor in draft.sensors} | {"outside": "outside"}
    true = {frozenset(door.joins) for door in site.doors if {*door.joins} <= {*stands_for.values()}}
    found = {pair for door in draft.doors if len(pair := frozenset(map(stands_for.get, door.joins))) == 2}
    yield Figure(f"{name}: found of {len(true)}", len(found & true))
    yield Figure(f"{name}: false", len(found - true))


def recorded(folder: Path, pattern: str) -> Iterator[Figure]:
    name = f"{folder.relative_to(SHARED_DATA).parts[0]} {folder.name}"
    return compared(name, load_site(folder / "site.toml"), end_to_end(folder.glob(pattern)))


def run(quick: bool) -> Iterator[Figure]:
    for corridors in (1,) if quick else (1, 3, 12):
        site = building(corridors)
        events = Household(site, 12, life=Life(3 * corridors, visits_a_day=10, workplace=True)).events
        yield from compared(f"an office of {len(site.rooms)} rooms", site, events)
    if not SHARED_DATA.is_dir():
        print("  the homes are skipped: their recordings may not be passed on with the project")
        return
    for folder in sorted(SHARED_DATA.glob("*/weeks/*"))[: 1 if quick else None]:
        yield from recorded(folder, "history.csv")
    yield from recorded(SHARED_DATA / "real" / "sphere", "??.csv")
