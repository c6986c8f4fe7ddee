"""Smooth maps over the floor, laid out to suit one sensor's lens."""

from __future__ import annotations

import math

import numpy as np
from scipy import ndimage, sparse
from scipy.interpolate import NdBSpline

from pirtrack.site import Sensor

_MOST_SPLINES = 5000


class SplineBasis:
    """Cubic splines: on a square grid under a dome, and by bearing and distance in front of a fan."""

    def __init__(self, sensor: Sensor, bounds: np.ndarray) -> None:
        """`bounds` is the room's [[left, bottom], [right, top]]."""
        assert sensor.position is not None and sensor.view is not None
        self._heading, self._origin = sensor.heading, np.array(sensor.position[:2])
        if sensor.heading is None:
            view = np.reshape(sensor.view.bounds, (2, 2))
            self._low, self._high = np.maximum(view[0] - 1, bounds[0]), np.minimum(view[1] + 1, bounds[1])
            coarsest = math.sqrt(np.prod(self._high - self._low) / _MOST_SPLINES)
            spacing = np.full(2, max(0.05 * (sensor.position[2] - 1), coarsest))
        else:
            reach, furthest = math.radians(min(sensor.fov / 2 + 15, 100)), np.hypot(*np.ptp(bounds, axis=0))
            self._low, self._high = np.array([-reach, -0.7]), np.array([reach, math.log(furthest + 1)])
            spacing = np.array([math.radians(sensor.fov / sensor.facets if sensor.facets else 8) / 5, 0.4])
        spans = np.ceil((self._high - self._low) / spacing).astype(int) + 1
        self._knots = tuple(self._low[k] + spacing[k] * np.arange(-3, spans[k] + 4) for k in range(2))
        self._shape = tuple(spans + 3)
        self.size = math.prod(self._shape)

    def basis(self, xy: np.ndarray) -> sparse.csr_array:
        """(point, spline): a map's values are this times its weights."""
        if self._heading is not None:
            relative = (xy - self._origin) @ [1, 1j] * np.exp(-1j * math.radians(self._heading))
            xy = np.c_[np.angle(relative), np.log(np.abs(relative) + 1e-9)]
        matrix = NdBSpline.design_matrix(np.clip(xy, self._low, self._high), self._knots, 3)
        return sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), (len(xy), self.size))

    def local_mean(self, basis: sparse.csr_array, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each spline, the mean of the values near it; their overall mean where there are none."""
        blur = (2, 2) if self._heading is None else (6, 0.6)
        total, count = (
            ndimage.gaussian_filter((basis.T @ each).reshape(self._shape), blur) for each in (values * weights, weights)
        )
        return ((total + 0.003 * np.average(values, weights=weights)) / (count + 0.003)).ravel()
