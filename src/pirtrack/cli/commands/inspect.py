from __future__ import annotations

import logging
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pirtrack.cli.output import progress_bar
from pirtrack.cli.recording_options import reading_options, spare_inputs
from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock, TimeOptions

if TYPE_CHECKING:
    from pirtrack.readings import Readings
    from pirtrack.site import Site

app = typer.Typer()


@app.command()
@reading_options
def inspect(
    recordings: Annotated[
        list[Path] | None, typer.Argument(metavar="RECORDING", help="In any form. - is standard input.")
    ] = None,
    serial: Annotated[
        str | None, typer.Option(metavar="PORT", help="In place of a recording: a guided wave test of this board.")
    ] = None,
    baud: Annotated[int, typer.Option(ge=300, help="The speed of the serial port.")] = 115200,
    seconds: Annotated[float, typer.Option(ge=5, le=18, help="How long you move in the wave test.")] = 15,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", help="Draw each sensor and its faults, as PNG, SVG or PDF.")
    ] = None,
    site_file: Annotated[
        Path | None, typer.Option("--site", help="Take kinds, rooms and full scales from this site file.")
    ] = None,
    *,
    times: TimeOptions,
) -> None:
    """Say whether each sensor of a recording or a board is good enough to track with, and if not, what to do."""
    if bool(recordings) == bool(serial):
        raise InputError("give either a recording, or --serial with a board's port")

    from pirtrack.diagnostics.diagnosis import Diagnosis
    from pirtrack.diagnostics.report import describe, plot_diagnosis
    from pirtrack.formats.recording import read_recording
    from pirtrack.formats.site_file import load_site
    from pirtrack.plotting.canvas import check_picture_path

    recordings = recordings or []
    if plot:
        spare_inputs([plot], [*recordings, site_file])
        check_picture_path(plot)
    site = load_site(site_file) if site_file else None
    if serial:
        readings = _wave_test(serial, baud, times.rate or 50, seconds, site)
        if plot:
            plot_diagnosis(Diagnosis([readings]), Clock(), plot, serial)
        return
    with progress_bar("Inspecting") as progress:
        recording = read_recording(*recordings, site=site, progress=progress, **times._asdict())
        diagnosis = Diagnosis(recording, site)
    print(describe(diagnosis, recording.clock))
    if plot:
        plot_diagnosis(diagnosis, recording.clock, plot, ", ".join(path.name for path in recordings[:3]))
    else:
        print("\nAdd --plot sensors.png to see each sensor and its faults over time.")


def _wave_test(port: str, baud: int, rate: float, seconds: float, site: Site | None) -> Readings:
    from pirtrack.diagnostics.report import describe_wave_test
    from pirtrack.diagnostics.wave_test import grade_channels, steps
    from pirtrack.readings import Readings
    from pirtrack.server.sources.listening import listening

    logging.disable(logging.WARNING)  # a trouble with the port ends the test, as an error or a grade
    with listening(port, baud, rate) as board:
        start = due = board.now
        for step in steps(seconds):
            print(f"{step.instruction} ({step.seconds:.0f} s)", file=sys.stderr, flush=True)
            board.wait(due := due + step.seconds)
        signals = board.signals()
    full_scales = {sensor.id: sensor.full_scale for sensor in site.sensors} if site else {}
    print(f"\n{describe_wave_test(grade_channels(signals, start, full_scales, seconds))}")
    return Readings(signals)
