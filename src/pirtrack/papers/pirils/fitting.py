"""Fits PIRILS to a site: labelled records in, a model out."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.model_file import ModelFile
from pirtrack.frames import Frame
from pirtrack.papers.pirils.classifier import NO_TARGET, Classifier
from pirtrack.papers.pirils.features import Quantiser, shuffle_sample
from pirtrack.papers.pirils.method import to_model_file
from pirtrack.papers.pirils.network import EPOCHS, train
from pirtrack.papers.pirils.records import OFF_CELLS, cells_of, centres_of, coverage, labelled
from pirtrack.progress import Progress, unwatched
from pirtrack.readings import Readings
from pirtrack.site import Site

Walks = Sequence[tuple[Readings, Sequence[Frame]]]


class Examples(NamedTuple):
    """One room's labelled records."""

    samples: np.ndarray  # (record, sample, sensor)
    cells: np.ndarray  # (record, target), filled up with NO_TARGET
    coverage: np.ndarray  # (cell, sensor)
    centres: np.ndarray  # (cell, x or y)

    def only(self, records: np.ndarray) -> Self:
        return self._replace(samples=self.samples[records], cells=self.cells[records])

    def labels(self) -> tuple[np.ndarray, np.ndarray]:
        """The different rows of `cells`, and which of them each record has."""
        classes, labels = np.unique(self.cells, axis=0, return_inverse=True)
        return classes, labels.ravel()

    def quantiser(self) -> Quantiser:
        in_view = self.coverage[self.cells] & (self.cells != NO_TARGET)[..., None]
        return Quantiser.learn(self.samples, in_view.any(axis=1).mean(axis=0))


def fit_pirils(site: Site, walks: Walks, progress: Progress = unwatched, *, epochs: int = EPOCHS) -> ModelFile:
    """A classifier for each room with analog sensors and zones in which the walks have people."""
    found = {room: examples for room in rooms_with_cells(site) if (examples := collect(site, room, walks))}
    if not found:
        raise InputError(
            "the walks have no 5.12 s with someone in a zone; check that each truth file is on its recording's clock, "
            "and that its x and y are the site's"
        )
    classifiers = {}
    for done, (room, examples) in enumerate(found.items()):
        for epoch, classifier in enumerate(learn(examples, epochs), 1):
            classifiers[room] = classifier
            progress((done + epoch / epochs) / len(found))
    return to_model_file(site, classifiers)


def rooms_with_cells(site: Site) -> list[str]:
    if rooms := [room for room in site.analog_rooms if len(cells_of(site, room)) > 1]:
        return rooms
    raise InputError(
        f"site {site.name!r}: PIRILS needs a room with analog sensors and, as its cells, two or more zones"
    )


def collect(site: Site, room: str, walks: Walks) -> Examples | None:
    """None if the walks have nobody in the room's cells."""
    every = [example for readings, truth in walks for example in labelled(site, room, readings, truth)]
    kept = [(record.samples, cells) for record, cells in every if OFF_CELLS not in cells]
    if not (targets := max((len(cells) for _, cells in kept), default=0)):
        return None
    if lost := len(every) - len(kept):
        message = f"room {room!r}: {lost} of {len(every)} records were left out, as someone was in no zone"
        warnings.warn(message, InputWarning, stacklevel=2)
    samples = np.array([samples for samples, _ in kept])
    for sensor, heard in zip(site.analog_rooms[room], np.isfinite(samples).any(axis=(0, 1)), strict=True):
        if not heard:
            raise InputError(f"the walks have nothing from sensor {sensor.id!r}")
    padded = np.array([cells + [NO_TARGET] * (targets - len(cells)) for _, cells in kept])
    return Examples(samples, padded, coverage(site, room), centres_of(cells_of(site, room)))


def augmented(histograms: np.ndarray, labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The measured records, then as many from Shuffle Sampling."""
    made = shuffle_sample(histograms, labels, np.random.default_rng(seed))
    return np.concatenate([histograms, made]), np.tile(labels, 2)


def learn(examples: Examples, epochs: int, seed: int = 0) -> Iterator[Classifier]:
    """The whole method on these records: the classifier after each epoch."""
    quantiser, (classes, labels) = examples.quantiser(), examples.labels()
    for weights in train(*augmented(quantiser.histograms(examples.samples), labels, seed), len(classes), epochs, seed):
        yield Classifier(quantiser, weights, classes, examples.centres)
