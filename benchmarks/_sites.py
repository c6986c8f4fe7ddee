"""Sites with on/off sensors only."""

from __future__ import annotations

from collections.abc import Sequence

from pirtrack.formats.site_file import load_site
from pirtrack.site import OUTSIDE, Sensor, Site


def unmeasured(doors: Sequence[tuple[str, str]], bare: Sequence[str] = (), contact: bool = False) -> Site:
    """Rooms and doors, with a sensor named after each room but the `bare` ones. A `contact` is on the first door."""
    rooms = [room for room in dict.fromkeys(name for door in doors for name in door) if room != OUTSIDE]
    sensors = [{"id": room, "kind": "binary", "room": room} for room in rooms if room not in bare]
    sensors += [{"id": "door", "kind": "contact", "room": doors[0][0], "leads_to": doors[0][1]}] * contact
    return Site(room=[{"name": room} for room in rooms], door=[{"joins": door} for door in doors], sensor=sensors)


def house(bare: Sequence[str] = (), contact: bool = False) -> Site:
    doors = [("hall", room) for room in (OUTSIDE, "living", "kitchen", "study", "landing")]
    return unmeasured(doors + [("landing", room) for room in ("bath", "bed1", "bed2", "bed3")], bare, contact)


def building(corridors: int, rooms_each: int = 9) -> Site:
    """A tree of corridors, each with its rooms."""
    doors = [(f"corridor{k}", f"corridor{(k - 1) // 3}" if k else OUTSIDE) for k in range(corridors)]
    return unmeasured(doors + [(f"corridor{k}", f"room{k}.{n}") for k in range(corridors) for n in range(rooms_each)])


def on_off_flat() -> Site:
    """The example flat, with one on/off sensor in place of the living room's analog ones."""
    flat = load_site("flat")
    living = Sensor(id="living_motion", kind="binary", room="living", position=(2.3, 2.1, 2.6))
    sensors = (living, *(sensor for sensor in flat.sensors if sensor.kind != "analog"))
    return Site(name="on/off flat", room=flat.rooms, door=flat.doors, zone=flat.zones, sensor=sensors)
