"""The simulations behind a plan: one room at a time, with the number of people given to the tracker."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from pirtrack.evaluation.simulated_run import SimulatedRun
from pirtrack.papers.pirils.scores import offsets
from pirtrack.site import OUTSIDE, Sensor, Site

RUN_S = 30.0
"""Runs are short and many, because lenses and amplifiers differ more than walks do."""


def alone(site: Site, room: str, sensors: Sequence[Sensor]) -> Site:
    """The room as a site of its own, with these sensors or, if some are analog, with those."""
    table = {
        "room": [{"name": room, "outline": shapely.get_coordinates(site.floor(room))[:-1].tolist()}],
        "door": [{"joins": (room, OUTSIDE), "at": door.at, "width": door.width} for door in site.doors_of(room)],
        "sensor": [sensor for sensor in sensors if sensor.kind == "analog"] or sensors,
    }
    return Site.model_validate(table)


def simulated_runs(layout: Site, people: int, many: int, seed: int, stage: int) -> list[SimulatedRun]:
    """`many` for each number of people. Every layout meets the same walks; no two stages share one."""
    first = (seed * 8 + stage) * 10**6
    return [SimulatedRun(layout, n, first + n * 10**5 + k, RUN_S) for n in range(1, people + 1) for k in range(many)]


def misses(run: SimulatedRun) -> np.ndarray:
    """A row for each person at each moment: the true x and y, and how far off their track is."""
    truth, found = run.run()
    unknown = [shapely.get_coordinates(shapely.centroid(run.site.rooms[0].shape))[0]] * run.people
    answers = [unknown] + [
        [*((person.x, person.y) for person in frame.people if person.x is not None), *unknown][: run.people]
        for frame in found
    ]
    held = np.searchsorted([frame.time for frame in found], [frame.time + 1e-6 for frame in truth])
    true = np.array([[(person.x, person.y) for person in frame.people] for frame in truth])
    distances = np.linalg.norm(offsets(true, np.array(answers)[held]), axis=2)
    return np.c_[true.reshape(-1, 2), distances.ravel()]
