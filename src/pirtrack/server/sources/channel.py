"""The last half minute of one sensor, or of something heard that is not a sensor of the site yet."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from pirtrack.formats.sensor_names import room_of
from pirtrack.readings import Signal
from pirtrack.site import Sensor

KEPT_S = 30.0
GLOW_S = 2.0


class Address(NamedTuple):
    """Where readings come from. `label` tells apart the channels of one port, topic or recording."""

    source: str
    label: str
    topic: str | None = None

    @property
    def id(self) -> str:
        """The sensor id to offer for it."""
        if self.topic is None:
            return self.label
        levels = self.topic.removesuffix("/state").split("/")
        node = levels[1] if levels[0] in ("stat", "tele") and len(levels) > 1 else levels[-1]
        if self.label:
            return f"{node}:{self.label}"
        # Many devices end their topics alike, in `motion` or `contact`.
        device = [level for level in levels[:-1] if level != "binary_sensor"][-1:]
        return "/".join([*device, node]) if len(levels) > 2 and node == levels[-1] and _is_generic(node) else node


def _is_generic(name: str) -> bool:
    return room_of(name) in (None, "contact", "door")


class Heard(NamedTuple):
    id: str
    label: str
    kind: str
    source: str
    topic: str | None
    sensor: str | None
    last_heard: float
    activity: float
    value: float


class Channel:
    def __init__(self, address: Address, kind: str, sensor: Sensor | None) -> None:
        self.address, self.kind, self.sensor = address, kind, sensor
        self.times, self.values = array("d"), array("d")
        """On/off states are 1 and 0, and NaN while unavailable."""
        self.newest = -math.inf
        """The time of the last sample that arrived live, also if it was too late to be used."""
        self.reported: bool | None = None
        """The last state that an on/off sensor reported, which need not have been passed on as motion."""
        self.interrupted = False
        """It has been out of reach since it reported, so an off may have been lost."""
        self._taken = 0

    def forget_before(self, time: float) -> None:
        """Trim in batches, so that a sample is moved only a few times. The state that holds at `time` stays."""
        if len(self.times) > 1 and self.times[1] < time - KEPT_S:
            old = bisect_left(self.times, time) - 1
            del self.times[:old], self.values[:old]
            self._taken = max(self._taken - old, 0)

    def shift(self, seconds: float) -> None:
        self.times = array("d", (round(time + seconds, 3) for time in self.times))
        self.newest += seconds

    def take(self, until: float) -> Signal | None:
        """The samples up to a time that have not been taken before."""
        start, self._taken = self._taken, bisect_right(self.times, until, self._taken)
        return self._slice(start, self._taken) if start < self._taken else None

    def trace(self, start: float, end: float) -> Signal:
        first = bisect_right(self.times, start)
        return self._slice(first if self.kind == "analog" else max(first - 1, 0), bisect_right(self.times, end))

    def activity(self, now: float) -> float:
        """From 0 at rest to 1 for a hand waved at it."""
        last = bisect_right(self.times, now) - 1
        if last < 0:
            return 0.0
        if self.kind != "analog":
            fading = 1 - (now - self.times[last]) / GLOW_S if last and self.values[last - 1] == 1 else 0.0
            return 1.0 if self.values[last] == 1 else max(fading, 0.0)
        recent = self.values[bisect_left(self.times, now - GLOW_S / 2) : last + 1] or [0.0]
        low, high = min(recent), max(recent)
        # A signal rests near half of its full scale, which tells the scale of an unknown channel.
        scale = self.sensor.full_scale if self.sensor else max(abs(high + low), high - low, 1e-9)
        return min(max(((high - low) / scale - 0.03) / 0.2, 0.0), 1.0)

    def heard(self, now: float) -> Heard | None:
        if (last := bisect_right(self.times, now) - 1) < 0:
            return None
        source, label, topic = self.address
        sensor, value = self.sensor.id if self.sensor else None, float(np.nan_to_num(self.values[last]))
        moment, activity = self.times[last], self.activity(now)
        return Heard(self.address.id, label, self.kind, source, topic, sensor, moment, activity, value)

    def _slice(self, start: int, end: int) -> Signal:
        return Signal(np.frombuffer(self.times[start:end]), np.frombuffer(self.values[start:end]))
