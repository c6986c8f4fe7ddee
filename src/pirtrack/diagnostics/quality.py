"""Whether an analog signal is good enough to track with and, if it is not, why."""

from __future__ import annotations

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pirtrack.readings import Signal
from pirtrack.signal.conditioning import fitting_full_scale

# Swings and noise are shares of full scale. `python -m benchmarks signal_quality` holds these limits against real
# recordings, and against what the tracker makes of signals on either side of them.
LEAST_SWING = 0.2
MOST_NOISE = 0.025
MOST_LIKENESS = 0.95
LEAST_RATE_HZ = 8.0
_WINDOW_S = 2.0
_HISS_RATE_HZ = 20.0
"""At a lower rate, a walk bends the signal from one sample to the next as noise does."""


class Grade(StrEnum):
    GOOD = "good"
    SILENT = "silent"
    SLOW = "too slow"
    FLAT = "flat"
    ON_OFF = "only on or off"
    COPY = "a copy"
    NOISY = "noisy"
    WEAK = "too weak"


ADVICE = {
    Grade.GOOD: "Good enough to track with.",
    Grade.SILENT: "Next to nothing came from it. Check the board's power and link, and the sensor's id.",
    Grade.SLOW: "Only {rate:.1f} samples came a second. Send 50, as the project's sketch does, and check the link.",
    Grade.FLAT: (
        "It never changes. The wire may be on a supply or OUT pin, or the module has no power or is still warming up, "
        "which takes a minute."
    ),
    Grade.ON_OFF: (
        "It only jumps between two levels, as a module's OUT pin does. Move the wire to the amplifier's output, pin 12 "
        'of a BISS0001, or use it as an on/off sensor, with kind = "binary".'
    ),
    Grade.COPY: (
        "It repeats {copies}. A pin with nothing on it follows its neighbour: solder its wire again, and check that no "
        "two wires touch. If both are wired, they see the same area, so mask them apart."
    ),
    Grade.NOISY: (
        f"Its noise is {{noise:.1%}} of full scale, and may be {MOST_NOISE:.1%}. Shorten the wire, keep it "
        "from mains and antennas, join the grounds, and put 100 µF across its supply. Keep draughts and sun off it."
    ),
    Grade.WEAK: (
        f"It swings by {{swing:.1%}} of full scale, and needs {LEAST_SWING:.0%}. If someone moved in its view: "
        "take the signal from the last amplifier, pin 12 of a BISS0001, fit the lens, and turn up the sensitivity."
    ),
}


class Quality(NamedTuple):
    """What could not be measured is None."""

    grade: Grade
    rate: float | None = None
    swing: float | None = None
    """From lowest to highest, in the liveliest seconds."""
    noise: float | None = None
    """A standard deviation."""
    copies: str | None = None

    @property
    def advice(self) -> str:
        return ADVICE[self.grade].format(**self._asdict())


def judge(
    sensor: str, moving: Mapping[str, Signal], resting: Signal | None = None, full_scale: float | None = None
) -> Quality:
    """`moving` has every channel while someone moved in view, and `resting` this one while nobody did."""
    times, values = moving[sensor]
    if len(times) < 10 or times[-1] - times[0] < _WINDOW_S:
        return Quality(Grade.SILENT)
    rate = (len(times) - 1) / float(np.minimum(np.diff(times), _WINDOW_S).sum())
    if rate < LEAST_RATE_HZ:
        return Quality(Grade.SLOW, rate)
    every = np.concatenate([values, resting.values if resting else []])
    scale = fitting_full_scale(float(np.quantile(every, 0.99)), full_scale)
    swing = _swing(moving[sensor]) / scale
    noise = None
    if resting and len(resting.times) > rate * _WINDOW_S:
        noise = _calm_deviation(resting.values, rate) / scale
    elif rate >= _HISS_RATE_HZ:
        # Fourth differences leave next to nothing of a walk, and raise the variance of white noise 70 times.
        noise = _calm_deviation(np.diff(values, 4), rate) / 70**0.5 / scale

    copies = None
    if np.ptp(every) <= scale / 1000:
        grade = Grade.FLAT
    elif _has_two_levels(every / scale):
        grade = Grade.ON_OFF
    elif copies := _original(sensor, moving, LEAST_SWING * scale):
        grade = Grade.COPY
    elif noise is not None and noise > MOST_NOISE:
        grade = Grade.NOISY
    else:
        grade = Grade.WEAK if swing < LEAST_SWING else Grade.GOOD
    return Quality(grade, rate, swing, noise, copies)


def _windows(values: np.ndarray, rate: float) -> np.ndarray:
    length = min(round(rate * _WINDOW_S), len(values))
    return sliding_window_view(values, length)[:: max(length // 4, 1)]


def _tenths(signal: Signal, ticks: np.ndarray) -> np.ndarray:
    """The mean between each tick and the next, which keeps people's motion and takes out hiss and spikes."""
    areas = np.concatenate([[0], np.cumsum(np.diff(signal.times) * (signal.values[1:] - signal.values[0]))])
    return np.diff(np.interp(ticks, signal.times, areas)) / np.diff(ticks)


def _ticks(signal: Signal) -> np.ndarray:
    return np.arange(signal.times[0], signal.times[-1], 0.1)


def _swing(signal: Signal) -> float:
    return float(np.ptp(_windows(_tenths(signal, _ticks(signal)), 10), axis=1).max())


def _calm_deviation(values: np.ndarray, rate: float) -> float:
    """In the calmest quarter of the time, so that a fidget is no noise."""
    return float(np.quantile(_windows(values, rate).std(axis=1), 0.25))


def _has_two_levels(shares: np.ndarray) -> bool:
    """An amplifier rests between its rails, and takes time to cross from one to the other."""
    low, high = np.quantile(shares, [0.005, 0.995])
    between = np.abs(shares - (low + high) / 2) < 0.35 * (high - low)
    return bool(low < 0.1 and high - low > LEAST_SWING and between.mean() < 0.02)


def _original(sensor: str, moving: Mapping[str, Signal], least_swing: float) -> str | None:
    """The channel that this one follows. Of two that are alike, the copy is the weaker, or else the later."""
    ticks, earlier = _ticks(moving[sensor]), True
    own = np.diff(_tenths(moving[sensor], ticks))
    for other, signal in moving.items():
        earlier &= other != sensor
        if other == sensor or len(signal.times) < 10:
            continue
        theirs = np.diff(_tenths(signal, ticks))
        loud, louder = np.linalg.norm(own), np.linalg.norm(theirs)
        is_stronger = louder > (0.98 if earlier else 1 / 0.98) * loud
        if is_stronger and own @ theirs > MOST_LIKENESS * loud * louder and _swing(signal) > least_swing:
            return other
    return None
