"""An analog room as one of a home's sensors: it says how many it sees, and when someone walks."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings
from pirtrack.site import Sensor, Site
from pirtrack.tracking.estimator import RoomEstimator
from pirtrack.tracking.occupancy.graph import ANALOG_HOLD_S

STRIDE_M = 0.4
"""A track that has gone this far has moved."""


class Sight(NamedTuple):
    time: float
    room: str
    people: list[tuple[Person, float]]
    """Each with the time at which they last moved."""


class AnalogFeed:
    def __init__(self, site: Site, room: str, estimator: RoomEstimator) -> None:
        own = site.analog_rooms[room][0]
        self.room, self.estimator = room, estimator
        self.sensor = Sensor(id=own.id, uid=own.uid, kind="binary", room=room, hold=ANALOG_HOLD_S)
        """Stands for the room's movement, under an id that no on/off sensor has."""
        self.count = 0
        self._anchors: dict[int, tuple[tuple[float, float], float]] = {}
        self._is_first = True  # whom a restart brings back has not moved
        self._off_at: float | None = None

    def update(self, readings: Readings, until: float) -> Iterator[Sight | Event]:
        for frame in self.estimator.update(readings, until):
            yield from self._go_off(frame.time)
            if self._has_moved(frame):
                if self._off_at is None:
                    yield Event(frame.time, self.sensor.id, True)
                self._off_at = frame.time + ANALOG_HOLD_S
            self.count = len(frame.people)
            yield Sight(frame.time, self.room, [(person, self._anchors[person.track][1]) for person in frame.people])
        yield from self._go_off(self.estimator.settled)

    def _go_off(self, before: float) -> Iterator[Event]:
        if self._off_at is not None and self._off_at < before:
            yield Event(self._off_at, self.sensor.id, False)
            self._off_at = None

    def _has_moved(self, frame: Frame) -> bool:
        before, self._anchors = self._anchors, {}
        for person in frame.people:
            xy = person.x or 0.0, person.y or 0.0
            anchor = before.get(person.track)
            self._anchors[person.track] = anchor if anchor and math.dist(anchor[0], xy) < STRIDE_M else (xy, frame.time)
        was_first, self._is_first = self._is_first, False
        return not was_first and any(moved == frame.time for _, moved in self._anchors.values())
