from __future__ import annotations

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


class Network(StrEnum):
    PERCEPTION = "perception"
    COUNTING = "counting"
    OCCUPANCY = "occupancy"


@app.command()
def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="For PIRTRACK_NETWORK to name.")],
    network: Annotated[
        Network, typer.Argument(help="Perception and counting are for analog rooms, and occupancy is for homes.")
    ] = Network.PERCEPTION,
    share: Annotated[float, typer.Option(ge=0, le=100, help="Of the training that the shipped network had.")] = 1.0,
    seed: Annotated[int, typer.Option(ge=0)] = 0,
) -> None:
    """Train a network from the simulator alone. Needs the train extra, and hours. Run it again to resume."""
    output.mkdir(parents=True, exist_ok=True)
    recipes = {Network.PERCEPTION: _perception, Network.COUNTING: _counting, Network.OCCUPANCY: _occupancy}
    recipes[network](output, share, seed)


def _perception(folder: Path, share: float, seed: int) -> None:
    from pirtrack.training.perception.export import export
    from pirtrack.training.perception.recipe import train

    export(train(folder, share, seed, partial(_log, folder / "perception.log")), folder)


def _occupancy(folder: Path, share: float, seed: int) -> None:
    from pirtrack.training.occupancy.export import export
    from pirtrack.training.occupancy.recipe import train

    export(train(folder / "occupancy.checkpoint", share, seed, partial(_log, folder / "occupancy.log")), folder)


def _counting(folder: Path, share: float, seed: int) -> None:
    from pirtrack.training.counting.recipe import export, train

    export(train(folder, share, seed, partial(_log, folder / "counting.log")), folder)


def _log(path: Path, line: str) -> None:
    with path.open("a") as log:
        for file in (log, sys.stderr):
            print(line, file=file)
