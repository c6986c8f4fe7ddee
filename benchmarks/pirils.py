"""The PIRILS protocol on the project's simulator, and what fitting and running it cost (simulated)."""

from __future__ import annotations

import time
from collections.abc import Iterator

from benchmarks import Figure, seconds
from pirtrack import Tracker, load_site
from pirtrack.formats.merging import joined
from pirtrack.papers.pirils.experiment import conduct, simulate
from pirtrack.papers.pirils.fitting import fit_pirils
from pirtrack.papers.pirils.method import PirilsModel
from pirtrack.papers.pirils.report import write_report
from pirtrack.parallel import EVERY_CORE
from pirtrack.progress import unwatched


def run(quick: bool) -> Iterator[Figure]:
    site, start = load_site("ceiling"), time.perf_counter()
    recordings = simulate(site, 0, quick)
    report = write_report(conduct(site, recordings, 0, quick, EVERY_CORE, unwatched), simulated=True)
    yield Figure("the whole protocol and its report", time.perf_counter() - start, "s")
    for row in report.comparisons.values():
        if isinstance(row.ours, float):
            yield Figure(row.measure, row.ours, f"(published, real: {row.published})" if row.published else "")
    start = time.perf_counter()
    model = PirilsModel(fit_pirils(site, recordings.train))
    yield Figure("fitting", time.perf_counter() - start, "s")
    stream = [joined(readings for readings, _ in recordings.test)]
    ours, default = (seconds(lambda m=m: list(Tracker(site, 2, m).track(stream))) for m in (model, None))
    yield Figure("time to track, as a share of the default tracker's", ours / default)
