"""Lasting identities for rooms, zones and sensors, also where one is renamed by hand without a `uid`.

The data folder remembers the site file as it was last read. A part that has gone from it, and a new one that is
otherwise the same, are one part with a new name. The user's file is never changed for this.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pirtrack.formats.atomic import replacing
from pirtrack.frames import Frame, RoomState
from pirtrack.server.data_folder import read_kept

if TYPE_CHECKING:
    from pirtrack.site import Room, Sensor, Site, Zone

    Part = Room | Zone | Sensor

FILE_NAME = "site.json"
KINDS = ("room", "zone", "sensor")


@dataclass(frozen=True)
class Names:
    """For each kind of part, from one word for it to another. What is not listed stays as it is."""

    room: Mapping[str, str] = field(default_factory=dict)
    zone: Mapping[str, str] = field(default_factory=dict)
    sensor: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def to_identities(cls, site: Site) -> Self:
        return cls(*({_name(part): part.uid for part in _parts(site, kind) if part.uid} for kind in KINDS))

    @classmethod
    def changed(cls, before: Site | None, after: Site) -> Self:
        """From old names to new ones, where both sites have their lasting identities."""
        changes = []
        for kind in KINDS:
            now = {part.identity: _name(part) for part in _parts(after, kind)}
            pairs = ((_name(part), now.get(part.identity)) for part in _parts(before, kind))
            changes.append({old: new for old, new in pairs if new and new != old})
        return cls(*changes)

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """From stored identities to today's names."""
        try:
            return cls(**json.loads((folder / FILE_NAME).read_bytes())["names"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            return cls()

    def of(self, kind: str, word: str) -> str:
        return getattr(self, kind).get(word, word) if kind in KINDS else word

    def in_frame(self, frame: Frame) -> Frame:
        people = tuple(
            one._replace(room=one.room and self.of("room", one.room), zone=one.zone and self.of("zone", one.zone))
            for one in frame.people
        )
        rooms = tuple(
            RoomState(self.of("room", one.room), one.count, one.probability, one.occupied) for one in frame.rooms
        )
        return frame._replace(people=people, rooms=rooms)


@dataclass(frozen=True)
class Identities:
    written: Site | None = None
    """The site as its file had it."""
    lasting: Names = field(default_factory=Names)
    """From a part's identity in that file to its lasting one."""
    names: Names = field(default_factory=Names)
    """From the lasting identity of every part that there has ever been to its latest name."""

    @classmethod
    def parse(cls, content: str | bytes) -> Self:
        from pirtrack.site import Site  # slow to import, and `export` does without

        stored = json.loads(content)
        if stored["version"] != 1:
            raise ValueError("unknown version")
        return cls(Site.model_validate(stored["site"]), Names(**stored["lasting"]), Names(**stored["names"]))

    @classmethod
    def load(cls, folder: Path, spare: str | None) -> Self:
        """`spare` is a second copy of the file. Without either, every renamed room would part from its past."""
        return read_kept(folder / FILE_NAME, cls.parse) or (cls.parse(spare) if spare else cls())

    def save(self, folder: Path) -> str:
        """Returns the file's text."""
        assert self.written
        stored = {"version": 1, "site": _table(self.written), "lasting": vars(self.lasting), "names": vars(self.names)}
        with replacing(folder / FILE_NAME) as draft:
            draft.write_text(text := json.dumps(stored), encoding="utf-8")
        return text

    def site(self) -> Site | None:
        """The written site, with each lasting identity in its `uid`."""
        if self.written is None or not any(vars(self.lasting).values()):
            return self.written
        table = _table(self.written)
        for kind in KINDS:
            for entry, part in zip(table.get(kind, ()), _parts(self.written, kind), strict=True):
                identity = self.lasting.of(kind, part.identity)
                entry["uid"] = None if identity == _name(part) else identity
        return self.written.model_validate(table)

    def following(self, written: Site) -> Identities:
        """The identities once the site file says this."""
        before, found = self.site(), dict[str, dict[str, str]]()
        for kind in KINDS:
            olds = zip(_parts(self.written, kind), _parts(before, kind), strict=True)
            known = {in_file.identity: part.identity for in_file, part in olds}
            old_rooms = {_name(room): room.identity for room in _parts(before, "room")}
            new_rooms = {room.name: found.get("room", {}).get(room.identity, "") for room in written.rooms}
            traits = _traits(self.written, kind, old_rooms), _traits(written, kind, new_rooms)
            matched = _matched(_parts(self.written, kind), _parts(written, kind), known, *traits)
            found[kind] = _with_newcomers(matched, _parts(written, kind), getattr(self.names, kind))
        names = (_latest_names(getattr(self.names, kind), _parts(written, kind), found[kind]) for kind in KINDS)
        lasting = ({key: value for key, value in found[kind].items() if key != value} for kind in KINDS)
        return Identities(written, Names(*lasting), Names(*names))


def _parts(site: Site | None, kind: str) -> Sequence[Part]:
    return getattr(site, f"{kind}s") if site else ()


def _name(part: Any) -> str:
    return part.id if hasattr(part, "id") else part.name


def _table(site: Site) -> dict[str, Any]:
    return site.model_dump(mode="json", by_alias=True, exclude_defaults=True)


Traits = Callable[[Any], Iterable[Hashable]]


def _traits(site: Site | None, kind: str, room_identities: Mapping[str, str]) -> Traits:
    """What tells a part without its name, the surest first."""
    if kind == "zone" or site is None:
        return lambda zone: [zone.outline]
    if kind == "sensor":
        return lambda one: [
            *filter(None, [one.topic]),
            (one.kind, room_identities.get(one.room), one.position, one.name),
        ]
    sensors, places = defaultdict(list), {room.name: place for place, room in enumerate(site.rooms)}
    for sensor in site.sensors:
        sensors[sensor.room].append(sensor)

    def of_room(room: Room) -> Iterable[Hashable]:
        own = sensors[room.name]
        yield from filter(None, [room.outline and (room.floor, room.outline)])
        yield from (("sensor", sensor.identity) for sensor in own)
        yield from (("topic", sensor.topic) for sensor in own if sensor.topic)
        # Its name was replaced all over the file, in its sensors' ids too.
        yield places[room.name], room.outline, *(sensor.id.replace(room.name, "") for sensor in own)

    return of_room


def _matched(
    olds: Sequence[Part], news: Sequence[Part], known: Mapping[str, str], old_traits: Traits, new_traits: Traits
) -> dict[str, str]:
    """The lasting identity of each new part that is an old one, by its identity in the file.

    `known` is the same for the old parts.
    """
    found: dict[str, str] = {}

    def match(old_keys: Traits, new_keys: Traits) -> None:
        """Pair those that alone have some key."""
        taken, holders = set(found.values()), defaultdict[Hashable, tuple[list[str], list[str]]](lambda: ([], []))
        for part in (part for part in news if part.identity not in found):
            for key in new_keys(part):
                holders[key][1].append(part.identity)
        for part in (part for part in olds if holders and known[part.identity] not in taken):
            for key in old_keys(part):
                holders[key][0].append(known[part.identity])
        for old, new in holders.values():
            if len({*old}) == len({*new}) == 1 and new[0] not in found and old[0] not in taken:
                found[new[0]] = old[0]
                taken.add(old[0])

    match(lambda old: [old.identity], lambda new: [new.uid] if new.uid else [])
    match(lambda old: [known[old.identity]], lambda new: [new.uid] if new.uid else [])
    match(lambda old: [_name(old)], lambda new: [] if new.uid else [_name(new)])
    match(old_traits, lambda new: [] if new.uid else new_traits(new))
    return found


def _with_newcomers(matched: dict[str, str], parts: Sequence[Part], names: Mapping[str, str]) -> dict[str, str]:
    """A part that comes back has its past again. A new one keeps clear of whatever has been known by its name."""
    found, taken = dict(matched), set(matched.values())
    removed = {name: identity for identity, name in names.items() if identity not in taken}
    for part in (part for part in parts if part.identity not in found):
        numbered = (part.identity if number == 1 else f"{part.identity[:190]} {number}" for number in count(1))
        choices = chain(filter(None, [part.uid, removed.get(_name(part))]), (n for n in numbered if n not in names))
        found[part.identity] = next(choice for choice in choices if choice not in taken)
        taken.add(found[part.identity])
    return found


def _latest_names(names: Mapping[str, str], parts: Sequence[Part], lasting: Mapping[str, str]) -> dict[str, str]:
    """A part that has gone gives up its name if another has taken it, so that their pasts stay apart."""
    present = {lasting[part.identity]: _name(part) for part in parts}
    latest, taken = dict(present), set(present.values())
    for identity, name in names.items():
        if identity not in present:
            while name in taken:
                name += " (removed)"
            latest[identity] = name
            taken.add(name)
    return {identity: latest[identity] for identity in {**names, **present}}
