"""Dates and times of day, as people and programs spell them."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pirtrack.errors import InputError

SPELLED = re.compile(
    r"(?:(?P<day>.{6,40}?)(?:T|,? +(?:at +)?|_))?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?P<zone>[a-z]{1,5})?\s*(?P<offset>[-+]\d\d?(?::?\d\d)?)?",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d|\d{4})")


class AmbiguousDateError(ValueError):
    """Not a stray line: every reading of the file would be a guess."""


def is_spelled(cell: str) -> bool:
    """Whether this is a time of day, with or without a date."""
    return SPELLED.fullmatch(cell.strip()) is not None


def time_zone(name: str | None) -> tzinfo | None:
    try:
        return ZoneInfo(name) if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"there is no time zone {name!r}; give one like Europe/Berlin") from None


def time_of_day(match: re.Match[str]) -> timedelta:
    hour, minute, second = int(match["hour"]), int(match["minute"]), int(match["second"] or 0)
    if hour > (12 if match["half"] else 23) or minute > 59 or second > 60:
        raise ValueError(f"{match[0]!r} is not a time")
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "p")
    return timedelta(0, 3600 * hour + 60 * minute + second, int((match["fraction"] or "")[:6].ljust(6, "0")))


def utc_offset(match: re.Match[str]) -> tzinfo | None:
    if match["zone"] and match["zone"].upper() not in ("Z", "UTC", "GMT"):
        raise ValueError(f"{match[0]!r} names its time zone by letters; write an offset like +01:00")
    if not match["offset"]:
        return UTC if match["zone"] else None
    digits = match["offset"][1:].replace(":", "")
    hours, minutes = (int(digits), 0) if len(digits) < 3 else divmod(int(digits), 100)
    if hours > 23:
        raise ValueError(f"{match[0]!r} is not a time")
    return timezone(timedelta(hours=hours, minutes=minutes) * (-1 if match["offset"][0] == "-" else 1))


class Dates:
    """Reads the dates of one file. The first that shows whether day or month comes first settles that for the rest."""

    def __init__(self, order: str | None) -> None:
        self._order = order

    def moment(self, cell: str) -> datetime:
        if not (match := SPELLED.fullmatch(cell)) or not match["day"] or not match["second"]:
            raise ValueError(f"{cell[:40]!r} is not a date and time")
        day = self._day(match["day"].strip())
        return datetime(day.year, day.month, day.day, tzinfo=utc_offset(match)) + time_of_day(match)

    def _day(self, text: str) -> date:
        if not (parts := _YEAR_LAST.fullmatch(text)):
            return _calendar_day(text)
        first, second, year = int(parts[1]), int(parts[3]), int(parts[4])
        order = self._order or ("mdy" if second > 12 else "dmy" if first > 12 or parts[2] == "." else None)
        if order is None and first != second:
            raise AmbiguousDateError(f"{text!r} may have the day or the month first; give --date-order dmy or mdy")
        month, day = (first, second) if order == "mdy" else (second, first)
        try:
            found = date(year + 2000 * (year < 100), month, day)
        except ValueError:
            raise ValueError(f"{text!r} is not a date") from None
        self._order = order
        return found


@lru_cache(maxsize=1024)
def _calendar_day(text: str) -> date:
    from dateutil.parser import parse

    try:
        first, second = (parse(text, default=datetime(year, year - 2000, year - 2000)) for year in (2001, 2002))
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is not a date") from None
    if first != second:
        raise ValueError(f"{text!r} is not a whole date")
    return first.date()
