from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import is_standard_output, progress_bar, text_output
from pirtrack.cli.recording_options import (
    Recordings,
    SiteFile,
    reading_options,
    spare_inputs,
)
from pirtrack.formats.clock import TimeOptions
from pirtrack.progress import unwatched

app = typer.Typer()


@app.command()
@reading_options
def track(
    site_file: SiteFile,
    recordings: Recordings,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The tracks file to write.")] = None,
    rooms: Annotated[Path | None, typer.Option(help="Also write each room's count, probability and occupied.")] = None,
    people: Annotated[int | None, typer.Option(ge=0, help="How many there are, if that is known.")] = None,
    model: Annotated[Path | None, typer.Option(help="What `fit` learned about this site.")] = None,
    gallery: Annotated[Path | None, typer.Option(help="Name the people whom `enroll` put there.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Also draw the tracks, as PNG, SVG or PDF.")] = None,
    *,
    times: TimeOptions,
) -> None:
    """Find where each person was, from a site file and recordings."""
    from pirtrack.formats.recording import read_recording
    from pirtrack.formats.site_file import load_site
    from pirtrack.formats.tracks import write_tracks, writing_rooms
    from pirtrack.methods import load_tracker
    from pirtrack.readings import Readings

    spare_inputs([output or Path("-"), rooms, plot], [site_file, *recordings, model, gallery])
    site, sketch = load_site(site_file), None
    if plot:
        from pirtrack.plotting.canvas import check_picture_path
        from pirtrack.plotting.tracks import Sketch, plot_tracks

        check_picture_path(plot)
        sketch = Sketch()

    def stream() -> Iterator[Readings]:
        for readings in recording:
            yield readings
            for file in files:
                file.flush()  # whoever reads a pipe should not wait for a full buffer

    outputs = [output, rooms] if rooms else [output]
    on_screen = any(map(is_standard_output, outputs)) and sys.stdout.isatty()
    with ExitStack() as stack:
        files = [stack.enter_context(text_output(path)) for path in outputs]
        progress = unwatched if on_screen else stack.enter_context(progress_bar("Tracking"))
        recording = read_recording(*recordings, site=site, progress=progress, **times._asdict())
        frames = load_tracker(site, people, model, gallery).track(stream())
        if rooms:
            frames = writing_rooms(files[1], frames, recording.clock)
        write_tracks(files[0], sketch.noting(frames) if sketch else frames, recording.clock, site=site)
    if plot and sketch:
        plot_tracks(site, sketch.frames, plot, clock=recording.clock)
