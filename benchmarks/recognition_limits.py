"""Simulated walkers: recognition by group size, distance, conditions and sensors, and two who pass together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks import Figure
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.recogniser import Recogniser
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import USUAL, Conditions, Corridor, Pass, Pedestrian
from pirtrack.walk import STRANGER, UNKNOWN, Walk

CONDITIONS = {
    "as enrolled": USUAL,
    "other clothes": Conditions(clothes=0.2),
    "room at 18 C": Conditions(room_c=18),
    "room at 25 C": Conditions(room_c=25),
    "wind of 1 m/s": Conditions(wind=1),
}
Tally = dict[str, list[float]]


def _walks(corridor: Corridor, passes: Sequence[Pass], conditions: Conditions = USUAL) -> list[tuple[str, Walk | None]]:
    """Each pass's walker, and its walk if it was found once."""
    readings, spans = corridor.record(passes, conditions)
    walks = list(find_walks([readings]))
    during = [[walk for walk in walks if start < (walk.start + walk.end) / 2 < end] for start, end in spans]
    return [(one.who.name, found[0] if len(found) == 1 else None) for one, found in zip(passes, during, strict=True)]


def _gallery(corridor: Corridor, people: Sequence[Pedestrian], conditions: Sequence[Conditions] = (USUAL,)) -> Gallery:
    gallery = Gallery()
    for who in people:
        for each in conditions:
            gallery.add(who.name, [walk for _, walk in _walks(corridor, corridor.careless(who, 20), each) if walk])
    return gallery


def _tests(
    corridor: Corridor, people: Sequence[Pedestrian], conditions: Conditions = USUAL
) -> list[tuple[str, Walk | None]]:
    """Forty walks of the enrolled, and two each of twenty strangers."""
    passes = [one for who in people for one in corridor.careless(who, 40 // len(people))]
    passes += [one for _ in range(20) for one in corridor.careless(corridor.pedestrian(STRANGER), 2)]
    return _walks(corridor, passes, conditions)


def _only(gallery: Gallery, count: int) -> Gallery:
    def kept(walk: Walk) -> Walk:
        return walk._replace(signals={id: signal for id, signal in walk.signals.items() if int(id[1:]) <= count})

    return Gallery({name: [kept(walk) for walk in walks] for name, walks in gallery.people.items()})


def _count(tally: Tally, label: str, truth: str, given: str | None) -> None:
    if truth == STRANGER:
        tally[f"{label}: strangers rejected"].append(given == STRANGER)
    else:
        tally[f"{label}: named rightly"].append(given == truth)
        tally[f"{label}: given another's name"].append(given not in (truth, STRANGER, UNKNOWN, None))


def _judge(tally: Tally, label: str, recogniser: Recogniser, tests: list[tuple[str, Walk | None]]) -> None:
    for truth, walk in tests:
        _count(tally, label, truth, walk and recogniser.identify(walk).name)


def _conditions(tally: Tally, seed: int, quick: bool) -> None:
    corridor = Corridor(seed, sensors=3)
    people = [corridor.pedestrian(name) for name in "abcd"]
    gallery = _gallery(corridor, people)
    recognisers = {count: Recogniser(_only(gallery, count)) for count in (1, 2, 3)}
    seasoned = Recogniser(_gallery(corridor, people, [Conditions(0.2, 19), Conditions(0.2, 24)]))
    for label, conditions in list(CONDITIONS.items())[: 2 if quick else None]:
        tests = _tests(corridor, people, conditions)
        for count, recogniser in recognisers.items():
            _judge(tally, f"{label}, {count} sensors", recogniser, tests)
        _judge(tally, f"{label}, 3 sensors, varied enrolment", seasoned, tests)


def _settings(tally: Tally, seed: int) -> None:
    for size, distance in ((1, 3), (20, 3), (4, 2), (4, 1.5), (4, 3)):
        corridor = Corridor(seed, distance=distance)
        people = [corridor.pedestrian(f"person {number}") for number in range(size)]
        recogniser = Recogniser(_gallery(corridor, people))
        _judge(tally, f"{size} enrolled, {distance} m from the path", recogniser, _tests(corridor, people))
    rng = np.random.default_rng(seed)
    for label, nearest, furthest in (("abreast", 0, 0.3), ("in file", 0.6, 3)):
        pairs = [rng.permutation(4)[:2] for _ in range(20)]
        passes = [Pass(people[a], rng.uniform(0.8, 1.2), people[b], rng.uniform(nearest, furthest)) for a, b in pairs]
        for walk in find_walks([corridor.record(passes)[0]]):
            tally[f"two {label}: unknown"].append(recogniser.identify(walk).name == UNKNOWN)


def run(quick: bool) -> Iterator[Figure]:
    for part in (_settings, partial(_conditions, quick=quick)):
        tally: Tally = defaultdict(list)
        for seed in range(100, 101 if quick else 103):
            part(tally, seed)
        for label, values in sorted(tally.items()):
            yield Figure(label, float(np.mean(values)), f"({len(values)})")
