"""Where one can walk in a site, and the way from one spot to another."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse.csgraph import shortest_path

from pirtrack.site import OUTSIDE, Door, Site

UNMEASURED_ROOM = shapely.box(0, 0, 3.5, 3.5)
"""Stands in for a room without an outline. Sensors see only their own room, so such rooms may overlap."""


class Spot(NamedTuple):
    room: str
    x: float
    y: float


class Floor:
    def __init__(self, site: Site, clearance: float = 0.35) -> None:
        self.site = site
        self.shapes = {room.name: site.floor(room.name) or UNMEASURED_ROOM for room in site.rooms}
        self.free = dict(self.shapes)
        """Each room less its furniture."""
        self._clear = {
            name: shape.buffer(-min(clearance, 0.55 * shape.area / shape.length), join_style="mitre") or shape
            for name, shape in self.shapes.items()
        }
        self._convex = {name: shape.area > 0.999 * shape.convex_hull.area for name, shape in self.shapes.items()}
        self.doors: dict[str, list[Door]] = {name: [] for name in [*self.shapes, OUTSIDE]}
        for door in site.doors or [Door(joins=(site.rooms[0].name, OUTSIDE))]:
            for name in door.joins:
                self.doors[name].append(door)

    def obstruct(self, room: str, footprint: shapely.Polygon) -> bool:
        """Make people walk round this. False, and nothing changes, if it would block a door or cut the room in two."""
        clear = self._clear[room].difference(footprint.buffer(0.2, join_style="mitre"))
        doorways = shapely.MultiPoint([self.doorway(door) for door in self.doors[room]])
        if clear.is_empty or not isinstance(clear, shapely.Polygon) or footprint.distance(doorways) < 0.9:
            return False
        self.free[room], self._clear[room], self._convex[room] = self.free[room].difference(footprint), clear, False
        return True

    def room_at(self, x: float, y: float) -> str | None:
        return next((name for name, shape in self.shapes.items() if shapely.intersects_xy(shape, x, y)), None)

    def random_spot(self, room: str, rng: np.random.Generator, within: shapely.Polygon | None = None) -> Spot:
        area = self._clear[room] if within is None else self._clear[room].intersection(within) or self._clear[room]
        left, bottom, right, top = area.bounds
        for _ in range(50):
            x, y = left + (right - left) * rng.random(), bottom + (top - bottom) * rng.random()
            if shapely.contains_xy(area, x, y):
                return Spot(room, x, y)
        return Spot(room, *area.representative_point().coords[0])

    def doorway(self, door: Door) -> tuple[float, float]:
        if door.at:
            return door.at
        first, *second = (self.shapes[name] for name in door.joins if name != OUTSIDE)
        shared = first.exterior.intersection(second[0].buffer(0.3)) if second else None
        middle = shared.centroid if shared else first.exterior.interpolate(0.125, normalized=True)
        return shapely.shortest_line(first.exterior, middle).coords[0]

    def doors_between(self, start: str, goal: str, rng: np.random.Generator) -> list[Door] | None:
        """A shortest way through doors; among equals, any. None if there is no way."""
        ways, queue = {start: list[Door]()}, deque([start])
        while queue and goal not in ways:
            room = queue.popleft()
            for index in rng.permutation(len(self.doors[room])):
                door = self.doors[room][index]
                if (beyond := door.joins[door.joins[0] == room]) not in ways:
                    ways[beyond] = [*ways[room], door]
                    queue.append(beyond)
        return ways.get(goal)

    def across(self, start: Spot, x: float, y: float, bend: float = 0.0) -> list[tuple[float, float]]:
        """The points after `start` of a way to (x, y) inside its room, bowed by `bend` of its length if it can be."""
        middle = ((start.x + x) / 2 - bend * (y - start.y), (start.y + y) / 2 + bend * (x - start.x))
        clear = self._clear[start.room]
        direct = [middle, (x, y)] if bend and shapely.contains_xy(clear, *middle) else [(x, y)]
        if self._convex[start.room]:
            return direct
        inside = self.free[start.room].buffer(0.02)
        if inside.covers(shapely.LineString([start[1:], *direct])):
            return direct
        points = np.vstack([start[1:], (x, y), shapely.get_coordinates(clear)])
        legs = shapely.linestrings(np.stack(np.broadcast_arrays(points[:, None], points), axis=2))
        lengths = (shapely.length(legs) + 1e-6) * np.where(shapely.covers(inside, legs), 1, 1000)
        _, towards_goal = shortest_path(lengths, indices=1, return_predecessors=True)
        way = [towards_goal[0]]
        while way[-1] != 1:
            way.append(towards_goal[way[-1]])
        return [(float(px), float(py)) for px, py in points[way]]
