from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar
from pirtrack.cli.recording_options import reading_options
from pirtrack.cli.report_options import WorkDays, WorkHours
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()


@app.command()
@reading_options
def batch(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="SITE RECORDING... | CAMPUS",
            help="A site, and files or folders to track. Or a folder of buildings to report on, each with a site.toml.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    people: Annotated[int | None, typer.Option(ge=0, help="How many there are, if that is known.")] = None,
    model: Annotated[Path | None, typer.Option(help="What `fit` learned about this site.")] = None,
    gallery: Annotated[Path | None, typer.Option(help="Name the people whom `enroll` put there.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Skip what was made from the same inputs.")] = False,
    work_hours: WorkHours = "8-18",
    work_days: WorkDays = "mon-fri",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    times: TimeOptions,
) -> None:
    """Track many recordings, or report on many buildings, on every core or on a cluster."""
    from pirtrack.batch.archive import Settings, tracking_jobs
    from pirtrack.batch.buildings import report_jobs, write_summary
    from pirtrack.batch.jobs import run_jobs, unfinished
    from pirtrack.formats.site_file import load_site
    from pirtrack.parallel import Workers
    from pirtrack.reporting.calendar import WorkingHours

    if output.exists() and not output.is_dir():
        raise InputError(f"{output}: is a file; name a folder")
    workers, (first, *recordings) = Workers(jobs, scheduler), inputs
    if recordings:
        settings = Settings(load_site(first), people, model and model.absolute(), gallery and gallery.absolute())
        every = tracking_jobs(settings, recordings, output, times)
    elif people is not None or model or gallery:
        raise InputError("--people, --model and --gallery belong to one site; give its file and its recordings")
    else:
        every = report_jobs(first, output, times, WorkingHours.parse(work_hours, work_days))
    due, failed = unfinished(every, output) if resume else every, set[Path]()
    with progress_bar("Tracking") as progress:
        for job, problem in run_jobs(due, output, workers, progress):
            print(f"error: {problem}", file=sys.stderr)
            failed.add(job.name)
    if not recordings:
        write_summary([job for job in every if job.name not in failed], output)
    did, things = ("Tracked", "recordings") if recordings else ("Reported on", "buildings")
    skipped = f"; {len(every) - len(due)} had been before" if resume else ""
    print(f"{did} {len(due) - len(failed)} of {len(due)} {things} into {output}{skipped}.", file=sys.stderr)
    if failed:
        raise typer.Exit(1)
