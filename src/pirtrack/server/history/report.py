"""A report on what a server has recorded."""

from __future__ import annotations

import math
from collections.abc import Iterator
from datetime import UTC, tzinfo

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.frames import Frame
from pirtrack.progress import Progress, unwatched
from pirtrack.reporting.calendar import WorkingHours, calendar_of
from pirtrack.reporting.tally import Tally
from pirtrack.reporting.usage import Report
from pirtrack.server.history.reader import History
from pirtrack.site import Site

FRAMES_PER_PROGRESS = 2000


def report_on_history(
    history: History,
    site: Site | None,
    working: WorkingHours,
    zone: tzinfo | None = None,
    start: float = -math.inf,
    end: float = math.inf,
    progress: Progress = unwatched,
) -> Report:
    """Without a `site`, the one that the server last used."""
    if (span := history.span()) is None:
        raise InputError(f"{history.folder}: nothing has been recorded yet")
    if not (site := site or history.site()):
        raise InputError(f"{history.folder}: does not hold its site; name the site file before the folder")
    start, end = min(max(start, span[0]), span[1]), min(end, span[1])
    tally = Tally(site, calendar_of(Clock(True, UTC), start, zone, working), start, end)

    def frames() -> Iterator[Frame]:
        for number, frame in enumerate(history.frames(start, end) if start < end else ()):
            if number % FRAMES_PER_PROGRESS == 0:
                progress((frame.time - start) / (end - start))
            yield frame

    tally.follow(frames(), history.conditions(start, end))
    tally.close(end)
    if not tally.watched:
        raise InputError("nothing was recorded in that period")
    return Report(tally)
