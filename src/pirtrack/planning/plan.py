"""How well sensors will do before they are bought, and where to put them. Every error here is simulated."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from pirtrack.errors import InputError
from pirtrack.parallel import EVERY_CORE, Workers
from pirtrack.planning.coverage import CELL_M, grid, measured_floors, motion_sensors, watchers
from pirtrack.planning.layouts import STYLES
from pirtrack.planning.runs import alone, misses, simulated_runs
from pirtrack.planning.search import Search
from pirtrack.progress import Progress, unwatched
from pirtrack.site import MAX_ANALOG_ROOM_SIDE_M, MAX_ANALOG_SENSORS_PER_ROOM, Sensor, Site, suggestion

MOST_PEOPLE = 6
MAP_RUNS = 20
NEAREST_MOMENTS = 200
FEWEST_FOR_POSITIONS = 3


def assess(
    site: Site,
    people: int = 2,
    effort: float = 1.0,
    seed: int = 0,
    workers: Workers = EVERY_CORE,
    progress: Progress = unwatched,
) -> dict[str, Any]:
    """Coverage and error by room and by cell, fit for JSON, with one to `people` walking in a room at a time."""
    _check(people, effort)
    floors = measured_floors(site)
    sensors = {room: motion_sensors(site, room) for room in floors}
    jobs = {
        room: simulated_runs(
            alone(site, room, sensors[room]), people, math.ceil(effort * _map_runs(floor.area)), seed, 0
        )
        for room, floor in floors.items()
        if sensors[room]
    }
    results = workers.map(misses, [*chain(*jobs.values())], progress)
    cells, rooms = [], []
    for room, floor in floors.items():
        points, own = grid(floor), list(islice(results, len(jobs.get(room, ()))))
        seen_by = watchers(site, room, points)
        errors = _error_map(np.concatenate(own), points) if own else [None] * len(points)
        cells += [[*xy, n, error] for xy, n, error in zip(points.tolist(), seen_by.tolist(), errors, strict=True)]
        means = [rows[:, 2].mean() for rows in own]
        rooms.append(
            {
                "name": room,
                "area_m2": round(floor.area, 2),
                "sensors": len(sensors[room]),
                "covered": round(float(np.mean(seen_by > 0)), 3),
                "error_m": np.reshape(means, (people, -1)).mean(axis=1).round(3).tolist() if own else None,
            }
        )
    list(results)  # lets go of the workers
    return {"cell": CELL_M, "people": people, "cells": cells, "rooms": rooms}


def _map_runs(area: float) -> float:
    return MAP_RUNS * min(max(area / 25, 1), 4)


def _error_map(rows: np.ndarray, points: np.ndarray) -> list[Any]:
    """The mean error of the moments at which someone was nearest to each point."""
    _, nearest = KDTree(rows[:, :2]).query(points, min(NEAREST_MOMENTS, len(rows)))
    return rows[nearest, 2].mean(axis=1).round(3).tolist()


def propose(
    site: Site,
    sensors: int,
    rooms: Sequence[str] = (),
    mount: str = "any",
    height: float = 2.6,
    people: int = 2,
    effort: float = 1.0,
    seed: int = 0,
    workers: Workers = EVERY_CORE,
    progress: Progress = unwatched,
) -> Site:
    """The site with so many analog sensors, shared by area among `rooms`, in place of those that these have.

    By default the rooms are those with analog sensors or, where there are none, the largest that can have three each.
    """
    _check(people, effort)
    if mount not in STYLES:
        raise InputError(f"the mount is any, ceiling or wall, not {mount!r}")
    if not 2 <= height <= 6:
        raise InputError(f"the ceiling's height must be from 2 to 6, in metres, not {height:g}")
    shares, search = _shares(site, sensors, rooms), Search(site, mount, height, people, effort, seed, workers)
    taken = {sensor.id for sensor in site.sensors}
    fresh = ({"id": name} for n in count(1) if (name := f"s{n}") not in taken)
    placed: dict[str, Sensor] = {}
    for before, (room, number) in enumerate(shares.items()):

        def watch(done: float, before: int = before) -> None:
            progress((before + done) / len(shares))

        wired = [sensor.model_dump(include={"id", "topic", "full_scale"}) for sensor in site.analog_rooms.get(room, ())]
        identities = [keys | {"kind": "analog", "room": room} for keys in islice(chain(wired, fresh), number)]
        placed |= {sensor.id: sensor for sensor in search.best(room, identities, watch)}
    kept = {s.id: s for s in site.sensors if s.id in placed or s.kind != "analog" or s.room not in shares}
    return Site.model_validate(site.model_dump(by_alias=True) | {"sensor": [*(kept | placed).values()]})


def _shares(site: Site, sensors: int, rooms: Sequence[str]) -> dict[str, int]:
    floors = measured_floors(site)
    largest = sorted(floors, key=lambda room: -floors[room].area)[: max(sensors // FEWEST_FOR_POSITIONS, 1)]
    shares = dict.fromkeys(rooms or site.analog_rooms or largest, 1)
    for room in shares:
        if room not in site.room_named:
            raise InputError(f"there is no room {room!r}{suggestion(room, site.room_named)}")
        if site.room_named[room].outline is None:
            raise InputError(f"room {room!r}: needs an outline before sensors can be placed in it")
        if np.ptp(np.reshape(floors[room].bounds, (2, 2)), axis=0).max() > MAX_ANALOG_ROOM_SIDE_M:
            raise InputError(f"room {room!r}: is over {MAX_ANALOG_ROOM_SIDE_M:.0f} m across; divide it, or use metres")
    most = MAX_ANALOG_SENSORS_PER_ROOM * len(shares)
    if not len(shares) <= sensors <= most:
        raise InputError(f"{' and '.join(map(repr, shares))} can have {len(shares)} to {most} sensors, not {sensors}")

    def plenty(room: str) -> tuple[int, float]:
        return min(shares[room], FEWEST_FOR_POSITIONS), shares[room] / floors[room].area

    for _ in range(sensors - len(shares)):
        shares[min((room for room in shares if shares[room] < MAX_ANALOG_SENSORS_PER_ROOM), key=plenty)] += 1
    return shares


def _check(people: int, effort: float) -> None:
    if not 1 <= people <= MOST_PEOPLE:
        raise InputError(f"a plan is for 1 to {MOST_PEOPLE} people in a room, not {people}")
    if not 0 < effort <= 100:
        raise InputError(f"the effort must be above 0 and at most 100, not {effort:g}")
