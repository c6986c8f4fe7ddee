"""pirtrack export"""

from datetime import UTC
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from pirtrack.cli.output import text_output
from pirtrack.cli.recording_options import spare_inputs
from pirtrack.errors import InputError

app = typer.Typer()
WHEN = "Like 2026-05-17T08:30. Without an offset it is in --timezone, or else in this machine's."


@app.command()
def export(
    data: Annotated[Path, Argument(help="The data folder of `pirtrack serve`, which may be running.")],
    output: Annotated[Path | None, Option("--output", "-o", help="The CSV file. By default standard output.")] = None,
    readings: Annotated[bool, Option("--readings/--tracks", help="The raw recording, or where people were.")] = False,
    rooms: Annotated[bool, Option("--rooms", help="Each room's count, probability and occupied.")] = False,
    start: Annotated[str | None, Option(help=WHEN)] = None,
    end: Annotated[str | None, Option(help=WHEN)] = None,
    timezone: Annotated[str | None, Option(help="Write times in a zone like Europe/Paris, not in UTC.")] = None,
) -> None:
    """Give any period of a server's history back, as tracks, as rooms or as a recording."""
    from pirtrack.formats.clock import Clock
    from pirtrack.formats.dates import time_zone
    from pirtrack.server.history.export import export_readings, export_rooms, export_tracks, parse_period
    from pirtrack.server.history.reader import History

    if readings and rooms:
        raise InputError("give --readings or --rooms, not both")
    spare_inputs([output], data.glob("history.sqlite*"))
    history, zone = History(data), time_zone(timezone)
    first, last = parse_period(start, end, zone)
    if (span := history.span()) is None:
        raise InputError(f"{data}: nothing has been recorded yet")
    if last <= span[0] or first > span[1]:
        stamp = Clock(True, zone or UTC).format
        raise InputError(f"{data}: has nothing in that period; it runs from {stamp(span[0])} to {stamp(span[1])}")
    with text_output(output) as file:
        export = export_readings if readings else export_rooms if rooms else export_tracks
        export(history, file, first, last, zone or UTC)
