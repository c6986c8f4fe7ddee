"""The Occupy stage of a whole site: one monitor of its sensors, a filter for each section, and one decision."""

from __future__ import annotations

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from pirtrack.readings import Event
from pirtrack.signal.switches import Cue, Switch, SwitchMonitor
from pirtrack.site import Site
from pirtrack.tracking.occupancy.decision import Correction, Decision, Step, steps
from pirtrack.tracking.occupancy.evidence import Evidence
from pirtrack.tracking.occupancy.filter import Filter
from pirtrack.tracking.occupancy.graph import sections

BRIEF_S = 300.0
"""After a shorter downtime, people are taken to be where they were."""


class Occupancy:
    """In the `counted` rooms, analog sensors say how many they see."""

    def __init__(self, site: Site, people: int | None, counted: Collection[str]) -> None:
        parts = sections(site if people is None else site.model_copy(update={"residents": people}), counted)
        self._filters, self.decision = [Filter(part) for part in parts], Decision(site, parts, people)
        self._sensors = [sensor for sensor in site.sensors if sensor.kind != "analog"]
        self.monitor = SwitchMonitor(Switch(sensor.id, sensor.kind, sensor.hold) for sensor in self._sensors)
        self._listeners: dict[str, list[Evidence]] = defaultdict(list)
        for each in self._filters:
            for sensor in each.section.wires:
                self._listeners[sensor].append(each.evidence)
        self._place = {room: (number, k) for number, part in enumerate(parts) for room, k in part.index.items()}
        self._forgetful: list[Filter] = []
        self._is_fixed = people is not None

    def begin(self, time: float, saved_at: float | None, counts: Mapping[str, int]) -> None:
        """A restored filter that has lost its memory is told the `counts` that were saved, as of that time."""
        down_s = 0.0 if saved_at is None else time - saved_at
        self.monitor.resume(time)
        self.decision.counts = [counts.get(room, 0) for room in self._place]
        for each in self._filters:
            each.evidence.shift(min(down_s, 0))
            if each in self._forgetful:
                then = time - max(down_s, 1)
                each.evidence.resume(then, 0)
                for room, index in each.section.index.items():
                    each.evidence.correct(then, index, counts.get(room, 0))
                each.evidence.correct(then, None, sum(counts.get(room, 0) for room in each.section.index))
                list(each.beliefs(math.nextafter(then, math.inf)))
            if saved_at is not None and down_s < BRIEF_S:
                each.evidence.reconnect(time)
            else:
                each.evidence.resume(time, down_s)
            if each in self._forgetful and down_s < BRIEF_S and not self._is_fixed:
                for room in each.section.index:
                    self.correct(time, room, counts.get(room, 0))
        self._forgetful = []

    def take(self, events: Iterable[Event], until: float) -> list[tuple[float, str]]:
        """Returns the firings that are heeded."""
        firings, monitor = [], self.monitor
        for time, switch, cue in monitor.cues(events, until):
            for evidence in (listeners := self._listeners[switch.sensor]):
                evidence.take(time, switch, cue, monitor.hold(switch))
            if cue is Cue.ON and listeners:
                firings.append((time, switch.sensor))
        return firings

    def count(self, time: float, room: str, count: int) -> None:
        section, index = self._place[room]
        self._filters[section].evidence.count(time, index, count)

    def steps(self, until: float) -> Iterator[Step]:
        """In time order, for the decision to take."""
        return heapq.merge(*(steps(number, each.beliefs(until)) for number, each in enumerate(self._filters)))

    def correct(self, time: float, room: str | None, count: int) -> None:
        """A room's count leaves the others as they are. The site's is shared out by what each section has."""
        decision, totals = self.decision, {}
        if room is None or self._is_fixed:  # or several corrections could add up to more than there are
            decision.corrections.clear()
        if room is not None:
            section, index = self._place[room]
            self._filters[section].evidence.correct(time, index, count)
            decision.corrections[(span := decision.spans[section])[index]] = Correction(time, count)
            decision.counts[span[index]] = count
            totals[section] = sum(decision.counts[k] for k in span)
        else:
            weights = [sum(decision.counts[k] + 1e-3 for k in span) for span in decision.spans]
            for section, weight in enumerate(weights):
                totals[section] = round((count - sum(totals.values())) * weight / sum(weights[section:]))
        for section, total in () if self._is_fixed else totals.items():
            self._filters[section].evidence.correct(time, None, total)
            decision.corrections[~section] = Correction(time, total)

    def state(self) -> dict[str, Any]:
        return {
            "sensors": {sensor.identity: self.monitor.state_of(sensor.id) for sensor in self._sensors},
            "sections": [each.state() for each in self._filters if each not in self._forgetful],
        }

    def restore(self, state: dict[str, Any]) -> None:
        for sensor in self._sensors:
            if sensor.identity in state["sensors"]:
                self.monitor.restore(sensor.id, state["sensors"][sensor.identity])
        self._forgetful = [each for each in self._filters if not each.restore(state["sections"])]
