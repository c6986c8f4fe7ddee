"""The recordings that the PIRILS protocol needs, and everything that is measured on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pirtrack.errors import InputError
from pirtrack.frames import Frame
from pirtrack.papers.pirils.classifier import NO_TARGET
from pirtrack.papers.pirils.features import WINDOW
from pirtrack.papers.pirils.fitting import Examples, Walks, collect, rooms_with_cells
from pirtrack.papers.pirils.method import PirilsModel, to_model_file
from pirtrack.papers.pirils.network import EPOCHS
from pirtrack.papers.pirils.protocol import FOLDS, Training, train_all, with_window
from pirtrack.papers.pirils.records import centres_of
from pirtrack.papers.pirils.scores import offsets
from pirtrack.papers.pirils.simulation import LABEL_S, act_out, tour, two_people, usable_cells
from pirtrack.parallel import Workers
from pirtrack.progress import Progress
from pirtrack.readings import Readings
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker

WINDOWS = (32, 64, 128, WINDOW, 512, 1024)
MOST_SIMULATED_CELLS = 16
STAY_S = 8.0


class Recordings(NamedTuple):
    train: Walks
    test: Walks
    run: tuple[Readings, Sequence[Frame]] | None = None
    """People who go from cell to cell, with their true positions."""


def the_room(site: Site) -> str:
    room, *others = rooms_with_cells(site)
    if others:
        raise InputError(
            f"site {site.name!r}: the protocol is for one room; {room!r} and {others[0]!r} both have cells"
        )
    return room


def simulate(site: Site, seed: int, quick: bool) -> Recordings:
    """Two people act out every pair of cells, twice over, and then go round the room in opposite directions."""
    room = the_room(site)
    cells = usable_cells(site, room)
    if len(cells) > MOST_SIMULATED_CELLS:
        raise InputError(f"room {room!r}: has {len(cells)} cells; pairs of up to {MOST_SIMULATED_CELLS} are simulated")
    cells = cells[:4] if quick else cells
    world = two_people(site, room, seed)
    train, test = (list(act_out(world, room, cells, LABEL_S)) for _ in range(2))
    x, y = (centres_of(cells) - centres_of(cells).mean(axis=0)).T
    ring = [cells[index] for index in np.argsort(np.arctan2(y, x))] * 2
    return Recordings(train, test, tour(world, room, [ring, ring[::-1]], STAY_S))


@dataclass(frozen=True)
class Experiment:
    site: Site
    room: str
    train: Examples
    test: Examples
    run: tuple[Readings, Sequence[Frame]] | None
    training: Training

    @property
    def people(self) -> int:
        return self.test.cells.shape[1]

    @cached_property
    def found(self) -> np.ndarray:
        """The cells that the paper's model gives for the evaluation records."""
        return self.training.classifiers[WINDOW].cells(self.test.samples)

    def offsets(self, window: int = WINDOW) -> np.ndarray:
        """On the evaluation records. Axes: (record, target, x or y)."""
        found = self.training.classifiers[window].cells(with_window(self.test, window).samples)
        return offsets(self.test.centres[self.test.cells], self.test.centres[found])

    def tracked(self, window: int | None = WINDOW) -> list[Frame]:
        """The run, as `track` gives it with the model of this window or, for None, with no model."""
        model = window and to_model_file(self.site, {self.room: self.training.classifiers[window]}, window)
        tracker = Tracker(self.site, self.people, PirilsModel(model) if model else None)
        return list(tracker.track([self.run[0]] if self.run else []))


def conduct(
    site: Site, recordings: Recordings, seed: int, quick: bool, workers: Workers, progress: Progress
) -> Experiment:
    room = the_room(site)
    train, test = _examples(site, room, recordings.train, "training"), _examples(site, room, recordings.test, "test")
    if (trained := train.cells.shape[1]) != (tested := test.cells.shape[1]):
        raise InputError(f"the training records have groups of {trained}, and the test records of {tested}")
    windows, epochs = ((128, WINDOW), 5) if quick else (WINDOWS, EPOCHS)
    training = train_all(train, windows, epochs, seed, workers, progress)
    return Experiment(site, room, train, test, recordings.run, training)


def _examples(site: Site, room: str, walks: Walks, purpose: str) -> Examples:
    """The records that have everyone in a cell: the paper's number of people is fixed."""
    examples = collect(site, room, walks)
    complete = examples and examples.only((examples.cells != NO_TARGET).all(axis=1))
    if not complete or len(complete.cells) < FOLDS:
        raise InputError(
            f"the {purpose} walks have {len(complete.cells) if complete else 0} records of 5.12 s with everyone in a "
            f"zone, and at least {FOLDS} are needed; check that each truth file is on its recording's clock"
        )
    return complete
