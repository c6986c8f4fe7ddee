"""PIRILS, section 3.1: records of 256 samples at 50 Hz, cut from a stream, or from a walk with their labels."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pirtrack.frames import Frame
from pirtrack.papers.pirils.features import RATE_HZ, WINDOW
from pirtrack.readings import Readings, Signal
from pirtrack.site import Site, Zone

LONGEST_GAP_S = 0.5
"""Shorter gaps are bridged."""
OFF_CELLS = -2
_SILENCE = Signal(np.empty(0), np.empty(0))


class Record(NamedTuple):
    end: float
    """The time of the last sample."""
    samples: np.ndarray
    """Axes: (sample, sensor). NaN where nothing arrived."""


class Segmenter:
    """Cuts a stream into records, back to back. After a gap, the next record starts with the next sample."""

    def __init__(self, sensors: Sequence[str], window: int = WINDOW) -> None:
        self._offsets = np.arange(window) / RATE_HZ
        self._waiting = dict.fromkeys(sensors, _SILENCE)
        self._done = -math.inf

    def update(self, readings: Readings, until: float) -> list[Record]:
        """The records that end before `until`. None uses a later sample, so chunking changes nothing."""
        for sensor, waiting in self._waiting.items():
            if new := readings.signals.get(sensor):
                self._waiting[sensor] = Signal(*map(np.concatenate, zip(waiting, new, strict=True)))
        records = []
        while (first := Readings(self._waiting).start) < math.inf:
            start = first if first - self._done > LONGEST_GAP_S else self._done + 1 / RATE_HZ
            if (end := round(float(start + self._offsets[-1]), 6)) >= until:
                break
            columns = []
            for sensor, (times, values) in self._waiting.items():
                used = np.searchsorted(times, end, "right")
                columns.append(_resampled(times[:used], values[:used], start + self._offsets))
                self._waiting[sensor] = Signal(times[used:], values[used:])
            self._done, samples = end, np.column_stack(columns)
            if np.isfinite(samples).any(axis=1).mean() >= 0.5:
                records.append(Record(end, samples))
        return records


def _resampled(times: np.ndarray, values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    if not len(times):
        return np.full(len(grid), np.nan)
    after = np.searchsorted(times, grid).clip(max=len(times) - 1)
    nearest = np.minimum(np.abs(times[after] - grid), np.abs(times[(after - 1).clip(0)] - grid))
    return np.where(nearest <= LONGEST_GAP_S / 2, np.interp(grid, times, values), np.nan)


def cells_of(site: Site, room: str) -> list[Zone]:
    """The zones of a room with analog sensors."""
    floor = site.floor(room)
    return [zone for zone in site.zones if zone.use != "ignore" and shapely.contains(floor, zone.shape.centroid)]


def centres_of(cells: Sequence[Zone]) -> np.ndarray:
    return shapely.get_coordinates([cell.shape.centroid for cell in cells])


def coverage(site: Site, room: str) -> np.ndarray:
    """Equation 1: whether each sensor sees each cell's centre. Axes: (cell, sensor)."""
    views = [sensor.view for sensor in site.analog_rooms[room]]
    return _within(views, centres_of(cells_of(site, room)))


def _within(shapes: Sequence[shapely.Polygon | None], xy: np.ndarray) -> np.ndarray:
    """Axes: (point, shape)."""
    return shapely.intersects_xy(np.array(shapes, object), xy[:, :1], xy[:, 1:])


def labelled(site: Site, room: str, readings: Readings, truth: Sequence[Frame]) -> Iterator[tuple[Record, list[int]]]:
    """Each record, with the cell in which each person spent most of it; OFF_CELLS is the rest of the room.

    Where everyone keeps their cell for a record or longer, the records start when that stay does.
    """
    if not truth:
        return
    length = WINDOW / RATE_HZ
    times = [frame.time for frame in truth]
    times.append(times[-1] + max(length, float(np.median(np.diff(times))) if len(times) > 1 else 0))
    places = _places(site, room, truth)
    changes = [next(run)[0] for _, run in groupby(zip(times, places, strict=False), lambda pair: pair[1])]
    stays = [start for start, end in pairwise([*changes, times[-1]]) if end - start > length - 1 / RATE_HZ]
    for start, end in pairwise(sorted({times[0], *stays, times[-1]})):
        span = start - 0.5 / RATE_HZ, end + 0.5 / RATE_HZ
        signals = {name: _between(signal, *span) for name, signal in readings.signals.items()}
        segmenter = Segmenter([sensor.id for sensor in site.analog_rooms[room]])
        for record in segmenter.update(Readings(signals), span[1]):
            yield record, _longest_held(times, places, record.end + 1 / RATE_HZ - length, record.end)


def _between(signal: Signal, start: float, end: float) -> Signal:
    first, last = np.searchsorted(signal.times, [start, end])
    return Signal(signal.times[first:last], signal.values[first:last])


def _places(site: Site, room: str, truth: Sequence[Frame]) -> list[dict[int, int]]:
    """For each frame, the cell of each track in the room."""
    rows = [(n, p.track, p.x, p.y) for n, frame in enumerate(truth) for p in frame.people if p.room in (None, room)]
    xy = np.array([row[2:] for row in rows], float).reshape(-1, 2)
    inside = _within([cell.shape for cell in cells_of(site, room)], xy)
    cells = np.where(inside.any(axis=1), inside.argmax(axis=1), OFF_CELLS)
    elsewhere = _within([site.floor(other.name) for other in site.rooms if other.name != room], xy)
    places: list[dict[int, int]] = [{} for _ in truth]
    for (frame, track, *_), cell, away in zip(rows, cells.tolist(), np.count_nonzero(elsewhere, axis=1), strict=True):
        if cell != OFF_CELLS or not away:
            places[frame][track] = cell
    return places


def _longest_held(times: list[float], places: list[dict[int, int]], start: float, end: float) -> list[int]:
    frames = range(max(bisect_right(times, start) - 1, 0), min(bisect_left(times, end), len(places)))
    seconds: dict[int, Counter[int | None]] = {track: Counter() for n in frames for track in places[n]}
    for n in frames:
        for track, held in seconds.items():
            held[places[n].get(track)] += round(1000 * (min(times[n + 1], end) - max(times[n], start)))
    return [cell for track in sorted(seconds) if (cell := seconds[track].most_common(1)[0][0]) is not None]
