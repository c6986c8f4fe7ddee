"""A site as simulated people know it. What the site file does not measure is made up."""

from __future__ import annotations

import heapq
import math
from typing import NamedTuple

import shapely

from pirtrack.simulation.households.chance import Chance
from pirtrack.site import OUTSIDE, Room, RoomUse, Site

OUT = -1
"""The index of `outside`."""
XY = tuple[float, float]
_WORDS: dict[RoomUse, tuple[str, ...]] = {
    "sleep": ("bed", "nursery", "guest"),
    "wash": ("bath", "toilet", "wc", "shower"),
    "cook": ("kitchen",),
    "work": ("office", "study", "desk"),
    "pass": ("hall", "corridor", "landing", "stair", "entr", "passage", "lobby"),
    "store": ("closet", "pantry", "garage", "utility", "store", "laundry", "cellar"),
}
_SIDE_M = {"pass": 2.6, "wash": 2.2, "store": 1.8}
_THROUGH_OUTSIDE = 1000.0  # the cost of such a door: people go round the building only where they must


class Seat(NamedTuple):
    """A place where people stay: a chair, a bed or a worktop."""

    number: int
    room: int
    xy: XY


AWAY = Seat(0, OUT, (0.0, 0.0))


def use_of(room: Room) -> RoomUse:
    named = (use for use, words in _WORDS.items() if any(word in room.name.lower() for word in words))
    return room.use or next(named, "sit")


class Layout:
    """Rooms are known by their index in the site."""

    def __init__(self, site: Site, chance: Chance) -> None:
        self.site, self._chance = site, chance
        self.index = {room.name: number for number, room in enumerate(site.rooms)} | {OUTSIDE: OUT}
        self.uses = [use_of(room) for room in site.rooms]
        self.shapes = [site.floor(room.name) or self._made_up_shape(use_of(room)) for room in site.rooms]
        self.doorways: dict[int, dict[int, XY]] = {room: {} for room in self.index.values()}
        """[room][next room]: where the door is, seen from the first."""
        for door in site.doors:
            self._join(self.index[door.joins[0]], self.index[door.joins[1]], door.at)
        self._trees: dict[tuple[int, int], dict[int, int]] = {}
        for room in sorted(range(len(site.rooms)), key=lambda room: -len(self.doorways[room])):
            if room not in self._tree(OUT, 0):
                self._join(room, OUT, None)
                self._trees.clear()
        self.seat_count = 1
        self.seats = [self._seats(room) for room in range(len(site.rooms))]

    def rooms_for(self, *uses: RoomUse) -> list[int]:
        """Those of the first use that any room has; failing that, all."""
        for use in uses:
            if rooms := [room for room, its in enumerate(self.uses) if its == use]:
                return rooms
        return list(range(len(self.uses)))

    def route(self, start: int, goal: int) -> list[int]:
        """The rooms after `start`. Where there are several ways, one is usual."""
        towards, rooms = self._tree(goal, int(self._chance.happens(0.25))), [start]
        while rooms[-1] != goal:
            rooms.append(towards[rooms[-1]])
        return rooms[1:]

    def point_in(self, shape: shapely.Geometry) -> XY:
        left, bottom, right, top = shape.bounds
        for _ in range(50):
            point = self._chance.uniform(left, right), self._chance.uniform(bottom, top)
            if shapely.contains_xy(shape, *point):
                return point
        return shape.representative_point().coords[0]

    def _made_up_shape(self, use: RoomUse) -> shapely.Polygon:
        return shapely.box(0, 0, *(self._chance.about(_SIDE_M.get(use, 4.0), 0.25) for _ in "xy"))

    def _join(self, one: int, other: int, at: XY | None) -> None:
        for room, beyond in ((one, other), (other, one)):
            if room == OUT or (at and self.site.rooms[room].outline):
                self.doorways[room][beyond] = at or AWAY.xy
            else:
                wall = self.shapes[room].exterior
                self.doorways[room][beyond] = wall.interpolate(self._chance.random(), normalized=True).coords[0]

    def _seats(self, room: int) -> list[Seat]:
        shape = self.shapes[room]
        rests = [zone.shape for zone in self.site.zones if zone.use == "rest" and shape.contains(zone.shape.centroid)]
        areas = [*rests, *[shape] * min(2 + int(shape.area / 8), 12)]
        first, self.seat_count = self.seat_count, self.seat_count + len(areas)
        return [Seat(number, room, self.point_in(area)) for number, area in enumerate(areas, first)]

    def _tree(self, goal: int, variant: int) -> dict[int, int]:
        """For each room, the next on the way to `goal`."""
        if (goal, variant) not in self._trees:
            towards: dict[int, int] = {}
            front = [(0.0, goal, goal)]
            while front:
                cost, room, following = heapq.heappop(front)
                if room not in towards:
                    towards[room] = following
                    toll = _THROUGH_OUTSIDE if room == OUT != goal else 0.0
                    for other in self.doorways[room].keys() - towards.keys():
                        heapq.heappush(front, (cost + toll + math.exp(self._chance.gauss(0, 0.5)), other, room))
            self._trees[goal, variant] = towards
        return self._trees[goal, variant]
