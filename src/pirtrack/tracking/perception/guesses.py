"""The compiled core of waveform matching: banks of extended Kalman filters, each a guess at one person's motion."""

from __future__ import annotations

import numba
import numpy as np

from pirtrack.tracking.perception.optics import BEAT_S, CARRIED

X, Y, VX, VY, WARMTH = range(5)
SIZE = 5
STRAIGHT, TURNING, STILL = range(3)

# For each gait, in a beat: the chance that it ends, the share of the velocity that is kept, and its random change.
_ENDS = (0.05, 0.15, 0.02)
_KEPT = (1.0, 0.8, 0.5)
_JOLT_M_PER_S = (0.06, 0.25, 0.02)
_PACE_SPREAD = 0.5  # m/s, as if measured anew at every beat
_MISFIT_SHARE = 0.7  # the rest of the misfit that calibration found was its path's
_TRUST = 0.6  # neighbouring beats share their errors, so each counts for less than one
_TAILS = 30.0

_compiled = numba.njit(cache=True, fastmath=True, error_model="numpy")
_inlined = numba.njit(cache=True, fastmath=True, error_model="numpy", inline="always")


@_inlined
def look_up(table: np.ndarray, grid: np.ndarray, sensor: int, x: float, y: float) -> tuple[float, float, float, float]:
    """The flux from someone at (x, y), its slopes, and the variance about it."""
    u = min(max((x - grid[0]) / grid[2], 0), table.shape[1] - 1)
    v = min(max((y - grid[1]) / grid[2], 0), table.shape[0] - 1)
    column, row = int(u + 0.5), int(v + 0.5)
    dx, dy = table[row, column, sensor, 1], table[row, column, sensor, 2]
    flux = table[row, column, sensor, 0] + grid[2] * (dx * (u - column) + dy * (v - row))
    return flux, dx, dy, table[row, column, sensor, 3]


@_inlined
def _condition(means: np.ndarray, covs: np.ndarray, g: int, link: np.ndarray, error: float, variance: float) -> None:
    """The Kalman update of guess g for one scalar, whose covariance with the state is `link`."""
    gain = 1 / variance
    for i in range(SIZE):
        pull = link[i] * gain
        means[g, i] += pull * error
        for j in range(SIZE):
            covs[g, i, j] -= pull * link[j]


@_compiled
def move(
    means: np.ndarray,  # (guess, SIZE)
    covs: np.ndarray,  # (guess, SIZE, SIZE)
    gaits: np.ndarray,
    scores: np.ndarray,  # log weights
    grain: float,
    pace: float,
    uniforms: np.ndarray,  # (guess,)
    normals: np.ndarray,  # (guess, xy)
) -> None:
    """One beat on."""
    link = np.zeros(SIZE)
    for g in range(len(means)):
        gait, speed = gaits[g], np.sqrt(means[g, VX] ** 2 + means[g, VY] ** 2) + 1e-3
        if uniforms[g] < _ENDS[gait]:
            gaits[g] = TURNING if gait != TURNING else STILL if speed < 0.25 else STRAIGHT
        kept, jolt = _KEPT[gaits[g]], _JOLT_M_PER_S[gaits[g]]
        for axis in range(2):
            means[g, axis + 2] *= kept
            means[g, axis] += BEAT_S * means[g, axis + 2]
            for j in range(SIZE):
                covs[g, axis + 2, j] *= kept
            covs[g, axis + 2, axis + 2] += jolt**2 / kept
            for j in range(SIZE):
                covs[g, axis, j] += BEAT_S * covs[g, axis + 2, j]
            for i in range(SIZE):
                covs[g, i, axis + 2] *= kept
                covs[g, i, axis] += BEAT_S * covs[g, i, axis + 2]
            covs[g, axis, axis] += 0.005**2
        covs[g, WARMTH, WARMTH] += 0.01**2
        means[g, WARMTH] += 0.003 * (1 - means[g, WARMTH])

        if gaits[g] == STRAIGHT:  # people who walk do so at about one speed, and that tells distance
            along_x, along_y = means[g, VX] / speed, means[g, VY] / speed
            for j in range(SIZE):
                link[j] = along_x * covs[g, VX, j] + along_y * covs[g, VY, j]
            variance = along_x * link[VX] + along_y * link[VY] + _PACE_SPREAD**2
            scores[g] -= 0.5 * (pace - speed) ** 2 / variance
            _condition(means, covs, g, link, pace - speed, variance)
        # The flux is linear only within a grain, so a wider guess is narrowed at random. Nothing is lost: the spread
        # that each gives up is kept in how they differ.
        for axis in range(2):
            spread = covs[g, axis, axis]
            if spread > grain**2:
                for j in range(SIZE):
                    link[j] = covs[g, axis, j]
                variance = spread**2 / (spread - 0.5 * grain**2)
                _condition(means, covs, g, link, normals[g, axis] * np.sqrt(variance), variance)


