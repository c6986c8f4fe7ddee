"""One pass in front of analog sensors, and what is said about who made it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pirtrack.readings import Signal

STRANGER = "stranger"
UNKNOWN = "unknown"
"""The verdict on a walk that cannot be judged, as of two people together. It may well be a resident's."""


class Walk(NamedTuple):
    start: float
    end: float
    signals: Mapping[str, Signal]
    """The raw samples, with a margin either side, of each sensor that saw it. The clearest comes first."""

    @property
    def key(self) -> str:
        """An id that depends on the samples alone."""
        values = [self.signals[sensor].values for sensor in sorted(self.signals)]
        return hashlib.blake2b(np.concatenate(values).astype("<f4").tobytes(), digest_size=8).hexdigest()

    def trace(self, points: int = 200) -> dict[str, list[float]]:
        """Evenly spaced values from start to end, for drawing."""
        times = np.linspace(self.start, self.end, points)
        return {sensor: np.interp(times, *signal).round(4).tolist() for sensor, signal in self.signals.items()}


class Verdict(NamedTuple):
    name: str
    """Someone enrolled, STRANGER or UNKNOWN."""
    confidence: float
    """The probability that `name` is right; 0 for UNKNOWN."""


class Sighting(NamedTuple):
    """A walk in a site."""

    walk: Walk
    sensor: str
    room: str
    name: str | None
    """A person, STRANGER, or None where the walk cannot be judged or its walker is unsure."""
    confidence: float | None
    track: int | None
