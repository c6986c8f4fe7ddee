"""The particles' arithmetic, against the textbook's matrices."""

import numpy as np
import pytest

from pirtrack.calibration.model.optics import BEAT_S, CARRIED, look_up
from pirtrack.calibration.model.particles import TURNING, Particles

GRID = np.array([0, 0, 0.1])
SLOPES = np.array([[1.0, 0.5], [-0.3, 2.0]])  # (sensor, xy), of fluxes that are planes
MISFIT = 0.01
MEAN = np.array([1.03, 2.01, 0.6, -0.4, 1.2])
COVARIANCE = 0.01 * np.cov(np.random.default_rng(0).normal(size=(5, 20)))


def planes():
    places = 0.1 * np.stack(np.meshgrid(np.arange(30), np.arange(40)), axis=-1)
    return np.stack(np.broadcast_arrays(places @ SLOPES.T, *SLOPES.T, MISFIT), axis=-1, dtype=np.float32)


def particle():
    one = Particles(1)
    one.means[:, 0], one.covariances[..., 0], one.gaits[0] = MEAN, COVARIANCE, TURNING
    return one


def test_a_table_is_exact_between_its_cells_and_ends_at_its_edges():
    flux = look_up(planes(), GRID, np.array([1.03, -5]), np.array([2.01, 9]))[:, 0]
    assert flux == pytest.approx(SLOPES @ [[1.03, 0], [2.01, 3.9]], abs=1e-5)


def test_moving_is_the_kalman_prediction():
    one = particle()
    one.move(grain=1, pace=1, uniforms=np.ones(1), normals=np.ones((2, 1)))
    slowing, moving = np.diag([1, 1, 0.8, 0.8, 1]), np.eye(5) + BEAT_S * np.diag([1, 1, 0], 2)
    jolted = slowing @ COVARIANCE @ slowing + np.diag([0, 0, 0.25, 0.25, 0.01]) ** 2
    assert one.means[:4, 0] == pytest.approx((moving @ slowing @ MEAN)[:4])
    expected = moving @ jolted @ moving.T + np.diag([0.005, 0.005, 0, 0, 0]) ** 2
    assert one.covariances[..., 0] == pytest.approx(expected, abs=1e-7)


def test_correcting_sensor_by_sensor_is_the_joint_kalman_update():
    def change(state):
        return state[4] * SLOPES @ (state[:2] - CARRIED * (state[:2] - BEAT_S * state[2:4]))

    one, errors, noise = particle(), np.array([0.02, -0.03]), 0.005
    predicted = one.predict(planes(), GRID)
    one.correct(predicted, (change(MEAN) + errors)[:, None], np.full((2, 1), noise), np.ones(2, bool))
    jacobian = np.array([change(MEAN + step) - change(MEAN) for step in 1e-6 * np.eye(5)]).T / 1e-6
    doubt = jacobian @ COVARIANCE @ jacobian.T
    gain = COVARIANCE @ jacobian.T @ np.linalg.inv(doubt + np.diag(noise + predicted.misfit[:, 0]))
    assert predicted.doubt[:, 0] == pytest.approx(np.diag(doubt), rel=1e-3)
    assert one.means[:, 0] == pytest.approx(MEAN + gain @ errors, abs=1e-5)
    assert one.covariances[..., 0] == pytest.approx(COVARIANCE - gain @ jacobian @ COVARIANCE, abs=1e-6)
