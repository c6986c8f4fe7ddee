"""A report as CSV, or as one HTML file that needs nothing else."""

from __future__ import annotations

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import TextIO

from pirtrack.errors import InputError
from pirtrack.formats.cells import text_cell
from pirtrack.reporting import usage
from pirtrack.reporting.calendar import WEEKDAYS
from pirtrack.reporting.usage import Report, Usage

FIGURES = Usage._fields[1:-1]
COLUMNS = ("room", *FIGURES, "floor", "zone")
SHADES = 8
FAULTLESS = 0.99


def writer_for(path: Path | None) -> Callable[[TextIO, Report], None]:
    """By the file's name. Standard output gets CSV."""
    name = path.name.lower().removesuffix(".gz") if path else "-"
    if name.endswith((".html", ".htm")):
        return write_html
    if name.endswith(".csv") or name in ("-", "stdout"):
        return write_csv
    raise InputError(f"{path}: a report's name must end in .html or .csv")


def write_csv(file: TextIO, report: Report) -> None:
    """A row for each room; then one for each floor and each zone, with no room."""
    floors = [room.floor for room in report.site.rooms]
    rows = [
        *((room.name, room, floor, None) for room, floor in zip(report.rooms, floors, strict=True)),
        *((None, floor, floor.name, None) for floor in report.floors),
        *((None, zone, None, zone.name) for zone in report.zones),
    ]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    for room, own, floor, zone in rows:
        figures = [_number(getattr(own, name)) for name in FIGURES]
        writer.writerow([text_cell(room or ""), *figures, text_cell(floor or ""), text_cell(zone or "")])


def _number(value: float | None) -> str:
    return "" if value is None else f"{value:z.3f}" if isinstance(value, float) else f"{value:d}"


def write_html(file: TextIO, report: Report) -> None:
    import jinja2

    tally, calendar = report.tally, report.tally.calendar
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"percent": _percent, "amount": _amount, "shaded": _shaded}
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    weekly = zip(tally.people_week, tally.watched_week, strict=True)
    people = [seconds / watched if watched else None for seconds, watched in weekly]
    days = [*tally.people_by_day]
    every_day = [days[0] + timedelta(step) for step in range((days[-1] - days[0]).days + 1)] if days else []
    page = template.generate(
        report=report,
        calendar=calendar,
        period=[datetime.fromtimestamp(time, calendar.zone) for time in (tally.start, tally.time)] if calendar else [],
        watched_hours=tally.watched / 3600,
        unwatched_hours=(tally.time - tally.start - tally.watched) / 3600,
        people=people,
        most_people=max(filter(None, people), default=0),
        days={day: tally.people_by_day.get(day, 0.0) / 3600 for day in every_day},
        faulty=sorted((sensor for sensor in report.sensors if sensor.share < FAULTLESS), key=lambda s: s.share),
        weekdays=WEEKDAYS,
        shades=SHADES,
        limits=usage,
    )
    file.writelines(page)


def _percent(share: float | None) -> str:
    """Never all or nothing, unless it is."""
    if share is None:
        return "\N{EN DASH}"
    return "<1%" if 0.0005 < share < 0.005 else f"{99 if 0.995 <= share < 0.9995 else round(100 * share)}%"


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 1 or not value else f"{value:.2f}"


def _shaded(week: Sequence[float | None], most: float = 1.0) -> dict[int, str]:
    """An SVG path for each shade, of a unit square for each hour. Hours that were not watched are left out."""
    paths = defaultdict[int, str](str)
    for hour, value in enumerate(week):
        if value is not None:
            shade = math.ceil(SHADES * min(value / most - 0.01, 1)) if most else 0
            paths[max(shade, 0)] += f"M{hour % 24} {hour // 24}h1v1h-1z"
    return paths
