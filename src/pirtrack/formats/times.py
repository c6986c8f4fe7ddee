"""The column of times in one file, read as seconds."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache

import numpy as np

from pirtrack.formats.cells import BLANKS, Numbers, unpacked, words
from pirtrack.formats.clock import DAY, EPOCH, Clock, TimeOptions
from pirtrack.formats.date_columns import seconds_by_day
from pirtrack.formats.dates import SPELLED, AmbiguousDateError, Dates, time_zone
from pirtrack.formats.text_file import TextFile

LARGEST_TIME_S = 1e11
"""In the sixth millennium: anything larger is in a finer unit, or is no time."""
LARGEST_DATE_S = 3e10
SPREADSHEET_DAYS = range(36_526, 73_051)
"""The years 2000 to 2099."""

_ANY_DAY = "1970-01-01 "
_UNITS = {"s|secs?|seconds?": 1.0, "ms|msecs?|millis|milliseconds?": 1e3, "[uµμ]s|micros|microseconds?": 1e6, "ns": 1e9}
_OTHER_UNITS = "mins?|minutes?|h|hrs?|hours?|days?"


class TimeReader:
    """Reads the times of one file, in order. Its first few decide how all the others are read."""

    def __init__(
        self, text: TextFile, examples: Sequence[str], options: TimeOptions, numbers: Numbers, heading: str = ""
    ) -> None:
        self._text, self._numbers = text, numbers
        self._zone, self._dates = time_zone(options.timezone), Dates(options, text.preview)
        self._previous: float | None = None
        self.origin: float | None = None
        """For times of day with no date: the one that counts as zero."""
        self.clock = Clock()
        self._epoch = EPOCH
        """It has an offset if the file's dates have."""
        self._repeat_noticed = False
        self.stated_unit = next((per for unit, per in _UNITS.items() if _named(unit, heading)), None)
        self.per_second = self.stated_unit or 1.0
        spelled = [match for cell in examples if (match := SPELLED.fullmatch(cell.strip()))]
        self.numeric = 2 * len(spelled) < len(examples) or not spelled
        if self.numeric:
            self._learn_unit(examples, heading)
        else:
            self._learn_clock([match for match in spelled if match["day"]] or spelled)

    def _learn_unit(self, examples: Sequence[str], heading: str) -> None:
        if _named(_OTHER_UNITS, heading):
            raise self._text.error(f"column {heading!r}: times must be in seconds or milliseconds")
        values = []
        for cell in examples:
            with suppress(ValueError):
                values.append(self._numbers.one(cell))
        if self.stated_unit or not (values := sorted(value for value in values if not math.isnan(value))):
            return
        typical, span = values[len(values) // 2], values[-1] - values[0]
        self.per_second = next((per for per in (1e9, 1e6, 1e3) if typical > LARGEST_TIME_S * per / 1e3), 1.0)
        if typical > 1e8 and all(re.fullmatch(r"\d[.,]\d{,7}E\+\d+", cell) for cell in examples):
            raise self._text.error(f"times like {examples[0]} were rounded by a spreadsheet; save all their digits")
        named_as_dates = _named("date|datetime|changed|updated", heading)
        if int(typical) in SPREADSHEET_DAYS and (named_as_dates or 0 < span < 9e-4 or _are_days(values)):
            raise self._text.error(f"{typical} is a spreadsheet's day number; format it as yyyy-mm-dd hh:mm:ss.000")

    def _learn_clock(self, spelled: list[re.Match[str]]) -> None:
        if not any(match["second"] for match in spelled):
            if not spelled[0]["day"]:
                raise self._text.error(f"times like {spelled[0][0]!r} lack seconds; save them as hh:mm:ss.000")
            self._text.warn(f"times like {spelled[0][0]!r} lack seconds, so each is taken at its full minute")
        for match in spelled:
            try:
                first = self._dates.moment(match[0] if match["day"] else _ANY_DAY + match[0])
            except AmbiguousDateError as cause:
                raise self._text.error(str(cause)) from None
            except ValueError as cause:
                fault = cause
                continue
            if match["day"]:
                self.clock = Clock(True, self._zone or first.tzinfo)
                self._epoch = EPOCH.replace(tzinfo=first.tzinfo and UTC)
            else:
                self.origin = (first.replace(tzinfo=None) - EPOCH).total_seconds()
            return
        raise self._text.error(str(fault))

    def count_from(self, origin: float) -> None:
        """Give times of day as seconds from a moment before this file's first."""
        self._previous, self.origin = self.origin, origin

    def read(self, cells: np.ndarray, lines: Sequence[int] | np.ndarray) -> np.ndarray:
        """Seconds, with NaN for each cell that is skipped."""
        try:
            times = self._as_written(cells, lambda row, cause: self._text.skip(lines[row], cause))
        except AmbiguousDateError as cause:
            raise self._text.error(str(cause)) from None
        if self.origin is not None:
            return self._since(self.origin, times)
        return self._placed(times, self._zone) if self._zone and self.clock.dated and not self._epoch.tzinfo else times

    def run_backwards(self, cells: np.ndarray) -> bool:
        """Whether these first times of a file show that the newest comes first."""
        with suppress(AmbiguousDateError):
            steps = np.diff(self._as_written(cells, lambda row, cause: None))
            return self.origin is None and (steps < 0).sum() > max(2, 4 * (steps > 0).sum())
        return False

    def _as_written(self, cells: np.ndarray, refuse: Callable[[int, ValueError], None]) -> np.ndarray:
        if self.numeric:
            times = self._numbers.read(cells, refuse) / self.per_second
            for row in np.flatnonzero(np.isnan(times)).tolist():
                if str(cells[row]).strip().lower() in BLANKS:
                    refuse(row, ValueError("has no time"))
        else:
            times = self._dated(cells, refuse)
        for row in np.flatnonzero(np.abs(times) > (LARGEST_TIME_S if self.numeric else LARGEST_DATE_S)).tolist():
            refuse(row, ValueError(f"{unpacked(cells[row])[:40]!r} is not a time"))
            times[row] = math.nan
        return times

    def _dated(self, cells: np.ndarray, refuse: Callable[[int, ValueError], None]) -> np.ndarray:
        times = seconds_by_day(cells, lambda cell: self._moment(cell) - self._epoch)
        for row in np.flatnonzero(np.isnan(times)).tolist():
            try:
                moment = self._moment(unpacked(cells[row]))
                if (moment.tzinfo is None) != (self._epoch.tzinfo is None):
                    moment = self._like_the_others(moment)
                times[row] = (moment - self._epoch).total_seconds()
            except ValueError as cause:
                refuse(row, cause)
        return times

    def _moment(self, cell: str) -> datetime:
        return self._dates.moment(cell if self.clock.dated else _ANY_DAY + cell)

    def _like_the_others(self, moment: datetime) -> datetime:
        if not self._zone:
            raise ValueError(f"{moment} is among {self.clock}; give --timezone to read both")
        return (
            moment.astimezone(self._zone).replace(tzinfo=None) if moment.tzinfo else moment.replace(tzinfo=self._zone)
        )

    def notice_repeated_hour(self, times: np.ndarray, lines: np.ndarray, keys: np.ndarray) -> None:
        """Sorting would shuffle the hour that a local clock gives twice. Rows with equal keys should be in order."""
        if self.clock != Clock(dated=True) or self._repeat_noticed:
            return
        codes = np.fromiter(map(hash, keys.tolist()), np.int64, len(keys))
        order = np.argsort(codes, kind="stable")
        times, steps = times[order][1:], np.where(np.diff(codes[order]) == 0, np.diff(times[order]), 0)
        at_night = (steps < 0) & (steps > -3600) & (times % DAY < 4 * 3600)
        if at_night.any() and (steps < 0).sum() <= (steps > 0).sum() / 2:
            self._repeat_noticed = True
            line = lines[order[1:][at_night].min()]
            self._text.warn(f"line {line}: time goes back, and rows are sorted; if summer time ended, give --timezone")

    def _since(self, origin: float, times_of_day: np.ndarray) -> np.ndarray:
        if not (known := ~np.isnan(times_of_day)).any():
            return times_of_day
        days, last = divmod(origin if self._previous is None else self._previous, DAY)
        # Midnight is passed both ways, so that the line after a stray one is back on the right day.
        quarters = np.append(last, times_of_day[known]).clip(max=DAY - 1) // (DAY / 4)
        midnights = (np.diff(quarters) == -3).astype(int) - (np.diff(quarters) == 3)
        times = times_of_day.copy()
        times[known] += (days + midnights.cumsum()) * DAY
        self._previous = float(times[known][-1])
        return (times - origin).round(6)

    def _placed(self, local: np.ndarray, zone: tzinfo) -> np.ndarray:
        """The hour that comes twice when summer time ends is taken as the second once the clock has gone back."""
        known = np.flatnonzero(~np.isnan(local))
        quarters, which = np.unique(local[known] // 900, return_inverse=True)
        offsets = np.array([_offsets(zone, quarter * 900) for quarter in quarters.tolist()]).reshape(-1, 2)
        first, second = (local[known, None] - offsets[which]).T
        for row in np.flatnonzero(second > first).tolist():
            previous = first[row - 1] if row else self._previous
            if previous is not None and first[row] + 60 < previous <= second[row] + 60:
                first[row] = second[row]
        local[known], self._previous = first, first[-1] if len(known) else self._previous
        return local


@lru_cache(maxsize=40_000)
def _offsets(zone: tzinfo, local: float) -> list[float]:
    """At the first and at the second pass of a local time. They differ only when the clocks change."""
    moment = (EPOCH + timedelta(seconds=local)).replace(tzinfo=zone)
    return [local - moment.replace(fold=fold).timestamp() for fold in (0, 1)]


def _are_days(values: Sequence[float]) -> bool:
    """Odd fractions that are all whole seconds of a day, and are not evenly spaced as samples are."""
    days = np.array(values)
    whole_seconds = np.abs(days * DAY - (days * DAY).round()).max() < 0.01
    return whole_seconds and np.abs(days - days.round(4)).max() > 1e-6 and len({*np.diff(days).round(5)}) > 1


def _named(pattern: str, heading: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(heading))
