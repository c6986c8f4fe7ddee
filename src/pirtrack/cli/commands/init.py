from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.recording_options import reading_options
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def init(
    recordings: Annotated[list[Path] | None, typer.Argument(help="Logs of on/off sensors.", show_default=False)] = None,
    hass: Annotated[
        str | None, typer.Option(help="Home Assistant's address, with a long-lived token in PIRTRACK_HASS_TOKEN.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The site file to make.")] = None,
    *,
    times: TimeOptions,
) -> None:
    """Draft a site file from Home Assistant, or from a log of on/off sensors."""
    from pirtrack.drafting.draft import draft_from, draft_site

    if bool(recordings) == bool(hass):
        raise InputError("give either a recording or --hass with Home Assistant's address")
    if output and output.is_file():
        raise InputError(f"{output}: exists, and may hold your own work; remove it, or name another file")
    if hass:
        from pirtrack.server.home_assistant.client import Hass
        from pirtrack.server.home_assistant.registry import read_history, read_inventory

        with Hass.at(hass).connect() as connection:
            inventory = read_inventory(connection)
            draft = draft_from(inventory, read_history(connection, inventory), connection.name)
    else:
        from pirtrack.formats.recording import read_recording

        with progress_bar("Reading") as progress:
            recording = read_recording(*recordings or (), progress=progress, **times._asdict())
            draft = draft_site(recording, recording.name)
    with text_output(output) as file:
        file.write(draft.text)
    counts = f"Rooms: {len(draft.site.rooms)}. Doors: {len(draft.site.doors)}. Sensors: {len(draft.site.sensors)}."
    print(counts, *draft.doubts, sep="\n", file=sys.stderr)
