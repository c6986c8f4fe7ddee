"""The wave test: its grades for real recordings, and beside how well spoilt signals are tracked (simulated)."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks import SHARED_DATA, Figure
from pirtrack import Readings, Signal, Tracker, load_site, read_recording
from pirtrack.diagnostics.quality import Grade, Quality, judge
from pirtrack.evaluation.scores import score
from pirtrack.simulation.world import World


def _part(signal: Signal, start: float, end: float) -> Signal:
    return Signal(*(each[(start <= signal.times) & (signal.times < end)] for each in signal))


def real_qualities() -> Iterator[tuple[str, list[Quality]]]:
    def read(pattern: str) -> list[dict[str, Signal]]:
        return [dict(read_recording(path).whole().signals) for path in sorted((SHARED_DATA / "real").glob(pattern))]

    empty = read("hallway/empty*")
    yield "hallway", [judge("pir", walk, empty[n % len(empty)]["pir"]) for n, walk in enumerate(read("hallway/walk*"))]
    for name, pattern in (("ceiling modules", "ceiling-modules/*"), ("Serial Monitor", "serial-monitor/*")):
        yield name, [judge(id, each) for each in read(pattern) for id in each if np.ptp(each[id].values)]
    (desk,), truth = read("seated/desk.csv"), pd.read_csv(SHARED_DATA / "real/seated/desk.truth.csv")
    vacant = truth.groupby(truth.time // 10 * 10).occupied.max().loc[lambda occupied: occupied == 0].index
    yield "seated", [judge("s1", desk, _part(desk["s1"], start, start + 10)) for start in vacant]


def _spoilt(readings: Readings, weakening: float, noise: float) -> Readings:
    rng = np.random.default_rng(0)
    signals = {}
    for id, (times, values) in readings.signals.items():
        rest = np.median(values)
        signals[id] = Signal(
            times, np.round(rest + (values - rest) / weakening + rng.normal(0, noise, len(times))).clip(0, 1023)
        )
    return Readings(signals)


def run(quick: bool) -> Iterator[Figure]:
    with warnings.catch_warnings(action="ignore"):
        for name, found in real_qualities() if SHARED_DATA.is_dir() else ():
            yield Figure(
                f"real, {name}: graded good", np.mean([q.grade is Grade.GOOD for q in found]), f"({len(found)})"
            )
            yield Figure(f"real, {name}: least swing", min(q.swing for q in found))
            yield Figure(f"real, {name}: most noise", max(q.noise or 0 for q in found))
    worlds = [World(load_site(site), seed) for site in ("ceiling", "wall") for seed in range(1 if quick else 4)]
    runs = [(world.site, *world.populate(1).advance(60)) for world in worlds]
    for weakening, noise in ((1, 0), (2, 0), (3, 0), (4, 0), (6, 0), (10, 0), (70, 0), (1, 10), (1, 20), (1, 40)):
        grades, scores = Counter(), []
        for site, readings, truth in runs:
            spoilt = _spoilt(readings, weakening, noise)
            grades.update(judge(id, spoilt.signals).grade for id in spoilt.signals)
            scores.append(score(truth[50:], list(Tracker(site).track([spoilt]))))
        name = f"simulated, 1/{weakening} strength, {noise} counts of noise"
        yield Figure(f"{name}: graded good", grades[Grade.GOOD] / grades.total())
        yield Figure(f"{name}: right count", np.mean([each.count_accuracy for each in scores]))
        yield Figure(f"{name}: GOSPA", np.mean([each.gospa for each in scores]), "m")
