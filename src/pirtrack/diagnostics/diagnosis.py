"""How the sensors of a recording fared, judged by the same code as in tracking."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from pirtrack.diagnostics.excerpts import Excerpts
from pirtrack.diagnostics.quality import Quality
from pirtrack.errors import InputWarning
from pirtrack.formats.sensor_names import kind_of
from pirtrack.plotting.canvas import thinning_step
from pirtrack.readings import Event, Readings, Signal
from pirtrack.signal.conditioning import DEFAULT_FULL_SCALE, Conditioner
from pirtrack.signal.health import Condition, Health
from pirtrack.signal.switches import Switch, SwitchMonitor
from pirtrack.site import MAX_ANALOG_SENSORS_PER_ROOM, Site

GAP_S = 1.0
TRACE_POINTS = 4000
CLOSE_WATCH_S = 3600
"""Analog health is asked every second for this long, and then every ten."""


@dataclass
class Findings:
    """What is known of one sensor."""

    kind: str
    changes: list[tuple[float, Condition]] = field(default_factory=list)
    trace: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    """Rows of (time, lowest, highest, last), thinned to what a picture can show. On is 1."""
    count: int = 0
    """Samples, or times that it went on."""
    first: float = math.inf
    last: float = -math.inf
    gaps: int = 0
    gap_seconds: float = 0.0
    hold: float | None = None
    quality: Quality | None = None
    """Of an analog signal, in its liveliest minute."""
    _sums: Counter[str] = field(default_factory=Counter)

    @property
    def rate(self) -> float | None:
        """Samples a second, gaps aside."""
        seconds = self.last - self.first - self.gap_seconds
        return (self.count - 1 - self.gaps) / seconds if seconds > 0 else None

    def mean(self, sign: str) -> float | None:
        """Of Health's `noise` or `clipping`, over the recording."""
        return self._sums[sign] / polls if (polls := self._sums[f"{sign} polls"]) else None

    def spells(self, end: float) -> list[tuple[float, float, Condition]]:
        edges = pairwise([*self.changes, (end, Condition.OK)])
        return [(since, until, condition) for (since, condition), (until, _) in edges]

    def shares(self, end: float) -> dict[Condition, float]:
        """The share of its time in each condition, the largest first."""
        seconds: dict[Condition, float] = {}
        for since, until, condition in self.spells(end):
            seconds[condition] = seconds.get(condition, 0) + max(until - since, 1e-9)
        return {c: seconds[c] / sum(seconds.values()) for c in sorted(seconds, key=lambda c: -seconds[c])}

    def note(self, time: float, health: Health) -> None:
        if not self.changes or self.changes[-1][1] is not health.condition:
            self.changes.append((time, health.condition))
        for sign, value in (("noise", health.noise), ("clipping", health.clipping)):
            if value is not None:
                self._sums.update({sign: value, f"{sign} polls": 1})

    def add(self, signal: Signal) -> None:
        times, values = signal
        if self.kind == "analog":
            steps = np.diff(times, prepend=self.last if self.count else times[0])
            self.count += len(times)
            self.gaps += int((steps > GAP_S).sum())
            self.gap_seconds += float(steps[steps > GAP_S].sum())
        else:
            self.count += int((np.diff(values, prepend=self.trace[-1, 3] if len(self.trace) else 0) > 0).sum())
        self.first, self.last = min(self.first, float(times[0])), float(times[-1])
        trace = np.concatenate([self.trace, np.column_stack([times, values, values, values])])
        if len(trace) > 2 * TRACE_POINTS:
            slots = trace[:, 0] // thinning_step(self.last - self.first, TRACE_POINTS)
            starts = np.flatnonzero(np.diff(slots, prepend=-np.inf))
            extremes = np.minimum.reduceat(trace[:, 1], starts), np.maximum.reduceat(trace[:, 2], starts)
            trace = np.column_stack([trace[starts, 0], *extremes, trace[np.roll(starts - 1, -1), 3]])
        self.trace = trace


