"""The rows of a recording, and how their times are put in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from pirtrack.formats.clock import DAY, Clock, duration
from pirtrack.formats.text_file import TextFile
from pirtrack.readings import Event, Readings, Signal

MAX_GAP_S = 180 * DAY
JITTER_S = 0.5
"""A step back in time up to this is taken as no step. A longer step either way is checked against what follows."""
WITNESSES = 8
MAX_STRAYS_IN_A_ROW = 100


@dataclass(frozen=True)
class Rows:
    """Rows in the order of their file. Every array has one entry for each."""

    times: np.ndarray
    lines: np.ndarray
    samples: dict[str, np.ndarray] = field(default_factory=dict)
    """NaN where a row has none."""
    states: np.ndarray | None = None
    """Objects: a tuple of (sensor, on) pairs, or None."""
    waited: float = 0.0

    def __getitem__(self, which: np.ndarray | slice) -> Rows:
        samples = {sensor: values[which] for sensor, values in self.samples.items()}
        return Rows(self.times[which], self.lines[which], samples, None if self.states is None else self.states[which])

    def __add__(self, later: Rows) -> Rows:
        if not len(self.times):
            return later
        both = (self, later)
        samples = {
            sensor: np.concatenate([rows.samples.get(sensor, np.full(len(rows.times), np.nan)) for rows in both])
            for sensor in self.samples | later.samples
        }
        states = np.concatenate([np.full(len(r.times), None) if r.states is None else r.states for r in both])
        return Rows(np.append(self.times, later.times), np.append(self.lines, later.lines), samples, states)

    def readings(self) -> Readings:
        signals = {}
        for sensor, values in self.samples.items():
            if (there := ~np.isnan(values)).all():
                signals[sensor] = Signal(self.times, values)
            elif there.any():
                signals[sensor] = Signal(self.times[there], values[there])
        events = []
        if self.states is not None:
            rows = zip(self.times.tolist(), self.states.tolist(), strict=True)
            new = tuple.__new__  # takes half the time of Event()
            events = [new(Event, (time, sensor, on)) for time, states in rows if states for sensor, on in states]
        return Readings(signals, events, float(self.times[-1]))


def in_order(blocks: Iterable[Rows], text: TextFile, clock: Clock) -> Iterator[Rows]:
    """The rows whose times can be believed, never going back. A row's fate depends only on the few that follow it."""
    check, held = _TimeCheck(text, clock), Rows(np.empty(0), np.empty(0, int))
    for rows in blocks:
        if (untimed := np.isnan(rows.times)).any():
            rows = rows[~untimed]
        kept, held = check.sift(held + rows, rows.waited, final=False)
        if len(kept.times):
            yield kept
    kept, _ = check.sift(held, 0.0, final=True)
    if len(kept.times):
        yield kept
    check.sum_up()


class _TimeCheck:
    def __init__(self, text: TextFile, clock: Clock) -> None:
        self.text, self.clock = text, clock
        self.last: float | None = None
        self.kept = self.strays = self.run = self.nudged = 0
        self.run_start = (0, "")

    def sift(self, rows: Rows, waited: float, final: bool) -> tuple[Rows, Rows]:
        """The rows to keep, and those at the end that need more witnesses."""
        times, keep = rows.times.copy(), np.ones(len(rows.times), bool)
        index = self._plain_start(times)
        values = times.tolist() if index < len(times) else []
        while index < len(times):
            time, line = values[index], int(rows.lines[index])
            cause = None
            # A live pipe that was silent for as long as the step has vouched for it.
            if self.last is None or time - self.last > JITTER_S + 2 * waited:
                following = values[index + 1 : index + 1 + WITNESSES]
                if len(following) < WITNESSES and not final and not (self.last is None and waited > JITTER_S):
                    break
                cause = self._doubt(time, following, line)
            elif time < self.last - JITTER_S:
                cause = self._going_back(self.last - time)
            elif time < self.last:
                times[index] = time = self.last
                self.nudged += 1
            if cause:
                keep[index] = False
                self._stray(line, cause)
            else:
                self.last, self.run, self.kept = time, 0, self.kept + 1
            index += 1
        keep[index:] = False
        return replace(rows, times=times)[slice(index) if keep[:index].all() else keep], rows[index:]

    def _plain_start(self, times: np.ndarray) -> int:
        """Accept all but the last few at once, if nothing is amiss among them."""
        if len(times) <= WITNESSES:
            return 0
        steps = np.diff(times, prepend=times[0] if self.last is None else self.last)
        if steps.min() < 0 or steps.max() > MAX_GAP_S:
            return 0
        count = len(times) if steps[-WITNESSES:].max() <= JITTER_S else len(times) - WITNESSES
        self.last, self.run, self.kept = float(times[count - 1]), 0, self.kept + count
        return count

    def _doubt(self, time: float, following: list[float], line: int) -> str | None:
        """Why a time that leaps ahead, or the first of all, is not believed."""
        floor = time - MAX_GAP_S if self.last is None else self.last - JITTER_S
        against = [place for place, later in enumerate(following) if floor <= later < time - JITTER_S]
        stray = bool(against) and len(against) > against[0] + 1
        if self.last is None:
            stray |= 2 * sum(abs(later - time) > MAX_GAP_S for later in following) > len(following) > 1
        elif time - self.last > MAX_GAP_S:
            if not against and len(following) == WITNESSES:
                raise self.text.error(
                    f"time leaps by {duration(time - self.last)}, and a gap may be {duration(MAX_GAP_S)}; "
                    "mend the clock, or divide the file here",
                    line,
                )
            stray = True
        return f"its time, {self.clock.format(time)}, is out of step with the lines around it" if stray else None

    def _going_back(self, step: float) -> str:
        summer = self.clock.dated and not self.clock.zone and 60 < step <= 3600
        return f"time goes back by {duration(step)}" + " (if summer time ended, give --timezone)" * summer

    def _stray(self, line: int, cause: str) -> None:
        if not self.run:
            self.run_start = line, cause
        self.run, self.strays = self.run + 1, self.strays + 1
        if self.run > MAX_STRAYS_IN_A_ROW:
            self._refuse()
        self.text.skip(line, cause)

    def _refuse(self) -> None:
        line, cause = self.run_start
        raise self.text.error(f"{cause}, and so on; sort the rows oldest first, or divide the file here", line)

    def sum_up(self) -> None:
        if self.strays > max(self.kept, 2):
            self._refuse()
        if self.nudged:
            self.text.warn(f"{self.nudged} times were just before the one above them, and were taken as equal to it")
        self.text.sum_up()
