"""Where on/off sensors can place someone: in a sensor's view, or else in a room. And how far it is between those."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import shapely

from pirtrack.site import OUTSIDE, Site

XY = tuple[float, float]
UNMEASURED_M = 2.0
"""From a spot to a door, where the site does not say."""
FAR_M = 30.0
"""Longer walks count as this long."""


class Spot(NamedTuple):
    room: str
    xy: XY | None
    spread: float | None


def _spot(room: str, area: shapely.Geometry | None, centre: tuple[float, ...] | None) -> Spot:
    """The spread is the mean distance from the centre of a disc, and a step more, since sensors notice late."""
    if area is None:
        return Spot(room, (centre[0], centre[1]) if centre else None, UNMEASURED_M if centre else None)
    if centre is None:
        centre = (area.centroid if area.contains(area.centroid) else area.representative_point()).coords[0]
    return Spot(
        room, (round(centre[0], 3), round(centre[1], 3)), round(2 / 3 * math.sqrt(area.area / math.pi) + 0.3, 2)
    )


def metres_between(one: XY | None, other: XY | None) -> float:
    return math.dist(one, other) if one and other else UNMEASURED_M


class Spots:
    def __init__(self, site: Site) -> None:
        self.all: list[Spot] = []
        self.of_sensor: dict[str, int] = {}
        self.in_room: dict[str, list[int]] = defaultdict(list)
        for sensor in site.sensors:
            floor = site.room_named[sensor.room].shape if sensor.sees_motion else None
            has_place = sensor.sees_motion and (sensor.view or (sensor.position and not floor))
            if has_place and sensor.kind != "analog" and sensor.room not in site.analog_rooms:
                area = floor.intersection(sensor.view) if floor else sensor.view
                is_under = area is None or (sensor.radius and area.area > sensor.view.area / 4)  # type: ignore[union-attr]
                self.of_sensor[sensor.id] = self._add(_spot(sensor.room, area, sensor.position if is_under else None))
        for room in [room for room in site.room_named if room not in self.in_room]:
            self._add(_spot(room, site.floor(room), None))
        self._doors = defaultdict(list)
        for door in (door for door in site.doors if OUTSIDE not in door.joins):
            for room, beyond in (door.joins, door.joins[::-1]):
                self._doors[room].append((beyond, door.at))
        self.metres_from = cache(self._metres_from)

    def _add(self, spot: Spot) -> int:
        self.in_room[spot.room].append(len(self.all))
        self.all.append(spot)
        return len(self.all) - 1

    def nearest(self, start: int, room: str) -> tuple[float, int]:
        """The distance to a room, and its spot that is reached first."""
        metres = self.metres_from(start)
        return min((metres.get(spot, FAR_M), spot) for spot in self.in_room[room])

    def _metres_from(self, start: int) -> dict[int, float]:
        """On foot, through doors, to the spots that are not far."""
        found: dict[int, float] = {}
        front, passed = [(0.0, 0, self.all[start].room, self.all[start].xy)], set()
        while front:
            metres, _, room, xy = heapq.heappop(front)
            if metres < FAR_M and (room, xy) not in passed:
                passed.add((room, xy))
                for spot in self.in_room[room]:
                    found[spot] = min(found.get(spot, FAR_M), metres + metres_between(xy, self.all[spot].xy))
                for k, (beyond, at) in enumerate(self._doors[room]):
                    heapq.heappush(front, (metres + metres_between(xy, at), len(passed) * 10_000 + k, beyond, at))
        return found | {start: 0.0}