@_compiled
def predict(means: np.ndarray, covs: np.ndarray, table: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """(guess, sensor, SIZE + 3): the change's slope by each part of the state; the change; the misfit; its doubt."""
    found = np.empty((len(means), table.shape[2], SIZE + 3), np.float32)
    for g in range(len(means)):
        x, y, warmth = means[g, X], means[g, Y], means[g, WARMTH]
        was_x, was_y = x - BEAT_S * means[g, VX], y - BEAT_S * means[g, VY]
        for s in range(table.shape[2]):
            flux, dx, dy, misfit = look_up(table, grid, s, x, y)
            was, was_dx, was_dy, _ = look_up(table, grid, s, was_x, was_y)
            found[g, s, X], found[g, s, Y] = warmth * (dx - CARRIED * was_dx), warmth * (dy - CARRIED * was_dy)
            found[g, s, VX], found[g, s, VY] = warmth * CARRIED * BEAT_S * was_dx, warmth * CARRIED * BEAT_S * was_dy
            found[g, s, WARMTH] = flux - CARRIED * was
            doubt = 0.0
            for i in range(SIZE):
                for j in range(SIZE):
                    doubt += found[g, s, i] * covs[g, i, j] * found[g, s, j]
            found[g, s, SIZE] = warmth * found[g, s, WARMTH]
            found[g, s, SIZE + 1], found[g, s, SIZE + 2] = _MISFIT_SHARE * warmth**2 * misfit, doubt
    return found


@_compiled
def correct(
    means: np.ndarray,
    covs: np.ndarray,
    scores: np.ndarray,
    predicted: np.ndarray,
    changes: np.ndarray,
    noises: np.ndarray,
) -> None:
    """Score and update every guess. `changes` and `noises` are (person, sensor); a negative noise skips the sensor."""
    link, before, each = np.zeros(SIZE), np.zeros(SIZE), len(means) // len(changes)
    for g in range(len(means)):
        for j in range(SIZE):
            before[j] = means[g, j]
        person, variances, excesses = g // each, 1.0, 1.0
        for s in range(changes.shape[1]):
            if noises[person, s] < 0:
                continue
            error = changes[person, s] - predicted[g, s, SIZE]
            variance = noises[person, s] + predicted[g, s, SIZE + 1]
            for i in range(SIZE):
                total = 0.0
                for j in range(SIZE):
                    total += covs[g, i, j] * predicted[g, s, j]
                link[i] = total
                variance += total * predicted[g, s, i]
                error -= predicted[g, s, i] * (means[g, i] - before[i])
            # Student's t: an arm that swings into a beam should not overthrow a good guess.
            excess = 1 + error * error / (_TAILS * variance)
            variances, excesses = variances * variance, excesses * excess
            _condition(means, covs, g, link, error, variance * max(1.0, excess * _TAILS / (_TAILS + 1)))
        scores[g] -= _TRUST * 0.5 * (np.log(variances) + (_TAILS + 1) * np.log(excesses))
