import numpy as np
import pytest

from pirtrack.signal.loudness import LoudnessMeter


@pytest.mark.parametrize("noise", [0.001, 0.004, 0.012])
def test_a_pulse_stirs_and_noise_does_not_whatever_its_level(noise):
    swings = np.random.default_rng(0).normal(0, noise, (1000, 3, 5))
    swings[900, 1] += 0.02 + 10 * noise
    assert np.flatnonzero([step.stirs for step in LoudnessMeter(3).follow(swings)][300:]).tolist() == [600]


def test_a_long_walk_is_never_taken_for_noise():
    swings = np.random.default_rng(0).uniform(-0.3, 0.3, (5000, 2, 5))
    assert np.mean([step.stirs for step in LoudnessMeter(2).follow(swings)][-500:]) > 0.99
