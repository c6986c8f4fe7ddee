from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar
from pirtrack.cli.recording_options import SiteFile, reading_options
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def batch(
    site_file: SiteFile,
    recordings: Annotated[list[Path], typer.Argument(metavar="RECORDING...", help="Files, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder where X.csv gets X.tracks.csv.")],
    people: Annotated[int | None, typer.Option(ge=0, help="How many there are, if that is known.")] = None,
    model: Annotated[Path | None, typer.Option(help="What `fit` learned about this site.")] = None,
    gallery: Annotated[Path | None, typer.Option(help="Name the people whom `enroll` put there.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Skip recordings whose tracks are newer than they.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    times: TimeOptions,
) -> None:
    """Track many recordings, each by itself, on every core or on a cluster."""
    from pirtrack.batch.archive import Settings, destinations, track_archive
    from pirtrack.formats.site_file import load_site
    from pirtrack.parallel import Workers

    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; name a folder")
    workers = Workers(jobs, scheduler)
    settings = Settings(load_site(site_file), people, model and model.absolute(), gallery and gallery.absolute())
    every = destinations(recordings, output)
    targets = {
        recording: target
        for recording, target in every.items()
        if not (resume and target.exists() and target.stat().st_mtime >= recording.stat().st_mtime)
    }
    failed = 0
    with progress_bar("Tracking") as progress:
        for problem in track_archive(settings, targets, times, workers, progress):
            print(f"error: {problem}", file=sys.stderr)
            failed += 1
    skipped = f"; {len(every) - len(targets)} had been before" if resume else ""
    print(f"Tracked {len(targets) - failed} of {len(targets)} recordings into {output}{skipped}.", file=sys.stderr)
    if failed:
        raise typer.Exit(1)
