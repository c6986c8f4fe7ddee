"""How far off a rough path was at each beat, judged by the waveforms."""

from __future__ import annotations

import numba
import numpy as np

from pirtrack.tracking.perception.guesses import look_up
from pirtrack.tracking.perception.optics import CARRIED

SHIFTS_M = 0.04 * np.arange(-12, 13)
"""The errors that are tried, in x and in y."""
_SPREAD_M = 0.15
_DRIFT_M = 0.028  # in a beat
_TRUST = 0.6  # neighbouring beats share their errors, so each counts for less than one


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _likelihoods(
    path: np.ndarray, changes: np.ndarray, noises: np.ndarray, tables: np.ndarray, folds: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    found = np.zeros((len(path), len(SHIFTS_M), len(SHIFTS_M)), np.float32)
    for beat in range(len(path)):
        table, (x, y), (was_x, was_y) = tables[folds[beat]], path[beat], path[max(beat - 1, 0)]
        for i, dx in enumerate(SHIFTS_M):
            for j, dy in enumerate(SHIFTS_M):
                total = 0.0
                for sensor in range(changes.shape[1]):
                    if noises[beat, sensor] >= 0:
                        flux, _, _, misfit = look_up(table, grid, sensor, x + dx, y + dy)
                        was = look_up(table, grid, sensor, was_x + dx, was_y + dy)[0]
                        variance = misfit + noises[beat, sensor]
                        excess = 1 + (changes[beat, sensor] - flux + CARRIED * was) ** 2 / (6 * variance)
                        total += np.log(variance * excess**7)  # Student's t
                found[beat, i, j] = -0.5 * _TRUST * total
    return found


def error_odds(
    path: np.ndarray, changes: np.ndarray, noises: np.ndarray, tables: np.ndarray, folds: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """The probability (beat, x shift, y shift) of each error, which is taken to drift slowly about zero."""
    odds = _likelihoods(path, changes, noises, tables, folds, grid)
    odds = np.exp(np.maximum(odds - odds.max(axis=(1, 2), keepdims=True), -20))
    kept = np.sqrt(1 - (_DRIFT_M / _SPREAD_M) ** 2)
    steps = (SHIFTS_M[:, None] - kept * SHIFTS_M) / _DRIFT_M
    drift = np.exp(-0.5 * steps**2) + 0.01 * np.exp(-0.5 * (steps / 3) ** 2)  # (to, from); now and then a leap
    drift = (drift / drift.sum(axis=0)).astype(np.float32)
    forward, message = np.empty_like(odds), np.ones_like(odds[0])
    for beat in range(len(odds)):
        message = (drift @ message @ drift.T) * odds[beat]
        forward[beat] = message = message / message.sum() + 1e-12
    message = np.ones_like(odds[0])
    for beat in reversed(range(len(odds))):
        forward[beat] *= message
        message = drift.T @ (message * odds[beat]) @ drift
        message = message / message.sum() + 1e-12
    return forward / forward.sum(axis=(1, 2), keepdims=True)


def draw_errors(odds: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """(draw, beat, xy), spread evenly over each beat's odds."""
    totals = odds.reshape(len(odds), -1).cumsum(axis=1)
    levels = (np.arange(draws)[:, None] + rng.random(len(odds))) / draws
    chosen = np.minimum([(totals < level[:, None]).sum(axis=1) for level in levels], totals.shape[1] - 1)
    return SHIFTS_M[np.stack(np.divmod(chosen, len(SHIFTS_M)), axis=-1)]


def unbiased(errors: np.ndarray, path: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The errors (draw, beat, xy), less any part that follows from place or velocity.

    A warped path on a warped map explains the signals as well as the true ones, and so does a late path behind early
    filters. Only the rough path can tell them apart, by being right on average.
    """
    mean = errors.mean(axis=0)
    places = path + mean
    x, y = (2 * (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) - 1).T
    trends = np.c_[np.polynomial.legendre.legvander2d(x, y, (3, 3)), np.gradient(path, axis=0)]
    return errors - trends @ np.linalg.lstsq(trends[known], mean[known])[0]
