"""One file of a recording: its readings, after the checks that every form shares."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.forms import recognise
from pirtrack.formats.merging import joined
from pirtrack.formats.rows import Rows, in_order
from pirtrack.formats.samples import Samples
from pirtrack.formats.sensor_ids import SensorIds
from pirtrack.formats.text_file import TextFile
from pirtrack.readings import Readings, Signal

MIN_RATE_HZ, MAX_RATE_HZ = 5, 1000
RATE_SAMPLES = 500


class Source:
    def __init__(self, text: TextFile, kinds: Mapping[str, str | None] | None, options: TimeOptions) -> None:
        self.text = text
        self._analog = {sensor for sensor, kind in (kinds or {}).items() if kind == "analog"}
        self.ids = SensorIds(self.text, kinds, options)
        self.form = recognise(self.text, self.ids, options)
        self.clock = self.form.times.clock
        self.named_at_once = isinstance(self.form, Samples)
        self.has_readings = False
        self.spans: dict[str, tuple[float, float]] = {}
        """The first and the last time so far of each signal."""
        self._levels: dict[str, float] = {}
        self._only_ones = True
        self._opening: Readings | None = Readings()
        """The first samples, until their rate has been checked."""

    def names(self) -> dict[str, str | None]:
        """The sensor of each name met so far, or None for one that is ignored."""
        if isinstance(self.form, Samples):
            _ = self.form.sensors  # matches the header, once it is known which names other files share
        return self.ids.found

    def readings(self) -> Iterator[Readings]:
        for rows in in_order(self.form.rows(), self.text, self.clock):
            readings = self._with_levels_as_states(rows).readings()
            for sensor, (times, _) in readings.signals.items():
                self.spans[sensor] = self.spans.get(sensor, times)[0], times[-1]
            if self._opening is not None:
                self._opening = joined([self._opening, Readings(readings.signals)])
                if any(len(signal.times) >= RATE_SAMPLES for signal in self._opening.signals.values()):
                    self._check_rates()
            if self._analog and (wrong := [event for event in readings.events if event.sensor in self._analog]):
                if any(event.on is not None for event in wrong):
                    raise self.text.error(f'{wrong[0].sensor!r} is on or off here; give it kind = "binary"')
                readings = replace(readings, events=[e for e in readings.events if e.sensor not in self._analog])
            self.has_readings |= bool(readings.signals or readings.events)
            yield readings
        self._check_rates()

    def _with_levels_as_states(self, rows: Rows) -> Rows:
        """An on/off sensor sampled as 0 and 1 gives an event at each change, or at each 1 if a file has no 0."""
        if not (sampled := [sensor for sensor in rows.samples if sensor in self.ids.on_off]):
            return rows
        states = np.full(len(rows.times), None) if rows.states is None else rows.states.copy()
        self._only_ones = self._only_ones and not any((rows.samples[sensor] == 0).any() for sensor in sampled)
        for sensor in sampled:
            there = np.flatnonzero(~np.isnan(rows.samples[sensor]))
            levels = rows.samples[sensor][there]
            for row, level in zip(there[odd := (levels != 0) & (levels != 1)], levels[odd], strict=True):
                self.text.skip(rows.lines[row], f"{sensor}: is an on/off sensor, and {level:g} is not 0 or 1")
            there, levels = there[~odd], levels[~odd]
            news = np.diff(levels, prepend=self._levels.get(sensor, -1)) != 0
            for row in there if self._only_ones and self.ids.on_off[sensor] == "binary" else there[news]:
                self._levels[sensor] = rows.samples[sensor][row]
                states[row] = (*(states[row] or ()), (sensor, bool(self._levels[sensor])))
        samples = {sensor: values for sensor, values in rows.samples.items() if sensor not in sampled}
        return replace(rows, samples=samples, states=states)

    def _check_rates(self) -> None:
        """Once, near the start. One slow column is the sensor's fault; all of them, the file's."""
        signals, self._opening = self._opening.signals if self._opening else {}, None
        faults = [f"{sensor!r} {fault}" for sensor, signal in signals.items() if (fault := _rate_fault(signal))]
        if faults:
            cause = f"{faults[0]}, and analog sensors need {MIN_RATE_HZ} to {MAX_RATE_HZ} samples a second"
            if len(faults) == len(signals):
                raise self.text.error(f"{cause}; check that times kept their fractions, or name their unit: time_ms")
            self.text.warn(cause)


def _rate_fault(signal: Signal) -> str | None:
    """With room for a board that runs a little off its rate."""
    steps = np.diff(signal.times[:RATE_SAMPLES])
    switched = set(signal.values[:RATE_SAMPLES].tolist()) <= {0, 1}
    forward = np.sort(steps[steps > 0])  # np.median would load numpy.ma, which is slow
    if not switched and len(forward) > 4:
        usual = forward[len(forward) // 2]
        # Samples that come in packets share a time, so they may be enough although the steps are long.
        if usual > 1.5 / MIN_RATE_HZ or min(usual, steps.mean()) > 1.1 / MIN_RATE_HZ:
            return f"has times in steps of {usual:.3g} s"
    if len(steps) == RATE_SAMPLES - 1 and steps.mean() < 0.9 / MAX_RATE_HZ:
        return f"has {RATE_SAMPLES} samples in {steps.sum():.3g} s"
    return None
