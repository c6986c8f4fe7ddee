"""The site as a graph of places: what a sensor sees, what none sees, a door with a contact, or a gate."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import shapely

from pirtrack.site import OUTSIDE, Door, Room, Sensor, Site

XY = tuple[float, float]
MAX_PASSED = 3
MAX_ROUTES = 80
NEAREST = 10
UNMEASURED_M = 2.0
"""From the middle of a room to its door, where the site does not say."""
OUTSIDE_DOOR = 0.5
"""How much a door to the outside is used, against any other."""


class Kind(IntEnum):
    SEEN = 0
    UNSEEN = 1
    CONTACT = 2
    GATE = 3
    """A door of an analog room, from the inside."""
    OUTSIDE = 4


@dataclass(frozen=True, eq=False)
class Place:
    name: str
    """Stays the same when other parts of the site change."""
    kind: Kind
    room: str
    xy: XY | None = None
    radius: float = UNMEASURED_M
    sensor: str | None = None
    for_rest: bool = False
    is_passage: bool = False
    on_the_way: bool = False
    """Its room has several doors, so that it may turn out to be a passage or not."""
    ignored: float = 0.0
    """The share of it that lies in `ignore` zones."""

    @cached_property
    def spread(self) -> float | None:
        """The mean distance from the centre of a disc, and a step more, since sensors notice late."""
        return round(2 / 3 * self.radius + 0.3, 2) if self.xy else None


class Route(NamedTuple):
    """The likeliest way from one place to another, and the chance that someone who sets out takes it so far."""

    target: int
    passed: tuple[int, ...]
    chance: float
    metres: float


class Places:
    """Place 0 is the outside."""

    def __init__(self, site: Site) -> None:
        self.all = [Place(OUTSIDE, Kind.OUTSIDE, OUTSIDE, radius=0.0)]
        self.in_room: dict[str, list[int]] = defaultdict(list)
        self._site = site
        self._steps: dict[int, dict[int, tuple[float, float]]] = defaultdict(dict)  # weight, metres
        self._zones = {
            use: shapely.union_all([zone.shape for zone in site.zones if zone.use == use]) for use in ("rest", "ignore")
        }
        sensors, doors = defaultdict(list), defaultdict(list)
        for sensor in site.sensors:
            sensors[sensor.room, sensor.kind].append(sensor)
        for door in site.doors:
            for name in door.joins:
                doors[name].append(door)
        for room in site.rooms:
            if room.name not in site.analog_rooms:
                self._furnish(room, sensors[room.name, "binary"], len(doors[room.name]))
        contacts = {frozenset((s.room, s.leads_to)): s for s in site.sensors if s.kind == "contact"}
        for door in site.doors:
            self._open(door, contacts.pop(frozenset(door.joins), None))
        for name in site.analog_rooms:
            gates = self.in_room[name] or [self._add(Place(f"gate of {name}", Kind.GATE, name))]
            for a, b in combinations(gates, 2):
                self._join(a, b, _metres(self.all[a].xy, self.all[b].xy), 1.0)
        self.of_sensor = {place.sensor: index for index, place in enumerate(self.all) if place.sensor}
        self.middle = self.seat(None)

    def routes(self, source: int) -> list[Route]:
        """Where someone gets to who leaves `source` and takes turns at random, but never straight back."""
        best: dict[int, Route] = {}
        front = [Route(source, (), 1.0, 0.0)]
        for _ in range(MAX_PASSED + 1):
            front = sorted((step for route in front for step in self._onward(source, route)), key=lambda r: -r.chance)
            front = [route for route in front if best.setdefault(route.target, route) is route]
            front = [route for route in front if route.target][:MAX_ROUTES]
        return list(best.values()) if source == 0 else list(best.values())[:MAX_ROUTES]

    def neighbours(self, sensor: str) -> list[str]:
        steps = self._steps[self.of_sensor[sensor]] if sensor in self.of_sensor else {}
        return [name for to in steps if (name := self.all[to].sensor)]

    def beyond(self, gate: int) -> list[int]:
        """The places just outside a gate, the likeliest first."""
        steps, room = self._steps[gate], self.all[gate].room
        outer = [to for to in steps if self.all[to].room != room or self.all[to].kind is Kind.CONTACT]
        return sorted(outer, key=steps.__getitem__, reverse=True)

    def seat(self, room: str | None) -> int:
        """Where in a room, or in the whole site, someone who goes unseen is likeliest to be."""
        members = self.in_room[room] if room else range(1, len(self.all))
        return max(
            members, key=lambda k: (self.all[k].kind <= Kind.UNSEEN, self.all[k].for_rest, not self.all[k].is_passage)
        )

    def next_room(self, place: int) -> int:
        """The nearest place that is in another room."""
        near = [*(route.target for route in self.routes(place)), *range(len(self.all))]
        return next((k for k in near if k and self.all[k].room != self.all[place].room), place)

    def beside(self, place: int, came_from: int) -> XY | tuple[None, None]:
        """Where to show a second person at a place: a little to the side that they came from."""
        here, there = self.all[place].xy, self.all[came_from].xy
        if here is None:
            return None, None
        angle = math.atan2(there[1] - here[1], there[0] - here[0]) if there else 0.0
        step = min(0.3, self.all[place].radius / 3)
        return round(here[0] + step * math.cos(angle), 3), round(here[1] + step * math.sin(angle), 3)

    def _onward(self, source: int, route: Route) -> Iterator[Route]:
        passed = () if route.target == source else (*route.passed, route.target)
        steps = {to: step for to, step in self._steps[route.target].items() if to != source and to not in passed}
        total = sum(weight for weight, _ in steps.values())
        for to, (weight, metres) in steps.items():
            yield Route(to, passed, route.chance * weight / total, route.metres + metres)

    def _add(self, place: Place) -> int:
        self.all.append(place)
        if place.kind is not Kind.CONTACT:
            self.in_room[place.room].append(len(self.all) - 1)
        return len(self.all) - 1

    def _join(self, a: int, b: int, metres: float, weight: float) -> None:
        if weight > self._steps[a].get(b, (0.0,))[0]:
            self._steps[a][b] = self._steps[b][a] = (weight, metres)

    def _furnish(self, room: Room, sensors: list[Sensor], doors: int) -> None:
        areas = [_seen_area(sensor, room) for sensor in sensors]
        for sensor, area in zip(sensors, areas, strict=True):
            self._add(self._area_place(sensor.id, Kind.SEEN, room, area, doors, sensor))
        unseen = room.shape.difference(shapely.union_all(areas)) if room.shape else None
        if not sensors or (unseen and room.shape and unseen.area > max(4.0, room.shape.area / 2)):
            self._add(self._area_place(f"unseen in {room.name}", Kind.UNSEEN, room, unseen, doors, None))
        members = self.in_room[room.name]
        for a in members:
            for b in self._next_to(self.all[a].xy, [other for other in members if other != a]):
                metres = _metres(self.all[a].xy, self.all[b].xy)
                self._join(a, b, metres, self._ease(a, b, metres))

    def _area_place(
        self, name: str, kind: Kind, room: Room, area: shapely.Geometry | None, doors: int, sensor: Sensor | None
    ) -> Place:
        sensor_id = sensor.id if sensor else None
        if area is None:
            xy = (sensor.position[0], sensor.position[1]) if sensor and sensor.position else None
            return Place(name, kind, room.name, xy, sensor=sensor_id, is_passage=doors > 2, on_the_way=doors > 1)
        centre = area.centroid if area.contains(area.centroid) else area.representative_point()
        radius = math.sqrt(area.area / math.pi)
        if sensor and sensor.radius and sensor.position and sensor.radius < 2 * radius:
            centre, radius = shapely.Point(sensor.position[:2]), sensor.radius
        for_rest = self._zones["rest"].intersection(area).area > 0.1
        return Place(
            name,
            kind,
            room.name,
            (round(centre.x, 3), round(centre.y, 3)),
            radius,
            sensor_id,
            for_rest,
            doors > 2 and not for_rest,
            doors > 1 and not for_rest,
            self._zones["ignore"].intersection(area).area / area.area,
        )

    def _ease(self, a: int, b: int, metres: float) -> float:
        """Of two neighbours, the nearer view is met first."""
        reach = self.all[a].radius + self.all[b].radius
        return 1 / (1 + (1.5 * metres / reach) ** 4) if self.all[a].xy and self.all[b].xy and reach else 0.25

    def _next_to(self, xy: XY | None, members: list[int]) -> list[int]:
        """Those with no other place on the way to them: a Gabriel graph, a little loosened."""
        placed = [member for member in members if self.all[member].xy]
        if xy is None or not placed:
            return members[: 4 * NEAREST]
        points = np.array([self.all[member].xy for member in placed])
        nearest = np.argsort(np.sum((points - xy) ** 2, axis=1), kind="stable")[:NEAREST]
        direct = np.sum((points[nearest] - xy) ** 2, axis=1)
        onward = np.sum((points[nearest, None] - points[nearest]) ** 2, axis=2)
        hidden = (direct[:, None] + onward < 0.8 * direct).any(axis=0)
        return [placed[k] for k in nearest[~hidden]] + [member for member in members if not self.all[member].xy]

    def _open(self, door: Door, contact: Sensor | None) -> None:
        at = door.at or self._between(*door.joins)
        sides = [self._side(name, door, at) for name in door.joins]
        if contact:
            middle = self._add(Place(contact.id, Kind.CONTACT, contact.room, at, 0.5, contact.id))
            pairs = [((middle, 0.0), end) for side in sides for end in side]
        else:
            pairs = list(product(sides[0], sides[1]))
        for (a, to_a), (b, to_b) in pairs:
            if 0 in (a, b):
                self._join(a, b, to_a + to_b, 0.25 * (1 if contact else OUTSIDE_DOOR) / len(pairs))
            else:
                self._join(a, b, to_a + to_b, max(self._ease(a, b, to_a + to_b), 0.25 / len(pairs)))

    def _side(self, room: str, door: Door, at: XY | None) -> list[tuple[int, float]]:
        """The places of a room that one of its doors leads to, each with its distance."""
        if room == OUTSIDE:
            return [(0, 0.5)]
        if room in self._site.analog_rooms:
            name = f"gate of {room} to {door.joins[door.joins[0] == room]} {len(self.in_room[room])}"
            return [(self._add(Place(name, Kind.GATE, room, at, 0.7)), 0.3)]
        return [(member, _metres(at, self.all[member].xy)) for member in self._next_to(at, self.in_room[room])]

    def _between(self, a: str, b: str) -> XY | None:
        """A guess at a door that was not measured: the middle of the wall that the two rooms share."""
        first, second = (None if name == OUTSIDE else self._site.floor(name) for name in (a, b))
        wall = first.intersection(second.buffer(0.4)) if first and second else None
        return (wall.centroid.x, wall.centroid.y) if wall else None


def _seen_area(sensor: Sensor, room: Room) -> shapely.Geometry | None:
    return room.shape.intersection(sensor.view) if room.shape and sensor.view else sensor.view or room.shape


def _metres(a: XY | None, b: XY | None) -> float:
    return math.dist(a, b) if a and b else UNMEASURED_M
