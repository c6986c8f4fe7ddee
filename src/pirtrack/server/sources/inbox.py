"""Where every source leaves its readings, and where they become one stream in order of time."""

from __future__ import annotations

import math
import re
import threading
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from time import monotonic

import numpy as np

from pirtrack.formats.sensor_ids import folded
from pirtrack.readings import Event, Readings, Signal
from pirtrack.server.clocks import ServerClock
from pirtrack.server.sources.channel import KEPT_S, Address, Channel, Heard
from pirtrack.server.troubles import Troubles
from pirtrack.signal.resampling import steps_complete
from pirtrack.site import Sensor, Site

PATIENCE_S = 1.5
"""How long the stream waits for an analog node before it goes on without it."""
MAX_BACKLOG_S = 30.0
CATCH_UP_STEP_S = 300.0
MAX_CHANGES_PER_S = 20
MAX_UNBOUND = 2000
_time_of = attrgetter("time")


def _last_millisecond(time: float) -> float:
    return math.floor(time * 1000) / 1000


class Inbox:
    """Shared by all threads. Times are rounded to the millisecond, so that a stored reading is the one tracked."""

    def __init__(self, clock: ServerClock, troubles: Troubles, start: float = math.inf) -> None:
        self.clock, self.troubles = clock, troubles
        self._arrived = threading.Event()
        self.until = _last_millisecond(min(start, clock.now()))
        """Everything before this time has been taken."""
        self._lock = threading.Lock()
        self._sensors: dict[str, Sensor] = {}
        self._in_any_case: dict[str, Sensor] = {}
        self._on_topic: dict[str, list[Sensor]] = {}
        self._channels: dict[Address, Channel] = {}
        self._bound: dict[str, Channel] = {}
        self._analog: dict[str, Channel] = {}
        self._events: list[Event] = []
        self._held_until = -math.inf
        self.is_behind = False
        """The stream has been held, and has not caught up since. Its frames are of the past."""

    def bind(self, site: Site) -> None:
        on_topic = defaultdict(list)
        for each in site.sensors:
            if each.topic:
                on_topic[each.topic].append(each)
        with self._lock:
            self._sensors, self._on_topic = {sensor.id: sensor for sensor in site.sensors}, dict(on_topic)
            self._in_any_case = {folded(sensor.id): sensor for sensor in site.sensors}
            earlier, self._channels, self._bound, self._analog = self._channels, {}, {}, {}
            for address, channel in earlier.items():
                sensor = self._sensor_at(address)
                if sensor is None or (sensor.kind == "analog") == (channel.kind == "analog"):
                    channel.take(math.nextafter(self.until, -math.inf))
                    is_new = sensor and (channel.sensor is None or channel.sensor.id != sensor.id)
                    if self._register(address, channel, sensor) is channel and is_new and channel.kind != "analog":
                        self._catch_up(channel)
            self._events = [event for event in self._events if event.sensor in self._sensors]

    def put_samples(self, address: Address, times: Sequence[float], values: Sequence[float]) -> None:
        """Live samples, on the server's clock. For an on/off sensor on an analog line, any but 0 is on."""
        with self._lock:
            if (channel := self._channel(address, "analog")) is None:
                return
            if channel.kind != "analog":
                self._switch(channel, values[-1] != 0, stale=False)
                return
            earliest = channel.times[-1] + 0.0005 if channel.times else -math.inf
            earliest = max(earliest, self.until) if channel.sensor else earliest
            latest, lost = self.until + MAX_BACKLOG_S, 0
            for time, value in zip(times, values, strict=True):
                if earliest <= (time := round(time * 1000) / 1000) < latest:
                    channel.times.append(time)
                    channel.values.append(value)
                    earliest = time + 0.0005
                else:
                    lost += 1
            completes_step = steps_complete(time) > steps_complete(max(channel.newest, self.until))
            channel.newest = time
            channel.forget_before(self.until - KEPT_S)
        if channel.sensor:
            if lost:
                self.troubles.drop("samples out of time", lost)
            if completes_step:
                self._arrived.set()

    def put_state(self, address: Address, kind: str, on: bool | None, stale: bool, time: float = math.inf) -> None:
        """What an on/off sensor says now, or said at a past time. A stale state is one of unknown age."""
        with self._lock:
            if (channel := self._channel(address, kind)) and channel.kind != "analog":
                self._switch(channel, on, stale, time)

    def put_reachable(self, topics: Iterable[str], reachable: bool) -> None:
        """The on/off sensors on these topics have gone, or are back."""
        with self._lock:
            for sensor in (sensor for topic in topics for sensor in self._on_topic.get(topic, ())):
                channel = self._bound.get(sensor.id)
                if not channel or channel.kind == "analog" or not channel.values:
                    continue
                if not reachable or math.isnan(channel.values[-1]):
                    self._switch(channel, channel.reported if reachable else None, stale=True)
                    channel.interrupted = True

    def put_unplugged(self, source: str) -> None:
        """The on/off sensors of a source are unavailable until it speaks again."""
        with self._lock:
            for channel in self._bound.values():
                if channel.address.source == source and channel.kind != "analog":
                    self._switch(channel, None, stale=True)

    def put_recorded(self, source: str, readings: Readings, shift: float) -> None:
        """Readings that are passed on as they are. They may lie in the future."""
        with self._lock:
            for label, (times, values) in readings.signals.items():
                channel = self._channel(Address(source, label), "analog")
                if channel and channel.kind != "analog":
                    before = channel.values[-1] if channel.values else math.nan
                    for index in np.flatnonzero(np.diff((values != 0) * 1.0, prepend=before)):
                        self._note(channel, float(times[index]) + shift, bool(values[index]))
                elif channel:
                    times = np.round((times + shift) * 1000) / 1000
                    fresh = times >= max([self.until, *channel.times[-1:]])
                    channel.forget_before(self.until - KEPT_S)
                    channel.times.frombytes(times[fresh].tobytes())
                    channel.values.frombytes(values[fresh].tobytes())
            for time, label, on in readings.events:
                if channel := self._channel(Address(source, label), "binary"):
                    self._note(channel, time + shift, on)

    def hold(self, seconds: float) -> None:
        """Stop the stream where it is, for at most this long: a source will deliver what it is missing."""
        with self._lock:
            self._held_until, self.is_behind = monotonic() + seconds, True

    def release(self) -> None:
        self._held_until = -math.inf
        self._arrived.set()

    @property
    def is_held(self) -> bool:
        return monotonic() < self._held_until

    @property
    def has_sensors(self) -> bool:
        return bool(self._sensors)

    def is_bound(self, address: Address) -> bool:
        with self._lock:
            return self._sensor_at(address) is not None

    def wait(self, seconds: float) -> None:
        """Until there is something that can change a frame. Taking every sample at once would cost ten times more."""
        deadline = monotonic() + seconds
        while (left := deadline - monotonic()) > 0 and self._arrived.wait(left):
            self._arrived.clear()
            with self._lock:
                until = self._reached(self.clock.now())
                due = self._events and not self._analog  # beside analog rooms, events wait for those
            if due or steps_complete(until) > steps_complete(self.until):
                return

    def take(self, now: float) -> Readings:
        """The site's readings up to the time that every analog node has reached."""
        with self._lock:
            is_last_step = not self.is_held and now <= self.until + CATCH_UP_STEP_S
            until = self.until = self._reached(now)
            self.is_behind &= not is_last_step
            signals = {name: signal for name, channel in self._analog.items() if (signal := channel.take(until))}
            due = bisect_right(self._events, until, key=_time_of)
            events = self._events[:due]
            del self._events[:due]
        return Readings(signals, events, until)

    def shift(self, seconds: float) -> None:
        """Step the server's clock, and with it every time that is held here."""
        with self._lock:
            self.clock.skip(seconds)
            self.until = round(self.until + seconds, 3)
            self._events = [event._replace(time=round(event.time + seconds, 3)) for event in self._events]
            for channel in set(self._channels.values()):
                channel.shift(seconds)

    def heard(self) -> list[Heard]:
        with self._lock:
            return [heard for channel in self._channels.values() if (heard := channel.heard(self.clock.now()))]

    def activity(self) -> dict[str, float]:
        now = self.clock.now()
        with self._lock:
            return {name: level for name, channel in self._bound.items() if (level := channel.activity(now))}

    def traces(self, ids: Iterable[str], seconds: float) -> dict[str, Signal]:
        now = self.clock.now()
        with self._lock:
            channels = {address.id: channel for address, channel in self._channels.items()} | self._bound
            return {name: channels[name].trace(now - min(seconds, KEPT_S), now) for name in ids if name in channels}

    def _reached(self, now: float) -> float:
        if self.is_behind:
            now = min(now, self.until + (0 if self.is_held else CATCH_UP_STEP_S))
        nodes = [channel.newest for channel in self._analog.values() if channel.newest > now - PATIENCE_S]
        return max(self.until, min([_last_millisecond(now), *nodes]))

    def _sensor_at(self, address: Address) -> Sensor | None:
        if address.topic is None:
            return self._sensors.get(address.label) or self._in_any_case.get(folded(address.label))
        sensors, names = self._on_topic.get(address.topic, []), (folded(address.label), folded(address.id))
        if named := [sensor for sensor in sensors if folded(sensor.id) in names]:
            return named[0]
        # A device's only switch, or its first, may have any id that is not that of another switch.
        free = [sensor for sensor in sensors if sensor.kind != "analog" and not re.search(r"Switch\d+$", sensor.id)]
        return free[0] if free and address.label in ("", "Switch1") else None

    def _channel(self, address: Address, kind: str) -> Channel | None:
        if channel := self._channels.get(address):
            return channel
        sensor = self._sensor_at(address)
        if sensor is None and len(self._channels) - len(self._bound) >= MAX_UNBOUND:
            self.troubles.drop("readings of unknown channels")
            return None
        return self._register(address, Channel(address, kind, sensor), sensor)

    def _register(self, address: Address, channel: Channel, sensor: Sensor | None) -> Channel:
        channel.sensor = sensor
        if sensor:
            channel.kind = sensor.kind
            channel = self._bound.setdefault(sensor.id, channel)
            if sensor.kind == "analog":
                self._analog[sensor.id] = channel
        self._channels[address] = channel
        return channel

    def _catch_up(self, channel: Channel) -> None:
        """A sensor that was heard before it was bound is there, and a replay may have delivered its future."""
        first = bisect_left(channel.times, self.until)
        future = list(zip(channel.times[first:], channel.values[first:], strict=True))
        del channel.times[first:], channel.values[first:]
        if channel.values and not math.isnan(last := channel.values[-1]):
            self._note(channel, self.until, channel.kind != "binary" and last == 1)
        for time, value in future:
            self._note(channel, time, None if math.isnan(value) else value == 1)

    def _switch(self, channel: Channel, on: bool | None, stale: bool, time: float = math.inf) -> None:
        """Pass on a state only if it is news. Stale or repeated motion says just that the sensor is there."""
        now = self.clock.now()
        passed_on = channel.values[-1] if channel.values else math.nan
        if on and len(channel.times) >= MAX_CHANGES_PER_S and channel.times[-MAX_CHANGES_PER_S] > now - 1:
            self.troubles.drop("changes faster than any sensor")
            return
        old_news = on and channel.kind == "binary" and (stale or (channel.reported and not channel.interrupted))
        channel.interrupted = on is None
        if on is not None:
            channel.reported = on
        if old_news:
            if not math.isnan(passed_on):
                return
            on = False
        if not channel.values or (on is None) != math.isnan(passed_on) or (on is not None and on != passed_on):
            self._note(channel, max([min(time, _last_millisecond(now)), *channel.times[-1:]]), on)
            self._arrived.set()

    def _note(self, channel: Channel, time: float, on: bool | None) -> None:
        time = max(round(time * 1000) / 1000, self.until)
        if channel.kind != "analog":
            channel.forget_before(self.until - KEPT_S)
            channel.times.append(time)
            channel.values.append(math.nan if on is None else on)
            if channel.sensor:
                insort(self._events, Event(time, channel.sensor.id, on), key=_time_of)
