"""Events in the form in which Home Assistant exports its history."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from typing import TextIO

from pirtrack.formats.cells import text_cell
from pirtrack.formats.clock import Clock
from pirtrack.readings import Event
from pirtrack.site import Site

_SWITCH = {True: "on", False: "off", None: "unavailable"}
_PHONE = _SWITCH | {True: "home", False: "not_home"}


def write_history(file: TextIO, events: Iterable[Event], site: Site, clock: Clock) -> None:
    words = {sensor.id: _PHONE if sensor.kind == "person" else _SWITCH for sensor in site.sensors}
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["entity_id", "state", "last_changed"])
    writer.writerows((text_cell(sensor), words[sensor][on], clock.format(time)) for time, sensor, on in events)
