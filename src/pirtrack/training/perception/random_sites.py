"""Rooms and sensor layouts drawn at random, so that the network learns geometry and not one room."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import shapely

from pirtrack.site import Site
from pirtrack.tracking.perception.layout import grid_shape

ROOM = "room"
Spec = dict[str, Any]


def random_size(rng: np.random.Generator, shape: tuple[int, int] | None = None) -> tuple[float, float]:
    """A width and a depth, of the given grid shape if there is one."""
    while True:
        side = 2.9 + 5 * rng.random() ** 1.25 if rng.random() < 0.95 else rng.uniform(2, 10)
        stretch = np.exp(rng.normal(0, 0.13 if rng.random() < 0.9 else 0.4))
        size = max(side * stretch, 1.2), max(side / stretch, 1.2)
        if shape in (None, grid_shape(*size)):
            return size


def random_site(rng: np.random.Generator, size: tuple[float, float], sensors: int) -> Site:
    width, depth = size
    floor = shapely.box(0, 0, width, depth)
    if rng.random() < 0.12:
        x, y = rng.integers(2, size=2) * size
        reach_x, reach_y = rng.uniform(0.2, 0.5, 2) * size
        floor = floor.difference(shapely.box(x - reach_x, y - reach_y, x + reach_x, y + reach_y))
    on_walls = sensors * bool(rng.random() < np.interp(math.sqrt(width * depth), [3.3, 6.0], [0.12, 0.8]))
    if rng.random() < 0.06:
        on_walls = int(rng.integers(sensors + 1))
    specs = _wall_sensors(rng, floor, on_walls) + _ceiling_sensors(rng, floor, sensors - on_walls)
    places = rng.random(rng.choice([1, 2, 3, 4], p=[0.3, 0.35, 0.15, 0.2]))
    doors = [floor.exterior.interpolate(place, normalized=True).coords[0] for place in places]
    return Site.model_validate(
        {
            "room": [{"name": ROOM, "outline": floor.exterior.coords[:-1]}],
            "door": [{"joins": (ROOM, "outside"), "at": at} for at in doors],
            "sensor": [{"id": f"s{n}", "kind": "analog", "room": ROOM} | spec for n, spec in enumerate(specs)],
        }
    )


def _wall_sensors(rng: np.random.Generator, floor: shapely.Polygon, count: int) -> list[Spec]:
    ring = np.array(floor.exterior.coords)
    corners = rng.permutation(ring[:-1])
    sides = rng.permutation(ring[:-1] + np.diff(ring, axis=0) * np.clip(rng.normal(0.5, 0.1, (len(corners), 1)), 0, 1))
    anywhere = [floor.exterior.interpolate(at, normalized=True).coords[0] for at in rng.random(count)]
    places = np.vstack([corners, sides, *anywhere])
    if rng.random() < 0.25:
        rng.shuffle(places)
    height = rng.uniform(0.7, 1.4) if rng.random() < 0.75 else rng.uniform(1.4, 2.5)
    fov = rng.uniform(80, 110) if rng.random() < 0.8 else rng.uniform(60, 140)
    lens: Spec = {"fov": fov, "range": rng.uniform(0.9, 2) * max(floor.bounds) + 1}
    if rng.random() < 0.85:
        lens["facets"] = round(fov / np.exp(rng.uniform(np.log(6), np.log(14))))
    scatter = rng.choice([2, 12])
    return [
        lens
        | {
            "position": (x, y, height),
            "heading": math.degrees(math.atan2(floor.centroid.y - y, floor.centroid.x - x)) + rng.normal(0, scatter),
        }
        for x, y in places[:count]
    ]


def _ceiling_sensors(rng: np.random.Generator, floor: shapely.Polygon, count: int) -> list[Spec]:
    """Overlapping views that share out the floor: boxes, discs, strips or wedges; from one spot or from several."""
    if count == 0:
        return []
    size, height = np.array(floor.bounds[2:]), rng.uniform(2.3, 3.2)
    rows = int(np.clip(round(math.sqrt(count * size[1] / size[0]) + rng.normal(0, 0.15)), 1, count))
    if count % rows and rng.random() < 0.7:
        rows = min((n for n in range(1, count + 1) if count % n == 0), key=lambda n: abs(n - rows))
        rows = rows if count < 5 or 1 < rows < count else 2
    in_row = [len(part) for part in np.array_split(range(count), rows)]
    tiles = [
        np.array([[c / n, r / rows], [(c + 1) / n, (r + 1) / rows]]) for r, n in enumerate(in_row) for c in range(n)
    ]
    style = rng.choice(["boxes", "discs", "strips", "wedges"], p=[0.58, 0.26, 0.08, 0.08]) if count > 2 else "boxes"
    gathered = rng.choice([0, rng.random(), 0.97], p=[0.4, 0.2, 0.4]) if size.max() < 5.2 else rng.choice([0, 0.4])
    overlap, untidy, turn = rng.uniform(0.1, 0.8), rng.choice([0, 0.2]), rng.uniform(0, 2 * np.pi)
    specs = []
    for number, tile in enumerate(tiles):
        low, high = tile * size
        spec: Spec = {}
        if style == "strips":
            across, strips = number % 2, (count + 1 - number % 2) // 2
            low, high = np.zeros(2), size.copy()
            low[across], high[across] = size[across] * (number // 2 + np.arange(2)) / strips
        place = (low + high) / 2 + rng.normal(0, untidy, 2)
        if style == "discs":
            spec["radius"] = np.linalg.norm(high - low) / 2 * (0.75 + 0.7 * overlap)
        elif style == "wedges":
            angles = turn + 2 * np.pi / count * (number + np.linspace(0, 1 + overlap, 5))
            spec["sees"] = [size / 2, *(size / 2 + 0.7 * size * np.c_[np.cos(angles), np.sin(angles)])]
            place = size / 2
        else:
            low, high = low - overlap + rng.normal(0, untidy / 2, 2), high + overlap + rng.normal(0, untidy / 2, 2)
            spec["sees"] = shapely.box(*np.maximum(low, 0), *np.minimum(high, size)).exterior.coords[:-1]
            place += gathered * (size / 2 - place)
        specs.append(spec | {"position": (*shapely.shortest_line(floor, shapely.Point(place)).coords[0], height)})
    return specs
