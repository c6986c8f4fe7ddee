"""Any period of the history as the files that the other commands read."""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import TextIO

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.recording_writer import write_recording
from pirtrack.formats.tracks import write_tracks, writing_rooms
from pirtrack.frames import Frame
from pirtrack.server.history.reader import History

LATEST = 1e10
"""The year 2286. A larger number is most likely in milliseconds."""


def parse_time(text: str, zone: tzinfo | None) -> float:
    """Seconds since the epoch, or ISO 8601. Without an offset it is in `zone`, or else in the machine's."""
    try:
        if text.replace(".", "", 1).isdecimal() and not re.fullmatch(r"20\d{6}", text):  # 20260517 is a date
            time = float(text)
        else:
            moment = datetime.fromisoformat(text)
            time = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp()
    except (ValueError, OverflowError):
        time = -1
    if not 0 <= time < LATEST:
        raise InputError(f"{text[:40]!r} is not a time; write it like 2026-05-17T08:30, or as seconds since 1970")
    return time


def parse_period(start: str | None, end: str | None, zone: tzinfo | None) -> tuple[float, float]:
    """An end that is not given is open."""
    first, last = parse_time(start, zone) if start else -math.inf, parse_time(end, zone) if end else math.inf
    if first >= last:
        raise InputError("the period's end is not after its start")
    return first, last


def export_tracks(history: History, file: TextIO, start: float, end: float, zone: tzinfo) -> None:
    write_tracks(file, _closed_frames(history, start, end), Clock(True, zone))


def export_rooms(history: History, file: TextIO, start: float, end: float, zone: tzinfo) -> None:
    deque(writing_rooms(file, _closed_frames(history, start, end), Clock(True, zone)), maxlen=0)


def export_readings(history: History, file: TextIO, start: float, end: float, zone: tzinfo) -> None:
    write_recording(file, history.readings(start, end), history.sensors(), Clock(True, zone))


def _closed_frames(history: History, start: float, end: float) -> Iterator[Frame]:
    """The last one marks where the file's knowledge ends, as for downtime, so that the last stay has an end."""
    end, frame = min(end, (history.span() or (0, end))[1] + 0.001), None
    for frame in history.frames(start, end):
        yield frame
    if frame and (frame.people or frame.confidence != 0):
        yield Frame(end, (), 0.0)
