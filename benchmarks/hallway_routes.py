"""Real signals: the eight routes of the hallway recordings (Martin Beneš), enrolled as if they were people."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks import SHARED_DATA, Figure
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.recording import read_recording
from pirtrack.identity.recogniser import Recogniser
from pirtrack.signal.walks import find_walks
from pirtrack.walk import STRANGER, UNKNOWN


def run(quick: bool) -> Iterator[Figure]:
    paths = sorted((SHARED_DATA / "real/hallway").glob("*.csv"))
    if not paths:
        print("  skipped: needs the recordings of github.com/martinbenes1996/bc")
        return
    routes, right = defaultdict(list), []
    for path in paths:
        walks = list(find_walks(read_recording(path)))
        right.append(len(walks) == path.name.startswith("walk"))
        if path.name.startswith("walk"):
            routes["_".join(path.stem.split("_")[1:3])] += walks
    yield Figure("files with the right number of walks", float(np.mean(right)), f"({len(right)})")
    truths, given, likeliest, rejected = [], [], [], []
    for route, walks in list(routes.items())[: 1 if quick else None]:
        others = {name: own for name, own in routes.items() if name != route}
        for index, walk in enumerate(walks):
            truths.append(route)
            recogniser = Recogniser(Gallery(others | {route: walks[:index] + walks[index + 1 :]}))
            given.append(recogniser.identify(walk).name)
            evidence = recogniser.evidence(walk) or {STRANGER: 0}
            likeliest.append(max(evidence, key=evidence.get) == route)
        without = Recogniser(Gallery(others))
        rejected += [without.identify(walk).name in (STRANGER, UNKNOWN) for walk in walks]
    right, refused = np.array(given) == truths, np.isin(given, (STRANGER, UNKNOWN))
    yield Figure("one walk left out: its route is the likeliest", float(np.mean(likeliest)), f"({len(given)})")
    yield Figure("one walk left out: given its route", float(right.mean()))
    yield Figure("one walk left out: given another route", float(np.mean(~right & ~refused)))
    yield Figure("one route left out: rejected", float(np.mean(rejected)), f"({len(rejected)})")
