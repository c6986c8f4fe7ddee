from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar
from pirtrack.cli.recording_options import SiteFile, reading_options, spare_inputs
from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


class Method(StrEnum):
    WAVEFORMS = "waveforms"
    PIRILS = "pirils"


@app.command()
@reading_options
def fit(
    site_file: SiteFile,
    walk: Annotated[
        list[tuple[Path, Path]],
        typer.Option(metavar="RECORDING TRUTH", help="A recording and the walker's positions. May be repeated."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model to write.")],
    method: Annotated[Method, typer.Option(case_sensitive=False)] = Method.WAVEFORMS,
    learn: Annotated[
        int,
        typer.Option(
            ge=0,
            le=86400,
            metavar="ROUNDS",
            help="Of training for each room's own network, about a second each on a laptop. 0 needs no torch.",
        ),
    ] = 150,
    *,
    times: TimeOptions,
) -> None:
    """Learn this installation from a walk with rough positions, for `track --model`. Needs the train extra."""
    from pirtrack.formats.labelled_walk import read_walk
    from pirtrack.formats.site_file import load_site

    spare_inputs([output], [site_file, *(path for pair in walk for path in pair)])
    site = load_site(site_file)
    walks = [read_walk(site, recording, truth, times) for recording, truth in walk]
    with replacing(output) as draft:  # a bad destination is found before the long work
        if method is Method.PIRILS:
            from pirtrack.papers.pirils.fitting import fit_pirils

            with progress_bar("Training") as progress:
                fit_pirils(site, walks, progress).save(draft)
            return
        from pirtrack.calibration.fit import calibrate

        with progress_bar("Calibrating") as progress:
            found = calibrate(site, walks, progress, learn)
        for (_, truth), offset in zip(walk, found.clock_offsets, strict=True):
            if offset:
                print(f"{truth}: its clock was moved by {offset:+.2f} s to match the recording", file=sys.stderr)
        for finding in found.findings:
            print(f"warning: {finding}", file=sys.stderr)
        print(
            f"Distance from the given positions on the part of the walk that was held out: "
            f"{found.error_before:.2f} m without the model, {found.error_after:.2f} m with it"
        )
        if found.model is None:
            raise InputError(f"{output}: not written, as the model is no better than none; walk longer, and everywhere")
        found.model.save(draft)
