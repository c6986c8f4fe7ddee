"""An editor's draft of the site: whether it can be saved, and what seems wrong in it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import shapely
from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from pirtrack.errors import InputError
from pirtrack.formats.site_file import site_from_table
from pirtrack.formats.site_text import PARTS, without_origins
from pirtrack.site import Site

OVERLAP_SHARE = 0.1
"""Of the smaller room. Less is taken for walls that were measured to different sides."""


@with_config(ConfigDict(extra="allow"))
class _Entry(TypedDict, total=False):
    _origin: int


@with_config(ConfigDict(extra="allow"))
class DraftTable(TypedDict, total=False):
    """The content of a site file. `checked` looks at the rest."""

    room: list[_Entry]
    door: list[_Entry]
    zone: list[_Entry]
    sensor: list[_Entry]


class Remark(NamedTuple):
    text: str
    part: str | None = None
    number: int | None = None
    """The place, from 0, of the entry that it is about among those of its part."""


def checked(draft: DraftTable) -> Site:
    """The site of an editor's draft. Its mistakes are named without a file."""
    try:
        return site_from_table(without_origins(draft), "")
    except InputError as error:
        raise InputError(str(error).removeprefix(": ")) from None


def located(mistake: InputError, draft: DraftTable) -> Remark:
    """A mistake with the entry that it names. A door is called by its rooms, since the plan shows no numbers."""
    place, _, cause = str(mistake).partition(": ")
    table = without_origins(draft)
    for part in PARTS:
        for number, entry in enumerate(table.get(part, ())):
            if str(mistake).startswith(f"{part} {entry.get('id', entry.get('name'))!r}: "):
                return Remark(str(mistake), part, number)
            if place == f"door {number + 1}" and part == "door" and isinstance(joins := entry.get("joins"), list):
                return Remark(f"the door between {' and '.join(map(str, joins))}: {cause}", part, number)
    return Remark(str(mistake))


def doubts(site: Site) -> Iterator[Remark]:
    """What may be saved, but is seldom meant."""
    drawn = [(number, room) for number, room in enumerate(site.rooms) if room.shape]
    shapes = [room.shape for _, room in drawn]
    for first, second in shapely.STRtree(shapes).query(shapes, "intersects").T.tolist() if shapes else ():
        (_, larger), (number, smaller) = drawn[first], drawn[second]
        is_larger = (shapes[first].area, second) > (shapes[second].area, first)
        shared = shapely.intersection(shapes[first], shapes[second]).area / shapes[second].area
        if is_larger and larger.floor == smaller.floor and shared > OVERLAP_SHARE:
            advice = f"cut it out of {larger.name!r}, make it a zone, or give it another floor"
            yield Remark(f"room {smaller.name!r} overlaps {larger.name!r}; {advice}", "room", number)
    stray = set(site.zones_in_no_room())
    for number, zone in enumerate(site.zones):
        if zone.name in stray:
            yield Remark(f"zone {zone.name!r} lies in no room", "zone", number)
    joined = {name for door in site.doors for name in door.joins}
    for number, room in enumerate(site.rooms):
        if site.doors and room.name not in joined:
            yield Remark(f"room {room.name!r} has no door", "room", number)
