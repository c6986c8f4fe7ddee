"""The site as Home Assistant's entities, and their states. MQTT discovery and the integration both carry these."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from pirtrack.frames import Frame
from pirtrack.signal.health import Condition, Health
from pirtrack.site import MAX_PEOPLE, Site

CONDITIONS = {condition: str(condition) for condition in Condition} | {Condition.UNAVAILABLE: "not heard"}
"""To Home Assistant, "unavailable" would mean that this server is off."""
PERCENT_STEP = 5
"""A finer probability would fill Home Assistant's recorder."""
STRANGER_KEY = "stranger"

States = dict[str, bool | int | str | None]
"""By the name of a value, which is also its topic's end. None is unknown."""


class Entity(NamedTuple):
    platform: str
    name: str
    value: str
    """The name of the value that it shows."""
    details: dict[str, Any]
    """In the words of Home Assistant's own configuration."""
    room: str | None = None
    """For a number or a button: whose count it corrects. None is the whole site."""


class _Place(NamedTuple):
    key: str
    rooms: tuple[str, ...] = ()
    zone: str | None = None


def _key(kind: str, identity: str) -> str:
    """Safe in a topic. Names that are not plain get a hash, so that no two share a key."""
    plain = re.sub(r"[^a-z0-9]+", "_", identity.lower())[:40]
    return f"{kind}_{plain}" + f"-{hashlib.sha256(identity.encode()).hexdigest()[:8]}" * (plain != identity)


class Entities:
    def __init__(self, site: Site, names: Sequence[str] = ()) -> None:
        self.site_name = site.name
        self.by_key: dict[str, Entity] = {}
        self._places: list[_Place] = []
        self._rooms = {room.name: _key("room", room.identity) for room in site.rooms}
        self._sensors = {sensor.id: _key("sensor", sensor.identity) for sensor in site.sensors}
        self._people = {name: _key("person", name) for name in names}

        self._add_place("", _Place("site", tuple(self._rooms)))
        self._add_correction("site", "", None)
        self._add("site-empty", "button", "Nobody is here", "site", icon="mdi:account-off")
        for room, key in self._rooms.items():
            self._add_place(room, _Place(key, (room,)))
            self._add_correction(key, room, room)
            percent = {"unit_of_measurement": "%", "icon": "mdi:account-question"}
            self._add(f"{key}--probability", "sensor", f"{room} probability", f"{key}/probability", **percent)
        for floor in dict.fromkeys(room.floor for room in site.rooms if room.floor):
            rooms = tuple(room.name for room in site.rooms if room.floor == floor)
            is_plain = floor.lstrip("-").isdecimal() or floor in self._rooms
            self._add_place(f"floor {floor}" if is_plain else floor, _Place(_key("floor", floor), rooms))
        for zone in site.zones:
            if zone.use != "ignore":
                self._add_place(zone.name, _Place(_key("zone", zone.identity), zone=zone.name))
        for sensor, key in self._sensors.items():
            details = {"device_class": "enum", "options": [*CONDITIONS.values()], "entity_category": "diagnostic"}
            self._add(key, "sensor", f"{sensor} health", key, **details)
        for name, key in self._people.items():
            self._add(
                key, "sensor", f"{name} room", key, device_class="enum", options=[*self._rooms], icon="mdi:account"
            )
        if names:
            self._add(STRANGER_KEY, "event", "Stranger", STRANGER_KEY, event_types=["stranger"])

    def whereabouts(self, frame: Frame) -> States:
        """Until the tracker has spoken, and so the frame has no rooms, all is unknown."""
        counts = Counter(person.room for person in frame.people)
        zones = Counter(person.zone for person in frame.people)
        lit = {state.room for state in frame.rooms if state.occupied}
        states: States = {}
        for key, rooms, zone in self._places:
            count = zones[zone] if zone else sum(counts[room] for room in rooms)
            states[key], states[f"{key}/occupied"] = count, count > 0 if zone else not lit.isdisjoint(rooms)
        room_of = {person.name: person.room for person in frame.people}
        states |= {key: room_of.get(name) for name, key in self._people.items()}
        return states if frame.rooms else dict.fromkeys(states)

    def probabilities(self, frame: Frame) -> States:
        percent = {state.room: PERCENT_STEP * round(100 * state.probability / PERCENT_STEP) for state in frame.rooms}
        return {f"{key}/probability": percent.get(room) for room, key in self._rooms.items()}

    def conditions(self, health: Mapping[str, Health]) -> States:
        return {key: CONDITIONS[health[sensor].condition] for sensor, key in self._sensors.items() if sensor in health}

    def _add_place(self, name: str, place: _Place) -> None:
        self._places.append(place)
        key, people = place.key, {"state_class": "measurement", "icon": "mdi:account-multiple"}
        self._add(
            f"{key}--occupancy", "binary_sensor", f"{name} occupancy", f"{key}/occupied", device_class="occupancy"
        )
        self._add(f"{key}--count", "sensor", f"{name} count", key, **people)

    def _add_correction(self, key: str, name: str, room: str | None) -> None:
        box = {"min": 0, "max": MAX_PEOPLE, "mode": "box", "entity_category": "config"}
        self.by_key[f"{key}--set"] = Entity("number", f"{name} corrected count".strip(), key, box, room)

    def _add(self, key: str, platform: str, name: str, value: str, **details: Any) -> None:
        self.by_key[key] = Entity(platform, name.strip(), value, details)


def own_entities(site: Site | None) -> Callable[[str], bool]:
    """Tells, from the part of its id after the dot, whether Home Assistant has an on/off entity from this site."""
    # Of a name in another script nothing is left here, and every `_occupancy` would pass for this site's.
    entities = Entities(site).by_key.values() if site and _slug(site.name) else ()
    own = tuple(
        f"_{_slug(f'{site.name} {each.name}')}" for each in entities if site and each.platform == "binary_sensor"
    )
    # Home Assistant may put an area before the id, and a number after it.
    return lambda object_id: ("_" + re.sub(r"_\d+$", "", object_id)).endswith(own)


def _slug(name: str) -> str:
    return "_".join(
        re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode())
    )
