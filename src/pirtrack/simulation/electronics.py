"""From infrared flux to what a board reads: element, amplifier, noise, rails, converter, and on/off modules."""

from __future__ import annotations

import numpy as np
from scipy.signal import lfilter

from pirtrack.simulation.dice import Dice


class Filter:
    """First-order high-pass and low-pass stages with these time constants, at rest on its first input."""

    def __init__(self, rate: float, high_pass: list[float], low_pass: list[float]) -> None:
        spans = 2 * rate * np.array([*high_pass, *low_pass])  # the bilinear transform
        self.poles = np.poly((spans - 1) / (spans + 1))
        gain = np.prod(spans[: len(high_pass)]) / np.prod(spans + 1)
        self.zeros = gain * np.poly([1] * len(high_pass) + [-1] * len(low_pass))
        self._memory = np.zeros(len(spans))
        self._first: float | None = None if high_pass else 0.0

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self._first is None:
            self._first = values[0]
        filtered, self._memory = lfilter(self.zeros, self.poles, values - self._first, zi=self._memory)
        return filtered

    def from_rest(self, values: np.ndarray) -> np.ndarray:
        """The response to these values alone, leaving the running state as it is."""
        return lfilter(self.zeros, self.poles, values - values[0])


class Amplifier:
    """The pyroelectric element, s / ((1 + s t1)(1 + s t2)), and one or two band-pass stages behind it.

    Its output is a share of full scale. `model` draws what one make shares, and `unit` this one's tolerances.
    """

    def __init__(self, rate: float, model: Dice, unit: Dice) -> None:
        high_pass = [model.scale(0.5, 4), model.scale(0.15, 1.2), model.scale(0.3, 3)][: 2 + model.chance(0.4)]
        low_pass = [model.scale(0.07, 0.3), model.scale(0.02, 0.1), model.scale(0.01, 0.05)][: 2 + model.chance(0.5)]
        tolerance = unit.rng.lognormal(0, 0.1)
        self.response = Filter(rate, [t * tolerance for t in high_pass], [t * tolerance for t in low_pass])
        self.loudness = model.scale(0.18, 0.9) * unit.rng.lognormal(0, model.between(0.05, 0.35))
        """The root mean square that a walker in view would give, if there were no rails."""
        self.loudness *= 0.4 if model.chance(0.12 * model.variety**2) else 1
        self.gain = 1.0 if unit.chance(0.5) else -1.0
        self.rest, self.rails = 0.5 + unit.rng.normal(0, 0.025), (model.between(0, 0.04), model.between(0.95, 1))
        if model.chance(0.2):  # an amplifier on 3.3 V, read by a 5 V board
            self.rails = (self.rails[0], model.between(0.6, 0.8))
            self.rest = self.rails[1] * model.between(0.45, 0.75)
        self.knee = model.scale(2.2, 4) if model.chance(0.55) else model.scale(4, 30)
        self.hiss = model.scale(0.0005, 0.003) * unit.rng.lognormal(0, 0.2) * np.sqrt(rate / 50)
        drift_s = model.scale(0.1, 0.8)
        self.drift = model.scale(0.001, 0.009) * unit.rng.lognormal(0, 0.25)
        self._drift_filter, self._drift_gain = Filter(rate, [], [drift_s, drift_s]), np.sqrt(4 * drift_s * rate)
        self._gust_filter, self._gust_gain = Filter(rate, [], [15.0]), model.between(0, 0.6) * np.sqrt(30 * rate)
        self.pops = 0.0
        """The mean height of the pulses, about one a second, that some real modules give with nobody near."""
        self._pop_filter, self._rate = Filter(rate, [1.0], [0.08, 0.08]), rate
        self._rng = unit.rng

    def trim(self, flux: np.ndarray) -> None:
        """Set the gain as an installer would, on the flux of someone who walks about in view."""
        self.gain = np.sign(self.gain) * self.loudness / (self.response.from_rest(flux).std() + 1e-12)

    def __call__(self, flux: np.ndarray) -> np.ndarray:
        drift, gusts, hiss = self._rng.standard_normal((len(flux), 3)).T
        draughts = self._drift_gain * self._drift_filter(drift) * np.exp(self._gust_gain * self._gust_filter(gusts))
        swing = self.gain * self.response(flux) + self.drift * draughts
        if self.pops:
            pulses = self._rng.laplace(0.5, 1, len(flux)) * (self._rng.random(len(flux)) < 1 / self._rate)
            swing += self.pops * self._rate / 4 * self._pop_filter(pulses)
        headroom = np.where(swing > 0, self.rails[1] - self.rest, self.rest - self.rails[0])
        limited = swing / (1 + np.minimum(np.abs(swing / headroom), 1e4) ** self.knee) ** (1 / self.knee)
        return np.clip(self.rest + limited + self.hiss * hiss, *self.rails)


def digitise(shares: np.ndarray, full_scale: float) -> np.ndarray:
    """Counts of the converter or, where full scale is a voltage, ten-bit counts as volts."""
    if full_scale > 100:
        return np.round(shares * full_scale)
    return np.round(np.round(shares * 1023) / 1023 * full_scale, 4)


class Comparator:
    """An on/off module: on while the signal keeps crossing a threshold, held for a while, then blind for a while."""

    def __init__(self, model: Dice) -> None:
        self.threshold = model.scale(0.08, 0.2)
        self.hold_s = model.scale(2.5, 25)
        self.blind_s = model.between(0.5, 3.5)
        self._off_at: float | None = None
        self._blind_until = -np.inf

    def __call__(self, times: np.ndarray, swing: np.ndarray) -> list[tuple[float, bool]]:
        changes = []
        for index in [*np.flatnonzero(np.abs(swing) > self.threshold), None]:
            time = float(times[-1 if index is None else index])
            if self._off_at is not None and self._off_at < time:
                changes.append((max(round(self._off_at, 3), float(times[0])), False))
                self._blind_until, self._off_at = self._off_at + self.blind_s, None
            if index is not None and time >= self._blind_until:
                if self._off_at is None:
                    changes.append((time, True))
                self._off_at = time + self.hold_s
        return changes
