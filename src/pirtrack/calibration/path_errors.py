"""How far off a rough path was at each beat, judged by the waveforms."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from pirtrack.calibration.model.optics import CARRIED, look_up

SHIFTS_M = 0.04 * np.arange(-12, 13)
"""The errors that are tried, in x and in y."""
_SPREAD_M = 0.15
_DRIFT_M = 0.028  # in a beat
_TRUST = 0.6  # neighbouring beats share their errors, so each counts for less than one
_BEATS_AT_ONCE = 16  # what fits a processor's cache


def _likelihoods(
    path: np.ndarray, changes: np.ndarray, noises: np.ndarray, tables: np.ndarray, folds: np.ndarray, grid: np.ndarray
) -> np.ndarray:
    """Their logarithms: (beat, x shift, y shift). A negative noise leaves a sensor out."""
    found = np.zeros((len(path), len(SHIFTS_M), len(SHIFTS_M)), np.float32)
    x, y = (np.vstack([path[:1], path]).T[..., None] + SHIFTS_M).astype(np.float32)  # (1 + beat, shift)
    changes, noises = (each.T[..., None, None].astype(np.float32) for each in (changes, noises))
    starts = np.union1d(np.flatnonzero(np.diff(folds)) + 1, np.arange(0, len(path), _BEATS_AT_ONCE))
    for start, end in pairwise([*starts, len(path)]):
        seen = look_up(tables[folds[start]], grid, x[start : end + 1, :, None], y[start : end + 1, None])
        flux, noise = seen[:, 0], noises[:, start:end]
        variance = seen[:, 3, 1:] + np.abs(noise)
        excess = (changes[:, start:end] - flux[:, 1:] + CARRIED * flux[:, :-1]) ** 2 / (6 * variance)
        costs = np.log(variance) + 7 * np.log(1 + excess)  # Student's t
        found[start:end] = -0.5 * _TRUST * (costs * (noise >= 0)).sum(axis=0)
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
