"""The site as Home Assistant entities: the discovery message, and each entity's state."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from pirtrack.frames import Frame
from pirtrack.server.api.shapes import counts
from pirtrack.signal.health import Condition, Health
from pirtrack.site import Site
from pirtrack.tracking.tracker import MAX_PEOPLE

UNKNOWN = "None"
"""The payload that makes an entity's state unknown."""
CONDITIONS = {condition: str(condition) for condition in Condition} | {Condition.UNAVAILABLE: "not heard"}
"""To Home Assistant, "unavailable" would mean that this server is off."""


def _key(kind: str, name: str) -> str:
    """Safe in a topic. Names that are not plain get a hash, so that no two share a key."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower())[:40]
    return f"{kind}_{plain}" if plain == name else f"{kind}_{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class Entities:
    def __init__(self, server_id: str, site: Site, names: Sequence[str]) -> None:
        self.base, self._id, self._site = f"pirtrack/{server_id}", server_id, site
        self.components: dict[str, dict[str, Any]] = {}
        self.commands: dict[str, str | None] = {}
        """For each command topic, the room whose count it sets. None is the whole site."""
        self.stranger_topic = f"{self.base}/stranger"
        self._topics: dict[tuple[str, str], str] = {}
        self._add_place("site", "", None)
        empty = f"{self.base}/site/set"
        self._add(
            "site-empty", "button", "Nobody is here", command_topic=empty, payload_press="0", icon="mdi:account-off"
        )
        places = counts(site, Frame(0))
        for room in places["rooms"]:
            self._add_place("room", room, room)
        for zone in places["zones"]:
            self._add_place("zone", zone, None)
        for sensor in site.sensors:
            details = {"options": list(CONDITIONS.values()), "entity_category": "diagnostic"}
            self._add_choice("sensor", sensor.id, f"{sensor.id} health", **details)
        for name in names:
            self._add_choice("person", name, f"{name} room", options=[*site.room_named], icon="mdi:account")
        if names:
            self._add("stranger", "event", "Stranger", state_topic=self.stranger_topic, event_types=["stranger"])

    def config(self, removed: Mapping[str, str]) -> dict[str, Any]:
        """The discovery message. A component that has only its platform is taken away."""
        return {
            "device": {"identifiers": [f"pirtrack_{self._id}"], "name": self._site.name, "model": "pirtrack"},
            "origin": {"name": "pirtrack", "sw_version": version("pirtrack")},
            "availability_topic": f"{self.base}/status",
            "components": {key: {"platform": platform} for key, platform in removed.items()} | self.components,
        }

    def whereabouts(self, frame: Frame) -> dict[str, str]:
        """Payloads by topic. A place's count feeds all of its entities."""
        places, rooms = counts(self._site, frame), {person.name: person.room for person in frame.people}
        states = {self._topics["site", ""]: str(len(frame.people))}
        for (kind, name), topic in self._topics.items():
            if kind == "person":
                states[topic] = rooms.get(name) or UNKNOWN
            elif kind in ("room", "zone"):
                states[topic] = str(places[f"{kind}s"][name])
        return states

    def conditions(self, health: Mapping[str, Health]) -> dict[str, str]:
        topics = self._topics
        return {
            topics["sensor", name]: CONDITIONS[each.condition]
            for name, each in health.items()
            if ("sensor", name) in topics
        }

    def _add_place(self, kind: str, name: str, room: str | None) -> None:
        key = _key(kind, name) if name else kind
        topic = self._topics[kind, name] = f"{self.base}/{key}"
        occupied = {"device_class": "occupancy", "value_template": "{{ 'ON' if value | int > 0 else 'OFF' }}"}
        people = {"state_class": "measurement", "icon": "mdi:account-multiple"}
        self._add(f"{key}--occupancy", "binary_sensor", f"{name} occupancy", state_topic=topic, **occupied)
        self._add(f"{key}--count", "sensor", f"{name} count", state_topic=topic, **people)
        if kind != "zone":
            self.commands[f"{topic}/set"] = room
            box = {"min": 0, "max": MAX_PEOPLE, "mode": "box", "entity_category": "config"}
            self._add(
                f"{key}--set",
                "number",
                f"{name} corrected count",
                state_topic=topic,
                command_topic=f"{topic}/set",
                **box,
            )

    def _add_choice(self, kind: str, name: str, title: str, **details: Any) -> None:
        topic = self._topics[kind, name] = f"{self.base}/{_key(kind, name)}"
        self._add(_key(kind, name), "sensor", title, state_topic=topic, device_class="enum", **details)

    def _add(self, key: str, platform: str, title: str, **details: Any) -> None:
        identity = {"platform": platform, "unique_id": f"pirtrack_{self._id}_{key}", "name": title.strip()}
        self.components[key] = identity | details
