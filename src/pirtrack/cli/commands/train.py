from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For PIRTRACK_NETWORK to name.")],
    share: Annotated[float, typer.Option(ge=0, le=100, help="Of the training that the shipped network had.")] = 1.0,
    seed: Annotated[int, typer.Option(ge=0)] = 0,
) -> None:
    """Train the network for analog rooms from the simulator alone. Needs the train extra, and about three hours."""
    from pirtrack.training.perception.export import export
    from pirtrack.training.perception.recipe import train

    def report(place: str, losses: dict[str, float]) -> None:
        print(f"{place}:", *(f"{name} {loss:.3f}" for name, loss in losses.items()), file=sys.stderr)

    output.mkdir(parents=True, exist_ok=True)
    export(train(share, seed, report), output)
