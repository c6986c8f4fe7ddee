"""What `walks`, `enroll`, `identify` and `gallery` share."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import TimeOptions

if TYPE_CHECKING:
    from pirtrack.formats.recording import Recording
    from pirtrack.walk import Walk

GalleryFile = Annotated[Path, typer.Argument(metavar="GALLERY", help="The file of enrolled walks.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The CSV file to write.")]
Sensors = Annotated[
    list[str] | None, typer.Option("--sensor", metavar="ID", help="Use only this column. May be given several times.")
]


def open_recording(paths: list[Path], sensors: list[str] | None, times: TimeOptions) -> Recording:
    from pirtrack.formats.recording import read_recording

    return read_recording(*paths, sensors=sensors or None, **times._asdict())


def walks_in(recording: Recording, enrolled: set[str] | None = None) -> Iterator[Walk]:
    """The walks on every analog sensor or, with `enrolled`, on those alone."""
    from pirtrack.formats.sensor_ids import listing
    from pirtrack.readings import Readings
    from pirtrack.signal.walks import LONGEST_S, WalkDetector

    detector, found = WalkDetector(), set[str]()
    for readings in recording:
        found |= readings.signals.keys()
        wanted = {sensor: signal for sensor, signal in readings.signals.items() if not enrolled or sensor in enrolled}
        yield from detector.update(Readings(wanted, until=readings.end))
    yield from detector.finish()
    if not found:
        raise InputError(f"{recording.name}: has only on/off states, and walks need an analog signal")
    if enrolled and not enrolled & found:
        raise InputError(
            f"{recording.name}: has {listing(sorted(found))}, but the gallery has {listing(sorted(enrolled))}; "
            "if that is the same sensor, rename the column"
        )
    if detector.too_long:
        message = f"{detector.too_long} stretches of motion lasted over {LONGEST_S:.0f} s and were left out"
        warnings.warn(
            f"{recording.name}: {message}; pause for three seconds between passes", InputWarning, stacklevel=2
        )
