"""What stands between a sensor and a body: furniture, and the wall round a doorway."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely

_DOOR_HEIGHT_M = 2.0
_EDGE_M = 0.2  # a part of the body goes out of sight over this distance, and not at once


class Furniture(NamedTuple):
    """A box that stands on the floor."""

    room: str
    footprint: shapely.Polygon
    height: float

    def in_sight(self, eye: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The share of each part, at (..., xyz), that it leaves in sight."""
        left, bottom, right, top = np.subtract(self.footprint.bounds, [*eye[:2], *eye[:2]])
        x, y, z = (centres[..., axis] - eye[axis] + 1e-9 for axis in range(3))
        # The shares of the way from the eye at which a ray comes over the footprint, and leaves it.
        enters = np.maximum(np.minimum(left / x, right / x), np.minimum(bottom / y, top / y)).clip(0, 1)
        leaves = np.minimum(np.maximum(left / x, right / x), np.maximum(bottom / y, top / y)).clip(0, 1)
        under_top = self.height - eye[2] - np.minimum(enters * z, leaves * z)
        crossed = (leaves - enters) * np.hypot(x, y)
        return 1 - (crossed / _EDGE_M).clip(0, 1) * (0.5 + under_top / (2 * _EDGE_M)).clip(0, 1)


class Doorway(NamedTuple):
    middle: np.ndarray  # xy
    outward: np.ndarray  # xy, of length 1
    width: float

    @classmethod
    def of(cls, room: shapely.Polygon, at: tuple[float, float], width: float) -> Doorway:
        ring = shapely.orient_polygons(room).exterior  # anticlockwise, so that outside is to the right
        along = ring.project(shapely.Point(at))
        before, after = shapely.get_coordinates(shapely.line_interpolate_point(ring, [along - 0.01, along + 0.01]))
        x, y = (after - before) / np.linalg.norm(after - before)
        return cls(np.array(at), np.array([y, -x]), width)

    @property
    def sideways(self) -> np.ndarray:
        return np.array([-self.outward[1], self.outward[0]])

    def in_sight(self, eye: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The share of each part, at (..., xyz) beyond the wall, that is seen through the opening."""
        to_wall, rays = float((self.middle - eye[:2]) @ self.outward), centres - eye
        at_wall = eye + rays * (to_wall / np.maximum(rays[..., :2] @ self.outward, 1e-9))[..., None]
        off_middle = np.abs((at_wall[..., :2] - self.middle) @ self.sideways)
        margin = np.minimum(self.width / 2 - off_middle, _DOOR_HEIGHT_M - at_wall[..., 2])
        return (to_wall > 0) * (0.5 + margin / _EDGE_M).clip(0, 1)
