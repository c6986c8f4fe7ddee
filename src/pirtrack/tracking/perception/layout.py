"""A room as the network is told of it: a grid of cells, and how each cell lies to each sensor."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import shapely

from pirtrack.site import Sensor, Site

CELL_FEATURES = 10
PAIR_FEATURES = 20


def grid_shape(width: float, depth: float) -> tuple[int, int]:
    """Rows and columns: about 110 cells, each between 0.33 and 0.65 m across."""
    size = min(max(math.sqrt(width * depth / 110), 0.335), 0.65)
    return max(math.ceil(depth / size - 0.1), 3), max(math.ceil(width / size - 0.1), 3)


@dataclass(frozen=True)
class Layout:
    corner: np.ndarray
    cell_size: float
    cells: np.ndarray  # (row, column, CELL_FEATURES)
    pairs: np.ndarray  # (sensor, cell, PAIR_FEATURES); the last says how far the sensor bears on the cell at all
    points: np.ndarray  # (cell, quarter, xy): the density is given at four points of each cell
    walkable: np.ndarray  # (cell, quarter)

    def spread_over_points(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The four points round each position, as indices into the density, and shares whose mean is that position."""
        rows, columns, _ = self.cells.shape
        fine = np.clip((xy - self.corner) * (2 / self.cell_size) - 0.5, 0, [2 * columns - 1.001, 2 * rows - 1.001])
        fraction, whole = np.modf(fine)
        x, y = np.add(whole[..., :1].astype(int), [0, 1, 0, 1]), np.add(whole[..., 1:].astype(int), [0, 0, 1, 1])
        shares = np.abs([1, 0, 1, 0] - fraction[..., :1]) * np.abs([1, 1, 0, 0] - fraction[..., 1:])
        return ((y >> 1) * columns + (x >> 1)) * 4 + (y & 1) * 2 + (x & 1), shares


def lay_out(site: Site, room: str) -> Layout:
    floor = site.floor(room)
    assert floor is not None
    low, high = np.reshape(floor.bounds, (2, 2))
    rows, columns = grid_shape(*(high - low))
    size = float(max((high - low) / (columns, rows)))
    corner = (low + high - size * np.array([columns, rows])) / 2
    centres = corner + size * (np.mgrid[:rows, :columns].reshape(2, -1).T[:, ::-1] + 0.5)
    points = centres[:, None] + size / 4 * np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])

    depth, inward = _depth_inside(floor, centres)
    doors = site.doors_of(room)
    placed = np.array([door.at for door in doors if door.at] or [(1e3, 1e3)])
    to_doors = placed - centres[:, None]
    to_door = to_doors[np.arange(len(centres)), np.linalg.norm(to_doors, axis=2).argmin(axis=1)]
    door_distance = np.linalg.norm(to_door, axis=1)
    cells = _columns(
        np.tanh(4 * depth),
        np.tanh(depth),
        *(inward.T * np.exp(-np.abs(depth))),
        2 * np.exp(-2 * door_distance**2),
        np.exp(-door_distance / 1.5),
        *(to_door.T * np.exp(-door_distance / 1.5)),
        not doors or any(door.at is None for door in doors),
        3 * math.log(size / 0.47),
    )
    pairs = np.stack([_pair_features(sensor, site.shadow(sensor), centres, size) for sensor in site.analog_rooms[room]])
    walkable = shapely.contains_xy(floor.buffer(size / 8), points[..., 0], points[..., 1])
    return Layout(corner, size, cells.reshape(rows, columns, -1), pairs, points, walkable)


def _columns(*columns: np.ndarray | float) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1).astype(np.float32)


def _depth_inside(area: shapely.Polygon, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distance to the nearest edge, negative outside, and the direction in which it grows."""
    ring = shapely.get_coordinates(area.exterior)
    edges, offsets = np.diff(ring, axis=0), points[:, None] - ring[:-1]
    along = np.clip((offsets * edges).sum(axis=2) / ((edges**2).sum(axis=1) + 1e-12), 0, 1)
    away = offsets - along[..., None] * edges
    away = away[np.arange(len(points)), (away**2).sum(axis=2).argmin(axis=1)]
    depth = np.where(shapely.contains_xy(area, points), 1, -1) * (np.linalg.norm(away, axis=1) + 1e-9)
    return depth, away / depth[:, None]


def _pair_features(sensor: Sensor, shadow: shapely.Geometry, centres: np.ndarray, cell_size: float) -> np.ndarray:
    assert sensor.position is not None and sensor.view is not None
    seen = max(shapely.get_parts(sensor.view.difference(shadow) or sensor.view), key=shapely.area)
    depth, inward = _depth_inside(seen, centres)
    offset = centres - sensor.position[:2]
    distance = np.linalg.norm(offset, axis=1) + 0.05
    x, y = offset.T / distance
    on_wall = sensor.heading is not None
    off_axis = np.arctan2(distance, abs(sensor.position[2] - 1))
    if sensor.heading is not None:
        off_axis = np.abs((np.arctan2(y, x) - math.radians(sensor.heading) + np.pi) % (2 * np.pi) - np.pi)
    # A fan tells distance by how fast its facets are crossed, so the network is told how wide they are here.
    facet_width = distance * math.radians(sensor.fov / sensor.facets if sensor.facets else 10)
    return _columns(
        np.tanh(4 * depth),
        np.tanh(depth),
        np.exp(-8 * depth**2),
        *(inward.T * np.exp(-2 * depth**2)),
        x,
        y,
        x * x - y * y,
        2 * x * y,
        np.log(distance + 0.3) - 0.7,
        np.exp(-distance),
        2 * np.minimum(off_axis, 2) - 1.2,
        on_wall * 2.0 - 1,
        on_wall * 1.5 * np.log(facet_width + 0.05) + on_wall,
        on_wall * (math.log(sensor.fov / sensor.facets / 10) * 3 if sensor.facets else 0),
        on_wall and not sensor.facets,
        min(sensor.position[2], 5) - (1.4 if on_wall else 2.7),
        math.log(min(sensor.view.area, 80)) / 2 - 1.3,
        3 * math.log(cell_size / 0.47),
        np.clip((depth + 1.6) / 0.6, 0, 1),
    )
