"""PIRILS as a model for the Tracker: one frame for each record, with people at the centres of cells.

"Multi-Target PIR Indoor Localization and Tracking System with Artificial Intelligence", Sensors 22(23), 9450, 2022.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile, layout_of, sensors_of
from pirtrack.frames import Frame, Person
from pirtrack.papers.pirils.classifier import NO_TARGET, Classifier
from pirtrack.papers.pirils.features import WINDOW
from pirtrack.papers.pirils.records import Segmenter
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.health import Health
from pirtrack.site import Site
from pirtrack.tracking.estimator import RoomEstimator

METHOD = "pirils"


def to_model_file(site: Site, classifiers: Mapping[str, Classifier], window: int = WINDOW) -> ModelFile:
    rooms, arrays = {}, dict[str, np.ndarray]()
    for room, classifier in classifiers.items():
        identity = site.room_named[room].identity
        rooms[identity] = [sensor.identity for sensor in site.analog_rooms[room]]
        arrays |= classifier.arrays(f"{identity}/")
    return ModelFile(METHOD, layout_of(site, classifiers), {"window": window, "rooms": rooms}, arrays)


class PirilsModel:
    def __init__(self, model_file: ModelFile) -> None:
        self._file = model_file
        try:
            self._window: int = model_file.settings["window"]
            self._sensors: dict[str, list[str]] = model_file.settings["rooms"]
            self._classifiers = {room: Classifier.from_arrays(model_file.arrays, f"{room}/") for room in self._sensors}
        except KeyError as error:
            raise InputError(f"the PIRILS model is damaged: it lacks {error}") from None

    def estimators(self, site: Site, people: int | None) -> dict[str, RoomEstimator]:
        self._file.check_site(site)
        found: dict[str, RoomEstimator] = {}
        for identity, classifier in self._classifiers.items():
            sensors = sensors_of(site, self._sensors[identity])
            room, segmenter = sensors[0].room, Segmenter([sensor.id for sensor in sensors], self._window)
            found[room] = PirilsRoom(site, room, segmenter, classifier, people)
        return found


class PirilsRoom:
    def __init__(self, site: Site, room: str, segmenter: Segmenter, classifier: Classifier, people: int | None) -> None:
        known = np.unique(classifier.counts).tolist()
        if people is not None and people not in known:
            counts = " or ".join(map(str, known))
            raise InputError(f"this PIRILS model was fitted to groups of {counts}, and cannot place {people}")
        self.settled = -math.inf
        self._room, self._segmenter, self._classifier, self._people = room, segmenter, classifier, people
        self._tracks: dict[int, list[float]] = {}
        self._last_track = 0
        self._next_count = people
        # Only to report on the sensors: the published method does not discount a faulty one.
        self._conditioner = Conditioner({sensor.id: sensor.full_scale for sensor in site.analog_rooms[room]})

    def update(self, readings: Readings, until: float) -> list[Frame]:
        self.settled = until
        deque(self._conditioner.update(readings.signals, until), maxlen=0)
        return [self._frame(*record) for record in self._segmenter.update(readings, until)]

    def _frame(self, time: float, samples: np.ndarray) -> Frame:
        (cells,) = self._classifier.cells(samples[None], self._next_count)
        self._next_count = self._people
        self._link(self._classifier.centres[cells[cells != NO_TARGET]])
        return Frame(time, tuple(Person(track, x, y, self._room) for track, (x, y) in sorted(self._tracks.items())))

    def _link(self, places: np.ndarray) -> None:
        """The order of a class's cells means nothing, so tracks go where they have least far to move."""
        tracks, before = list(self._tracks), np.reshape(list(self._tracks.values()), (-1, 2))
        new, old = linear_sum_assignment(np.square(places[:, None] - before).sum(axis=2))
        self._tracks = {tracks[j]: places[i].tolist() for i, j in zip(new, old, strict=True)}
        for place in np.delete(places, new, axis=0):
            self._last_track += 1
            self._tracks[self._last_track] = place.tolist()

    def correct(self, count: int) -> None:
        """Each record is judged afresh, so this holds for the next one only, and only for a count that was fitted."""
        if count in self._classifier.counts:
            self._next_count = count

    def health(self) -> dict[str, Health]:
        return self._conditioner.health()

    def state(self) -> dict[str, Any]:
        """Nothing: the next record gives the whole answer again."""
        return {}

    def restore(self, state: dict[str, Any]) -> None:
        """There is nothing to take up."""
