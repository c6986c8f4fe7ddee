"""What Home Assistant knows of a home: its areas, floors, devices and entities, and their history."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from pirtrack.drafting.inventory import Candidate, Inventory
from pirtrack.formats.sensor_names import room_of, site_kind
from pirtrack.formats.states import state_of
from pirtrack.readings import Event
from pirtrack.server.home_assistant.client import Change, Connection
from pirtrack.site import OUTSIDE, SensorKind

HISTORY_S = 14 * 86_400.0
_KINDS: dict[str, SensorKind] = {
    "motion": "binary",
    "occupancy": "binary",
    "presence": "presence",
    "door": "contact",
    "opening": "contact",
    "garage_door": "contact",
}
"""By device class."""
_CONCLUSIONS = frozenset(("pirtrack", "group", "bayesian", "area_occupancy", "magic_areas", "auto_areas", "mobile_app"))
"""Integrations whose entities sum up other sensors, or travel in a pocket."""

Entry = Mapping[str, Any]


def read_inventory(hass: Connection) -> Inventory:
    floors = {floor["floor_id"]: floor["name"] for floor in hass.call("config/floor_registry/list")}
    areas = {area["area_id"]: area for area in hass.call("config/area_registry/list")}
    devices = {device["id"]: device for device in hass.call("config/device_registry/list")}
    entries = {entry["entity_id"]: entry for entry in hass.call("config/entity_registry/list")}
    candidates = []
    for state in sorted(hass.call("get_states"), key=lambda state: state["entity_id"]):
        entity, entry = state["entity_id"], entries.get(state["entity_id"], {})
        device = devices.get(entry.get("device_id"), {})
        if not (kind := _kind(entity, state["attributes"])) or _is_second_hand(entry, device):
            continue
        parent = devices.get(device.get("parent_device_id"), {})
        area = areas.get(entry.get("area_id") or device.get("area_id") or parent.get("area_id"), {})
        name = device.get("name_by_user") or device.get("name") or state["attributes"].get("friendly_name") or entity
        room = area.get("name") or (_area_in_name(entity, areas.values()) if kind != "person" else None)
        if kind == "person" and not state["attributes"].get("device_trackers", True):
            continue
        candidates.append(Candidate(entity, kind, name[:100], room and room[:100]))
    return Inventory(
        [each for each in candidates if (each.room or "").lower() != OUTSIDE or each.kind == "contact"],
        rooms={area["name"][:100]: floors.get(area["floor_id"]) for area in areas.values()},
        name=hass.call("get_config")["location_name"][:100] or "Home",
    )


def read_history(hass: Connection, inventory: Inventory) -> list[Event]:
    kinds, now = {each.id: each.kind for each in inventory.candidates}, time.time()
    return events_of(hass.history(kinds, now - HISTORY_S, now), kinds)


def events_of(changes: Iterable[Change], kinds: Mapping[str, str]) -> list[Event]:
    """Without repeats, which the recorder keeps when an attribute changes, and without what is no state."""
    events, last = [], dict[str, bool | None]()
    for moment, entity, state in changes:
        with suppress(ValueError):
            if last.get(entity, ...) != (on := state_of(state, kinds[entity])):
                events.append(Event(round(moment, 3), entity, on))
                last[entity] = on
    return events


def _kind(entity: str, attributes: Entry) -> SensorKind | None:
    """The device class says what it is, and the name may say more: a radar, a mat, a fridge's door."""
    domain, named = entity.partition(".")[0], site_kind(entity)
    if domain in ("person", "media_player"):
        return "person" if domain == "person" else "activity"
    if domain != "binary_sensor" or named == "other":
        return None
    if (device_class := attributes.get("device_class")) is None:
        return named
    kind = _KINDS.get(device_class)
    refinements = {("occupancy", "presence"), ("motion", "presence"), ("door", "activity"), ("opening", "activity")}
    if device_class == "presence" and named != "presence":
        return None  # to Home Assistant this class means "at home"
    return named if (device_class, named) in refinements else kind


def _is_second_hand(entry: Entry, device: Entry) -> bool:
    is_ours = any(str(identifier[-1]).startswith("pirtrack_") for identifier in device.get("identifiers", ()))
    return is_ours or entry.get("platform") in _CONCLUSIONS or entry.get("entity_category") is not None


def _area_in_name(entity: str, areas: Iterable[Entry]) -> str | None:
    """For an entity that is in no area: the area that its name tells, or else the room."""
    room = room_of(entity)
    is_area = (area["name"] for area in areas if room and area["area_id"] == room.replace(" ", "_"))
    return next(is_area, room if site_kind(entity) in ("binary", "presence") else None)
