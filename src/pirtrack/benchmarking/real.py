"""The real tasks, read from the data sets as their makers publish them, unpacked.

CASAS: Singla, Cook and Schmitter-Edgecombe, "Recognizing independent and joint activities among multiple residents in
smart environments", 2009. SPHERE: Twomey et al., "The SPHERE Challenge: Activity Recognition with Multimodal Sensor
Data", 2016.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from pirtrack.benchmarking import sites
from pirtrack.benchmarking.cases import Case, Task
from pirtrack.benchmarking.measures import RIGHT_ROOM, ROOM_ERROR
from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings

_NEAR_S, _MOST_ELSEWHERE = 15.0, 0.25


def casas_task(folder: Path) -> Task:
    """Every log has two people, so a count would tell nothing."""
    if not (logs := sorted(folder.rglob("P[0-9][0-9].txt"))):
        raise InputError(f"{folder}: has no P01.txt or the like; give the unpacked CASAS multi-resident ADL set")
    return Task("casas", partial(map, _casas_case, logs), (ROOM_ERROR,), real=True)


def sphere_task(folder: Path) -> Task:
    sequences = [path.parent for path in sorted(folder.rglob("location_0.csv"))]
    if not sequences:
        raise InputError(f"{folder}: has no train/00001/location_0.csv or the like; give the unpacked SPHERE Challenge")
    if not (alone := [case for case in map(_sphere_case, sequences) if _is_alone(case)]):
        raise InputError(f"{folder}: has no sequence in which the volunteer is alone")
    return Task("sphere", alone.copy, (RIGHT_ROOM,), real=True)


def _casas_case(log: Path) -> Case:
    """Each person is taken to be in the room of the latest firing that the annotators gave to them."""
    site, labelled = sites.casas_apartment(), []
    room_of = {sensor.id: sensor.room for sensor in site.sensors}
    for line in log.read_text(encoding="utf-8-sig", errors="replace").splitlines():
        with suppress(ValueError):  # the logs have typing errors
            day, clock, sensor, state, *labels = line.split()
            time = datetime.fromisoformat(f"{day} {clock}").replace(tzinfo=UTC).timestamp()
            if sensor in room_of and state in ("ON", "OFF"):
                labelled.append((Event(time, sensor, state == "ON"), {*labels[::2]} & {"1", "2"}))
    labelled.sort(key=lambda pair: pair[0].time)
    truth, rooms = [], dict[str, str]()
    for event, people in labelled:
        rooms |= dict.fromkeys(people if event.on else (), room_of[event.sensor])
        if len(rooms) == 2:
            truth.append(Frame(event.time, tuple(Person(int(who), room=room) for who, room in rooms.items())))
    if len(truth) < 2:
        raise InputError(f"{log}: has no motion that is labelled with both residents")
    return Case(
        site, Readings(events=[event for event, _ in labelled]), truth, np.arange(truth[0].time, truth[-1].time)
    )


def _sphere_case(sequence: Path) -> Case:
    """The truth is the first annotator's."""
    site = sites.sphere_house()
    firings, stays = (_spans(sequence / name, [*site.room_named]) for name in ("pir.csv", "location_0.csv"))
    events = [Event(time, room, on) for start, end, room in firings for time, on in ((start, True), (end, False))]
    truth = [Frame(start, (Person(1, room=room),)) for start, _, room in stays]
    times = np.concatenate([np.arange(start, end) for start, end, _ in stays])
    return Case(site, Readings(events=sorted(events), until=float(times.max())), truth, np.sort(times))


def _is_alone(case: Case) -> bool:
    """Only the volunteer is labelled, so a sequence with company has no full truth. There, other rooms keep firing."""
    rooms, elsewhere = [*case.site.room_named], []
    for time, room, on in case.readings.events:
        if on and (near := np.abs(case.times - time) < _NEAR_S).any():
            elsewhere.append(not case.true_rooms[near, rooms.index(room)].any())
    return sum(elsewhere) < _MOST_ELSEWHERE * len(elsewhere)


def _spans(path: Path, rooms: list[str]) -> list[tuple[float, float, str]]:
    rows: Iterator[dict[str, str]] = csv.DictReader(path.read_text(encoding="utf-8-sig", errors="replace").splitlines())
    with suppress(KeyError, TypeError, ValueError):
        spans = sorted((float(row["start"]), float(row["end"]), row["name"]) for row in rows)
        if spans and all(room in rooms and 0 <= start <= end < 86_400 for start, end, room in spans):
            return spans
    raise InputError(f"{path}: is not as SPHERE publishes it, with the columns start, end and a room's name")
