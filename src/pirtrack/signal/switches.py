"""On/off sensors of every kind: which messages are news, how long each holds, and which are faulty."""

from __future__ import annotations

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

from pirtrack.errors import InputError
from pirtrack.readings import Event
from pirtrack.signal.health import Condition, Health

REMEMBERED = 40
"""The number of activations from which a sensor's hold time is learned."""
BEATS, SLOWEST_BEAT_S, BEAT_JITTER = 20, 44.0, 0.15
"""A clock, not a person: this many activations, whose spacing is this short and varies by less than this share."""
CALM_S = 120.0
"""A pause of this length ends chatter."""
STUCK_S, STUCK_HOLDS, LONGEST_ON_S = 3600.0, 240, 86_400.0
"""A busy room keeps a sensor on for hours, if its hold is long enough to bridge the pauses."""
DEAD_S, DEAD_FIRINGS = 2 * 86_400.0, 100
"""Silent for this long, while its usual share of the site's firings would have come to this many."""


class Cue(Enum):
    """What there is to learn from a sensor at one moment."""

    ON = auto()
    OFF = auto()
    CONDITION = auto()
    """Its condition has changed, or its state has become known."""


class Change(NamedTuple):
    time: float
    sensor: str
    condition: Condition


class Switch:
    """One on/off sensor. Only motion sensors are judged: any other may rightly stay on or off for days."""

    def __init__(self, sensor: str, kind: str = "binary", hold: float | None = None) -> None:
        self.sensor, self.kind, self.given_hold = sensor, kind, hold
        self.condition = Condition.UNAVAILABLE
        self.on: bool | None = None
        self.rose = self.fell = -math.inf
        self.last_heard: float | None = None
        self.learned_hold: float | None = None
        self.lengths: deque[float] = deque(maxlen=REMEMBERED)
        self.beats: deque[float] = deque(maxlen=BEATS + 1)
        self.firings = self.site_firings = 0
        """Its own, and the whole site's when it last fired."""
        self.longest_pause = 0.0
        self.was_stuck = False
        self.due = math.inf

    @property
    def works(self) -> bool:
        """One that has not yet reported is taken to work."""
        return self.condition is Condition.OK or self.last_heard is None

    def learn_hold(self, length: float) -> None:
        """Many activations outlast the hold, and a few glitches fall short of it."""
        self.lengths.append(length)
        self.learned_hold = sorted(self.lengths)[len(self.lengths) // 8]

    def chatters(self) -> bool:
        """Someone who keeps moving also fires a sensor on a beat, but then it is on for most of the time."""
        if len(self.beats) <= BEATS:
            return False
        beat = (self.beats[-1] - self.beats[0]) / BEATS
        steady = all(abs(later - earlier - beat) < BEAT_JITTER * beat for earlier, later in pairwise(self.beats))
        return steady and 0.5 * beat > (self.learned_hold or 0) > 1.05


class SwitchMonitor:
    """Watches on/off sensors. It needs no site."""

    def __init__(self, switches: Iterable[Switch] = ()) -> None:
        self.switches = {switch.sensor: switch for switch in switches}
        self._time = -math.inf
        self._alarms: list[tuple[float, str]] = []
        self._firings = 0
        self._typical = Switch("")  # has the first few activations of every motion sensor

    def update(self, events: Iterable[Event], until: float) -> list[Change]:
        """Every change of condition that these events, and the time up to `until`, bring."""
        cues = self.cues(events, until)
        return [Change(time, switch.sensor, switch.condition) for time, switch, cue in cues if cue is Cue.CONDITION]

    def cues(self, events: Iterable[Event], until: float) -> Iterator[tuple[float, Switch, Cue]]:
        """In time order. The switch is as it was at that time for as long as the next cue is not asked for."""
        alarms = self._alarms
        for time, sensor, on in events:
            if not time >= self._time:
                raise InputError(f"readings go back in time, from {self._time:.3f} s to {time:.3f} s")
            self._time = time
            if alarms and alarms[0][0] < time:
                yield from self._ring(time)
            if (switch := self.switches.get(sensor)) is None:
                continue
            was, before, worked = switch.on, switch.condition, switch.works
            switch.last_heard = time
            if on == was and (on is not None or not worked):
                continue
            self._change(switch, time, on, worked)
            if switch.condition is not before or was is None:
                yield time, switch, Cue.CONDITION
            # The state that comes with a return from `unavailable`, or ends a fault, is no sign of anyone.
            if worked and switch.condition is Condition.OK and (on or was):
                yield time, switch, Cue.ON if on else Cue.OFF
                if on and self._firings % max(128, len(self.switches)) == 0:
                    yield from self._find_dead(time)
            elif on and before is Condition.DEAD:
                yield time, switch, Cue.ON
        yield from self._ring(until)

    def hold(self, switch: Switch) -> float | None:
        """A few activations may all have been long ones, so until there are more it is taken to be like the others."""
        if switch.given_hold is not None or switch.kind != "binary":
            return switch.given_hold
        if len(switch.lengths) >= 5:
            return switch.learned_hold
        return min(
            (hold for hold in (switch.learned_hold, self._typical.learned_hold) if hold is not None), default=None
        )

    def health(self) -> dict[str, Health]:
        return {
            sensor: Health(switch.condition, switch.last_heard, last_on=self._last_on(switch))
            for sensor, switch in self.switches.items()
        }

    def state_of(self, sensor: str) -> dict[str, Any]:
        switch = self.switches[sensor]
        return {
            "lengths": list(switch.lengths),
            "longest_pause": switch.longest_pause,
            "condition": switch.condition.value,
            "stuck": switch.was_stuck,
            "last_heard": switch.last_heard,
            "last_on": self._last_on(switch),
            "firings": switch.firings,
        }

    def restore(self, sensor: str, state: dict[str, Any]) -> None:
        """Whether it is on stays unknown until it next reports."""
        switch = self.switches[sensor]
        switch.longest_pause, switch.firings = float(state["longest_pause"]), int(state.get("firings", 0))
        for length in state["lengths"]:
            self._learn_hold(switch, float(length))
        if state.get("last_heard") is not None:
            switch.last_heard, switch.condition = float(state["last_heard"]), Condition(state["condition"])
            switch.was_stuck = bool(state["stuck"])
            switch.fell = -math.inf if state["last_on"] is None else float(state["last_on"])
        self._firings += switch.firings

    def resume(self, time: float) -> None:
        """After downtime, which counts as nobody's silence."""
        for switch in self.switches.values():
            switch.on, switch.rose, switch.fell, switch.site_firings = None, time, min(switch.fell, time), self._firings
            switch.due, switch.last_heard = math.inf, switch.last_heard and min(switch.last_heard, time)
            if switch.condition is Condition.CHATTERING:
                self._set_alarm(switch, time + CALM_S)

    def _last_on(self, switch: Switch) -> float | None:
        last = switch.last_heard if switch.on else switch.fell
        return None if last == -math.inf else last

    def _change(self, switch: Switch, time: float, on: bool | None, worked: bool) -> None:
        was, switch.on = switch.on, on
        if was:
            switch.fell = time
        if on is None:
            switch.condition, switch.due = Condition.UNAVAILABLE, math.inf
        elif switch.was_stuck and (on or not was):  # only going off by itself shows that it has come free
            switch.condition = Condition.STUCK
        elif on:
            self._rise(switch, time)
        else:
            if was and worked and switch.kind == "binary":
                self._learn_hold(switch, time - switch.rose)
            switch.was_stuck = False
            if switch.condition in (Condition.UNAVAILABLE, Condition.STUCK):
                switch.condition = Condition.OK

    def _rise(self, switch: Switch, time: float) -> None:
        pause, switch.rose = time - switch.rose, time
        if switch.condition is not Condition.CHATTERING:
            switch.condition = Condition.OK
        if switch.kind != "binary":
            return
        self._firings += 1
        switch.firings, switch.site_firings = switch.firings + 1, self._firings
        if pause > SLOWEST_BEAT_S:
            switch.beats.clear()
            switch.longest_pause = max(switch.longest_pause, pause if pause < 5 * DEAD_S else 0)
        switch.beats.append(time)
        if switch.condition is Condition.OK and switch.chatters():
            switch.condition = Condition.CHATTERING
        if (deadline := self._deadline(switch)) < switch.due:  # a later one is set when the earlier rings
            self._set_alarm(switch, deadline)

    def _learn_hold(self, switch: Switch, length: float) -> None:
        switch.learn_hold(length)
        if len(switch.lengths) <= 5:
            self._typical.learn_hold(length)

    def _deadline(self, switch: Switch) -> float:
        """When the mere passing of time next changes its condition."""
        if switch.condition is Condition.CHATTERING:
            return switch.rose + CALM_S
        hold = self.hold(switch)
        longest = LONGEST_ON_S if hold is None else min(max(STUCK_S, STUCK_HOLDS * hold), LONGEST_ON_S)
        return switch.rose + longest if switch.on and switch.condition is Condition.OK else math.inf

    def _set_alarm(self, switch: Switch, time: float) -> None:
        switch.due = time
        if time < math.inf:
            heapq.heappush(self._alarms, (time, switch.sensor))

    def _ring(self, until: float) -> Iterator[tuple[float, Switch, Cue]]:
        while self._alarms and self._alarms[0][0] < until:
            time, sensor = heapq.heappop(self._alarms)
            switch = self.switches[sensor]
            if switch.due != time:
                continue
            if self._deadline(switch) <= time:
                switch.was_stuck = switch.condition is Condition.OK
                switch.condition = Condition.STUCK if switch.was_stuck else Condition.OK
                yield time, switch, Cue.CONDITION
            self._set_alarm(switch, max(self._deadline(switch), time))

    def _find_dead(self, time: float) -> Iterator[tuple[float, Switch, Cue]]:
        for switch in self.switches.values():
            missed = (self._firings - switch.site_firings) * switch.firings / max(switch.site_firings, 1)
            silent = not switch.on and time - switch.rose > max(DEAD_S, 2 * switch.longest_pause)
            if switch.condition is Condition.OK and silent and missed > DEAD_FIRINGS:
                switch.condition = Condition.DEAD
                yield time, switch, Cue.CONDITION
