"""The times for which a sensor is on, as an array (span, [start, end])."""

from __future__ import annotations

import numpy as np


def merged(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """In order, with those that overlap joined."""
    order = np.argsort(starts)
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    first = np.flatnonzero(starts > np.r_[-np.inf, ends[:-1]])
    return np.c_[starts[first], ends[np.r_[first[1:] - 1, -1][: len(first)]]]


def joined(*parts: np.ndarray) -> np.ndarray:
    return merged(*np.concatenate([np.empty((0, 2)), *parts]).T)


def without(spans: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """What is left of `spans` outside the `gaps`."""
    edges = np.r_[-np.inf, spans.ravel(), np.inf].reshape(-1, 2)
    rest = joined(edges, gaps).ravel()[1:-1].reshape(-1, 2)
    return rest[rest[:, 1] > rest[:, 0]]


def spaced(times: np.ndarray, least_gap: float) -> np.ndarray:
    """The sorted times that are left when each blinds a sensor for `least_gap`."""
    following, kept, index = np.searchsorted(times, times + least_gap, "right").tolist(), [], 0
    while index < len(times):
        kept.append(index)
        index = following[index]
    return times[kept]
