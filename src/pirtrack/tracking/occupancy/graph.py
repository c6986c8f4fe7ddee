"""A site as the occupancy network is told of it: sections of rooms, their doors, and their sensors."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np
import shapely

from pirtrack.site import OUTSIDE, Room, RoomUse, Sensor, Site

MOST_ROOMS = 24
"""In one section. The network was trained on no more."""
MOTION, PRESENCE, ACTIVITY, OUTER_DOOR, INNER_DOOR = CHANNELS = range(5)
"""The sensors of one kind in one room count together, as a channel."""
PHONE = len(CHANNELS)
ANALOG_HOLD_S = 3.0
"""Besides its count, an analog room says when someone walks in it, like a motion sensor with this hold."""
_CHANNEL_OF = {"binary": MOTION, "presence": PRESENCE, "activity": ACTIVITY, "person": PHONE}
_IGNORED_SHARE = 0.9
Doorways = Mapping[tuple[str | None, str | None], tuple[float, float]]
"""By a room and the next: where their door is, on the first one's plan."""


class Wire(NamedTuple):
    """What one sensor reports on."""

    sensor: Sensor
    channel: int
    rooms: tuple[int, ...]
    gaps_m: dict[str, float]
    """By sensor id: the distance from its view to those that it does not touch, in its room or through a door."""


class Section:
    """Rooms that one network follows together. Whatever is not among them counts as outside."""

    def __init__(self, site: Site, rooms: Sequence[Room], counted: Collection[str], doorways: Doorways) -> None:
        """In the `counted` rooms, analog sensors say how many they see."""
        self.rooms = rooms
        self.index = {room.name: number for number, room in enumerate(rooms)}
        is_whole = len(rooms) == len(site.rooms)
        self.residents, self.pets = site.residents if is_whole else None, site.pets
        sensors = [s for s in site.sensors if s.room in self.index or (is_whole and s.kind == "person")]
        sensors = [sensor for sensor in sensors if sensor.kind != "analog" and not _is_ignored(site, sensor)]
        self.wires = {sensor.id: self._wire(sensor, sensors, doorways) for sensor in sensors}
        self.sensors = np.zeros((len(rooms), len(CHANNELS)))
        for wire in self.wires.values():
            for room in wire.rooms:
                self.sensors[room, wire.channel] += 1
        self.doors, self.exits = np.zeros((len(rooms), len(rooms)), np.float32), np.zeros(len(rooms))
        for door in site.doors:
            inside = [self.index[name] for name in door.joins if name in self.index]
            if len(inside) == 2:
                self.doors[inside, inside[::-1]] = 1
            else:
                self.exits[inside] += 1
        unseen = np.diag(self.sensors[:, [MOTION, PRESENCE]].sum(axis=1) == 0)
        self.adjoins = (self.doors + self.doors @ unseen @ self.doors > 0) & ~np.eye(len(rooms), dtype=bool)
        """(room, room): a door joins them, or a room without sensors does."""
        self.traits = np.array([self._traits(site, room, room.name in counted) for room in rooms], np.float32)

    def _wire(self, sensor: Sensor, sensors: list[Sensor], doorways: Doorways) -> Wire:
        rooms = tuple(self.index[name] for name in (sensor.room, sensor.leads_to) if name in self.index)
        channel = _CHANNEL_OF.get(sensor.kind, INNER_DOOR if len(rooms) == 2 else OUTER_DOOR)
        gaps = {other.id: _gap_m(sensor, other, doorways) for other in sensors if sensor.view and other.view}
        return Wire(sensor, channel, rooms, {other: gap for other, gap in gaps.items() if gap > 0})

    def _traits(self, site: Site, room: Room, counted: bool) -> list[float]:
        number = self.index[room.name]
        sensors, exits, doors = self.sensors[number], self.exits[number], self.doors[number].sum()
        views = [wire.sensor.view for wire in self.wires.values() if wire.rooms == (number,) and wire.channel == MOTION]
        to_rest = any(z.use == "rest" and room.shape and room.shape.intersects(z.shape.centroid) for z in site.zones)
        use = room.use or ("sit" if to_rest else None)
        return [
            *np.minimum(sensors, 1),
            np.log1p(sensors[MOTION]) / 2,
            bool(views) and all(views),
            counted,
            exits > 0,
            exits > sensors[OUTER_DOOR],
            doors + exits <= 1,
            np.log1p(doors) / 2,
            *(use == each for each in get_args(RoomUse)),
        ]


def _gap_m(one: Sensor, other: Sensor, doorways: Doorways) -> float:
    if one.room == other.room:
        return float(shapely.distance(one.view, other.view))
    ends = ((near.view, doorways.get((near.room, far.room))) for near, far in ((one, other), (other, one)))
    return sum(float(shapely.distance(view, shapely.Point(door))) for view, door in ends if door)


def _is_ignored(site: Site, sensor: Sensor) -> bool:
    ignored = [zone.shape for zone in site.zones if zone.use == "ignore"]
    if not ignored or not sensor.sees_motion:
        return False
    shapes = [shape for shape in (sensor.view, site.room_named[sensor.room].shape) if shape]
    seen = shapely.intersection_all(shapes) if shapes else None
    return bool(seen and seen.intersection(shapely.union_all(ignored)).area > _IGNORED_SHARE * seen.area)


def sections(site: Site, counted: Collection[str] = ()) -> list[Section]:
    """A large building is cut into wings, so that an event costs the same in any size of site."""
    groups = [list(site.room_named)] if len(site.rooms) <= MOST_ROOMS else _wings(site)
    doorways: Doorways = {way: door.at for door in site.doors if door.at for way in (door.joins, door.joins[::-1])}
    return [Section(site, [site.room_named[name] for name in group], counted, doorways) for group in groups]


def _wings(site: Site) -> Iterator[list[str]]:
    """From the far ends inwards, each room takes along what lies behind it, for as long as that fits."""
    beside, behind = defaultdict(list), dict[str, list[str]]()
    for one, other in (pair for door in site.doors for pair in (door.joins, door.joins[::-1])):
        beside[one].append(other)
    order: list[str] = []
    for root in [*beside[OUTSIDE], *site.room_named]:
        front = deque([] if root in behind else [root])
        behind.setdefault(root, [])
        while front:
            order.append(room := front.popleft())
            for other in beside[room]:
                if other != OUTSIDE and other not in behind:
                    behind[other] = []
                    behind[room].append(other)
                    front.append(other)
    wings: dict[str, list[str]] = {}
    for room in reversed(order):
        wings[room] = [room]
        for other in sorted(behind[room], key=lambda other: len(wings[other])):
            if len(wings[room]) + len(wings[other]) <= MOST_ROOMS:
                wings[room] += wings.pop(other)
    loose: list[str] = []
    for wing in sorted(wings.values(), key=len):
        if len(loose) + len(wing) > MOST_ROOMS:
            yield loose
            loose = []
        loose += wing
    yield loose
