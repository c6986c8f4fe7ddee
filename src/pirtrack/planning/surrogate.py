"""A guess at a layout's error from geometry alone, far cheaper than a simulation."""

from __future__ import annotations

import numpy as np
import shapely
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from pirtrack.planning.coverage import grid
from pirtrack.planning.layouts import WAIST_M
from pirtrack.site import Sensor, Site

POINTS = 150
PAIRS = 300
BEYOND_VIEW_M, EDGE_M = 0.3, 0.15
"""A head, a foot or an arm is seen while the waist is outside the view, so its edge is further out, and soft."""
NOISE = 0.35
"""How much two loudnesses, from 0 to 1, must differ to be told apart."""


class Surrogate:
    """How far apart are the places, of one person or of two, that make the sensors about equally loud?"""

    def __init__(self, floor: shapely.Polygon, people: int, rng: np.random.Generator) -> None:
        walked = floor.buffer(-0.3) or floor
        self._points = grid(walked, np.sqrt(walked.area / POINTS))
        self._pairs = a, b = rng.integers(len(self._points), size=(2, PAIRS))
        apart = cdist(self._points, self._points)
        pairs_apart = np.minimum(apart[a][:, a] + apart[b][:, b], apart[a][:, b] + apart[b][:, a]) / 2
        self._apart = [apart, pairs_apart][:people]

    def error(self, site: Site) -> float:
        """For a site of this one room."""
        alone = np.column_stack([self._loudness(site, sensor) for sensor in site.sensors])
        errors = []
        for loudness, apart in zip((alone, alone[self._pairs].max(axis=0)), self._apart, strict=False):
            likeness = -cdist(loudness, loudness, "sqeuclidean") / (2 * NOISE**2)
            np.fill_diagonal(likeness, -1e9)
            errors.append((softmax(likeness, axis=1) * apart).sum(axis=1).mean())
        return float(np.mean(errors))

    def _loudness(self, site: Site, sensor: Sensor) -> np.ndarray:
        assert sensor.view is not None and sensor.position is not None
        to_edge = shapely.distance(sensor.view.boundary, shapely.points(self._points))
        depth = np.where(shapely.contains_xy(sensor.view, self._points), to_edge, -to_edge)
        in_view = expit((depth + BEYOND_VIEW_M) / EDGE_M)
        hidden = shapely.contains_xy(site.shadow(sensor), self._points)
        half_way = 3.0 if sensor.heading is not None else sensor.position[2] - WAIST_M
        return in_view * ~hidden / np.hypot(1, np.linalg.norm(self._points - sensor.position[:2], axis=1) / half_way)
