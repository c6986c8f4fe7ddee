"""One walker's path, from positions that may be noisy, or as sparse as one tap at each spot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.interpolate import CubicSpline, make_interp_spline, make_smoothing_spline

from pirtrack.frames import Frame
from pirtrack.site import WALL_THICKNESS_M, Site

LONGEST_GAP_S = 20.0
_DENSE_S = 1.1
"""Positions further apart in time are joined by straight walks, and closer ones by a curve."""


class RoughPath(NamedTuple):
    times: np.ndarray
    xy: np.ndarray
    alone: np.ndarray
    """Whether the walker was alone in the room at each time. Where not, xy only bridges the gap."""

    @classmethod
    def in_room(cls, site: Site, room: str, truth: Sequence[Frame]) -> RoughPath | None:
        floor = shapely.buffer(site.floor(room), WALL_THICKNESS_M)
        times, xy = np.array([frame.time for frame in truth]), np.full((len(truth), 2), np.nan)
        for row, frame in zip(xy, truth, strict=True):
            placed = [(p.x, p.y) for p in frame.people if p.x is not None and p.room in (None, room)]
            if len(inside := [point for point in placed if shapely.contains_xy(floor, *point)]) == 1:
                row[:] = inside[0]
        times, first = np.unique(times, return_index=True)
        xy, alone = xy[first], np.isfinite(xy[first, 0])
        if alone.sum() < 8:
            return None
        xy = np.column_stack([np.interp(times, times[alone], column[alone]) for column in xy.T])
        return cls(times, _denoised(times - times[0], xy) if _is_dense(times) else xy, alone)

    def at(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Positions (time, xy), and whether each is known."""
        curve = (
            CubicSpline(self.times, self.xy) if _is_dense(self.times) else make_interp_spline(self.times, self.xy, 1)
        )
        after = self.times.searchsorted(times).clip(1, len(self.times) - 1)
        inside = times.clip(self.times[0], self.times[-1])
        gap = self.times[after] - self.times[after - 1]
        known = self.alone[after] & self.alone[after - 1] & (inside == times)
        known &= gap <= (3 * _DENSE_S if _is_dense(self.times) else LONGEST_GAP_S)
        return curve(inside).clip(self.xy.min(axis=0) - 0.3, self.xy.max(axis=0) + 0.3), known


def _is_dense(times: np.ndarray) -> bool:
    return bool(np.median(np.diff(times)) < _DENSE_S)


def _denoised(times: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """Takes out scatter from one position to the next, as far as there is any, given how people accelerate."""
    scatter = np.quantile(np.abs(np.diff(xy, 3, axis=0)), 0.25) / (0.32 * np.sqrt(20))
    return np.column_stack([make_smoothing_spline(times, column, lam=scatter**2 / 0.6)(times) for column in xy.T])
