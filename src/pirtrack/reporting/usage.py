"""The figures of a report, for each place."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from pirtrack.reporting.tally import PlaceTally, Tally
from pirtrack.signal.health import Condition
from pirtrack.site import Room

PEAK_S = 60.0
"""A count is a peak once it has been reached for this long in all, so that a passing miscount is none."""
HARDLY_USED = 0.1
"""Occupied time, as a share of the working hours."""
TRUSTED_ENOUGH = 0.8
"""With sensors less reliable than this, a room may only seem empty."""
_NOT_FOR_STAYING = ("pass", "store", "wash")


class Usage(NamedTuple):
    """Shares are from 0 to 1. What cannot be told is None."""

    name: str
    occupied_hours: float
    working_hours_share: float | None
    person_hours: float
    typical_count: int
    """The median while anyone is there."""
    peak_count: int
    capacity: int | None
    hours_over_capacity: float | None
    trusted_share: float | None
    hardly_used: bool
    week: list[float | None]
    """The share of each hour of the week, from Monday at midnight, in which it was occupied."""


class SensorTrust(NamedTuple):
    sensor: str
    room: str
    share: float
    fault: Condition
    """Its usual condition when it was not working."""


class Report:
    def __init__(self, tally: Tally) -> None:
        self.tally, self.site = tally, tally.site
        self.sensors = [
            _trust(sensor.id, sensor.room, seconds)
            for sensor in self.site.sensors
            if sum((seconds := tally.conditions[sensor.id]).values()) and sensor.kind != "person"
        ]
        self._trust: dict[str, list[float]] = {}
        for sensor in self.sensors:
            self._trust.setdefault(sensor.room, []).append(sensor.share)
        self._sensed = {sensor.room for sensor in self.site.sensors if sensor.sees_motion}
        rooms = self.site.rooms
        self.rooms = [self._usage(room.name, tally.rooms[room.name], [room], room.capacity) for room in rooms]
        self.floors = [
            self._together(name, own, [room for room in rooms if room.floor == name])
            for name, own in tally.floors.items()
        ]
        self.zones = [
            self._usage(zone.name, own, [r for r in rooms if r.shape and r.shape.contains(zone.shape.centroid)], None)
            for zone in self.site.zones
            if (own := tally.zones.get(zone.name))
        ]
        self.whole = self._together(self.site.name, tally.whole, rooms)

    def _together(self, name: str, own: PlaceTally, rooms: Sequence[Room]) -> Usage:
        """It has a capacity if each of its rooms that people stay in has one."""
        known = all(room.capacity or room.use in _NOT_FOR_STAYING for room in rooms)
        return self._usage(name, own, rooms, (known and sum(room.capacity or 0 for room in rooms)) or None)

    def _usage(self, name: str, own: PlaceTally, rooms: Sequence[Room], capacity: int | None) -> Usage:
        tally = self.tally
        counts = sorted((count for count, seconds in own.at_count.items() if count and seconds), reverse=True)
        at_least = dict(zip(counts, accumulate(own.at_count[count] for count in counts), strict=True))
        anyone = max(at_least.values(), default=0.0)
        shares = [share for room in rooms for share in self._trust.get(room.name, ())]
        trusted = fmean(shares) if shares else None
        could_be_seen = any(room.name in self._sensed and room.use not in _NOT_FOR_STAYING for room in rooms)
        return Usage(
            name,
            own.occupied / 3600,
            own.occupied_at_work / tally.watched_at_work if tally.watched_at_work else None,
            own.person_seconds / 3600,
            next((count for count in counts if at_least[count] > anyone / 2), 0),
            next((count for count in counts if at_least[count] >= min(PEAK_S, anyone / 2)), 0),
            capacity,
            sum(own.at_count[count] for count in counts if count > capacity) / 3600 if capacity else None,
            trusted,
            could_be_seen
            and (trusted is None or trusted >= TRUSTED_ENOUGH)
            and own.occupied < HARDLY_USED * tally.watched_at_work,
            [
                seconds / watched if watched else None
                for seconds, watched in zip(own.week, tally.watched_week, strict=True)
            ],
        )


def _trust(sensor: str, room: str, seconds: Mapping[Condition, float]) -> SensorTrust:
    faults = {condition: own for condition, own in seconds.items() if condition != Condition.OK}
    usual = max(faults, key=faults.__getitem__, default=Condition.OK)
    return SensorTrust(sensor, room, 1 - sum(faults.values()) / sum(seconds.values()), usual)
