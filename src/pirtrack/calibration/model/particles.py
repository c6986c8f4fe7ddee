"""The particles of waveform matching: each is an extended Kalman filter of one person's motion and warmth."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pirtrack.calibration.model.optics import BEAT_S, CARRIED, look_up

X, Y, VX, VY, WARMTH = range(5)
PLACE, VELOCITY, SIZE = slice(X, Y + 1), slice(VX, VY + 1), 5
STRAIGHT, TURNING, STILL = range(3)

# For each gait, in a beat: the chance that it ends, the share of the velocity that is kept, and its random change.
_ENDS = np.array([0.05, 0.15, 0.02], np.float32)
_KEPT = np.array([1.0, 0.8, 0.5], np.float32)
_JOLT_M_PER_S = np.array([0.06, 0.25, 0.02], np.float32)
_PACE_SPREAD = 0.5  # m/s, as if measured anew at every beat
_MISFIT_SHARE = 0.7  # the rest of the misfit that calibration found was its path's
_TRUST = 0.6  # neighbouring beats share their errors, so each counts for less than one
_TAILS = 30.0


class Prediction(NamedTuple):
    """Of the change in each sensor's flux over the last beat: (sensor, particle)."""

    change: np.ndarray
    misfit: np.ndarray
    """The variance of a real walker's change about it."""
    doubt: np.ndarray
    """The variance that comes from not knowing the state."""
    slopes: np.ndarray
    """(sensor, SIZE, particle): by each part of the state."""


class Particles:
    def __init__(self, count: int) -> None:
        self.means = np.zeros((SIZE, count), np.float32)
        self.covariances = np.zeros((SIZE, SIZE, count), np.float32)
        self.gaits = np.zeros(count, np.int8)

    def move(self, grain: float, pace: float, uniforms: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """One beat on, with random numbers (particle,) and (xy, particle). Returns the change in the log weights."""
        means, covariances = self.means, self.covariances
        speed = np.sqrt(means[VX] ** 2 + means[VY] ** 2) + 1e-3
        following = np.where(self.gaits != TURNING, TURNING, np.where(speed < 0.25, STILL, STRAIGHT))
        self.gaits = np.where(uniforms < _ENDS[self.gaits], following, self.gaits)
        kept = _KEPT[self.gaits]
        for rows in (means, covariances, covariances.swapaxes(0, 1)):  # x = F x, and P = F P F'
            rows[VELOCITY] *= kept
            rows[PLACE] += BEAT_S * rows[VELOCITY]
        jolt = _JOLT_M_PER_S[self.gaits] ** 2
        for place, velocity in ((X, VX), (Y, VY)):
            covariances[velocity, velocity] += jolt
            covariances[place, velocity] += BEAT_S * jolt
            covariances[velocity, place] += BEAT_S * jolt
            covariances[place, place] += BEAT_S**2 * jolt + 0.005**2
        covariances[WARMTH, WARMTH] += 0.01**2
        means[WARMTH] += 0.003 * (1 - means[WARMTH])

        # People who walk do so at about one speed, and that tells distance.
        walking = self.gaits == STRAIGHT
        along = means[VELOCITY] * (walking / speed)
        link = along[0] * covariances[VX] + along[1] * covariances[VY]
        variance = along[0] * link[VX] + along[1] * link[VY] + _PACE_SPREAD**2
        self._condition(link, pace - speed, variance)

        # The flux is linear only within a grain, so a wider particle is narrowed at random. Nothing is lost: the
        # spread that each gives up is kept in how they differ.
        for axis in (X, Y):
            wide = covariances[axis, axis] > grain**2
            spread = np.maximum(covariances[axis, axis], grain**2)
            narrowing = spread**2 / (spread - 0.5 * grain**2)
            self._condition(covariances[axis] * wide, normals[axis] * np.sqrt(narrowing), narrowing)
        return -0.5 * (pace - speed) ** 2 / variance * walking

    def predict(self, table: np.ndarray, grid: np.ndarray) -> Prediction:
        place, warmth = self.means[PLACE], self.means[WARMTH]
        now = look_up(table, grid, *place)
        before = CARRIED * look_up(table, grid, *(place - BEAT_S * self.means[VELOCITY]))
        flux, gradient = now[:, :1] - before[:, :1], now[:, 1:3] - before[:, 1:3]
        slopes = np.concatenate([warmth * gradient, BEAT_S * warmth * before[:, 1:3], flux], axis=1)
        doubt = np.einsum("sip,sip->sp", np.einsum("ijp,sjp->sip", self.covariances, slopes), slopes)
        return Prediction(warmth * flux[:, 0], _MISFIT_SHARE * warmth**2 * now[:, 3], doubt, slopes)

    def correct(self, predicted: Prediction, changes: np.ndarray, noises: np.ndarray, usable: np.ndarray) -> np.ndarray:
        """Update by the `changes` (sensor, particle) of the usable sensors. Returns the change in the log weights."""
        before, costs = self.means.copy(), np.zeros(len(self.gaits))
        for sensor in np.flatnonzero(usable):
            slopes = predicted.slopes[sensor]
            link = np.einsum("ijp,jp->ip", self.covariances, slopes)
            variance = noises[sensor] + predicted.misfit[sensor] + np.maximum(np.einsum("ip,ip->p", link, slopes), 0)
            error = changes[sensor] - predicted.change[sensor] - np.einsum("ip,ip->p", slopes, self.means - before)
            # Student's t: an arm that swings into a beam should not overthrow a good particle.
            excess = 1 + error**2 / (_TAILS * variance)
            costs += np.log(variance) + (_TAILS + 1) * np.log(excess)
            self._condition(link, error, variance * np.maximum(1, excess * _TAILS / (_TAILS + 1)))
        return -0.5 * _TRUST * costs

    def _condition(self, link: np.ndarray, error: np.ndarray, variance: np.ndarray) -> None:
        """The Kalman update for one scalar, whose covariance with the state is `link` (SIZE, particle)."""
        gain = link / variance
        self.means += gain * error
        self.covariances -= gain[:, None] * link
