from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import is_standard_output, progress_bar, text_output
from pirtrack.cli.recording_options import SiteFile, spare_inputs

app = typer.Typer()
MAX_SECONDS = 366 * 86400


class Nuisance(StrEnum):
    CAT = "cat"
    FAN = "fan"
    CURTAIN = "curtain"
    SUNLIGHT = "sunlight"


@app.command()
def simulate(
    site_file: SiteFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The recording to write. X.csv gets its truth in X.truth.csv.")
    ] = None,
    seconds: Annotated[float, typer.Option(ge=1, le=MAX_SECONDS)] = 300,
    people: Annotated[int, typer.Option(ge=0, le=200)] = 1,
    visits: Annotated[bool, typer.Option("--visits", help="People come, pause and go, instead of walking on.")] = False,
    nuisance: Annotated[
        list[Nuisance] | None, typer.Option(help="Add something that is nobody. May be repeated.")
    ] = None,
    seed: Annotated[int, typer.Option(ge=0, help="Decides the people and their paths.")] = 0,
    hardware: Annotated[int, typer.Option(ge=0, help="Decides the lenses and amplifiers.")] = 0,
    rate: Annotated[float, typer.Option(ge=10, le=1000, metavar="HZ", help="Samples a second.")] = 50,
    truth: Annotated[Path | None, typer.Option(help="Another place for the truth.")] = None,
) -> None:
    """Simulate people and sensors in a site, and write the recording and its truth."""
    from pirtrack.errors import InputError
    from pirtrack.formats.clock import Clock
    from pirtrack.formats.recording_writer import write_recording
    from pirtrack.formats.site_file import load_site
    from pirtrack.formats.tracks import write_tracks
    from pirtrack.readings import Readings
    from pirtrack.simulation.world import World

    truth = truth or _truth_beside(output)
    spare_inputs([output, truth], [site_file])
    site = load_site(site_file)
    if not site.sensors:
        raise InputError(f"{site_file}: there is no [[sensor]] to simulate")

    world = World(site, seed, rate=rate, hardware=hardware).populate(people, visits)
    for kind in nuisance or ():
        world.add_nuisance(kind.value)

    def readings() -> Iterator[Readings]:
        for number, (stretch, frames) in enumerate(world.run(seconds)):
            if truth_file:
                write_tracks(truth_file, frames, Clock(), header=number == 0)
            progress(world.elapsed / seconds)
            yield stretch

    with (
        text_output(output) as recording,
        text_output(truth) if truth else nullcontext() as truth_file,
        progress_bar("Simulating") as progress,
    ):
        write_recording(recording, readings(), [sensor.id for sensor in site.sensors], Clock())


def _truth_beside(recording: Path | None) -> Path | None:
    if not recording or is_standard_output(recording) or (recording.exists() and not recording.is_file()):
        return None
    return Path(str(recording).removesuffix(".gz")).with_suffix(".truth.csv")
