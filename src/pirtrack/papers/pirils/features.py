"""PIRILS, section 3.2: from a record of samples to the histogram of the sensors' code, and Shuffle Sampling."""

from __future__ import annotations

from typing import NamedTuple, Self

import numpy as np

RATE_HZ = 50.0
WINDOW = 256
ENERGY_SAMPLES = 25
MAX_CODES = 1024
"""Up to ten sensors keep every code that training saw; more keep the commonest."""


def short_time_energy(deviations: np.ndarray) -> np.ndarray:
    """The mean square of each sample and the 24 before it in its record. A lost sample, NaN, adds nothing.

    Axes: (record, sample, sensor).
    """
    sums = np.nancumsum(np.square(deviations), axis=1)
    sums[:, ENERGY_SAMPLES:] -= sums[:, :-ENERGY_SAMPLES].copy()
    return sums / np.minimum(np.arange(1, sums.shape[1] + 1), ENERGY_SAMPLES)[:, None]


def code(states: np.ndarray) -> np.ndarray:
    """Equation 2: s = sum over p of state_p 2^(p-1), over the last axis."""
    return states.astype(np.uint64) @ (np.uint64(1) << np.arange(states.shape[-1], dtype=np.uint64))


def shuffle_sample(histograms: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One new histogram for each given one, under its label: every bin comes from a random record of that label."""
    made = np.empty_like(histograms)
    for label in np.unique(labels):
        own = histograms[labels == label]
        made[labels == label] = np.take_along_axis(own, rng.integers(len(own), size=own.shape), axis=0)
    return made


class Quantiser(NamedTuple):
    """What turns records, with axes (record, sample, sensor), into histograms."""

    rest: np.ndarray
    threshold: np.ndarray
    codes: np.ndarray
    """The codes that have a bin, in rising order."""

    @classmethod
    def learn(cls, records: np.ndarray, covered: np.ndarray) -> Self:
        """`covered` is the share of the records in which each sensor has someone in view.

        The threshold is the median energy, or higher for a sensor whose median would be only its noise.
        """
        rest = np.nanmedian(records, axis=(0, 1))
        energy = short_time_energy(records - rest)
        threshold = np.array([np.quantile(energy[..., p], max(0.5, 1 - share)) for p, share in enumerate(covered)])
        codes, uses = np.unique(code(energy > threshold), return_counts=True)
        return cls(rest, threshold, np.sort(codes[np.argsort(-uses, kind="stable")[:MAX_CODES]]))

    def states(self, records: np.ndarray) -> np.ndarray:
        return short_time_energy(records - self.rest) > self.threshold

    def histograms(self, records: np.ndarray) -> np.ndarray:
        """The share of each record's samples that have each code. Axes: (record, code)."""
        found = code(self.states(records))
        bins = np.searchsorted(self.codes, found).clip(max=len(self.codes) - 1)
        shares = np.zeros((len(records), len(self.codes)), np.float32)
        np.add.at(shares, (np.arange(len(records))[:, None], bins), (self.codes[bins] == found) / records.shape[1])
        return shares
