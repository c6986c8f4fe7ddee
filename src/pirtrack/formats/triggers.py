"""Some motion sensors report only that they fired, and never that it is over."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from pirtrack.readings import Event, Readings

PULSE_S = 2.0
OPENING_EVENTS = 30
ONS_IN_A_ROW = 10
"""Real logs lose an off now and then, and several in a row."""


def with_triggers_ended(stream: Iterable[Readings], kinds: Mapping[str, str | None] | None) -> Iterator[Readings]:
    """Each trigger becomes an on, and an off `PULSE_S` after it or after the last of those that follow so closely.

    A motion sensor's events are triggers from its tenth on in a row, for as long as it has never said off. In a
    recording that opens with repeats and no off at all, that holds for every sensor from its first.
    """
    triggers = _Triggers({sensor for sensor, kind in (kinds or {}).items() if kind not in ("binary", None)})
    for readings in stream:
        if triggers.ends or not triggers.ordinary.issuperset(map(attrgetter("sensor"), readings.events)):
            readings = replace(readings, events=triggers.ended(readings.events, readings.end), until=readings.end)
        yield readings
    if last := triggers.ended((), math.inf):
        yield Readings(events=last)


class _Triggers:
    def __init__(self, ordinary: set[str]) -> None:
        self.ordinary = ordinary
        self.ends: dict[str, float] = {}
        """When each pulse that is going on will end."""
        self._ons = Counter[str]()
        self._all: bool | None = None

    def ended(self, events: Sequence[Event], until: float) -> list[Event]:
        if self._all is None:
            opening = [event[1:] for event in events if event.sensor not in self.ordinary][:OPENING_EVENTS]
            self._all = all(on for _, on in opening) and len({*opening}) < len(opening)
        given: list[Event] = []
        for event in events:
            if event.sensor in self.ordinary:
                given.append(event)
            else:
                given += self._taken(event)
        for sensor in [sensor for sensor, end in self.ends.items() if end < until]:
            given.append(Event(self.ends.pop(sensor), sensor, False))
        return sorted(given, key=attrgetter("time"))

    def _taken(self, event: Event) -> list[Event]:
        time, sensor, on = event
        end = self.ends.pop(sensor, math.inf)
        if on:
            self._ons[sensor] += 1
            if self._all or self._ons[sensor] >= ONS_IN_A_ROW:
                self.ends[sensor] = time + PULSE_S
            if time <= end < math.inf:
                return []
            if self._ons[sensor] == ONS_IN_A_ROW and not self._all:
                return [Event(time, sensor, False), event]  # it was left on, and earlier times have been passed on
        elif on is False:
            self.ordinary.add(sensor)
        elif self._ons[sensor] < ONS_IN_A_ROW:
            self._ons[sensor] = 0
        return [Event(end, sensor, False), event] if end < time else [event]
