"""A first site file, from the sensors there are and what they have reported."""

from __future__ import annotations

import tomllib
from collections import Counter, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tomlkit
from scipy.cluster.hierarchy import DisjointSet

from pirtrack.drafting.inventory import Candidate, Inventory, inventory_from_names, watches
from pirtrack.drafting.motion import motion_by_place, spells_on
from pirtrack.drafting.placing import Silences, rooms_beside, rooms_of_use
from pirtrack.drafting.transitions import FEW_STEPS, Pair, links
from pirtrack.errors import InputError
from pirtrack.formats.cells import words
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.sensor_names import names_a_seat, names_an_outer_door, sounds_like_entrance, use_of
from pirtrack.formats.site_file import site_from_table
from pirtrack.readings import Event, Readings
from pirtrack.site import MAX_ROOMS, OUTSIDE, Site

MAX_EVENTS = 400_000
"""The latest are used: two months of a busy home."""


class Draft(NamedTuple):
    text: str
    site: Site
    doubts: list[str]
    """What the user should look at first."""
    reasons: list[str]
    """For each of the site's doors."""


def draft_site(recording: Iterable[Readings], source: str = "the recording") -> Draft:
    """Kinds and rooms come from the sensors' names, and doors from what fires after what."""
    events, sensors = deque[Event](maxlen=MAX_EVENTS), set[str]()
    for readings in recording:
        events.extend(readings.events)
        sensors.update(event.sensor for event in readings.events if event.on is not None)
    return draft_from(inventory_from_names(sensors), events, source)


def draft_from(inventory: Inventory, events: Iterable[Event], source: str) -> Draft:
    plan = _Plan(inventory.useful(), spells_on(events), source)
    used = {sensor["id"] for sensor in plan.sensors}
    doubts = plan.doubts
    if left_out := [*inventory.left_out, *(each.id for each in inventory.candidates if each.id not in used)]:
        doubts.append(f"Left out, as outdoors, a repeat, of no use, or in no known place: {listing(left_out)}.")
    rooms = [{"name": room, "use": use_of(room), "floor": inventory.rooms.get(room)} for room in plan.rooms]
    notes = ["A draft. Check the doors, and say how many live here: residents = 2, pets = 1.", *doubts]
    text = "\n".join(
        [
            *(f"# {note}" for note in notes),
            tomlkit.dumps({"name": inventory.name}),
            *(_entry("room", room) for room in rooms),
            *(_entry("door", {"joins": list(joins)}, reason) for joins, reason in plan.doors.items()),
            *(_entry("sensor", sensor) for sensor in plan.sensors),
        ]
    )
    return Draft(text, site_from_table(tomllib.loads(text), source), doubts, [*plan.doors.values()])


