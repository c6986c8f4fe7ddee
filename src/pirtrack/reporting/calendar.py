"""The building's own week: its time zone and its working hours."""

from __future__ import annotations

import re
from datetime import UTC, date, datetime, tzinfo
from typing import NamedTuple

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
EARLIEST_EPOCH_S = 1e9
"""Seconds above this, which was in 2001, count from 1970."""
_TIME = r"(\d\d?)(?:[:.]([0-5]\d))?"


class WorkingHours(NamedTuple):
    """Minutes from midnight, and weekdays from Monday as 0. A night shift belongs to the day on which it begins."""

    start: int = 8 * 60
    end: int = 18 * 60
    days: tuple[int, ...] = (0, 1, 2, 3, 4)

    @classmethod
    def parse(cls, hours: str = "8-18", days: str = "mon-fri") -> WorkingHours:
        if not (match := re.fullmatch(rf"\s*{_TIME}\s*[-\u2013]\s*{_TIME}\s*", hours)):
            raise InputError(f"working hours are written like 8-18 or 07:30-16:00, not {hours!r}")
        start, end = (60 * int(match[place]) + int(match[place + 1] or 0) for place in (1, 3))
        if start >= 1440 or end > 1440 or start == end:
            raise InputError(f"{hours!r} is no stretch of a day; the whole day is 0-24")
        chosen = set[int]()
        for stretch in days.split(","):
            names = [name.strip()[:3].title() for name in re.split("[-\u2013]", stretch)]
            if len(names) > 2 or not {*names} <= {*WEEKDAYS}:
                raise InputError(f"working days are written like mon-fri or mon,wed,sat, not {days!r}")
            first, last = WEEKDAYS.index(names[0]), WEEKDAYS.index(names[-1])
            chosen |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
        return cls(start, end, tuple(sorted(chosen)))

    def include(self, weekday: int, minute: float) -> bool:
        began = weekday if minute >= self.start else (weekday - 1) % 7
        return began in self.days and (minute - self.start) % 1440 < ((self.end - self.start) % 1440 or 1440)

    def __str__(self) -> str:
        start, end = (f"{minute // 60:02}:{minute % 60:02}" for minute in (self.start, self.end))
        return f"{start} to {end} on {', '.join(WEEKDAYS[day] for day in self.days)}"


class Slot(NamedTuple):
    """A stretch within one local hour that is wholly in working hours, or wholly out of them."""

    day: date
    hour: int
    working: bool
    end: float


class Calendar(NamedTuple):
    zone: tzinfo
    working: WorkingHours
    zone_name: str

    def slot(self, time: float) -> Slot:
        """The one that begins at this time."""
        whole_minute = time // 60 * 60
        local = datetime.fromtimestamp(whole_minute, self.zone)
        minute = 60 * local.hour + local.minute
        end = min(edge for edge in (60 * local.hour + 60, *self.working[:2]) if edge > minute)
        working = self.working.include(local.weekday(), minute)
        return Slot(local.date(), local.hour, working, whole_minute + 60 * (end - minute))


def calendar_of(clock: Clock, start: float, zone: tzinfo | None, working: WorkingHours) -> Calendar | None:
    """Where the user names no `zone`, UTC says nothing of where a building is, so it is taken to be this machine's.

    There is none for times that count from the start of a recording.
    """
    from dateutil.tz import tzlocal

    if not clock.dated and start < EARLIEST_EPOCH_S:
        return None
    if zone:
        return Calendar(zone, working, str(zone))
    if clock.dated and not clock.zone:
        return Calendar(UTC, working, "the recording's own time")
    here = datetime.fromtimestamp(start, tzlocal())
    if clock.zone and clock.moment(start).utcoffset() and clock.moment(start).utcoffset() != here.utcoffset():
        return Calendar(clock.zone, working, f"{clock.zone} throughout")
    return Calendar(tzlocal(), working, f"this computer's time zone ({here.tzname()})")
