"""From a density of people to one steady position for each."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from pirtrack.signal.resampling import STEP_S
from pirtrack.tracking.perception.layout import Layout
from pirtrack.tracking.perception.network import Belief

LONGEST_STRIDE_M = 0.85
"""The furthest that a track moves between frames: a change of mind is a glide, not a jump."""
_SETTLED_M = 0.015
_OVERSHOOT = 1.5  # these rounds creep, so each goes further than it asks
_SOFTNESS = 0.14
"""Of the tracks' spread, for each other person up to two. In doubt, all may be on one side, so tracks keep nearer."""
_BLUR_M = 0.25


class Placer:
    """Balanced k-medians, started from where the tracks were heading, so that each keeps to its person.

    Every track is made to take an equal share of the density, as each person is one. The median of its share is
    the position with the least expected distance from that person.
    """

    def __init__(self, layout: Layout, most_rounds: int) -> None:
        self._most_rounds = most_rounds
        self._points = layout.points.reshape(-1, 2).astype(np.float32)
        self._x, self._y = self._points.T.copy()
        self._moments = np.c_[self._points, np.ones_like(self._x)]  # one product gives a weighted sum and its weight
        self.xy = np.zeros((0, 2), np.float32)
        self._walkable = layout.walkable.ravel()
        self._rest()

    def _distances(self, xy: np.ndarray) -> np.ndarray:
        return np.sqrt(np.square(self._x - xy[:, :1]) + np.square(self._y - xy[:, 1:]) + _BLUR_M**2)

    def unexplained(self, density: np.ndarray | None) -> np.ndarray:
        """The point with the most density that no track accounts for; without a density, one in the middle."""
        if density is None:
            density = self._walkable / self._distances(self._points.mean(axis=0, keepdims=True))[0]
        gaps = self._distances(self.xy).min(axis=0, initial=1.5)
        return self._points[(density * gaps**2).argmax()]

    def support(self, density: np.ndarray) -> np.ndarray:
        """How much of the density lies round each track."""
        nearness = np.exp(-(self._distances(self.xy) ** 2))
        return nearness / np.maximum(nearness.sum(axis=0), 1) @ density

    def add(self, xy: np.ndarray) -> None:
        self.xy = np.vstack([self.xy, xy]).astype(np.float32)
        self._rest()

    def remove(self, index: int) -> None:
        self.xy = np.delete(self.xy, index, axis=0)
        self._rest()

    def _rest(self) -> None:
        self._motion = np.zeros((len(self.xy), 3), np.float32)
        self._pulls, self._spreads = np.zeros((len(self.xy), 1), np.float32), [0.0] * len(self.xy)

    def summary(self) -> Iterator[tuple[list[float], float, float]]:
        """For each track: xy, its expected distance from its person, and the logit that they are moving."""
        return zip(self.xy.tolist(), self._spreads, self._motion[:, 2].tolist(), strict=True)

    def follow(self, belief: Belief) -> None:
        if not len(self.xy):
            return
        xy = self.xy + STEP_S * self._motion[:, :2]
        softness = 0.02 + _SOFTNESS * min(len(xy) - 1, 2) * sum(self._spreads) / len(xy)
        for _ in range(self._most_rounds):
            distances = self._distances(xy)
            shares = belief.density[None]
            if len(xy) > 1:
                claims = (self._pulls - distances) / softness
                claims = np.exp(claims - claims.max(axis=0))
                shares = claims * (belief.density / claims.sum(axis=0)) + 1e-12
                self._pulls = 0.7 * self._pulls - softness * np.log(len(xy) * shares.sum(axis=1, keepdims=True) + 1e-3)
            weights = shares / distances  # Weiszfeld's step towards the geometric median
            sums = weights @ self._moments
            move = sums[:, :2] / sums[:, 2:] - xy
            xy += _OVERSHOOT * move
            if max(map(abs, move.ravel().tolist())) < _SETTLED_M:
                break
        self._motion = weights @ belief.motion.repeat(4, axis=0) / sums[:, 2:]
        misses = np.sqrt(np.abs(distances**2 - _BLUR_M**2))
        self._spreads = (np.vecdot(shares, misses) / (shares @ self._moments[:, 2])).tolist()
        stride = xy - self.xy
        for track, step in enumerate(stride.tolist()):
            if (length := math.hypot(*step)) > LONGEST_STRIDE_M:
                xy[track] -= stride[track] * (1 - LONGEST_STRIDE_M / length)
        self.xy = xy
