"""What a ten-minute walk with rough positions gains, for other people on the same hardware (simulated)."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks import Figure
from pirtrack import Frame, Tracker, load_site
from pirtrack.calibration.fit import ROUNDS, calibrate
from pirtrack.calibration.model.calibrated import CalibratedModel
from pirtrack.evaluation.scores import score
from pirtrack.simulation.world import World


def roughened(truth: list[Frame]) -> list[Frame]:
    """Twice a second, and about 15 cm off in a way that drifts."""
    drift = gaussian_filter1d(np.random.default_rng(0).normal(size=(len(truth[::5]), 2)), 2, axis=0)
    return [
        Frame(time, (person._replace(x=person.x + dx, y=person.y + dy),))
        for (time, (person,), *_), (dx, dy) in zip(truth[::5], 0.12 * drift / drift.std(), strict=True)
    ]


def run(quick: bool) -> Iterator[Figure]:
    for example in ("wall",) if quick else ("ceiling", "wall"):
        site, errors, costs = load_site(example), [], []
        for hardware in range(1 if quick else 2):
            readings, truth = World(site, 100, hardware=hardware).populate(1).advance(150 if quick else 600)
            start = time.process_time()
            file = calibrate(site, [(readings, roughened(truth))], rounds=2 if quick else ROUNDS).model
            costs.append(time.process_time() - start)
            for people in (1, 2, 3):
                readings, truth = World(site, people, hardware=hardware).populate(people).advance(10 if quick else 150)
                for model in (None, file and CalibratedModel(file)):
                    errors.append(score(truth, list(Tracker(site, people, model).track([readings]))).mean_error)
        yield Figure(f"{example}: CPU time to fit", float(np.mean(costs)), "s")
        for people, (before, after) in enumerate(np.reshape(errors, (-1, 3, 2)).mean(axis=0), 1):
            yield Figure(f"{example}, {people} walking: mean error without the model", before, "m")
            yield Figure(f"{example}, {people} walking: mean error with it", after, "m")
