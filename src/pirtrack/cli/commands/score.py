from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.recording_options import DateOrder, Timezone
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()

LINES = {
    "seconds": "compared over       {:.1f} s",
    "mean_error": "mean error          {:.3f} m",
    "count_accuracy": "right count         {:.1%}",
    "occupancy_accuracy": "right occupancy     {:.1%}",
    "room_accuracy": "right room          {:.1%}",
    "gospa": "GOSPA               {:.3f} m",
    "identity_switches": "identity switches   {}",
}


@app.command()
def score(
    truth: Annotated[Path, typer.Argument(help="True tracks, or a diary with the columns start, end and room.")],
    tracks: Annotated[Path, typer.Argument(help="What `track` wrote. - is standard input.")],
    cutoff: Annotated[float, typer.Option(help="Metres beyond which a track is not that person's.")] = 2.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with null for what cannot be told.")] = False,
    timezone: Timezone = None,
    date_order: DateOrder = None,
) -> None:
    """Compare tracks with the truth: mean error, count accuracy, GOSPA and identity switches."""
    from pirtrack.evaluation.scores import score_files

    if not 0 < cutoff <= 1000:
        raise InputError(f"the cutoff must be above 0 and at most 1000 m, not {cutoff:g}")
    scores = score_files(truth, tracks, cutoff, TimeOptions(timezone=timezone, date_order=date_order))
    known = {name: None if math.isnan(value) else value for name, value in scores._asdict().items()}
    if as_json:
        print(json.dumps(known))
    else:
        print(*(line.format(known[name]) for name, line in LINES.items() if known[name] is not None), sep="\n")
