"""Adds up frames and sensor conditions as they pass, in memory that does not grow with their number."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from operator import itemgetter

from pirtrack.formats.tracks import changed_rooms
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.reporting.calendar import Calendar, Slot
from pirtrack.signal.health import Condition
from pirtrack.site import Site

WEEK_HOURS = 7 * 24


@dataclass(slots=True)
class PlaceTally:
    """Of a room, a zone, a floor or the site. Totals are in seconds, and weeks have an entry for each hour."""

    count: int = 0
    probability: float = 0.0
    since: float = 0.0
    """In watched seconds."""
    occupied_in_slot: float = 0.0
    occupied: float = 0.0
    occupied_at_work: float = 0.0
    week: list[float] = field(default_factory=lambda: [0.0] * WEEK_HOURS)
    at_count: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))

    def change(self, watched: float, count: int, probability: float) -> None:
        self.occupied_in_slot += self.probability * (watched - self.since)
        self.at_count[self.count] += watched - self.since
        self.since, self.count, self.probability = watched, count, probability

    @property
    def person_seconds(self) -> float:
        return sum(count * seconds for count, seconds in self.at_count.items())


class Tally:
    """Only the time from `start` to `end` counts, and only while frames have rooms: that time is called watched."""

    def __init__(self, site: Site, calendar: Calendar | None, start: float, end: float = math.inf) -> None:
        self.site, self.calendar, self.start, self._end = site, calendar, start, end
        self.time = start
        self.rooms = {room.name: PlaceTally() for room in site.rooms}
        self.zones = {zone.name: PlaceTally() for zone in site.zones if zone.use != "ignore"}
        self.floors = {room.floor: PlaceTally() for room in site.rooms if room.floor}
        self.whole = PlaceTally()
        self.watched = self.watched_at_work = 0.0
        self.watched_week = [0.0] * WEEK_HOURS
        self.people_week = [0.0] * WEEK_HOURS
        """Person-seconds in the whole site."""
        self.people_by_day = defaultdict[date, float](float)
        self.conditions = {sensor.id: defaultdict[Condition, float](float) for sensor in site.sensors}
        self._condition: dict[str, tuple[Condition, float]] = {}
        self._states: Sequence[RoomState] = ()
        self._people: Sequence[Person] = ()
        self._slot = calendar.slot(start) if calendar else None
        self._watched_before_slot = self._people_before_slot = 0.0
        self._groups = [
            (self.whole, [*self.rooms.values()]),
            *((own, [self.rooms[r.name] for r in site.rooms if r.floor == name]) for name, own in self.floors.items()),
        ]
        self._groups_of = {
            room.name: (0, 1 + [*self.floors].index(room.floor)) if room.floor else (0,) for room in site.rooms
        }

    def follow(self, frames: Iterable[Frame], conditions: Iterable[tuple[float, str, Condition]]) -> None:
        """Each is in order of time."""
        items: Iterable[Frame | tuple[float, str, Condition]] = heapq.merge(conditions, frames, key=itemgetter(0))
        for item in items:
            self.take(item) if isinstance(item, Frame) else self.note(*item)

    def take(self, frame: Frame) -> None:
        self._advance(frame.time)
        if frame.rooms is not self._states:
            self._take_rooms(frame.rooms)
        if self.zones and frame.people != self._people:
            counts, self._people = Counter(person.zone for person in frame.people), frame.people
            for name, zone in self.zones.items():
                if zone.count != counts[name]:
                    zone.change(self.watched, counts[name], float(counts[name] > 0))

    def note(self, time: float, sensor: str, condition: Condition) -> None:
        """A sensor's condition from this time on."""
        self._advance(time)
        if sensor in self.conditions:
            if sensor in self._condition:
                before, since = self._condition[sensor]
                self.conditions[sensor][before] += self.watched - since
            self._condition[sensor] = condition, self.watched

    def close(self, time: float) -> None:
        self._advance(time)
        self._end_slot(self._slot)
        for sensor, (condition, _) in [*self._condition.items()]:
            self.note(time, sensor, condition)

    def _take_rooms(self, states: Sequence[RoomState]) -> None:
        steps: dict[int, int] = {}
        for state in changed_rooms(self._states, states):
            if room := self.rooms.get(state.room):
                for group in self._groups_of[state.room]:
                    steps[group] = steps.get(group, 0) + state.count - room.count
                room.change(self.watched, state.count, state.probability)
        for group, step in steps.items():
            own, rooms = self._groups[group]
            count = own.count + step
            own.change(self.watched, count, 1.0 if count else max(room.probability for room in rooms))
        self._states = states

    def _advance(self, time: float) -> None:
        time = min(time, self._end)
        while self.calendar and self._slot and self._slot.end <= time:
            self._pass(self._slot.end)
            self._end_slot(self._slot)
            self._slot = self.calendar.slot(self.time)
        self._pass(time)

    def _pass(self, time: float) -> None:
        if time > self.time:
            self.watched += time - self.time if self._states else 0.0
            self.time = time

    def _end_slot(self, slot: Slot | None) -> None:
        if not (watched := self.watched - self._watched_before_slot):
            return
        hour, working = (24 * slot.day.weekday() + slot.hour, slot.working) if slot else (0, False)
        for place in (*self.rooms.values(), *self.zones.values(), *self.floors.values(), self.whole):
            place.change(self.watched, place.count, place.probability)
            seconds, place.occupied_in_slot = place.occupied_in_slot, 0.0
            place.occupied += seconds
            place.occupied_at_work += seconds * working
            place.week[hour] += seconds
        people = self.whole.person_seconds - self._people_before_slot
        self.watched_at_work += watched * working
        self.watched_week[hour] += watched
        self.people_week[hour] += people
        if slot:
            self.people_by_day[slot.day] += people
        self._watched_before_slot, self._people_before_slot = self.watched, self._people_before_slot + people
