"""A tracker state of version 1, as one of today."""

from __future__ import annotations

from typing import Any

from pirtrack.site import Site


def from_version_1(state: dict[str, Any], site: Site) -> dict[str, Any]:
    """Who is where is kept, and the sensors' holds. It knew all by name, which is their first identity."""
    if not (home := state["home"]):
        return state
    rooms = {
        sensor.identity: site.room_named[sensor.room].identity for sensor in site.sensors if sensor.kind != "person"
    }
    rooms |= {f"unseen in {room.identity}": room.identity for room in site.rooms}
    people = [(person["track"], rooms.get(person["place"])) for person in home["people"]]
    people += [(number, room) for room, own in home["analog"].items() for _, number in own["tracks"]]
    last = int(home["tracks"])
    rooms_of = {int(track or last + k): room for k, (track, room) in enumerate(people, 1)}
    numbered = [{"track": track, "room": room, "x": None, "y": None} for track, room in rooms_of.items()]
    kept = {"time": home["time"], "sensors": home["sensors"], "sections": []}
    return state | {"home": kept | {"last_number": max([last, *rooms_of]), "people": numbered}}
