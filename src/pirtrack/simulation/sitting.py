"""Sitting down, breathing, fidgeting and getting up."""

from __future__ import annotations

import numpy as np

from pirtrack.simulation.body import Glow

# How far each part of the body, in the order of body.py, takes part.
_SINKING = np.array([1, 1, 1, 1, 1, 0.4, 0.4, 0, 0])
_BREATHING = np.array([0.5, 1, 1, 0.5, 0.5, 0, 0, 0, 0])
# fmt: off
_FIDGETS = np.array([
    [0,   0,   0,   2.5, 0,   0,   0,   0, 0],  # an arm reaches
    [0,   0,   0,   0,   2.5, 0,   0,   0, 0],
    [1.3, 1,   0.4, 1,   1,   0,   0,   0, 0],  # the trunk leans
    [0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7, 0.7],  # all shifts
    [0,   0,   0,   0,   0,   0.8, 0,   2, 0],  # a leg stretches
])
# fmt: on


def _eased(shares: np.ndarray) -> np.ndarray:
    return 0.5 - 0.5 * np.cos(np.pi * shares.clip(0, 1))


class Sitting:
    """One stay on a seat, with a fidget about every `fidget_s` seconds."""

    def __init__(self, start: float, seconds: float, fidget_s: float, rng: np.random.Generator) -> None:
        self.start, self.end = start, start + seconds
        self._sinking_s, self._sunk_m = rng.uniform(1, 3), max(rng.uniform(-0.4, 0.5), 0)  # a stool is no lower
        self._sway = np.exp(rng.uniform(np.log(0.02), np.log(0.35)))  # of what they sway when they stand
        self._breath = rng.normal(0, 0.0012, 3), 2 * np.pi * rng.uniform(0.18, 0.35)
        count = rng.poisson(seconds / fidget_s)
        self._starts, self._lengths = rng.uniform(start, self.end, count), rng.lognormal(0.6, 0.4, count)
        reaches = rng.normal(size=(count, 1, 3)) * [1, 1, 0.4] * rng.lognormal(np.log(0.055), 0.45)
        self._reaches = reaches * _FIDGETS[rng.choice(len(_FIDGETS), count, p=[0.2, 0.2, 0.3, 0.2, 0.1]), :, None]

    def _seated(self, times: np.ndarray) -> np.ndarray:
        return _eased(np.minimum(times - self.start, self.end - times) / self._sinking_s)

    def sway(self, times: np.ndarray) -> np.ndarray:
        return 1 + (self._sway - 1) * self._seated(times)

    def pose(self, glow: Glow, times: np.ndarray) -> None:
        """Move the parts of a standing body, in place."""
        seated, (depth, rate) = self._seated(times), self._breath
        glow.centres[..., 2] -= self._sunk_m * seated[:, None] * _SINKING
        glow.centres[:] += (seated * np.sin(rate * times))[:, None, None] * (_BREATHING[:, None] * depth)
        for fidget in np.flatnonzero((self._starts < times[-1]) & (self._starts + self._lengths > times[0])):
            phases = (times - self._starts[fidget]) / self._lengths[fidget]
            now = (phases > 0) & (phases < 1)
            glow.centres[now] += (seated[now] * np.sin(np.pi * phases[now]) ** 2)[:, None, None] * self._reaches[fidget]
