"""Readings in, frames out."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from pirtrack.errors import InputError
from pirtrack.formats.intake import Intake
from pirtrack.frames import Frame, RoomState
from pirtrack.readings import Readings
from pirtrack.signal.conditioning import Conditioner
from pirtrack.signal.health import Health
from pirtrack.site import MAX_PEOPLE, Site, suggestion
from pirtrack.tracking.association.naming import Namer
from pirtrack.tracking.estimator import Model, RoomEstimator
from pirtrack.tracking.migration import from_version_1
from pirtrack.tracking.zones import Zoning

STATE_VERSION = 2


class Tracker:
    """Follows everyone in a site. However the readings are cut into chunks, the frames are the same.

    With `people`, every frame has exactly that many tracks; without, the number is found. A `model` from
    `pirtrack fit` takes over the analog rooms that it knows. A `namer` puts names on the tracks.
    """

    def __init__(
        self, site: Site, people: int | None = None, model: Model | None = None, namer: Namer | None = None
    ) -> None:
        if people is not None:
            _check_count(people)
        self.site = site
        self.namer = namer or (Namer(site) if any(sensor.kind == "person" for sensor in site.sensors) else None)
        self._people = people
        self._intake = Intake(site)
        self._time = -math.inf
        self._finished = False
        self._zoning = Zoning(site.zones)
        one_analog_room = len(site.rooms) == 1 and {sensor.kind for sensor in site.sensors} == {"analog"}
        self._rooms = _room_estimators(site, people if one_analog_room else None, model)
        self._bystanders = _bystanders(site, self._rooms)
        self._home = None
        if not one_analog_room:
            from pirtrack.tracking.home import Home

            self._home = Home(site, people, self._rooms)

    def update(self, readings: Readings) -> list[Frame]:
        """Take the next stretch of readings, and return the frames that are now final."""
        if self._finished:
            raise RuntimeError("this tracker has finished; make a new one")
        readings = self._intake.take(readings)
        if (start := readings.start) < self._time:
            raise InputError(f"readings go back in time, from {self._time:.3f} s to {start:.3f} s")
        self._time = max(self._time, readings.end)
        for conditioner in self._bystanders:
            deque(conditioner.update(readings.signals, self._time), maxlen=0)
        if self._home:
            return self._described(readings, self._home.update(readings, self._time))
        ((name, room),) = self._rooms.items()
        return self._described(readings, [_with_room(frame, name) for frame in room.update(readings, self._time)])

    def _described(self, readings: Readings, frames: list[Frame]) -> list[Frame]:
        frames = self._zoning.apply(frames)
        return self.namer.update(readings, frames) if self.namer else frames

    def finish(self) -> list[Frame]:
        """The stream has ended: return the frames that waited for more readings at its last time."""
        if self._finished or self._time == -math.inf:
            return []
        frames = self.update(Readings(until=math.nextafter(self._time, math.inf)))
        self._finished = True
        if self._home:
            frames += self._described(Readings(), self._home.update(Readings(), self._time, finishing=True))
        return frames

    def track(self, stream: Iterable[Readings]) -> Iterator[Frame]:
        """Every frame of a whole stream."""
        for readings in stream:
            yield from self.update(readings)
        yield from self.finish()

    def correct(self, room: str | None, count: int) -> None:
        """A user says how many people are in a room now or, with None, in the whole site."""
        _check_count(count)
        if room is not None and room not in self.site.room_named:
            raise InputError(f"there is no room {room!r}{suggestion(room, self.site.room_named)}")
        if self._people is not None and (count > self._people or (count < self._people and self._is_whole(room))):
            raise InputError(f"the number of people is fixed at {self._people}")
        if self._home:
            self._home.correct(room, count)
        else:
            (estimator,) = self._rooms.values()
            estimator.correct(count)

    def health(self) -> dict[str, Health]:
        """How each sensor is doing, in the order of the site file."""
        found = self._home.health() if self._home else {}
        parts: list[RoomEstimator | Conditioner] = [*self._rooms.values(), *self._bystanders]
        for part in parts:
            found |= part.health()
        return {sensor.id: found.get(sensor.id, Health()) for sensor in self.site.sensors}

    def state(self) -> dict[str, Any]:
        """What a restart should not lose, fit for JSON."""
        return {
            "version": STATE_VERSION,
            "rooms": {self.site.room_named[name].identity: room.state() for name, room in self._rooms.items()},
            "home": self._home.state() if self._home else None,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a saved state before the first update. What the site no longer has is left out."""
        version = state.get("version") if isinstance(state, dict) else None
        if version not in (1, STATE_VERSION):
            raise InputError(f"the tracker's state has version {version}, and this release reads up to {STATE_VERSION}")
        try:
            state = from_version_1(state, self.site) if version == 1 else state
            for name, room in self._rooms.items():
                if saved := state["rooms"].get(self.site.room_named[name].identity):
                    room.restore(saved)
            if self._home and state["home"]:
                self._home.restore(state["home"])
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the tracker's state is damaged: {error!r}") from None

    def _is_whole(self, room: str | None) -> bool:
        return room is None or len(self.site.rooms) == 1


def _with_room(frame: Frame, room: str) -> Frame:
    """A method that gives no probabilities is taken at its word."""
    count = len(frame.people)
    return frame if frame.rooms else frame._replace(rooms=(RoomState(room, count, float(count > 0), count > 0),))


def _check_count(count: int) -> None:
    if not 0 <= count <= MAX_PEOPLE:
        raise InputError(f"the number of people must be from 0 to {MAX_PEOPLE}, not {count}")


def _bystanders(site: Site, tracked: Collection[str]) -> list[Conditioner]:
    """Analog sensors that only recognise walkers are still watched for their health."""
    return [Conditioner({s.id: s.full_scale}) for s in site.sensors if s.kind == "analog" and s.room not in tracked]


def _room_estimators(site: Site, people: int | None, model: Model | None) -> dict[str, RoomEstimator]:
    known = model.estimators(site, people) if model else {}
    if site.analog_rooms.keys() <= known.keys():
        return known
    from pirtrack.tracking.perception.room import AnalogRoom

    return {room: known[room] if room in known else AnalogRoom(site, room, people) for room in site.analog_rooms}
