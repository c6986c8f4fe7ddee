"""Both papers' protocols on our simulator, beside what they published for real hardware; and PIRILS beside pirtrack."""

from __future__ import annotations

from collections.abc import Iterator

from benchmarks import Figure
from benchmarks._tasks import figures_of
from pirtrack import benchmark, load_site
from pirtrack.papers.mlpce import protocol as mlpce
from pirtrack.papers.pirils import experiment as pirils
from pirtrack.papers.pirils.protocol import Validation
from pirtrack.papers.pirils.report import write_report
from pirtrack.parallel import THIS_PROCESS
from pirtrack.progress import unwatched

ROWS = {
    f"Accuracy: {Validation.LEAKING}": "PIRILS accuracy",
    "Reliability": "PIRILS reliability",
    "Enrolled people named rightly": "MLPCE named rightly",
    "Strangers rejected": "MLPCE strangers rejected",
}


def run(quick: bool) -> Iterator[Figure]:
    site = load_site("ceiling")
    experiment = pirils.conduct(site, pirils.simulate(site, 0, quick), 0, quick, THIS_PROCESS, unwatched)
    reports = write_report(experiment, simulated=True), mlpce.reproduce_mlpce(*mlpce.simulate(0, quick), simulated=True)
    for row in (row for report in reports for row in report.comparisons.values()):
        if label := ROWS.get(row.measure):
            yield Figure(label, row.ours, "%", "Simulated")
            yield Figure(label, row.published, "%", "Published, real")
        elif isinstance(row.ours, float):
            yield Figure(row.measure, row.ours, f"(published, real: {row.published})" if row.published else "")
    yield from figures_of(benchmark(tasks="ceiling-cells", quick=quick), {"ceiling-cells": "Two people in cells"})
