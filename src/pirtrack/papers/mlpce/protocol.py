"""The walker recognition paper's protocol, on the simulator or on recordings, as a report."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.recogniser import Identifier, Recogniser
from pirtrack.papers.mlpce import figures
from pirtrack.papers.mlpce.method import Mlpce
from pirtrack.plotting.html_page import Comparison, Report
from pirtrack.progress import Progress, unwatched
from pirtrack.readings import Readings
from pirtrack.signal.walks import find_walks
from pirtrack.walk import STRANGER, Walk

PAPER = (
    "Fang et al., “A pyroelectric infrared biometric system for real-time walker recognition by use of a maximum "
    "likelihood principal components estimation (MLPCE) method”, Optics Express 15(6), 3271, 2007."
)
OTHERS = "Others"

Named = Sequence[tuple[str, Readings]]
"""Recordings, each of one person. A name may come more than once."""


def simulate(seed: int, quick: bool) -> tuple[Named, Named]:
    """Four people enrol with 120 walks at three speeds. Then they and six strangers walk there and back 20 times."""
    from pirtrack.simulation.corridor import Corridor

    corridor = Corridor(seed)
    people = [corridor.pedestrian(name) for name in [*"ABCD", *(f"stranger {number}" for number in range(1, 7))]]
    enrolled, tests = (
        [(who.name, corridor.record(corridor.habitual(who, count), scatter_m=0.03)[0]) for who in group]
        for group, count in ((people[:4], 30 if quick else 120), (people, 6 if quick else 40))
    )
    return enrolled, tests


def confusion(method: Identifier, tests: Mapping[str, list[Walk]]) -> dict[str, Counter[str]]:
    """For each true name, how often each name was given. All who are not enrolled count as one stranger."""
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for name, walks in tests.items():
        table[name if name in method.names else STRANGER].update(method.identify(walk).name for walk in walks)
    return dict(table)


def rates(table: Mapping[str, Counter[str]]) -> tuple[float | None, float | None]:
    """The mean share of each enrolled person's walks that got their name, and the share of strangers' rejected."""
    right = {name: given[name] / given.total() for name, given in table.items()}
    rejected = right.pop(STRANGER, None)
    return sum(right.values()) / len(right) if right else None, rejected


def _walks(recordings: Named) -> dict[str, list[Walk]]:
    walks: dict[str, list[Walk]] = defaultdict(list)
    for name, readings in recordings:
        if not (found := list(find_walks([readings]))):
            raise InputError(f"a recording of {name!r} has no walks")
        walks[name] += found
    return dict(walks)


def reproduce_mlpce(enrolled: Named, tests: Named, *, simulated: bool, progress: Progress = unwatched) -> Report:
    gallery, tested = Gallery(), _walks(tests)
    for name, walks in _walks(enrolled).items():
        gallery.add(name, walks)
    known = {walk.key for walks in gallery.people.values() for walk in walks}
    if twice := [name for name, walks in tested.items() if any(walk.key in known for walk in walks)]:
        raise InputError(f"the test of {twice[0]!r} has walks that are enrolled; test on other walks")
    progress(0.2)
    method = Mlpce(gallery)
    if unseen := [name for name, walks in tested.items() if not any(method.sensor in w.signals for w in walks)]:
        raise InputError(f"the test of {unseen[0]!r} has no walk past {method.sensor!r}, the enrolled sensor")
    table = confusion(method, tested)
    own, common = rates(table), rates(confusion(Mlpce(gallery, shared_threshold=True), tested))
    ours = rates(confusion(Recogniser(gallery), tested))
    progress(0.5)

    report = Report("Walker recognition by MLPCE", PAPER, simulated=simulated)
    report.section(
        "Results",
        f"{len(gallery.people)} people enrolled with {len(known)} walks, and {sum(map(len, tested.values()))} other "
        "walks were tested. The paper enrolled four people with 120 walks each, and its six strangers imitated them.",
    )
    report.compare(
        "Shares of the test walks.",
        [
            Comparison("Enrolled people named rightly", own[0], 0.825, ".1%"),
            Comparison("Strangers rejected", own[1], 0.783, ".1%"),
            Comparison("Named rightly, with one threshold for all", common[0], 0.7875, ".1%"),
            Comparison("Strangers rejected, with one threshold for all", common[1], None, ".1%"),
        ],
    )
    columns = [*method.names, STRANGER]
    labels = [*method.names, OTHERS]
    rows = [
        [label, *(table[name][given] / table[name].total() for given in columns)]
        for name, label in zip(columns, labels, strict=True)
        if name in table
    ]
    report.table("Table 2. Who walked (rows), and who was named (columns).", ["", *labels], rows, ".1%")
    report.table(
        "For comparison, pirtrack's default method on the same walks.",
        ["", "Named rightly", "Strangers rejected"],
        [["MLPCE", *own], ["Default", *ours]],
        ".1%",
    )
    report.section("From signal to feature")
    first = next(readings for _, readings in enrolled if method.sensor in readings.signals)
    figures.event_windows(report, first.signals[method.sensor])
    figures.events_and_spectra(report, gallery, method)
    figures.spectra_by_speed(report, method)
    progress(0.7)
    report.section("Regression", "Speed levels are found by clustering the enrolled walks, not given by hand.")
    figures.factors(report, method)
    figures.clusters(report, method)
    figures.noise(report, gallery, method)
    report.section("Thresholds", "Each person's impostors are the other enrolled people.")
    figures.rocs(report, method)
    progress(1.0)
    return report
