"""How many of the true doors and neighbours `init` finds, in two real homes and a simulated one."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

from benchmarks import SHARED_DATA, Figure
from pirtrack.drafting.draft import draft_site
from pirtrack.errors import InputWarning
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site, site_from_table
from pirtrack.readings import Event, Readings
from pirtrack.simulation.world import World
from pirtrack.site import OUTSIDE, Site

NEIGHBOUR_M = 1.5
Pairs = set[frozenset[str]]


def drafted_pairs(events: list[Event], site: Site, by_sensor: bool) -> Pairs:
    """The draft's inner doors, between the true rooms or the sensors that its rooms stand for."""
    draft = draft_site([Readings(events=events)]).site
    true = {sensor.id: sensor.id if by_sensor else sensor.room for sensor in site.sensors}
    stands_for = {sensor.room: true.get(sensor.id, sensor.id) for sensor in draft.sensors if sensor.kind == "binary"}
    return {frozenset(map(stands_for.get, door.joins)) for door in draft.doors if OUTSIDE not in door.joins}


def doors(site: Site) -> Pairs:
    return {frozenset(door.joins) for door in site.doors if OUTSIDE not in door.joins}


def neighbours(site: Site) -> Pairs:
    """Sensors that are near, with no wall between their rooms but one with a door."""
    return {
        frozenset((a.id, b.id))
        for a, b in combinations(site.sensors, 2)
        if math.dist(a.position, b.position) <= NEIGHBOUR_M and (a.room == b.room or {a.room, b.room} in doors(site))
    }


def end_to_end(paths: Iterable[Path]) -> list[list[Event]]:
    """Each recording a day after the one before, as some share their date."""
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        runs = [read_recording(path).whole().events for path in sorted(paths)]
    return [[e._replace(time=e.time - run[0].time + 86_400 * day) for e in run] for day, run in enumerate(runs)]


def compared(name: str, found: list[Pairs], true: Pairs) -> Iterator[Figure]:
    yield Figure(f"{name}: found of {len(true)}", sum(len(pairs & true) for pairs in found) / len(found))
    yield Figure(f"{name}: false", sum(len(pairs - true) for pairs in found) / len(found))


def run(quick: bool) -> Iterator[Figure]:
    flat = load_site("flat")
    table = flat.model_dump(by_alias=True, exclude_defaults=True)
    table["sensor"] = [{"id": f"{room.name}_motion", "kind": "binary", "room": room.name} for room in flat.rooms]
    flat = site_from_table(table, "flat")
    for people in (1, 2):
        worlds = [World(flat, seed, rate=10).populate(people, visits=True) for seed in range(1 if quick else 3)]
        runs = [[e for _ in range(1 if quick else 12) for e in world.advance(600)[0].events] for world in worlds]
        yield from compared(
            f"simulated flat, {people} at home, doors", [drafted_pairs(r, flat, False) for r in runs], doors(flat)
        )
    if not SHARED_DATA.is_dir():
        print("  skipped: SPHERE and CASAS may not be passed on with the project")
        return
    for home, pattern, truth in (("sphere", "??.csv", doors), ("casas", "P*.txt", neighbours)):
        site, runs = (
            load_site(SHARED_DATA / "real" / home / "site.toml"),
            end_to_end((SHARED_DATA / "real" / home).glob(pattern)),
        )
        for extent, parts in (("one recording", runs), (f"all {len(runs)}", [[e for run in runs for e in run]])):
            found = [drafted_pairs(events, site, truth is neighbours) for events in parts]
            yield from compared(f"{home}, {extent}, {truth.__name__}", found, truth(site))
