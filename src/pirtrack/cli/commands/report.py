from __future__ import annotations

import math
from datetime import UTC
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.recording_options import reading_options, spare_inputs
from pirtrack.cli.report_options import WorkDays, WorkHours
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()
When = Annotated[str | None, typer.Option(metavar="TIME", help="Like 2026-05-01.", rich_help_panel="Report")]


@app.command()
@reading_options
def report(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="SITE RECORDING... | DATA", help="A site and recordings, or the data folder of `serve`."
        ),
    ],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="An .html or a .csv file.")] = None,
    model: Annotated[Path | None, typer.Option(help="What `fit` learned about this site.")] = None,
    work_hours: WorkHours = "8-18",
    work_days: WorkDays = "mon-fri",
    start: When = None,
    end: When = None,
    *,
    times: TimeOptions,
) -> None:
    """Say how much each room, zone and floor was used. --timezone is the building's."""
    from pirtrack.formats.dates import time_zone
    from pirtrack.formats.site_file import load_site
    from pirtrack.reporting.calendar import WorkingHours
    from pirtrack.reporting.writing import writer_for

    working, zone, write = WorkingHours.parse(work_hours, work_days), time_zone(times.timezone), writer_for(output)
    spare_inputs([output], [*inputs, model])
    if inputs[-1].is_dir() and len(inputs) > 2:
        raise InputError(f"{inputs[-1]}: is a folder; give one data folder, or recordings")
    if len(inputs) == 1 and not inputs[0].is_dir():
        raise InputError(f"{inputs[0]}: is no data folder; give a site file and recordings, or a data folder")
    site = load_site(inputs[0]) if len(inputs) > 1 else None

    def period(naive: bool) -> tuple[float, float]:
        if not (start or end):
            return -math.inf, math.inf
        from pirtrack.server.history.export import parse_period

        return parse_period(start, end, UTC if naive else zone)

    with text_output(output) as file:
        with progress_bar("Reporting") as progress:
            if site is None or inputs[-1].is_dir():
                from pirtrack.server.history.reader import History
                from pirtrack.server.history.report import report_on_history

                found = report_on_history(History(inputs[-1]), site, working, zone, *period(False), progress)
            else:
                from pirtrack.formats.recording import read_recording
                from pirtrack.methods import load_tracker
                from pirtrack.reporting.recordings import report_on_recording

                recording = read_recording(*inputs[1:], site=site, progress=progress, **times._asdict())
                naive = recording.clock.dated and not recording.clock.zone
                found = report_on_recording(load_tracker(site, model=model), recording, working, zone, *period(naive))
        write(file, found)