class Diagnosis:
    """Without a site, analog sensors are taken to share a room, and door contacts are known by their names."""

    def __init__(self, recording: Iterable[Readings], site: Site | None = None) -> None:
        self.sensors: dict[str, Findings] = {}
        self.others: set[str] = set()
        """On/off things that are no motion sensor or door, to judge by their names."""
        self.start, self.end = math.inf, -math.inf
        self._rooms: list[tuple[list[str], Conditioner]] = []
        self._monitor = SwitchMonitor(())
        self._excerpts = Excerpts()
        if site:
            self._expect(site)
        with warnings.catch_warnings():
            if site is None:
                warnings.filterwarnings("ignore", ".*do not fit full_scale", InputWarning)
            for readings in recording:
                self.start = min(self.start, readings.start)
                self._follow_signals(readings)
                self._follow_events(readings)
                self.end = readings.end
        full_scales = {sensor.id: sensor.full_scale for sensor in site.sensors} if site else {}
        for name, quality in self._excerpts.qualities(full_scales).items():
            self.sensors[name].quality = quality
        for switch in self._monitor.switches.values():
            self.sensors[switch.sensor].hold = switch.learned_hold
        for findings in self.sensors.values():
            if not len(findings.trace):
                findings.changes = [(self.start, Condition.UNAVAILABLE)]

    def _expect(self, site: Site) -> None:
        for sensor in site.sensors:
            self._meet(sensor.id, sensor.kind)
            if sensor.kind == "analog" and sensor.room not in site.analog_rooms:  # it only recognises walkers
                self._add_room({sensor.id: sensor.full_scale})
        for sensors in site.analog_rooms.values():
            self._add_room({sensor.id: sensor.full_scale for sensor in sensors})

    def _meet(self, sensor: str, kind: str) -> None:
        self.sensors[sensor] = Findings(kind)
        if kind != "analog":
            self._monitor.switches[sensor] = Switch(sensor, kind)

    def _add_room(self, full_scales: Mapping[str, float]) -> None:
        self._rooms.append(([*full_scales], Conditioner(full_scales)))

    def _follow_signals(self, readings: Readings) -> None:
        signals = {sensor: signal for sensor, signal in readings.signals.items() if len(signal.times)}
        self._excerpts.add(signals)
        new = [sensor for sensor in signals if sensor not in self.sensors]
        for sensor in new:
            self._meet(sensor, "analog")
        for first in range(0, len(new), MAX_ANALOG_SENSORS_PER_ROOM):
            self._add_room(dict.fromkeys(new[first : first + MAX_ANALOG_SENSORS_PER_ROOM], DEFAULT_FULL_SCALE))
        for sensors, conditioner in self._rooms:
            fresh = {sensor: signals[sensor] for sensor in sensors if sensor in signals}
            polls = self._poll_times(fresh.values(), readings.end)
            for sensor, signal in fresh.items():
                self.sensors[sensor].add(signal)
            for time in polls:
                if list(conditioner.update(fresh, time)):
                    for sensor, health in conditioner.health().items():
                        findings = self.sensors[sensor]
                        findings.note(time if findings.changes else min(time, findings.first), health)
                fresh = {}

    def _poll_times(self, signals: Iterable[Signal], end: float) -> list[float]:
        """Only near samples, so that a gap of months costs nothing."""
        step = 1 if self.end - self.start < CLOSE_WATCH_S else 10
        heard = np.concatenate([[self.end] if self.end > -math.inf else [], *(signal.times for signal in signals)])
        ticks = np.unique(np.unique(heard // step)[:, None] + np.arange(1, 4)) * step
        return [*ticks[ticks < end].tolist(), end]

    def _follow_events(self, readings: Readings) -> None:
        by_sensor: dict[str, list[Event]] = {}
        for event in readings.events:
            by_sensor.setdefault(event.sensor, []).append(event)
        for sensor, events in by_sensor.items():
            if sensor not in self.sensors:
                if (kind := kind_of(sensor)) == "other":
                    self.others.add(sensor)
                    continue
                self._meet(sensor, "contact" if kind == "contact" else "binary")
            if self.sensors[sensor].kind != "analog":
                self.sensors[sensor].add(Signal(*np.array([(time, bool(on)) for time, _, on in events]).T))
        for time, sensor, condition in self._monitor.update(readings.events, readings.end):
            self.sensors[sensor].note(time, Health(condition))
