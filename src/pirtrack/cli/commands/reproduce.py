from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.recording_options import reading_options, spare_inputs
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()
papers = typer.Typer(help="Run a paper's whole protocol, and write a report with its figures.", no_args_is_help=True)
app.add_typer(papers, name="reproduce")

Output = Annotated[Path, typer.Option("--output", "-o", help="The HTML report to write.")]
Seed = Annotated[int, typer.Option(ge=0, le=10**9, help="For the simulator and every other random draw.")]
Quick = Annotated[bool, typer.Option("--quick", help="A reduced size, to see that it runs.")]
_WALK, _NAMED = "RECORDING TRUTH", "NAME RECORDING"


@papers.command()
@reading_options
def pirils(
    site_file: Annotated[Path, typer.Argument(metavar="SITE", help="Its zones are the cells.")] = Path("ceiling"),
    output: Output = Path("pirils.html"),
    train: Annotated[
        list[tuple[Path, Path]] | None,
        typer.Option(metavar=_WALK, help="Your own records, in place of the simulator's. May be repeated."),
    ] = None,
    test: Annotated[
        list[tuple[Path, Path]] | None, typer.Option(metavar=_WALK, help="Your records for the evaluation.")
    ] = None,
    run: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar=_WALK, help="The same people, going from cell to cell.")
    ] = None,
    seed: Seed = 0,
    quick: Quick = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    *,
    times: TimeOptions,
) -> None:
    """Place people in cells under ceiling sensors (Sensors 22(23), 9450). Needs the train extra."""
    own = [*(train or ()), *(test or ()), *([run] if run else ())]
    if own and not (train and test):
        raise InputError("your own recordings need both --train and --test")
    spare_inputs([output], [site_file, *(path for walk in own for path in walk)])

    from pirtrack.formats.labelled_walk import read_walk
    from pirtrack.formats.site_file import load_site
    from pirtrack.papers.pirils.experiment import Recordings, conduct, simulate
    from pirtrack.papers.pirils.report import write_report
    from pirtrack.parallel import Workers

    site, workers = load_site(site_file), Workers(jobs, scheduler)
    with text_output(output) as file, progress_bar("Reproducing PIRILS") as progress:
        if train and test:
            read = {(recording, truth): read_walk(site, recording, truth, times) for recording, truth in own}
            recordings = Recordings([read[walk] for walk in train], [read[walk] for walk in test], run and read[run])
        else:
            recordings = simulate(site, seed, quick)
        report = write_report(conduct(site, recordings, seed, quick, workers, progress), simulated=not own)
        file.write(report.html())
    print(f"{report.summary()}\n\nThe report is in {output}.")


@papers.command()
@reading_options
def mlpce(
    output: Output = Path("mlpce.html"),
    enrol: Annotated[
        list[tuple[str, Path]] | None,
        typer.Option(
            "--enroll", "--enrol", metavar=_NAMED, help="Your own walks, not simulated ones. May be repeated."
        ),
    ] = None,
    test: Annotated[
        list[tuple[str, Path]] | None,
        typer.Option(metavar=_NAMED, help="Walks to identify. A name that is not enrolled is a stranger."),
    ] = None,
    seed: Seed = 0,
    quick: Quick = False,
    *,
    times: TimeOptions,
) -> None:
    """Recognise who walks past one sensor (Optics Express 15(6), 3271)."""
    if bool(enrol) != bool(test):
        raise InputError("your own recordings need both --enroll and --test")
    spare_inputs([output], [path for _, path in (*(enrol or ()), *(test or ()))])

    from pirtrack.formats.recording import read_recording
    from pirtrack.papers.mlpce.protocol import Named, reproduce_mlpce, simulate

    def read(recordings: list[tuple[str, Path]]) -> Named:
        return [(name, read_recording(path, **times._asdict()).whole()) for name, path in recordings]

    with text_output(output) as file, progress_bar("Reproducing MLPCE") as progress:
        recordings = (read(enrol), read(test)) if enrol and test else simulate(seed, quick)
        report = reproduce_mlpce(*recordings, simulated=not enrol, progress=progress)
        file.write(report.html())
    print(f"{report.summary()}\n\nThe report is in {output}.")
