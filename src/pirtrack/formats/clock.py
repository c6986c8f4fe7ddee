"""How a file writes its times."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

EPOCH = datetime(1970, 1, 1)
DAY = 86_400


class TimeOptions(NamedTuple):
    """What a file may not say about itself. These are arguments of `read_recording`."""

    rate: float | None = None
    time_column: str | None = None
    timezone: str | None = None
    date_order: str | None = None
    sensor_column: str | None = None
    state_column: str | None = None
    on: str | None = None
    off: str | None = None


@dataclass(frozen=True)
class Clock:
    """`Clock()` writes seconds, `Clock(dated=True)` dates with no offset, and `Clock(True, UTC)` dates with one.

    Dates with no offset are counted from the epoch as if they were in UTC.
    """

    dated: bool = False
    zone: tzinfo | None = None

    def moment(self, time: float) -> datetime:
        naive = EPOCH + timedelta(seconds=time)
        return naive.replace(tzinfo=UTC).astimezone(self.zone) if self.zone else naive

    def format(self, time: float) -> str:
        """To the millisecond, or to the microsecond where the time has one."""
        if not self.dated:
            return f"{time:.6f}".removesuffix("000")
        moment = self.moment(time)
        text = moment.isoformat(timespec="microseconds" if moment.microsecond % 1000 else "milliseconds")
        return text.replace("+00:00", "Z")

    def __str__(self) -> str:
        return "dates with an offset" if self.zone else "dates with no offset" if self.dated else "seconds"

    def clash(self, other: Clock, others_file: object) -> str | None:
        """Why times on this clock cannot be set against those of another file."""
        if str(self) == str(other):
            return None
        return f"has {self}, and {others_file} {other}" + "; give --timezone" * (self.dated and other.dated)


def duration(seconds: float) -> str:
    """A length of time, for a message."""
    for unit, size in (("days", DAY), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.3g} s"
