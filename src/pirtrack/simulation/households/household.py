"""A site, the life in it, and what its on/off sensors report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import repeat

import numpy as np

from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings
from pirtrack.simulation.households import faults, other_sensors, spans
from pirtrack.simulation.households.cast import Cast, Life
from pirtrack.simulation.households.chance import DAY_S, Chance
from pirtrack.simulation.households.layout import Layout
from pirtrack.simulation.households.motion_sensors import Make, MotionSensor, Sight
from pirtrack.site import Sensor, Site

MONDAY = 1_767_571_200.0
"""2026-01-05T00:00:00Z, where a simulation starts."""
MAX_PERSON_DAYS = 20_000


class Household:
    """The same arguments give the same days. Without a `life`, the site's residents and pets live there.

    Further arguments set fields of the sensors' `Make`, such as `flaws`: 0 is none, and 1 is usual for cheap ones.
    """

    def __init__(self, site: Site, days: float, seed: int = 0, life: Life | None = None, **make: float) -> None:
        life = life or Life(1 if site.residents is None else site.residents, site.pets or 0)
        if (size := days * (life.residents + life.pets)) > MAX_PERSON_DAYS:
            raise InputError(f"{size:.0f} days of people and pets are too many; the limit is {MAX_PERSON_DAYS}")
        self.site, self.life, self.seconds = site, life, days * DAY_S
        self._chance = chance = Chance(seed)
        self.layout = Layout(site, chance)
        self.cast = Cast(self.layout, chance, life, self.seconds)
        self._make = Make.random(chance, life.workplace)._replace(**make)
        self.motion_sensors = {
            sensor.id: MotionSensor(sensor, self.layout, chance, self._make)
            for sensor in site.sensors
            if sensor.kind == "binary"
        }
        self.noticed = self._watch()
        """For each person: the times at which a motion sensor notices them, in no order."""
        self.events = self._events()
        """In time order, from MONDAY on. Analog sensors report nothing."""

    @classmethod
    def of(cls, site: Site, days: float, seed: int, residents: int | None) -> Household:
        """As users ask for one: with the site's residents, or with this many."""
        if all(sensor.kind == "analog" for sensor in site.sensors):
            raise InputError(f"site {site.name!r}: has no on/off sensor, and only those are simulated for days")
        return cls(site if residents is None else site.model_copy(update={"residents": residents}), days, seed)

    def readings(self) -> Readings:
        return Readings(events=self.events, until=MONDAY + self.seconds)

    def counts(self, times: np.ndarray, since: Sequence[float] = ()) -> np.ndarray:
        """(time, room): how many people are there, at sorted times.

        With `since`, only as many people count as it has times, residents first, and each from their own time on.
        """
        changes = np.zeros((len(times) + 1, len(self.site.rooms)), np.int32)
        for person, first in zip(self.cast.people, since or repeat(MONDAY), strict=False):
            for edge, change in (("start", 1), ("end", -1)):
                edges = np.maximum(MONDAY + person.legs[edge], first)
                np.add.at(changes, (np.searchsorted(times, edges), person.legs["room"]), change)
        return changes.cumsum(axis=0)[:-1]

    def truth(self) -> Iterator[Frame]:
        """A frame whenever someone changes room, or seat in a measured room. Residents have the lowest numbers."""
        changes: dict[float, dict[int, Person | None]] = defaultdict(dict, {MONDAY: {}})
        for track, journey in enumerate(self.cast.people, 1):
            for start, end, index, x, y in journey.legs[["start", "end", "room", "to_x", "to_y"]].tolist():
                room = self.site.rooms[index]
                x, y = (round(x, 2), round(y, 2)) if room.outline else (None, None)
                changes[round(MONDAY + start, 3)][track] = Person(track, x, y, room.name)
                changes[round(MONDAY + end, 3)][track] = None
        everyone: dict[int, Person | None] = {}
        shown = None
        for time in sorted(time for time in changes if time < round(MONDAY + self.seconds, 3)):
            everyone |= changes[time]
            if (people := tuple(person for _, person in sorted(everyone.items()) if person)) != shown:
                yield Frame(time, shown := people)
        yield Frame(MONDAY + self.seconds, shown or ())

    def _watch(self) -> list[np.ndarray]:
        watchers: dict[int, list[tuple[MotionSensor, Sight]]] = defaultdict(list)
        for sensor in self.motion_sensors.values():
            for sight in sensor.sights:
                watchers[sight.room].append((sensor, sight))
        noticed = []
        for journey in [*self.cast.people, *self.cast.others]:
            times = [np.empty(0)]
            for room in np.unique(journey.legs["room"]).tolist():
                legs = journey.legs[journey.legs["room"] == room]
                movements = journey.movements(legs)
                times += [sensor.watch(sight, legs, movements, journey.warmth) for sensor, sight in watchers[room]]
            noticed.append(MONDAY + np.concatenate(times))
        return noticed[: len(self.cast.people)]

    def _spans(self, sensor: Sensor) -> np.ndarray:
        chance, flaws, end = self._chance, self._make.flaws, self.seconds
        if sensor.kind == "binary":
            on = self.motion_sensors[sensor.id].spans(faults.false_triggers(chance, flaws, end))
            return faults.garbled(on, chance, flaws, end)
        if sensor.kind == "person":
            owner = [other.id for other in self.site.sensors if other.kind == "person"].index(sensor.id)
            if owner < self.life.residents:
                return other_sensors.phone(self.cast.people[owner], chance, flaws, end)
        if sensor.kind == "person" or not self.cast.people:
            return np.empty((0, 2))
        if sensor.kind == "presence":
            return other_sensors.presence(sensor, self.layout, self.cast, chance, flaws, end)
        if sensor.kind == "activity":
            return other_sensors.activity(sensor, self.layout, self.cast, chance, end)
        return other_sensors.contact(sensor, self.layout, self.cast, chance, flaws)

    def _events(self) -> list[Event]:
        chance, flaws, events = self._chance, self._make.flaws, []
        restarts = faults.outages(chance, chance.scale(0.05, 0.6) * (flaws > 0), 30, self.seconds)
        for sensor in (sensor for sensor in self.site.sensors if sensor.kind != "analog"):
            on = self._spans(sensor).ravel()
            down = spans.joined(restarts, faults.outages(chance, 0.03 * flaws, 2400, self.seconds)).ravel()
            times = np.unique(np.r_[0.0, on, down].clip(0))
            times = times[times < self.seconds]
            is_on, is_down = (np.searchsorted(edges, times, "right") % 2 for edges in (on, down))
            states = np.where(is_down, 2, is_on)
            news = np.diff(states, prepend=-1) != 0
            stamps = np.round(MONDAY + times[news], 3).tolist()
            meanings = map((False, True, None).__getitem__, states[news].tolist())
            events += [Event(time, sensor.id, state) for time, state in zip(stamps, meanings, strict=True)]
        return sorted(events, key=lambda event: event.time)
