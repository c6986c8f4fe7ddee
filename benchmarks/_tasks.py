"""The tasks of `pirtrack benchmark`, as figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from benchmarks import Figure
from pirtrack.benchmarking.results import Results


def figures_of(results: Results, labels: Mapping[str, str]) -> Iterator[Figure]:
    """A row for each task, under its label, and measure. A column for each method."""
    for each in results.estimates:
        yield Figure(f"{labels[each.task]}: {each.measure}", each.text, column=each.method)
