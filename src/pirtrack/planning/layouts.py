"""Sensible ways to put a number of analog sensors in a room, drawn at random."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

DOME_HALF_ANGLE = math.radians(55)
WAIST_M = 1.0
WALL_HEIGHT_M = 1.1
FAN = {"fov": 90.0, "facets": 9}

Mounting = dict[str, Any]
"""The keys of a [[sensor]] that say where it is and what it sees."""


def _rounded(values: Any) -> Any:
    """To the 5 cm that one can mount and cut."""
    return (np.round(np.multiply(values, 20)) / 20 + 0.0).tolist()


@dataclass(frozen=True)
class Placer:
    floor: shapely.Polygon
    height: float
    rng: np.random.Generator

    @cached_property
    def points(self) -> np.ndarray:
        """Spread over the floor, as symmetrically as it is."""
        side = 12 * min(math.ceil(4 * math.sqrt(self.floor.envelope.area / self.floor.area)), 50)
        low, high = np.reshape(self.floor.bounds, (2, 2))
        points = low + (high - low) * (np.mgrid[:side, :side].reshape(2, -1).T + 0.5) / side
        return points[shapely.contains_xy(self.floor, points)]

    @property
    def reach(self) -> float:
        """How far from the spot below it a dome lens sees."""
        return (self.height - WAIST_M) * math.tan(DOME_HALF_ANGLE)

    def boxes(self, count: int) -> list[Mounting]:
        """Overlapping rectangles, each sensor above its own."""
        return self._masked(self._tiles(count), self.rng.uniform(-0.4, 0.3))

    def cluster(self, count: int) -> list[Mounting]:
        """Overlapping rectangles, with the sensors nearer the middle."""
        return self._masked(self._tiles(count), self.rng.uniform(0.3, 0.95))

    def strips(self, count: int) -> list[Mounting]:
        """Some sensors tell x, and the others y."""
        across = int(count + self.rng.integers(2)) // 2
        tiles = [*_slices(self.points, across, 0), *_slices(self.points, count - across, 1)]
        return self._masked(tiles, self.rng.uniform(-0.5, 0.5))

    def discs(self, count: int) -> list[Mounting]:
        overlap, gathered = self.rng.uniform(0.8, 1.4), self.rng.uniform(-0.4, 0.3)
        radii = [(tile, overlap * np.linalg.norm(np.ptp(tile, axis=0)) / 2) for tile in self._tiles(count)]
        return [
            {"position": self._above(tile, gathered), "radius": _rounded(np.clip(radius, 0.3, self.reach))}
            for tile, radius in radii
        ]

    def corners(self, count: int) -> list[Mounting]:
        """Fans in the corners, then in the middles of the walls, each aimed straight into the room."""
        ring = np.array(self.floor.simplify(0.05).exterior.coords)
        places = [*self.rng.permutation(ring[:-1]), *self.rng.permutation(ring[:-1] + ring[1:]) / 2][:count]
        return [self._fan(place, 0) for place in places] + self.fans(count - len(places))

    def fans(self, count: int) -> list[Mounting]:
        """Fans spread along the walls, and turned a little."""
        along = (self.rng.normal(np.arange(count), 0.15) / max(count, 1) + self.rng.random()) % 1
        places = shapely.get_coordinates(self.floor.exterior.interpolate(along, normalized=True))
        return [self._fan(place, self.rng.normal(0, 10)) for place in places]

    def mixed(self, count: int) -> list[Mounting]:
        on_walls = int(self.rng.integers(1, max(count // 2, 1) + 1))
        return self.corners(on_walls) + self.boxes(count - on_walls)

    def _fan(self, place: np.ndarray, turn: float) -> Mounting:
        towards = self.points - place
        distances = np.linalg.norm(towards, axis=1)
        x, y = (towards / (distances[:, None] + 0.3) ** 3).sum(axis=0)  # near floor counts most: the corner's bisector
        return FAN | {
            "position": [*np.round(place, 2).tolist(), WALL_HEIGHT_M],
            "heading": 5.0 * round((math.degrees(math.atan2(y, x)) + turn) / 5) % 360,
            "range": float(min(math.ceil(distances.max() + 1), 10)),
        }

    def _tiles(self, count: int) -> list[np.ndarray]:
        """The floor's points in rows and columns of equal area."""
        if not count:
            return []
        axis, size = int(self.rng.integers(2)), np.ptp(self.points, axis=0) + 0.1
        rows = np.clip(round(math.sqrt(count * size[axis] / size[1 - axis]) + self.rng.normal(0, 0.4)), 1, count)
        in_row = self.rng.permutation([len(part) for part in np.array_split(range(count), rows)])
        ordered = self.points[np.argsort(self.points[:, axis], kind="stable")]
        bands = np.split(ordered, in_row.cumsum()[:-1] * len(ordered) // count)
        return [tile for band, columns in zip(bands, in_row, strict=True) for tile in _slices(band, columns, 1 - axis)]

    def _above(self, tile: np.ndarray, gathered: float) -> list[float]:
        place = tile.mean(axis=0) + gathered * (self.points.mean(axis=0) - tile.mean(axis=0))
        inside = shapely.shortest_line(self.floor.buffer(-0.1) or self.floor, shapely.Point(place)).coords[0]
        return [*_rounded(inside), self.height]

    def _masked(self, tiles: list[np.ndarray], gathered: float) -> list[Mounting]:
        overlap = self.rng.uniform(0, 0.35) * math.sqrt(self.floor.area / max(len(tiles), 1)) + 0.05
        mountings = []
        for tile in tiles:
            position = self._above(tile, gathered)
            mask = shapely.box(*_rounded(tile.min(axis=0) - overlap), *_rounded(tile.max(axis=0) + overlap))
            view = mask & self.floor.envelope & shapely.Point(position[:2]).buffer(self.reach, quad_segs=3)
            corners = np.round(shapely.get_coordinates(view.simplify(0.05))[:-1], 2)
            mountings.append({"position": position, "sees": corners.tolist()})
        return mountings


def _slices(points: np.ndarray, count: int, axis: int) -> list[np.ndarray]:
    return np.array_split(points[np.argsort(points[:, axis], kind="stable")], count) if count else []


Style = Callable[[Placer, int], list[Mounting]]
STYLES: dict[str, tuple[Style, ...]] = {
    "ceiling": (Placer.boxes, Placer.cluster, Placer.strips, Placer.discs),
    "wall": (Placer.corners, Placer.fans),
}
STYLES["any"] = (*STYLES["ceiling"], *STYLES["wall"], Placer.mixed)
