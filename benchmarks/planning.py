"""`plan --sensors 4` against the PIRILS layout, on walks and hardware that the search never met (simulated)."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from benchmarks import Figure
from pirtrack import Site, load_site
from pirtrack.evaluation.simulated_run import SimulatedRun
from pirtrack.parallel import EVERY_CORE
from pirtrack.planning.plan import assess, propose

PEOPLE = (1, 2, 3)


def _errors(site: Site, walks: int) -> np.ndarray:
    """Axes: (number of people, walk). The search's seeds start at a million."""
    runs = [SimulatedRun(site, people, seed, 60) for people in PEOPLE for seed in range(walks)]
    return np.reshape([scores.mean_error for scores in EVERY_CORE.map(SimulatedRun.scores, runs)], (len(PEOPLE), walks))


def run(quick: bool) -> Iterator[Figure]:
    effort, walks = (0.05, 2) if quick else (1.0, 40)
    pirils = load_site("ceiling")
    bare = Site(room=pirils.rooms, door=pirils.doors)
    theirs = _errors(pirils, walks)
    for people, errors in zip(PEOPLE, theirs, strict=True):
        yield Figure(f"PIRILS layout, {people} walking", errors.mean(), "m")
    for mount, name in (("ceiling", "the same four dome lenses"), ("any", "any four lenses")):
        start = time.perf_counter()
        planned = propose(bare, 4, mount=mount, height=2.7, effort=effort)
        yield Figure(f"{name}: time to propose", time.perf_counter() - start, "s")
        for people, ours, other in zip(PEOPLE, _errors(planned, walks), theirs, strict=True):
            margin = 2 * np.std(ours - other, ddof=1) / np.sqrt(walks)
            gain = f"m, {np.mean(ours - other):+.3f} m against PIRILS (two standard errors: {margin:.3f})"
            yield Figure(f"{name}, {people} walking", ours.mean(), gain)
    start = time.perf_counter()
    assess(pirils, effort=effort)
    yield Figure("time to map one room", time.perf_counter() - start, "s")
