"""Readings as programs hand them over, made into what the tracker relies on."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

import numpy as np

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.states import state_of
from pirtrack.readings import Event, Readings, Signal
from pirtrack.site import Site


def seconds(times: Any, owner: str) -> np.ndarray:
    """From numbers, dates or durations. Dates count from the Unix epoch, and those with no zone as if in UTC."""
    try:
        dated = getattr(getattr(times, "dtype", None), "kind", "") == "M"
        array = np.asarray(times, "datetime64[us]" if dated else None)
        if array.dtype.kind == "O":
            array = np.array([_in_seconds(time) for time in array], float)
        elif array.dtype.kind in "mM":
            array = (array - np.zeros((), array.dtype)) / np.timedelta64(1, "s")
        array = array.astype(float, copy=False)
    except (TypeError, ValueError):
        raise InputError(f"{owner}: its times must be seconds or datetimes") from None
    if not np.isfinite(array).all():
        raise InputError(f"{owner}: some of its times are missing")
    return array


def _in_seconds(time: Any) -> float:
    if isinstance(time, datetime):
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    return float(seconds([time], "an event")[0]) if isinstance(time, np.datetime64) else float(time)


class Intake:
    """One stream's entrance. What the site does not list is named once in a warning, and tells only the time."""

    def __init__(self, site: Site) -> None:
        self._kinds = {sensor.id: sensor.kind for sensor in site.sensors}
        self._analog = {id: kind == "analog" for id, kind in self._kinds.items()}
        self._ignored: set[str] = set()
        self._has_fitted = False

    def take(self, readings: Any) -> Readings:
        """From `Readings` or a DataFrame."""
        whole_table = hasattr(readings, "columns")
        if whole_table:
            from pirtrack.formats.dataframes import readings_from

            readings = readings_from(readings, self._analog)
        if not isinstance(readings, Readings):
            raise InputError(f"the tracker takes Readings or a DataFrame, not {type(readings).__name__}")
        signals = {id: _signal(id, *signal) for id, signal in readings.signals.items() if self._analog.get(id)}
        events = [self._event(*event) for event in readings.events if self._analog.get(event[1]) is False]
        for event, later in pairwise(events):
            if later.time < event.time:
                raise InputError(f"events go back in time, from {event.time:.3f} s to {later.time:.3f} s; sort them")
        self._has_fitted |= bool(signals or events)
        until = readings.until if type(readings.until) is float else _in_seconds(readings.until)
        if len(signals) + len(events) < len(readings.signals) + len(readings.events):
            others = [(id, times) for id, (times, _) in readings.signals.items() if id not in signals]
            others += [(id, np.array([time])) for time, id, _ in readings.events if self._analog.get(id) is not False]
            # Signals and tables name all their sensors at once. A log may come to the site's later.
            all_named = whole_table or (bool(readings.signals) and any(self._analog.values()))
            self._leave_out((id for id, _ in others), all_named)
            until = float(max(seconds(times, f"sensor {id!r}").max(initial=until) for id, times in others))
        return Readings(signals, events, until)

    def _event(self, time: Any, sensor: str, on: Any) -> Event:
        try:
            moment = time if type(time) is float else _in_seconds(time)
            state = on if on is None or type(on) is bool else state_of(on, self._kinds[sensor])
        except (TypeError, ValueError) as error:
            raise InputError(f"sensor {sensor!r}: an event at {time}: {error}") from None
        if not math.isfinite(moment):
            raise InputError(f"sensor {sensor!r}: an event has no time")
        return Event(moment, sensor, state)

    def _leave_out(self, ids: Iterable[str], all_named: bool) -> None:
        new = [str(id) for id in dict.fromkeys(ids) if str(id) not in self._ignored]
        if all_named and not self._has_fitted:
            raise InputError(f"the readings have {listing(new)}, and none of the site's: {listing(self._kinds)}")
        if new:
            self._ignored.update(new)
            message = f"ignored, as the site has no sensor of that id and kind: {listing(new)}"
            warnings.warn(message, InputWarning, stacklevel=4)


def _signal(sensor: str, times: Any, values: Any) -> Signal:
    """A sample that is NaN is a gap."""
    times = seconds(times, f"sensor {sensor!r}")
    try:
        values = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"sensor {sensor!r}: is analog, so its values must be numbers") from None
    if times.ndim != 1 or times.shape != values.shape:
        raise InputError(f"sensor {sensor!r}: needs one value for each time, and has {values.shape} for {times.shape}")
    if (back := times[1:] < times[:-1]).any():
        raise InputError(f"sensor {sensor!r}: its times go back at sample {back.argmax() + 1}; sort them")
    finite = np.isfinite(values)
    return Signal(times, values) if finite.all() else Signal(times[finite], values[finite])
