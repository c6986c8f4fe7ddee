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
from pirtrack.tracking.tracker import Tracker

HEALTH_CHECKS = 25
"""Sensors are checked about this often over the time so far, within the two bounds below. Each check cuts the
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
    first = next(stream)
    began = min(first.start, first.end)
    calendar = calendar_of(recording.clock, began, zone, working)
    tally = Tally(tracker.site, calendar, max(start, began), end)
    tally.take(Frame(began, rooms=tuple(RoomState(room.name, 0, 0.0, False) for room in tracker.site.rooms)))
    conditions, time = dict[str, Condition](), began
    for readings in _in_steps(chain([first], stream), began):
        for frame in tracker.update(readings):
            tally.take(frame)
        time = readings.end
        for sensor, health in tracker.health().items():
            if conditions.get(sensor) != health.condition:
                conditions[sensor] = health.condition
                tally.note(time, sensor, health.condition)
        if time > end + SHORTEST_STEP_S:
            break
    for frame in tracker.finish():
        tally.take(frame)
    tally.close(time)
    if not tally.watched:
        raise InputError(
            f"{recording.name}: covers no time" + " in that period" * (start > -math.inf or end < math.inf)
        )
    fixed_offset = calendar and isinstance(calendar.zone, timezone) and recording.clock.zone and not zone
    if fixed_offset and time - began > DAY:
        message = f"hours are counted in {recording.clock.zone} throughout; if the clocks changed, give --timezone"
        warnings.warn(f"{recording.name}: {message}", InputWarning, stacklevel=2)
    return Report(tally)


def _in_steps(stream: Iterable[Readings], began: float) -> Iterator[Readings]:
    """The same readings, cut at each time when the sensors are due a check."""
    due = began + SHORTEST_STEP_S
    for readings in stream:
        while readings.end > due:
            before, readings = divided(readings, due)
            yield Readings(before.signals, before.events, due)
            due += min(max((due - began) / HEALTH_CHECKS, SHORTEST_STEP_S), LONGEST_STEP_S)
        yield readings
