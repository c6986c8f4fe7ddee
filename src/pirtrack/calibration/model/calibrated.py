"""The model that a calibration walk gives."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from pirtrack.calibration.model.matching import Matcher
from pirtrack.calibration.model.optics import Optics
from pirtrack.calibration.model.specialist import Specialist
from pirtrack.errors import InputError
from pirtrack.formats.model_file import ModelFile, layout_of, sensors_of
from pirtrack.site import Site
from pirtrack.tracking.estimator import RoomEstimator
from pirtrack.tracking.perception.network import Belief
from pirtrack.tracking.perception.room import AnalogRoom

METHOD = "waveforms"
_NUMBERS = ("grain", "pace", "most_matched")
_ARRAYS = tuple(key for key in Optics._fields if key not in _NUMBERS)


def to_model_file(site: Site, optics: Mapping[str, Optics]) -> ModelFile:
    rooms: list[dict[str, Any]] = [{"sensors": [s.identity for s in site.analog_rooms[room]]} for room in optics]
    arrays: dict[str, Any] = {}
    for number, (room, each) in enumerate(zip(rooms, optics.values(), strict=True)):
        room |= {key: getattr(each, key) for key in _NUMBERS}
        arrays |= {f"{number}.{key}": getattr(each, key) for key in _ARRAYS}
    return ModelFile(METHOD, layout_of(site, optics), {"rooms": rooms}, arrays)


class CalibratedRoom(AnalogRoom):
    """The room's own network, and matching the waveforms, sharpen the shipped network's belief."""

    def __init__(self, site: Site, room: str, people: int | None, optics: Optics) -> None:
        super().__init__(site, room, people, optics.wiring)
        self._specialist = Specialist(optics.specialist) if optics.specialist.size else None
        self._matcher = Matcher(self._layout, optics)

    def _sharpen(self, belief: Belief, count: int, *signals: np.ndarray) -> Belief:
        if self._specialist and count:
            belief = self._specialist.sharpen(belief, self._network.windows)
        return self._matcher.sharpen(belief, count, *signals)


class CalibratedModel:
    def __init__(self, file: ModelFile) -> None:
        self._file = file

    def estimators(self, site: Site, people: int | None) -> dict[str, RoomEstimator]:
        self._file.check_site(site)
        found: dict[str, RoomEstimator] = {}
        for number, room in enumerate(self._file.settings["rooms"]):
            try:
                arrays: dict[str, Any] = {key: self._file.arrays[f"{number}.{key}"] for key in _ARRAYS}
                optics = Optics(**arrays, **{key: room[key] for key in _NUMBERS})
            except KeyError as error:
                raise InputError(f"the model is damaged: it lacks {error}") from None
            sensors = sensors_of(site, room["sensors"])
            as_fitted = Site(room=site.rooms, door=site.doors, zone=site.zones, sensor=sensors)
            found[sensors[0].room] = CalibratedRoom(as_fitted, sensors[0].room, people, optics)
        return found
