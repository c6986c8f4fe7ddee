from __future__ import annotations

import math
from pathlib import Path
from typing import Annotated

import typer

from pirtrack.cli.commands.score import LINES
from pirtrack.cli.output import progress_bar

app = typer.Typer()


@app.command()
def demo(
    example: Annotated[str, typer.Argument(help="house, flat, ceiling or wall, or a site file of yours.")] = "house",
    picture: Annotated[
        Path | None, typer.Option(help="Instead of the page: track three minutes, draw their start, print the score.")
    ] = None,
    port: Annotated[int, typer.Option(ge=0, le=65535, help="0 is any free port.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
    seed: Annotated[int, typer.Option(ge=0, help="Another seed gives other people and other sensors.")] = 0,
) -> None:
    """Watch simulated people being tracked, on the web page. Nothing is kept."""
    from pirtrack.server.demo import run_page, run_picture

    if picture is None:
        run_page(example, port, browser, seed)
        return
    with progress_bar("Simulating and tracking") as progress:
        scores = run_picture(example, picture, seed, progress)._asdict()
    print(f"Two people in {example!r}, simulated, with the count not given:")
    print(*(line.format(scores[name]) for name, line in LINES.items() if not math.isnan(scores[name])), sep="\n")
    print(f"The picture is in {picture}")
