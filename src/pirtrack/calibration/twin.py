"""A calibrated room's twin: simulated walkers, seen through the maps and filters that were fitted."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d, map_coordinates
from scipy.optimize import least_squares
from scipy.signal import fftconvolve

from pirtrack.calibration.model.optics import BEAT_LAGS_S, BEAT_S, CARRIED, Optics
from pirtrack.signal.resampling import GRID_HZ, SAMPLES_PER_STEP
from pirtrack.simulation.body import random_body
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.floor import Floor
from pirtrack.simulation.habits import wandering
from pirtrack.simulation.walker import Poses, Walker
from pirtrack.site import Site
from pirtrack.tracking.perception.shapes import LAG_STEPS, WINDOW
from pirtrack.training.perception.scenes import MOVING_M_PER_S

STEPS = 600
_RESPONSE_SAMPLES = 256
_BAND_HZ = (0.25, 2.5)
"""Where a walk's signals are strong enough for the inverse filter to be trusted."""


class SingleWalks(NamedTuple):
    """Single walkers, whose signals add."""

    signals: np.ndarray  # (walker, sensor, sample), as they would be without rails
    places: np.ndarray  # (walker, step, xy), at the time that each step answers for
    moving: np.ndarray  # (walker, step)


def single_walks(
    site: Site, room: str, optics: Optics, path: np.ndarray, walkers: int, rng: np.random.Generator
) -> SingleWalks:
    """They keep about as far from the walls as the calibration's `path` did: there may be furniture."""
    alone = Site(room=(site.room_named[room],), sensor=site.analog_rooms[room])
    mounts = [np.array(sensor.position)[:2] for sensor in alone.sensors]
    responses = np.array([_response(taps) for taps in optics.taps])
    answered = np.maximum((np.arange(STEPS) + 1 - LAG_STEPS) * SAMPLES_PER_STEP, 0)
    clearance = np.quantile(shapely.distance(shapely.boundary(site.floor(room)), shapely.points(path)), 0.01)
    found = []
    for _ in range(walkers):
        poses = _walk(Floor(alone, max(clearance - rng.uniform(0, 0.35), 0.1)), optics.pace, rng)
        warmth, height = rng.lognormal(0.08, 0.22), rng.normal(1, 0.025)
        # Whoever is taller crosses the same beams nearer to the sensor.
        flux = [_flux(optics, k, at + height * (poses.xy - at), poses.speed, rng) for k, at in enumerate(mounts)]
        signals = warmth * fftconvolve(flux, responses, axes=1)[:, : len(poses.times)]
        found.append((signals, poses.xy[answered], poses.speed[answered] > MOVING_M_PER_S))
    return SingleWalks(*(np.array(part, np.float32) for part in zip(*found, strict=True)))


def _walk(floor: Floor, pace: float, rng: np.random.Generator) -> Poses:
    (room,) = floor.shapes
    habit = wandering(0.3, 10) if rng.random() < 0.15 else wandering()
    walker = Walker(floor, random_body(Dice(rng)), floor.random_spot(room, rng), rng, habit=habit)
    walker.speed = pace * rng.lognormal(0.08, 0.17)
    walker.momentum = max(rng.uniform(-0.2, 0.6), 0)
    walker.shortest_leg = rng.uniform(0, 0.4) * floor.shapes[room].area ** 0.5
    return walker.move(np.arange(STEPS * SAMPLES_PER_STEP) / GRID_HZ, GRID_HZ).poses


def _flux(optics: Optics, sensor: int, xy: np.ndarray, speed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The map's flux, with errors like the map's own: of place, of strength, and the limbs that it leaves out."""
    drifts = gaussian_filter1d(rng.normal(size=(3, len(xy))), 12) * 6.5
    limbs = gaussian_filter1d(rng.normal(size=len(xy)), 2.5) * 1.4 * np.minimum(speed / optics.pace, 1)
    cells = ((xy + 0.028 * drifts[:2].T - optics.grid[:2]) / optics.grid[2]).T[::-1]
    flux, misfit = (map_coordinates(optics.table[:, :, sensor, k], cells, order=1, mode="nearest") for k in (0, 3))
    flux = flux * np.exp(rng.normal(0, 0.1) + 0.12 * drifts[2]) + np.sqrt(misfit) * limbs
    return flux - flux[0]


def _response(taps: np.ndarray) -> np.ndarray:
    """The impulse response of the element and amplifier that these taps undo: two high and two low passes."""
    hertz = np.fft.rfftfreq(_RESPONSE_SAMPLES, 1 / GRID_HZ)
    s, band = 2j * np.pi * hertz[:, None], (hertz > _BAND_HZ[0]) & (hertz < _BAND_HZ[1])
    undone = np.exp(-s * (np.arange(WINDOW)[::-1] + 0.5) / GRID_HZ) @ taps.T * np.exp(s * BEAT_LAGS_S)
    undone = (undone / (1 - CARRIED * np.exp(-s * BEAT_S))).mean(axis=1)[band]

    def passed(logs: np.ndarray) -> np.ndarray:
        spans = s * np.exp(logs[1:])
        return np.exp(logs[0]) * spans[:, :2].prod(axis=1) / (1 + spans).prod(axis=1)

    def misses(logs: np.ndarray) -> np.ndarray:
        return np.abs(passed(logs)[band] * undone - 1)

    start, low, high = np.log([[1, 1.4, 0.4, 0.13, 0.04], [0.01, 0.3, 0.1, 0.02, 0.01], [100, 4, 1.5, 0.4, 0.1]])
    return np.fft.irfft(passed(least_squares(misses, start, bounds=(low, high)).x))