class _Plan:
    """Rooms are where the motion sensors are. Everything else is put in or between them."""

    def __init__(self, candidates: Sequence[Candidate], spells: Mapping[str, np.ndarray], source: str) -> None:
        self.doubts: list[str] = []
        self.doors: dict[Pair, str] = {}
        """Each with its reason."""
        self._spells = spells
        watching = [each for each in candidates if watches(each) and (each.room or not names_a_seat(each.id))]
        if not watching:
            raise InputError(
                f"{source}: has no on/off motion sensors; an analog room needs its measurements written down"
            )
        room_of = {each.id: each.room or each.device for each in watching}
        self.rooms = sorted(set(room_of.values()))
        if len(self.rooms) > MAX_ROOMS:
            raise InputError(f"{source}: would need {len(self.rooms)} rooms, and a site may have {MAX_ROOMS}")
        if nowhere := sorted({each.device for each in watching if not each.room}):
            self.doubts.append(f"No room is known for these devices, so each has one of its own: {listing(nowhere)}.")
        # Radar stays on while someone sits, which would hide their steps from a room that has a PIR too.
        with_pir = {room_of[each.id] for each in watching if each.kind == "binary"}
        timely = [each.id for each in watching if each.kind == "binary" or room_of[each.id] not in with_pir]
        self._motion = motion_by_place(spells, {sensor: room_of[sensor] for sensor in timely})
        self._silences = Silences(self._motion)
        self.sensors: list[dict[str, Any]] = [
            {"id": each.id, "kind": each.kind, "room": room_of[each.id]} for each in watching
        ]
        self._join_rooms()
        for each in candidates:
            if each.id not in room_of and (place := self._place(each)):
                self.sensors.append({"id": each.id, "kind": each.kind, **place})
        if not any(OUTSIDE in joins for joins in self.doors):
            self._guess_entrance()

    def _join_rooms(self) -> None:
        found = links(self._motion, {room for room in self.rooms if use_of(room) == "pass"})
        joined = DisjointSet(self.rooms)
        for places, steps in found:
            self.doors[places] = "seen once" if round(steps) <= 1 else f"seen about {steps:.0f} times"
            joined.merge(*places)
        if weak := [" - ".join(link.places) for link in found if link.steps < FEW_STEPS]:
            self.doubts.append(f"Little evidence for the doors {listing(weak)}; a longer history helps.")
        hub = self._likeliest_hub(self.rooms)
        if apart := [self._likeliest_hub(sorted(part)) for part in joined.subsets() if hub not in part]:
            self.doors |= {(hub, room): "a guess: nobody was seen to go there" for room in apart}
            self.doubts.append(f"No way was seen to {listing(apart)}; a door from {hub!r} is guessed.")

    def _likeliest_hub(self, rooms: Sequence[str]) -> str:
        doors = Counter(room for joins in self.doors for room in joins)
        return max(rooms, key=lambda room: (use_of(room) == "pass", doors[room], use_of(room) == "sit"))

    def _place(self, candidate: Candidate) -> dict[str, str] | None:
        if candidate.kind == "person":
            return {"name": candidate.device}
        starts = self._spells.get(candidate.id, np.empty((0, 2)))[:, 0]
        named = [room for room in self.rooms if room == candidate.room or {*words(room)} <= {*words(candidate.id)}]
        named.sort(key=lambda room: (room != candidate.room, -len(room)))
        if candidate.kind == "contact":
            return self._place_contact(candidate, [*named, *rooms_beside(starts, self._motion)], starts)
        rooms = named or rooms_of_use(starts, self._motion)
        if not rooms or (candidate.room and not named):
            return None
        return {"room": rooms[0]}

    def _place_contact(self, contact: Candidate, rooms: list[str], openings: np.ndarray) -> dict[str, str] | None:
        """`rooms` are those that it may be in, the likeliest first."""
        named_outer = names_an_outer_door(contact.id)
        if not rooms:
            return None
        is_its_own = {*words(rooms[0])} <= {*words(contact.id)} and not sounds_like_entrance(rooms[0])
        if named_outer or (not is_its_own and self._silences.suggest_outer_door(openings)):
            self.doors[rooms[0], OUTSIDE] = "from its contact"
            return {"room": rooms[0], "leads_to": OUTSIDE}
        beyond = (room for room in rooms if (rooms[0], room) in self.doors or (room, rooms[0]) in self.doors)
        return next(({"room": rooms[0], "leads_to": room} for room in beyond), None)

    def _guess_entrance(self) -> None:
        scores, hub = self._silences.entrance_scores(), self._likeliest_hub(self.rooms)
        entrance = max(self.rooms, key=lambda room: (sounds_like_entrance(room), scores[room], room == hub))
        self.doors[entrance, OUTSIDE] = "a guess: people can come and go only through doors to outside"
        self.doubts.append(f"The way in is guessed to be {entrance!r}.")


def _entry(table: str, keys: Mapping[str, Any], comment: str = "") -> str:
    given = {key: value for key, value in keys.items() if value is not None}
    return f"[[{table}]]{f'  # {comment}' if comment else ''}\n{tomlkit.dumps(given)}"
