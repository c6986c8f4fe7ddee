from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


class Network(StrEnum):
    PERCEPTION = "perception"
    OCCUPANCY = "occupancy"


@app.command()
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For PIRTRACK_NETWORK to name.")],
    network: Annotated[
        Network, typer.Argument(help="Perception places people in analog rooms. Occupancy counts them in a home.")
    ] = Network.PERCEPTION,
    share: Annotated[float, typer.Option(ge=0, le=100, help="Of the training that the shipped network had.")] = 1.0,
    seed: Annotated[int, typer.Option(ge=0)] = 0,
) -> None:
    """Train a network from the simulator alone. Needs the train extra, and one to three hours."""
    output.mkdir(parents=True, exist_ok=True)
    {Network.PERCEPTION: _perception, Network.OCCUPANCY: _occupancy}[network](output, share, seed)


def _perception(folder: Path, share: float, seed: int) -> None:
    from pirtrack.training.perception.export import export
    from pirtrack.training.perception.recipe import train

    def report(place: str, losses: dict[str, float]) -> None:
        print(f"{place}:", *(f"{name} {loss:.3f}" for name, loss in losses.items()), file=sys.stderr)

    export(train(share, seed, report), folder)


def _occupancy(folder: Path, share: float, seed: int) -> None:
    from pirtrack.training.occupancy.export import export
    from pirtrack.training.occupancy.recipe import train

    def report(line: str) -> None:
        with (folder / "occupancy.log").open("a") as log:
            for file in (log, sys.stderr):
                print(line, file=file)

    export(train(folder / "occupancy.checkpoint", share, seed, report), folder)
