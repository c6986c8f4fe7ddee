"""A first site file from a recording of on/off sensors."""

from __future__ import annotations

import tomllib
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import tomlkit

from pirtrack.drafting.transitions import links
from pirtrack.errors import InputError
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.sensor_names import is_outer_door, kind_of, room_of, sounds_like_entrance
from pirtrack.formats.site_file import site_from_table
from pirtrack.readings import Event, Readings
from pirtrack.site import MAX_ROOMS, OUTSIDE, Site

MAX_EVENTS = 400_000
"""The latest are used: two months of a busy home."""
BESIDE_DOOR_S = 10.0
FEW_STEPS = 3


class Draft(NamedTuple):
    text: str
    site: Site
    doubts: list[str]
    """What the user should look at first."""


def draft_site(recording: Iterable[Readings], source: str = "the recording") -> Draft:
    """Rooms come from the sensors' names, and doors from what fires after what."""
    events, sensors = deque[Event](maxlen=MAX_EVENTS), set[str]()
    for readings in recording:
        events.extend(readings.events)
        sensors.update(event.sensor for event in readings.events if event.on is not None)
    kinds = {sensor: kind_of(sensor) for sensor in sorted(sensors)}
    motion = [s for s in kinds if kinds[s] == "motion"] or [s for s in kinds if kinds[s] is None]
    indoors = {sensor: room for sensor in motion if (room := room_of(sensor)) not in (OUTSIDE, "outdoor", "garden")}
    if not indoors:
        raise InputError(f"{source}: has no on/off motion sensors; an analog room needs its measurements written down")
    if len(rooms := sorted(set(indoors.values()))) > MAX_ROOMS:
        raise InputError(f"{source}: would need {len(rooms)} rooms, and a site may have {MAX_ROOMS}")

    found = links(events, indoors)
    doors = [(link.places, _evidence(link.steps)) for link in found]
    outer = [sensor for sensor in kinds if is_outer_door(sensor)]
    contacts = {sensor: beside for sensor in outer if (beside := _room_beside(sensor, events, indoors))}
    doors += [((room, OUTSIDE), "from its contact") for room in dict.fromkeys(contacts.values())]
    uses, doubts = Counter(room for link in found for room in link.places), []
    if not contacts:
        entrance = max(rooms, key=lambda room: (sounds_like_entrance(room), uses[room]))
        doors.append(((entrance, OUTSIDE), "a guess: people can come and go only through doors to outside"))
        doubts.append(f"The way in is guessed to be {entrance!r}.")
    if len(rooms) > 1 and (alone := [room for room in rooms if not uses[room]]):
        doubts.append(f"No door to another room was found for {listing(alone)}.")
    if weak := [" - ".join(link.places) for link in found if link.steps < FEW_STEPS]:
        doubts.append(f"Little evidence for the doors {listing(weak)}; a longer recording helps.")
    if left_out := [sensor for sensor in kinds if sensor not in indoors and sensor not in contacts]:
        doubts.append(f"Left out, as not indoor motion or an outer door by their names: {listing(left_out)}.")

    parts = [_entry("room", {"name": room}) for room in rooms]
    parts += [_entry("door", {"joins": list(joins)}, why) for joins, why in doors]
    parts += [_entry("sensor", {"id": sensor, "kind": "binary", "room": room}) for sensor, room in indoors.items()]
    parts += [
        _entry("sensor", {"id": sensor, "kind": "contact", "room": room, "leads_to": OUTSIDE})
        for sensor, room in contacts.items()
    ]
    notes = ["A draft. Check the doors, and add the rooms that have no sensor.", *doubts]
    text = "\n".join([*(f"# {note}" for note in notes), 'name = "Home"\n', *parts])
    return Draft(text, site_from_table(tomllib.loads(text), source), doubts)


def _evidence(steps: float) -> str:
    return "seen once" if round(steps) <= 1 else f"seen about {steps:.0f} times"


def _entry(table: str, keys: Mapping[str, Any], comment: str = "") -> str:
    return f"[[{table}]]{f'  # {comment}' if comment else ''}\n{tomlkit.dumps(keys)}"


def _room_beside(contact: str, events: Sequence[Event], room_of_sensor: Mapping[str, str]) -> str | None:
    """The room that most often fires just before or just after this door opens."""
    firings = (event for event in events if event.on and (event.sensor == contact or event.sensor in room_of_sensor))
    beside = Counter(
        room_of_sensor[b.sensor if a.sensor == contact else a.sensor]
        for a, b in pairwise(firings)
        if (a.sensor == contact) != (b.sensor == contact) and b.time - a.time < BESIDE_DOOR_S
    )
    return max(beside, key=beside.__getitem__, default=None)
