"""PIRILS, sections 3.4, 4.4 and 4.5: Algorithm 1 and the localisation error. Cells have axes (record, target)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment

TOUCHING_M = 0.02
SHARED_EDGE_M = 0.15


class Reliability(NamedTuple):
    """The four terms of Equation 9, which add up to the reliability."""

    true_initial: float
    deviation_initial: float
    true_permuted: float
    deviation_permuted: float


def neighbours(cells: Sequence[shapely.Polygon]) -> np.ndarray:
    """Which cells share an edge, as a square matrix. A corner is not enough."""
    shapes = np.array(cells)
    shared = shapely.length(shapely.intersection(shapely.boundary(shapes)[:, None], shapely.buffer(shapes, TOUCHING_M)))
    return (shared > SHARED_EDGE_M) & ~np.eye(len(cells), dtype=bool)


def reliability(true: np.ndarray, found: np.ndarray, adjacent: np.ndarray) -> Reliability:
    """Algorithm 1: of I targets, each scores 1/I in its true cell and 1/(2I) next to it, in the best order."""
    records, targets = true.shape
    worth = np.eye(len(adjacent)) + adjacent / 2
    initial_wins_ties = 1e-6 * np.eye(targets)
    parts = np.zeros((2, 2))  # (initial or permuted, true or deviation)
    for solution, outputs in zip(true, found, strict=True):
        scores = worth[np.ix_(solution, outputs)]
        for target, output in zip(*linear_sum_assignment(scores + initial_wins_ties, maximize=True), strict=True):
            parts[int(target != output), int(scores[target, output] < 1)] += scores[target, output]
    return Reliability(*(parts.ravel() / (records * targets)).tolist())


def offsets(true: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Found minus true position, in the order with the least error. Axes of all three: (record, target, x or y)."""
    pairs = found[:, None] - true[:, :, None]
    return np.array([pair[linear_sum_assignment(np.linalg.norm(pair, axis=2))] for pair in pairs])


def mean_absolute_errors(errors: np.ndarray) -> tuple[float, float, float]:
    """A row of Table 3 from `offsets`: the MAE in x, in y, and the root of the sum of their squares."""
    x, y = np.abs(errors).reshape(-1, 2).mean(axis=0).tolist()
    return x, y, float(np.hypot(x, y))
