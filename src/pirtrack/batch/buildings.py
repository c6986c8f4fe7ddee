"""Many buildings, each a folder with its site file and its recordings, each made into a report."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from time import tzname

from pirtrack.batch.jobs import Job, no_recordings, recordings_below
from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.cells import text_cell
from pirtrack.formats.clock import TimeOptions
from pirtrack.formats.dates import time_zone
from pirtrack.formats.recording import read_recording
from pirtrack.formats.site_file import load_site
from pirtrack.reporting.calendar import WorkingHours
from pirtrack.reporting.recordings import report_on_recording
from pirtrack.reporting.writing import COLUMNS, writer_for
from pirtrack.tracking.tracker import Tracker

SITE_FILE = "site.toml"
SUMMARY = "buildings.csv"


def report_jobs(campus: Path, folder: Path, times: TimeOptions, working: WorkingHours) -> list[Job]:
    """One for each folder in `campus` that has a site file."""
    time_zone(times.timezone)  # what is wrong for every building is said once
    if not (buildings := sorted(path.parent for path in campus.glob(f"[!.]*/{SITE_FILE}"))):
        raise InputError(f"{campus}: has no folder with a {SITE_FILE} in it; or give a site file and recordings")
    jobs = []
    for building in buildings:
        recordings = [path.absolute() for path in recordings_below(building, folder)]
        work = partial(_report, building.absolute(), recordings, times, working)
        targets = tuple(folder / f"{building.name}.report.{kind}" for kind in ("csv", "html"))
        jobs.append(Job(building, work, targets, (building / SITE_FILE, *recordings), repr((times, working, tzname))))
    return jobs


def write_summary(jobs: Sequence[Job], folder: Path) -> None:
    """The rows of these jobs' reports in one table."""
    with replacing(folder / SUMMARY) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["building", *COLUMNS])
        for job in jobs:
            _, *rows = csv.reader(job.targets[0].read_text("utf-8").split("\n")[:-1])
            writer.writerows([text_cell(job.name.name), *row] for row in rows)


def _report(
    building: Path, recordings: Sequence[Path], times: TimeOptions, working: WorkingHours, drafts: Sequence[Path]
) -> None:
    if not recordings:
        raise no_recordings(building)
    site = load_site(building / SITE_FILE)
    recording = read_recording(*recordings, site=site, **times._asdict())
    report = report_on_recording(Tracker(site), recording, working, time_zone(times.timezone))
    for draft in drafts:
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer_for(draft)(file, report)
