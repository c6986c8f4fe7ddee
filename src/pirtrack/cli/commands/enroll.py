from __future__ import annotations

import sys
import warnings
from typing import Annotated

import typer

from pirtrack.cli.recording_options import Recordings, reading_options
from pirtrack.cli.walk_options import GalleryFile, Sensors, open_recording, walks_in
from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def enroll(
    gallery_file: GalleryFile,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Who made every walk in the recording.")],
    recordings: Recordings,
    sensors: Sensors = None,
    *,
    times: TimeOptions,
) -> None:
    """Add one person's walks to a gallery, which is made if it is not there."""
    from pirtrack.evaluation.enrolment import ENOUGH_WALKS
    from pirtrack.formats.gallery import editing

    recording = open_recording(recordings, sensors, times)
    found = list(walks_in(recording))
    if not found:
        raise InputError(f"{recording.name}: has no walks; cross the sensor's whole view, and pause between passes")
    with editing(gallery_file) as gallery:
        before = {other: len(own) for other, own in gallery.people.items()}
        added = gallery.add(name, found)
        name = gallery.name_of(found[0].key) or name
    for other, count in before.items():
        if (moved := count - len(gallery.people.get(other, ()))) > 0:
            warnings.warn(f"{moved} of these walks were {other}'s, and are now {name}'s", InputWarning, stacklevel=2)
    total = len(gallery.people[name])
    advice = f"; about {ENOUGH_WALKS - total} more are needed" if total < ENOUGH_WALKS else ""
    print(f"{name}: {added} new walks, {total} in all{advice}", file=sys.stderr)
