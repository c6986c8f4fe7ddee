"""A report from recordings, which are tracked on the way."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator
from datetime import timezone, tzinfo
from itertools import chain

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import DAY
from pirtrack.formats.merging import divided
from pirtrack.formats.recording import Recording
from pirtrack.frames import Frame, RoomState
from pirtrack.readings import Readings
from pirtrack.reporting.calendar import WorkingHours, calendar_of
from pirtrack.reporting.tally import Tally
from pirtrack.reporting.usage import Report
from pirtrack.signal.health import Condition
from pirtrack.signal.switches import Switch, SwitchMonitor
from pirtrack.tracking.tracker import Tracker

HEALTH_CHECKS = 25
"""Analog sensors are checked about this often over the time so far, within the two bounds below. Each check cuts the
tracker's work into a smaller batch, which costs as much as dozens of events."""
SHORTEST_STEP_S, LONGEST_STEP_S = 5.0, 3600.0


def report_on_recording(
    tracker: Tracker,
    recording: Recording,
    working: WorkingHours,
    zone: tzinfo | None = None,
    start: float = -math.inf,
    end: float = math.inf,
) -> Report:
    """What comes before `start` is tracked too, so that whoever is already there is known."""
    stream = (readings for readings in recording if readings.start < math.inf or readings.until > -math.inf)
    first, site = next(stream), tracker.site
    began = min(first.start, first.end)
    calendar = calendar_of(recording.clock, began, zone, working)
    tally = Tally(site, calendar, max(start, began), end)
    tally.take(Frame(began, rooms=tuple(RoomState(room.name, 0, 0.0, False) for room in site.rooms)))
    analog = [sensor.id for sensor in site.sensors if sensor.kind == "analog"]
    monitor = SwitchMonitor(Switch(each.id, each.kind, each.hold) for each in site.sensors if each.kind != "analog")
    time = began
    for readings in _in_steps(chain([first], stream), began, bool(analog)):
        time = readings.end
        tally.follow(tracker.update(readings), monitor.update(readings.events, time))
        health = tracker.health() if analog else {}
        tally.follow((), [(time, sensor, health[sensor].condition) for sensor in analog])
        if time > end + SHORTEST_STEP_S:
            break
    tally.follow(tracker.finish(), ())
    tally.close(time)
    # An export lists changes, so only a sensor that never reports is in doubt for its silence.
    for switch in monitor.switches.values():
        if switch.last_heard is None:
            tally.conditions[switch.sensor][Condition.UNAVAILABLE] = tally.watched
    if not tally.watched:
        raise InputError(
            f"{recording.name}: covers no time" + " in that period" * (start > -math.inf or end < math.inf)
        )
    fixed_offset = calendar and isinstance(calendar.zone, timezone) and recording.clock.zone and not zone
    if fixed_offset and time - began > DAY:
        message = f"hours are counted in {recording.clock.zone} throughout; if the clocks changed, give --timezone"
        warnings.warn(f"{recording.name}: {message}", InputWarning, stacklevel=2)
    return Report(tally)


def _in_steps(stream: Iterable[Readings], began: float, has_analog: bool) -> Iterator[Readings]:
    """The same readings, cut whenever analog sensors are due a check. Without any, daily, which bounds the memory."""
    shortest, longest = (SHORTEST_STEP_S, LONGEST_STEP_S) if has_analog else (DAY, DAY)
    due = began + shortest
    for readings in stream:
        while readings.end > due:
            before, readings = divided(readings, due)
            yield Readings(before.signals, before.events, due)
            due += min(max((due - began) / HEALTH_CHECKS, shortest), longest)
        yield readings
