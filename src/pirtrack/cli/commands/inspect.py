from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar
from pirtrack.cli.recording_options import (
    Recordings,
    reading_options,
    spare_inputs,
)
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def inspect(
    recordings: Recordings,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", help="Draw each sensor and its faults, as PNG, SVG or PDF.")
    ] = None,
    site_file: Annotated[
        Path | None, typer.Option("--site", help="Take kinds, rooms and full scales from this site file.")
    ] = None,
    *,
    times: TimeOptions,
) -> None:
    """Say how each sensor of a recording is doing, and what to try. It needs no site file."""
    from pirtrack.diagnostics.diagnosis import Diagnosis
    from pirtrack.diagnostics.report import describe, plot_diagnosis
    from pirtrack.formats.recording import read_recording
    from pirtrack.formats.site_file import load_site
    from pirtrack.plotting.canvas import check_picture_path

    if plot:
        spare_inputs([plot], [*recordings, site_file])
        check_picture_path(plot)
    site = load_site(site_file) if site_file else None
    with progress_bar("Inspecting") as progress:
        recording = read_recording(*recordings, site=site, progress=progress, **times._asdict())
        diagnosis = Diagnosis(recording, site)
    print(describe(diagnosis, recording.clock))
    if plot:
        plot_diagnosis(diagnosis, recording.clock, plot, ", ".join(path.name for path in recordings[:3]))
    else:
        print("\nAdd --plot sensors.png to see each sensor and its faults over time.")
