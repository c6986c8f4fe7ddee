from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.recording_options import DateOrder, Recordings, TimeColumn, Timezone
from pirtrack.errors import InputError

app = typer.Typer()


@app.command()
def init(
    recordings: Recordings,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The site file to make.")] = None,
    time_column: TimeColumn = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
) -> None:
    """Draft a site file from a Home Assistant history or a CASAS log."""
    from pirtrack.drafting.draft import draft_site
    from pirtrack.formats.recording import read_recording

    if output and output.is_file():
        raise InputError(f"{output}: exists, and may hold your own work; remove it, or name another file")
    with progress_bar("Reading") as progress:
        recording = read_recording(
            *recordings, time_column=time_column, timezone=timezone, date_order=date_order, progress=progress
        )
        text, site, doubts, _ = draft_site(recording, recording.name)
    with text_output(output) as file:
        file.write(text)
    counts = f"Rooms: {len(site.rooms)}. Doors: {len(site.doors)}. Sensors: {len(site.sensors)}."
    print(counts, *doubts, sep="\n", file=sys.stderr)
