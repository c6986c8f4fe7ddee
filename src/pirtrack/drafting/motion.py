"""When there was motion in a place, once its sensors' holds are taken off."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from pirtrack.readings import Event

HOLD_QUANTILE = 0.05
"""The shortest spells of being on are one movement and the hold. The very shortest may be cut by a restart."""


class Motion(NamedTuple):
    """Spells in order of time, which do not overlap."""

    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, spells: np.ndarray) -> Motion:
        """From rows of (start, end), in any order."""
        starts, ends = spells[np.argsort(spells[:, 0])].T
        return cls(starts, np.maximum.accumulate(ends)).bridged(0)

    def bridged(self, pause_s: float) -> Motion:
        """With the spells joined that a shorter pause parts."""
        is_first = self.starts > np.concatenate([[-np.inf], self.ends[:-1]]) + pause_s
        return Motion(self.starts[is_first], self.ends[np.roll(is_first, -1)])

    def last_before(self, times: np.ndarray) -> np.ndarray:
        """For each time, that of the last motion up to it."""
        begun = np.searchsorted(self.starts, times, side="right")
        return np.minimum(np.concatenate([[-np.inf], self.ends])[begun], times)

    def any_within(self, since: np.ndarray, until: np.ndarray) -> np.ndarray:
        return self.last_before(until) >= np.minimum(since, until)


def spells_on(events: Iterable[Event]) -> dict[str, np.ndarray]:
    """Each sensor's spells as rows of (on, off). An `on` that no `off` follows lasts no time."""
    spells: dict[str, list[list[float]]] = defaultdict(list)
    is_on = set()
    for time, sensor, on in events:
        if on:
            spells[sensor].append([time, time])
            is_on.add(sensor)
        elif sensor in is_on:
            spells[sensor][-1][1] = time
            is_on.remove(sensor)
    return {sensor: np.array(rows) for sensor, rows in spells.items()}


def motion_by_place(spells: Mapping[str, np.ndarray], place_of: Mapping[str, str]) -> dict[str, Motion]:
    moving: dict[str, list[np.ndarray]] = {place: [np.empty((0, 2))] for place in place_of.values()}
    for sensor in spells.keys() & place_of.keys():
        on, off = spells[sensor].T
        hold = np.quantile((off - on)[off > on], HOLD_QUANTILE) if (off > on).any() else 0.0
        moving[place_of[sensor]].append(np.column_stack([on, np.maximum(off - hold, on)]))
    return {place: Motion.of(np.concatenate(rows)) for place, rows in moving.items()}
