"""The column of times in one file, read as seconds."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import repeat
from operator import itemgetter, sub

import numpy as np

from pirtrack.formats.cells import Numbers, words
from pirtrack.formats.clock import DAY, EPOCH, Clock, TimeOptions
from pirtrack.formats.dates import SPELLED, AmbiguousDateError, Dates, time_of_day, time_zone, utc_offset
from pirtrack.formats.text_file import TextFile

LARGEST_TIME_S = 1e11
"""In the sixth millennium: anything larger is in a finer unit, or is no time."""
SPREADSHEET_DAYS = range(36_526, 73_051)
"""The years 2000 to 2099."""

_TIMES_OF_DAY = re.compile(r"(?:\d\d:\d\d:\d\d(?:\.\d++)?\n)*+", re.ASCII)
_UNITS = {"s|secs?|seconds?": 1.0, "ms|msecs?|millis|milliseconds?": 1e3, "[uµμ]s|micros|microseconds?": 1e6, "ns": 1e9}
_OTHER_UNITS = "mins?|minutes?|h|hrs?|hours?|days?"


class TimeReader:
    """Reads the times of one file, in order. Its first few decide how all the others are read."""

    def __init__(
        self, text: TextFile, examples: Sequence[str], options: TimeOptions, numbers: Numbers, heading: str = ""
    ) -> None:
        self._text, self._numbers = text, numbers
        self._zone, self._dates = time_zone(options.timezone), Dates(options.date_order)
        self._previous: float | None = None
        self.origin: float | None = None
        """For times of day with no date: the one that counts as zero."""
        self.clock = Clock()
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
        if int(typical) in SPREADSHEET_DAYS and (_named("date|datetime|changed|updated", heading) or 0 < span < 9e-4):
            raise self._text.error(f"{typical} is a spreadsheet's day number; format it as yyyy-mm-dd hh:mm:ss.000")

    def _learn_clock(self, spelled: list[re.Match[str]]) -> None:
        if not any(match["second"] for match in spelled):
            raise self._text.error(f"times like {spelled[0][0]!r} lack seconds; save them as hh:mm:ss.000")
        for match in spelled:
            try:
                if not match["day"]:
                    self.origin = time_of_day(match).total_seconds()
                    return
                self.clock = Clock(True, self._zone or utc_offset(match))
                return
            except ValueError as cause:
                fault = cause
        raise self._text.error(str(fault))

    def count_from(self, origin: float) -> None:
        """Give times of day as seconds from a moment before this file's first."""
        self._previous, self.origin = self.origin, origin

    def read(self, cells: Sequence[str], lines: Sequence[int]) -> np.ndarray:
        """Seconds, with NaN for each cell that is skipped."""
        if (times := self._at_once(cells)) is None:
            times = self._one_by_one(cells, lines)
        return times if self.origin is None else self._since(self.origin, times)

    def in_seconds(self, numbers: np.ndarray) -> np.ndarray | None:
        """Numbers in this file's unit, or None if one of them is no time."""
        times = numbers / self.per_second
        return times if (np.abs(times) <= LARGEST_TIME_S).all() else None

    def _at_once(self, cells: Sequence[str]) -> np.ndarray | None:
        """The quick way, for plain numbers and ISO 8601."""
        if self.numeric:
            return None if (numbers := self._numbers.all(cells)) is None else self.in_seconds(numbers)
        if not self.clock.dated:
            if not _TIMES_OF_DAY.fullmatch("\n".join(cells) + "\n"):
                return None
            cells = [f"1970-01-01T{cell}" for cell in cells]
        epoch = EPOCH.replace(tzinfo=UTC if self.clock.zone else None)
        try:
            if set(map(itemgetter(16), cells)) != {":"}:  # the one before the seconds
                return None
            spans = map(sub, map(datetime.fromisoformat, cells), repeat(epoch))
            times = np.fromiter(map(timedelta.total_seconds, spans), float, len(cells))
        except (IndexError, TypeError, ValueError):
            return None
        return times if 0 <= times.min() <= times.max() < 4e9 else None

    def _one_by_one(self, cells: Sequence[str], lines: Sequence[int]) -> np.ndarray:
        one = self._number if self.numeric else self._dated if self.clock.dated else _since_midnight
        times = []
        for cell, line in zip(cells, lines, strict=True):
            try:
                times.append(one(cell.strip()))
            except AmbiguousDateError as cause:
                raise self._text.error(str(cause), line) from None
            except ValueError as cause:
                self._text.skip(line, cause)
                times.append(math.nan)
        return np.array(times, float)

    def notice_repeated_hour(self, times: np.ndarray, lines: Sequence[int], keys: Sequence[object]) -> None:
        """Sorting would shuffle the hour that a local clock gives twice. Rows with equal keys should be in order."""
        if self.clock != Clock(dated=True) or self._repeat_noticed:
            return
        codes = np.array([hash(key) for key in keys])
        order = np.argsort(codes, kind="stable")
        times, steps = times[order][1:], np.where(np.diff(codes[order]) == 0, np.diff(times[order]), 0)
        at_night = (steps < 0) & (steps > -3600) & (times % DAY < 4 * 3600)
        if at_night.any() and (steps < 0).sum() <= (steps > 0).sum() / 2:
            self._repeat_noticed = True
            line = lines[order[1:][at_night].min()]
            self._text.warn(f"line {line}: time goes back, and rows are sorted; if summer time ended, give --timezone")

    def _number(self, cell: str) -> float:
        if not abs(time := self._numbers.one(cell) / self.per_second) <= LARGEST_TIME_S:
            raise ValueError(f"{cell[:40]!r} is not a time")
        return time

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

    def _dated(self, cell: str) -> float:
        try:
            moment = datetime.fromisoformat(cell if cell[16:17] == ":" else "")
        except ValueError:
            moment = self._dates.moment(cell)
        if not 1000 < moment.year < 5000:
            raise ValueError(f"{cell!r} is not a time")
        if moment.tzinfo is None and self._zone:
            return self._local(moment.replace(tzinfo=self._zone))
        if (moment.tzinfo is None) != (self.clock.zone is None):
            raise ValueError(f"{cell!r} is among {self.clock}; give --timezone to read both")
        return moment.timestamp() if moment.tzinfo else (moment - EPOCH).total_seconds()

    def _local(self, moment: datetime) -> float:
        """The hour that comes twice when summer time ends is taken as the second once the clock has gone back."""
        time, second_pass = moment.timestamp(), moment.replace(fold=1).timestamp()
        if self._previous is not None and time + 60 < self._previous <= second_pass + 60:
            time = second_pass
        self._previous = time
        return time


def _named(pattern: str, heading: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(heading))


def _since_midnight(cell: str) -> float:
    if not (match := SPELLED.fullmatch(cell)) or match["day"] or not match["second"]:
        raise ValueError(f"{cell[:40]!r} is not a time of day")
    return time_of_day(match).total_seconds()
