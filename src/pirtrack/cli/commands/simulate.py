from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from datetime import UTC
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from pirtrack.cli.output import is_standard_output, progress_bar, text_output
from pirtrack.cli.recording_options import SiteFile, spare_inputs
from pirtrack.formats.clock import Clock

if TYPE_CHECKING:
    from pirtrack.readings import Readings
    from pirtrack.simulation.world import World
    from pirtrack.site import Site

app = typer.Typer()
MAX_SECONDS = 366 * 86400


class Nuisance(StrEnum):
    CAT = "cat"
    FAN = "fan"
    CURTAIN = "curtain"
    SUNLIGHT = "sunlight"
    PASSER_BY = "passer-by"


@app.command()
def simulate(
    site_file: SiteFile,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The recording to write. X.csv gets its truth in X.truth.csv.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(ge=1, le=MAX_SECONDS, help="Of walking. 300 by default.")] = None,
    days: Annotated[
        float | None, typer.Option(ge=0.01, le=366, help="Instead, a household's life under the on/off sensors.")
    ] = None,
    people: Annotated[int | None, typer.Option(ge=0, le=200, help="1 by default; with --days, the residents.")] = None,
    visits: Annotated[bool, typer.Option("--visits", help="People come, pause and go, instead of walking on.")] = False,
    evening: Annotated[bool, typer.Option("--evening", help="People come, sit for minutes, and go.")] = False,
    children: Annotated[int, typer.Option(ge=0, help="So many of the people are children.")] = 0,
    furniture: Annotated[int, typer.Option(ge=0, le=50, help="Up to so many pieces, which hide people.")] = 0,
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
    from pirtrack.formats.site_file import load_site

    truth = truth or _truth_beside(output)
    spare_inputs([output, truth], [site_file])
    site = load_site(site_file)
    if not site.sensors:
        raise InputError(f"{site_file}: there is no [[sensor]] to simulate")
    if visits and evening:
        raise InputError("choose --visits or --evening")
    if days and (seconds or visits or evening or nuisance or children or furniture):
        raise InputError(
            "--days simulates a household, and goes without --seconds, --visits, --evening, --nuisance, --children"
            " and --furniture"
        )
    if children > (walkers := 1 if people is None else people):
        raise InputError(f"--children counts among --people, which is {walkers}")
    with text_output(output) as recording, text_output(truth) if truth else nullcontext() as truth_file:
        if days:
            _write_household(site, days, people, seed, recording, truth_file)
        else:
            from pirtrack.simulation.world import World

            world = World(site, seed, rate=rate, hardware=hardware)
            world.furnish(furniture).populate(walkers, visits, evening, children)
            for kind in nuisance or ():
                world.add_nuisance(kind.value)
            _write_world(world, seconds or 300, recording, truth_file)


def _write_household(
    site: Site, days: float, residents: int | None, seed: int, recording: TextIO, truth: TextIO | None
) -> None:
    from pirtrack.formats.history_writer import write_history
    from pirtrack.formats.tracks import write_tracks
    from pirtrack.simulation.households.household import Household

    household, clock = Household.of(site, days, seed, residents), Clock(True, UTC)
    write_history(recording, household.events, site, clock)
    if truth:
        write_tracks(truth, household.truth(), clock)


def _write_world(world: World, seconds: float, recording: TextIO, truth: TextIO | None) -> None:
    from pirtrack.formats.recording_writer import write_recording
    from pirtrack.formats.tracks import write_tracks

    def readings() -> Iterator[Readings]:
        for number, (stretch, frames) in enumerate(world.run(seconds)):
            if truth:
                write_tracks(truth, frames, Clock(), header=number == 0)
            progress(world.elapsed / seconds)
            yield stretch

    with progress_bar("Simulating") as progress:
        write_recording(recording, readings(), [sensor.id for sensor in world.site.sensors], Clock())


def _truth_beside(recording: Path | None) -> Path | None:
    if not recording or is_standard_output(recording) or (recording.exists() and not recording.is_file()):
        return None
    return Path(str(recording).removesuffix(".gz")).with_suffix(".truth.csv")
