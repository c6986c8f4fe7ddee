"""Dates and times of day, as people and programs spell them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

SPELLED = re.compile(
    r"(?:(?P<day>.{6,40}?)(?:T|,? +(?:at +)?|_))?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>[a-z]{1,5})?\s*(?P<offset>[-+]\d\d?(?::?\d\d)?)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})")


class AmbiguousDateError(Exception):
    """Not a stray line: every reading of the file would be a guess."""


def is_spelled(cell: str) -> bool:
    """Whether this is a time of day, with or without a date."""
    return SPELLED.fullmatch(cell.strip()) is not None


def time_zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"there is no time zone {name!r}; give one like Europe/Berlin") from None


class Dates:
    """Reads the dates of one file. Any one that shows whether day or month comes first settles that for all."""

    def __init__(self, options: TimeOptions, whole_text: Callable[[], Iterable[str]]) -> None:
        self._order, self._has_zone, self._whole_text = options.date_order, bool(options.timezone), whole_text
        self._hour = lru_cache(maxsize=20_000)(self._start_of_hour)  # dateutil is slow

    def moment(self, cell: str) -> datetime:
        """Raises ValueError with the cause."""
        try:
            return datetime.fromisoformat(cell)
        except ValueError:
            match = SPELLED.fullmatch(cell.strip())
        if not match or not match["day"] or match["minute"] > "59" or (match["second"] or "") > "61":
            raise ValueError(f"{cell[:40]!r} is not a date and time")
        day, hour, minute, second, half, zone, offset = match.groups("")
        seconds = 60 * int(minute) + float(second.replace(",", ".") or 0)
        return self._hour(day.strip(), hour, half, zone.upper(), offset) + timedelta(0, seconds)

    def _start_of_hour(self, day: str, hour: str, half: str, zone: str, offset: str) -> datetime:
        from dateutil.parser import parse

        if zone in ("Z", "UTC", "GMT"):
            offset = offset or "+00"
        elif zone and not self._has_zone:
            raise ValueError(f"{zone} names a time zone by letters; give --timezone, or write an offset like +01:00")
        text = f"{self._year_first(day)} {hour}:00{half and f' {half}m'} {offset}"
        try:
            found, again = (parse(text, default=datetime(year, year - 2000, year - 2000)) for year in (2001, 2002))
            shift = found.utcoffset()
        except (ValueError, OverflowError):
            raise ValueError(f"'{day} {hour}:..' is not a date and time") from None
        if found != again:
            raise ValueError(f"{day!r} is not a whole date")
        return found.replace(tzinfo=None if shift is None else timezone(shift))

    def _year_first(self, day: str) -> str:
        if not (parts := _YEAR_LAST.fullmatch(day)):
            return day
        first, mark, second, year = parts.groups()
        if not self._order and int(first) != int(second):
            self._order = _order_of([day], mark, year) or _order_of(self._whole_text(), mark, year)
            if not self._order:
                raise AmbiguousDateError(f"{day!r} may have the day or the month first; give --date-order dmy or mdy")
        month, date = (first, second) if self._order == "mdy" else (second, first)
        return f"{int(year) + 2000 * (len(year) == 2)}-{month}-{date}"


def _order_of(texts: Iterable[str], mark: str, year: str) -> str | None:
    """By the first date of this year that tells."""
    dates = re.compile(rf"(?<![\w/.-])(\d\d?)[{mark}] ?(\d\d?)[{mark}] ?{year}(?!\d)")
    for text in texts:
        for first, second in dict.fromkeys(dates.findall(text)):
            if int(second) > 12 or int(first) > 12 or mark == ".":
                return "mdy" if int(second) > 12 else "dmy"
    return None
