"""Whether a walk's signals agree with its path: the offset between their clocks, and sensors in the wrong place."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely
from scipy import ndimage, signal
from scipy.optimize import linear_sum_assignment

from pirtrack.signal.resampling import STEP_S
from pirtrack.site import Sensor

_AMPLIFIER_DELAY_S = 0.24  # of the signals' activity behind the walker; it differs by about 0.05 s between makes
_POOR_AGREEMENT = 0.25


class Wiring(NamedTuple):
    channels: np.ndarray
    """For each sensor of the site, the recorded channel that behaves as a sensor in its place would."""
    findings: list[str]


def _standardised(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return np.where(known[:, None], (values - values[known].mean(axis=0)) / (values[known].std(axis=0) + 1e-9), 0)


def measured_activity(swings: np.ndarray) -> np.ndarray:
    """(step, sensor): how fast each signal changes, in standard units."""
    change = ndimage.gaussian_filter1d(np.abs(swings[..., -1] - swings[..., 0]), 1.5, axis=0)
    return _standardised(np.sqrt(change), np.ones(len(change), bool))


def expected_activity(sensors: tuple[Sensor, ...], path: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The same from geometry: how fast a walker on this path (step, xy) crosses each sensor's beams."""
    velocity, columns = np.gradient(path, STEP_S, axis=0), []
    for sensor in sensors:
        assert sensor.position is not None and sensor.view is not None
        offset = path - sensor.position[:2]
        crossing = np.hypot(*velocity.T)
        if sensor.heading is not None:
            sideways = offset[:, 0] * velocity[:, 1] - offset[:, 1] * velocity[:, 0]
            crossing = np.abs(sideways) / ((offset**2).sum(axis=1) + 1)
        columns.append(np.minimum(crossing, 1.5) * shapely.contains_xy(sensor.view.buffer(0.2), path))
    return _standardised(np.sqrt(ndimage.gaussian_filter1d(np.array(columns).T, 1.5, axis=0)), known)


def clock_offset(measured: np.ndarray, expected: np.ndarray) -> float:
    """Seconds to add to the path's times, if both series start at the same time. Swapped sensors do not matter."""
    match = sum(signal.correlate(one, other, method="fft") ** 2 for one in measured.T for other in expected.T)
    padded = np.pad(match, 1, mode="edge")
    peak = int(np.argmax(match))
    before, at, after = padded[peak : peak + 3]
    between = 0.5 * (before - after) / min(before - 2 * at + after, -1e-9)
    return float((peak + between - (len(expected) - 1)) * STEP_S - _AMPLIFIER_DELAY_S)


def check_wiring(
    sensors: tuple[Sensor, ...], bounds: np.ndarray, measured: np.ndarray, path: np.ndarray, known: np.ndarray
) -> Wiring:
    def agreement(path: np.ndarray) -> np.ndarray:
        """(place, channel): a correlation."""
        return expected_activity(sensors, path, known).T @ _standardised(measured, known) / known.sum()

    table = agreement(path)
    places, channels = linear_sum_assignment(table, maximize=True)
    if (table[places, channels] - table.diagonal()).sum() < 0.15:
        channels = places
    best, findings = table[places, channels], []
    for flips, words in (([1, 0], "left to right"), ([0, 1], "top to bottom")):
        mirrored = agreement(np.where(flips, bounds.sum(axis=0) - path, path)).diagonal().mean()
        if mirrored > max(table.diagonal().mean() + 0.1, best.mean() - 0.05):
            findings.append(f"the sensors look mirrored {words}, as when a ceiling is drawn from below")
    for sensor, channel in zip(sensors, channels, strict=True):
        if sensors[channel] is not sensor:
            findings.append(f"sensor {sensors[channel].id!r} looks swapped: it behaves as {sensor.id!r} should")

    shifts = 0.25 * np.mgrid[-6:7, -6:7].reshape(2, -1).T
    shifted = np.array([agreement(path - shift)[places, channels] for shift in shifts])
    for place, channel in enumerate(channels):
        name, (x, y), there = sensors[channel].id, shifts[shifted[:, place].argmax()], shifted[:, place].max()
        if there > max(best[place] + 0.12, _POOR_AGREEMENT) and np.hypot(x, y) >= 0.5:
            findings.append(
                f"sensor {name!r} looks misplaced: what it sees lies {x:+.2f} m in x and {y:+.2f} m in y off"
            )
        elif best[place] < _POOR_AGREEMENT:
            findings.append(f"sensor {name!r} hardly follows the walk: it may be misplaced, covered or dead")
    return Wiring(channels, findings)
