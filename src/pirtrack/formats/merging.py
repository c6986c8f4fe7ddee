"""Streams of readings, joined end to end or merged by time."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import numpy as np

from pirtrack.readings import Event, Readings, Signal

_TIME = attrgetter("time")


def joined(parts: Iterable[Readings]) -> Readings:
    """All the parts as one. Where times are equal, the earlier part comes first."""
    pieces: dict[str, list[Signal]] = {}
    events: list[Event] = []
    until = -math.inf
    for part in parts:
        for sensor, signal in part.signals.items():
            if len(signal.times):
                pieces.setdefault(sensor, []).append(signal)
        events += part.events
        until = max(until, part.until)
    signals = {}
    for sensor, own in pieces.items():
        times, values = map(np.concatenate, zip(*own, strict=True))
        order = np.argsort(times, kind="stable") if (np.diff(times) < 0).any() else slice(None)
        signals[sensor] = Signal(times[order], values[order])
    return Readings(signals, sorted(events, key=_TIME), until)


def divided(readings: Readings, time: float) -> tuple[Readings, Readings]:
    """What comes before a time, and the rest."""
    cuts = {sensor: np.searchsorted(signal.times, time) for sensor, signal in readings.signals.items()}
    before = {sensor: Signal(t[: cuts[sensor]], v[: cuts[sensor]]) for sensor, (t, v) in readings.signals.items()}
    after = {sensor: Signal(t[cuts[sensor] :], v[cuts[sensor] :]) for sensor, (t, v) in readings.signals.items()}
    cut = bisect_left(readings.events, time, key=_TIME)
    return (
        Readings(before, readings.events[:cut], min(time, readings.until)),
        Readings(after, readings.events[cut:], readings.until),
    )


def merged(streams: Sequence[Iterator[Readings]]) -> Iterator[Readings]:
    """One stream in time order, holding about one chunk of each."""
    if len(streams) == 1:
        yield from streams[0]
        return
    held = [Readings() for _ in streams]
    reached = dict.fromkeys(range(len(streams)), -math.inf)
    while reached:
        for _ in range(1 + len(reached) // 4):  # dividing them all costs as much as reading from several
            slowest = min(reached, key=reached.__getitem__)
            if (more := next(streams[slowest], None)) is None:
                del reached[slowest]
            else:
                held[slowest], reached[slowest] = joined([held[slowest], more]), more.end
        horizon = min(reached.values(), default=math.inf)
        ready = []
        for index, readings in enumerate(held):
            if readings.start < horizon or not reached:
                before, held[index] = divided(readings, horizon)
                ready.append(before)
        if ready:
            yield joined(ready)
