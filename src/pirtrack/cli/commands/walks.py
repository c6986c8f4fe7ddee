from __future__ import annotations

import typer

from pirtrack.cli.output import text_output
from pirtrack.cli.recording_options import Recordings, reading_options, spare_inputs
from pirtrack.cli.walk_options import Output, Sensors, open_recording, walks_in
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def walks(
    recordings: Recordings,
    output: Output = None,
    sensors: Sensors = None,
    *,
    times: TimeOptions,
) -> None:
    """Find when someone walked past, in an analog recording."""
    spare_inputs([output], recordings)
    recording = open_recording(recordings, sensors, times)
    with text_output(output) as file:
        print("start,end", file=file)
        for walk in walks_in(recording):
            print(recording.clock.format(walk.start), recording.clock.format(walk.end), sep=",", file=file, flush=True)
