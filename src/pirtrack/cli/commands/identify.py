from __future__ import annotations

import csv
import warnings
from enum import StrEnum
from typing import Annotated

import typer

from pirtrack.cli.output import text_output
from pirtrack.cli.recording_options import Recordings, reading_options, spare_inputs
from pirtrack.cli.walk_options import GalleryFile, Output, open_recording, walks_in
from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


class Method(StrEnum):
    GAIT = "gait"
    MLPCE = "mlpce"


@app.command()
@reading_options
def identify(
    gallery_file: GalleryFile,
    recordings: Recordings,
    output: Output = None,
    method: Annotated[Method, typer.Option(help="mlpce is the method of Fang et al., 2007.")] = Method.GAIT,
    caution: Annotated[
        float | None,
        typer.Option(
            metavar="0..1",
            help="How probable a name must be. More gives fewer wrong names, and more rejections.",
            show_default="0.5",
        ),
    ] = None,
    *,
    times: TimeOptions,
) -> None:
    """Tell who made each walk: someone in the gallery, a stranger, or unknown where it cannot be judged."""
    from pirtrack.formats.cells import text_cell
    from pirtrack.formats.gallery import Gallery
    from pirtrack.identity.recogniser import Identifier, Recogniser
    from pirtrack.identity.sensor_model import FEWEST_WALKS
    from pirtrack.walk import UNKNOWN

    spare_inputs([output], [gallery_file, *recordings])
    gallery, recording = Gallery.load(gallery_file), open_recording(recordings, None, times)
    recogniser: Identifier
    if method == Method.MLPCE:
        from pirtrack.papers.mlpce.method import Mlpce

        if caution is not None:
            raise InputError("--caution does not apply to mlpce, whose thresholds are at the equal error rate")
        recogniser = Mlpce(gallery)
    else:
        recogniser = Recogniser(gallery, 0.5 if caution is None else caution)
    if not recogniser.names:
        raise InputError(f"{gallery_file}: nobody has the {FEWEST_WALKS} clear walks that are needed; enroll more")
    for name in sorted(gallery.people.keys() - set(recogniser.names)):
        warnings.warn(
            f"{name} has under {FEWEST_WALKS} clear walks, and counts as a stranger", InputWarning, stacklevel=2
        )
    with text_output(output) as file:
        rows, time = csv.writer(file, lineterminator="\n"), recording.clock.format
        rows.writerow(["start", "end", "name", "confidence"])
        for walk in walks_in(recording, recogniser.sensors):
            name, confidence = recogniser.identify(walk)
            rows.writerow(
                [time(walk.start), time(walk.end), text_cell(name), "" if name == UNKNOWN else f"{confidence:.3f}"]
            )
            file.flush()
