"""The commands that find walks and tell who made them."""

from __future__ import annotations

import csv
import sys
import warnings
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pirtrack.cli.output import text_output
from pirtrack.cli.recording_options import Recordings, reading_options, spare_inputs
from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.clock import TimeOptions

if TYPE_CHECKING:
    from pirtrack.formats.recording import Recording
    from pirtrack.walk import Walk

app = typer.Typer()
gallery_app = typer.Typer(help="List, rename or remove the people in a gallery.", no_args_is_help=True)
app.add_typer(gallery_app, name="gallery")

GalleryFile = Annotated[Path, typer.Argument(metavar="GALLERY", help="The file of enrolled walks.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="The CSV file to write.")]
Sensors = Annotated[
    list[str] | None, typer.Option("--sensor", metavar="ID", help="Use only this column. May be given several times.")
]


class Method(StrEnum):
    GAIT = "gait"
    MLPCE = "mlpce"


def _open(paths: list[Path], sensors: list[str] | None, times: TimeOptions) -> Recording:
    from pirtrack.formats.recording import read_recording

    return read_recording(*paths, sensors=sensors or None, **times._asdict())


def _walks(recording: Recording, enrolled: set[str] | None = None) -> Iterator[Walk]:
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
    recording = _open(recordings, sensors, times)
    with text_output(output) as file:
        print("start,end", file=file)
        for walk in _walks(recording):
            print(recording.clock.format(walk.start), recording.clock.format(walk.end), sep=",", file=file, flush=True)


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
    from pirtrack.formats.gallery import editing
    from pirtrack.identity.recogniser import ENOUGH_WALKS

    recording = _open(recordings, sensors, times)
    found = list(_walks(recording))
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
    """Tell who made each walk: someone in the gallery, or a stranger."""
    from pirtrack.formats.cells import text_cell
    from pirtrack.formats.gallery import Gallery
    from pirtrack.identity.recogniser import FEWEST_WALKS, Identifier, Recogniser

    spare_inputs([output], [gallery_file, *recordings])
    gallery, recording = Gallery.load(gallery_file), _open(recordings, None, times)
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
        for walk in _walks(recording, recogniser.sensors):
            name, confidence = recogniser.identify(walk)
            rows.writerow([time(walk.start), time(walk.end), text_cell(name), f"{confidence:.3f}"])
            file.flush()


@gallery_app.command("list")
def list_people(gallery_file: GalleryFile) -> None:
    """Show who is enrolled, whether they have enough walks, and with whom they are confused."""
    from pirtrack.formats.gallery import Gallery
    from pirtrack.identity.recogniser import Recogniser

    reviews = Recogniser(Gallery.load(gallery_file)).review()
    if not reviews:
        print("Nobody is enrolled.")
    for name, review in reviews.items():
        notes = [
            f"{review.walks} walks",
            "enough" if review.enough else f"needs {review.needed} more, in both directions",
        ]
        notes += [f"{review.recognised:.0%} recognised when left out"] if review.recognised is not None else []
        notes += [f"{share:.0%} taken for {other}" for other, share in review.confused_with.items()]
        print(f"{name}: {'; '.join(notes)}")


@gallery_app.command()
def rename(gallery_file: GalleryFile, old: str, new: str) -> None:
    """Give someone another name."""
    from pirtrack.formats.gallery import editing

    with editing(gallery_file, missing_ok=False) as gallery:
        gallery.rename(old, new)


@gallery_app.command()
def remove(gallery_file: GalleryFile, name: str) -> None:
    """Remove someone and all their walks."""
    from pirtrack.formats.gallery import editing

    with editing(gallery_file, missing_ok=False) as gallery:
        gallery.remove(name)
