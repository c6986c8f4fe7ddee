"""How loud each analog sensor is beside its own noise, and whether anything in the room stirs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

# Peaks and noise are in the unit of conditioned swings: 1 is a rail.
_OVER_NOISE = 4.5
_FAINTEST, _PLAIN = 0.015, 0.12
"""A peak under the first never stirs, and one over the second always does, whatever the noise."""
_FIRST_NOISE = 0.007
_NOISE_RATE = 1 / 150  # a step: draughts come and go within a minute
_BASE_RATE = 0.15  # a step: peaks are measured from the last second or two, as the resting level lags after a walk


class Loudness(NamedTuple):
    """Of one step."""

    peaks: list[float]  # (sensor,)
    noises: list[float]  # (sensor,): the usual peak while nothing stirs
    stirs: bool


class LoudnessMeter:
    def __init__(self, sensors: int) -> None:
        self._bases, self._noises = [0.0] * sensors, [_FIRST_NOISE] * sensors

    def follow(self, swings: np.ndarray) -> list[Loudness]:
        """For each step of (step, sensor, sample). Plain floats are quicker than arrays this short."""
        found = []
        for lows, highs in zip(swings.min(axis=2).tolist(), swings.max(axis=2).tolist(), strict=True):
            spans = list(zip(lows, highs, self._bases, strict=True))
            peaks = [max(high - base, base - low) for low, high, base in spans]
            self._bases = [base + _BASE_RATE * ((low + high) / 2 - base) for low, high, base in spans]
            stirs = max(peaks) > _PLAIN
            if not stirs:
                pairs = list(zip(peaks, self._noises, strict=True))
                stirs = any(peak > _FAINTEST and peak > _OVER_NOISE * noise for peak, noise in pairs)
                self._noises = [noise + _NOISE_RATE * (min(peak, 2.5 * noise) - noise + 1e-5) for peak, noise in pairs]
            found.append(Loudness(peaks, self._noises, stirs))
        return found
