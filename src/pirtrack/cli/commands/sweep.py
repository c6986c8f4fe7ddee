from __future__ import annotations

import csv
import math
import re
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.output import progress_bar, text_output
from pirtrack.cli.recording_options import spare_inputs
from pirtrack.cli.worker_options import Jobs, Scheduler
from pirtrack.errors import InputError

app = typer.Typer()
MAX_RUNS = 1_000_000
MAX_SECONDS = 6 * 3600


@app.command()
def sweep(
    site_files: Annotated[list[Path], typer.Argument(metavar="SITE...", help="Site files, or ceiling, wall or flat.")],
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The CSV to write, a row for each run.")] = None,
    people: Annotated[str, typer.Option(metavar="LIST", help="Numbers of people, like 2, 1-3 or 0,2,4.")] = "1-3",
    rates: Annotated[str, typer.Option(metavar="LIST", help="Samples a second, like 10,25,50.")] = "50",
    seeds: Annotated[str, typer.Option(metavar="LIST", help="Each decides people, paths and hardware.")] = "0-4",
    seconds: Annotated[float, typer.Option(ge=1, le=MAX_SECONDS, help="The length of each run.")] = 120,
    visits: Annotated[bool, typer.Option("--visits", help="People come, pause and go, instead of walking on.")] = False,
    count_given: Annotated[bool, typer.Option("--count-given", help="Tell the tracker how many there are.")] = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Simulate, track and score every combination of sites, counts, rates and seeds."""
    from pirtrack.evaluation.scores import Scores
    from pirtrack.evaluation.simulated_run import SimulatedRun
    from pirtrack.formats.cells import text_cell
    from pirtrack.formats.site_file import load_site
    from pirtrack.parallel import Workers
    from pirtrack.tracking.tracker import MAX_PEOPLE

    if visits and count_given:
        raise InputError("with --visits the count changes, so it cannot be given")
    spare_inputs([output], site_files)
    sites = {path: load_site(path) for path in site_files}
    if bare := [path for path, site in sites.items() if not site.sensors]:
        raise InputError(f"{bare[0]}: there is no [[sensor]] to simulate")
    lists = (
        _numbers("people", people, 0, MAX_PEOPLE),
        _numbers("rates", rates, 10, 1000),
        _numbers("seeds", seeds, 0, 10**9),
    )
    if len(sites) * math.prod(map(len, lists)) > MAX_RUNS:
        raise InputError(f"that is more than {MAX_RUNS} runs; divide the seeds among several sweeps")
    runs = list(product(sites, *lists))
    simulated = [SimulatedRun(sites[path], n, seed, seconds, count_given, visits, rate) for path, n, rate, seed in runs]
    with text_output(output) as file, progress_bar("Simulating") as progress:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["simulated_site", "people", "rate", "seed", *Scores._fields])
        results = Workers(jobs, scheduler).map(SimulatedRun.scores, simulated, progress)
        for (path, *settings), scores in zip(runs, results, strict=True):
            table.writerow([text_cell(str(path)), *settings, *("" if math.isnan(n) else round(n, 4) for n in scores)])


def _numbers(option: str, text: str, low: int, high: int) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,12})\s*(?:-\s*(\d{1,12})\s*)?", part)
        if not match or not low <= (first := int(match[1])) <= (last := int(match[2] or first)) <= high:
            raise InputError(
                f"--{option} {text}: give whole numbers from {low} to {high}, like {low},{low + 2}-{low + 4}"
            )
        numbers += range(first, min(last, first + MAX_RUNS) + 1)
    return [*dict.fromkeys(numbers)]
