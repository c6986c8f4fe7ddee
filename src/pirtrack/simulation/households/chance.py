"""Seeded random draws, one at a time and in arrays."""

from __future__ import annotations

import math
import random

import numpy as np

HOUR_S, DAY_S = 3600.0, 86_400.0


class Chance(random.Random):
    """Single draws come from the standard library, which is ten times as quick at them as numpy."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.arrays = np.random.default_rng(seed)

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """Uniform on a logarithmic scale."""
        return low * (high / low) ** self.random()

    def about(self, median: float, spread: float) -> float:
        return median * math.exp(self.gauss(0, spread))

    def times(self, per_day: float, end: float) -> np.ndarray:
        """A Poisson process from 0 to `end`."""
        return np.sort(self.arrays.uniform(0, end, self.arrays.poisson(per_day * end / DAY_S)))
