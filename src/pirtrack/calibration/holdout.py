"""Trying a calibration on the part of its walk that was held out, with one walker or with several made from it."""

from __future__ import annotations

import numpy as np

from pirtrack.calibration.flux_fit import Stretch
from pirtrack.calibration.model.calibrated import CalibratedRoom
from pirtrack.calibration.model.optics import BEAT_S, Optics, unclip
from pirtrack.evaluation.scores import score
from pirtrack.frames import Frame, Person
from pirtrack.readings import Readings, Signal
from pirtrack.signal.resampling import GRID_HZ, STEP_S
from pirtrack.site import Site
from pirtrack.tracking.perception.room import AnalogRoom

_SETTLING_S = 3.0
_OVERLAYS = 2
MOST_PEOPLE = 3


class Holdout:
    """Signals add until they clip, so the walk laid over a later part of itself is a walk of two."""

    def __init__(self, site: Site, room: str, walk: Stretch, optics: Optics) -> None:
        """`optics` gives the rails and the wiring, with which walks are added."""
        self._site, self._room, self._rails, self._wiring = site, room, optics.rails, optics.wiring
        known = walk.usable.any(axis=1)
        swings, levels, _, path = walk.rewired(optics.wiring)
        middle = np.broadcast_to(self._rails[:, 0], levels[known].shape)
        self._swings = unclip(swings[known], levels[known], self._rails)[0]
        self._levels = unclip((levels[known] - middle)[..., None], middle, self._rails)[0]
        self._path = path[known.repeat(2)]

    def errors(self, optics: Optics | None) -> np.ndarray:
        """The mean distance from the rough positions, for one person up to MOST_PEOPLE."""
        return np.array([self._error(people, optics) for people in range(1, MOST_PEOPLE + 1)])

    def _error(self, people: int, optics: Optics | None) -> float:
        errors = []
        for repeat in range(1, _OVERLAYS + 1 if people > 1 else 2):
            shifts = [person * repeat * len(self._swings) // (people * _OVERLAYS + 1) for person in range(people)]
            readings = self._readings(sum(np.roll(self._swings, shift, axis=0) for shift in shifts) + self._levels)
            paths = np.stack([np.roll(self._path, 2 * shift, axis=0) for shift in shifts], axis=1)
            truth = [  # the first beat is half a beat before the first sample
                Frame(
                    (beat - 0.5) * BEAT_S, tuple(Person(track, x, y, self._room) for track, (x, y) in enumerate(places))
                )
                for beat, places in enumerate(paths.tolist())
            ]
            where = self._site, self._room, people
            found = (CalibratedRoom(*where, optics) if optics else AnalogRoom(*where)).update(readings, readings.end)
            errors.append(score([f for f in truth if _SETTLING_S < f.time < found[-1].time], found).mean_error)
        return float(np.mean(errors))

    def _readings(self, unclipped: np.ndarray) -> Readings:
        middle, half, knee = self._rails.T[..., None]
        shares = (middle + half * np.clip(np.tanh(knee * unclipped) / knee, -1, 1)) / 2
        times = np.arange(0.5 / GRID_HZ, len(shares) * STEP_S, 1 / GRID_HZ)
        sensors = [self._site.analog_rooms[self._room][channel] for channel in self._wiring]
        return Readings({s.id: Signal(times, s.full_scale * shares[:, k].ravel()) for k, s in enumerate(sensors)})
