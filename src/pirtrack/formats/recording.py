"""Recordings in any form, recognised by their content, as one stream of readings."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import DAY, Clock, TimeOptions
from pirtrack.formats.containers import parts_of
from pirtrack.formats.merging import joined, merged
from pirtrack.formats.sensor_ids import listing
from pirtrack.formats.source import Source
from pirtrack.formats.text_file import TextFile, UnrecognisedError
from pirtrack.formats.triggers import with_triggers_ended
from pirtrack.progress import Progress, unwatched
from pirtrack.readings import Readings

if TYPE_CHECKING:
    from pirtrack.site import Site


def read_recording(
    *paths: str | Path,
    site: Site | None = None,
    sensors: Collection[str] | None = None,
    rate: float | None = None,
    time_column: str | None = None,
    timezone: str | None = None,
    date_order: str | None = None,
    sensor_column: str | None = None,
    state_column: str | None = None,
    on: str | None = None,
    off: str | None = None,
    progress: Progress = unwatched,
) -> Recording:
    """Open one or more recordings, merged by time. "-" is standard input.

    With `site`, only its sensors are read, each as its kind: a 0 or a 1 from an on/off sensor is a state. `sensors`
    picks by id alone. `rate` is the samples a second of a file with no clock. `timezone`, like Europe/Berlin, places
    dates that have no offset, and `date_order`, dmy or mdy, settles those like 01/02/2026. `on` and `off` are the
    file's own words for those states, with commas between them.
    """
    if not paths:
        raise InputError("there is no recording to read")
    if sum(str(path) == "-" for path in paths) > 1:
        raise InputError("standard input can be read only once")
    if rate is not None and not 0 < rate < math.inf:
        raise InputError(f"a rate of {rate:g} Hz is not possible")
    if (date_order := date_order and date_order.lower()) not in (None, "dmy", "mdy"):
        raise InputError(f"the date order is dmy or mdy, not {date_order!r}")
    kinds: dict[str, str | None] | None = None if sensors is None else dict.fromkeys(sensors)
    if site:
        if not site.sensors:
            raise InputError(f"site {site.name!r}: has no [[sensor]] yet; add one for each column or entity")
        kinds = {sensor.id: sensor.kind for sensor in site.sensors if sensors is None or sensor.id in sensors}
    options = TimeOptions(rate, time_column, timezone, date_order, sensor_column, state_column, on, off)
    return Recording(paths, kinds, options, progress)


class Recording:
    """Iterating gives `Readings` in time order, a few minutes at a time."""

    def __init__(
        self, paths: Collection[str | Path], kinds: dict[str, str | None] | None, times: TimeOptions, progress: Progress
    ) -> None:
        self._paths, self._kinds, self._times, self._progress = paths, kinds, times, progress
        self._unread = self._open()
        self.name = listing((source.text.name for source in self._unread), 3, longest=1000)
        self.clock: Clock = self._unread[0].clock
        """How the times were written."""

    def whole(self) -> Readings:
        """Everything at once, in memory."""
        return joined(self)

    def __iter__(self) -> Iterator[Readings]:
        sources, self._unread = self._unread or self._open(), []
        # A header names every sensor at once. A log must be read to its end.
        if named_at_once := all(source.named_at_once for source in sources):
            self._account_for_names(sources)
        for readings in with_triggers_ended(merged([source.readings() for source in sources]), self._kinds):
            if len(sources) > 1:
                _refuse_overlaps(sources)
            yield readings
            self._progress(sum(source.text.done for source in sources) / len(sources))
        if not named_at_once:
            self._account_for_names(sources)
        if not any(source.has_readings for source in sources):
            unread = any(source.text.skipped or None in source.names().values() for source in sources)
            hint = "; if it has words of its own for states, give --on and --off" * (unread and not named_at_once)
            raise InputError(f"{self.name}: has no readings that can be used{hint}")

    def _open(self) -> list[Source]:
        files = [parts_of(path, self._kinds) for path in self._paths]
        count = sum(map(len, files))
        sources = [source for parts in files for source in self._sources([TextFile(part, count) for part in parts])]
        for source in sources:
            if clash := source.clock.clash(sources[0].clock, sources[0].text.name):
                raise source.text.error(clash)
        uses = Counter(name for source in sources for name in set(source.form.names))
        origins = [origin for source in sources if (origin := source.form.times.origin) is not None]
        for source in sources:
            source.ids.shared = {name for name, count in uses.items() if count > 1}
            if (own := source.form.times.origin) is not None:
                # The earliest first line of all, which may lie on the other side of midnight.
                source.form.times.count_from(own + min((other - own + DAY / 2) % DAY - DAY / 2 for other in origins))
        return sources

    def _sources(self, texts: list[TextFile]) -> list[Source]:
        """A zip or a workbook may hold notes beside its recordings."""
        sources, others = [], []
        for text in texts:
            try:
                sources.append(Source(text, self._kinds, self._times))
            except UnrecognisedError as error:
                others.append((text.name, error))
        if not sources:
            raise others[0][1]
        if others:
            warnings.warn(
                f"ignored, as no recordings: {listing(dict(others), longest=1000)}", InputWarning, stacklevel=2
            )
        return sources

    def _account_for_names(self, sources: list[Source]) -> None:
        found = [pair for source in sources for pair in source.names().items()]
        ignored = [*dict.fromkeys(name for name, sensor in found if sensor is None)]
        used = {sensor for _, sensor in found if sensor}
        if self._kinds is not None and ignored and not used:
            raise InputError(
                f"{self.name}: has none of the sensors wanted ({listing(self._kinds)}); it has {listing(ignored)}"
            )
        if ignored:
            why = "not sensors" if self._kinds is None else "not listed"
            warnings.warn(f"{self.name}: ignored, as {why}: {listing(ignored, 50)}", InputWarning, stacklevel=2)
        if used and (absent := [sensor for sensor in self._kinds or () if sensor not in used]):
            warnings.warn(f"{self.name}: has nothing from {listing(absent)}", InputWarning, stacklevel=2)


def _refuse_overlaps(sources: list[Source]) -> None:
    """Files may continue each other's columns, but two signals at once cannot be one sensor."""
    spans = sorted(
        (sensor, *span, index) for index, source in enumerate(sources) for sensor, span in source.spans.items()
    )
    for (sensor, _, end, first), (other, start, _, second) in pairwise(spans):
        if sensor == other and start < end - 1:
            raise sources[second].text.error(
                f"has {sensor!r} at the same time as {sources[first].text.name}; "
                "track separate recordings one by one, or give different sensors the ids <file stem>:<column>"
            )
