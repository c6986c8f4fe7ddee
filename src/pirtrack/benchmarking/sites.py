"""The sites of the on/off tasks: rooms, doors and sensors, with no measurements."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from pirtrack.site import OUTSIDE, Site


def _site(name: str, doors: Mapping[str, str], sensors: Iterable[dict[str, str]] = (), **more: int) -> Site:
    """`doors` gives each room's further rooms. Without `sensors`, each room has one, which is named after it."""
    joins = [(room, other) for room, others in doors.items() for other in others.split()]
    rooms = [room for room in dict.fromkeys(room for pair in joins for room in pair) if room != OUTSIDE]
    sensors = list(sensors) or [{"id": room, "kind": "binary", "room": room} for room in rooms]
    parts = {"room": [{"name": room} for room in rooms], "door": [{"joins": pair} for pair in joins], "sensor": sensors}
    return Site.model_validate({"name": name, **parts, **more})


def _with_front_door_contact(site: Site) -> Site:
    contact = {"id": "front door", "kind": "contact", "room": "hall", "leads_to": OUTSIDE}
    table = site.model_dump(by_alias=True, exclude_defaults=True)
    return Site.model_validate(table | {"sensor": [*table["sensor"], contact]})


def flat(residents: int, pets: int = 0, contact: bool = True) -> Site:
    doors = {"hall": "outside living bedroom bathroom study", "living": "kitchen"}
    site = _site("Flat", doors, residents=residents, pets=pets)
    return _with_front_door_contact(site) if contact else site


def house(residents: int) -> Site:
    doors = {
        "hall": "outside living kitchen toilet landing",
        "kitchen": "living utility",
        "landing": "bathroom bedroom1 bedroom2 bedroom3",
    }
    return _with_front_door_contact(_site("House", doors, residents=residents, pets=0))


def office() -> Site:
    doors = {"hall": "outside kitchen toilet meeting corridor", "corridor": " ".join(f"office{n}" for n in range(1, 6))}
    return _with_front_door_contact(_site("Office", doors))


def sphere_house() -> Site:
    return _site("SPHERE house", {"hall": "outside living kitchen study stairs", "stairs": "toilet bath bed1 bed2"})


def casas_apartment() -> Site:
    """Its ground floor, where the tasks of the multi-resident set take place."""
    doors = {"hall": "outside living passage", "kitchen": "living passage pantry", "passage": "closet"}
    numbers = {
        "living": range(1, 16),
        "kitchen": (16, 17, 18),
        "passage": (19,),
        "closet": (20,),
        "hall": range(21, 27),
        "pantry": (51,),
    }
    sensors = [{"id": f"M{n:02}", "kind": "binary", "room": room} for room in numbers for n in numbers[room]]
    return _site("CASAS apartment", doors | {"living": "outside"}, sensors, residents=2)
