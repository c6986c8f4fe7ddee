"""Simulated walkers at one sensor, named by pirtrack and by MLPCE from the same walks."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks import Figure
from benchmarks._tasks import figures_of
from pirtrack import benchmark

TASKS = {"names-habitual": "Habitual", "names-careless": "Careless"}


def run(quick: bool) -> Iterator[Figure]:
    return figures_of(benchmark(tasks=TASKS, quick=quick), TASKS)
