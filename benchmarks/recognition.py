"""Simulated walkers: recognition by group size, conditions and sensors; passing together; calibration; latency."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks import Figure
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.recogniser import Recogniser, chances_after, decide
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import USUAL, Conditions, Corridor, Pass, Pedestrian
from pirtrack.walk import STRANGER, Walk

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
        tally[f"{label}: given another's name"].append(given not in (truth, STRANGER, None))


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


def _household(tally: Tally, seed: int) -> None:
    corridor = Corridor(seed)
    people = [corridor.pedestrian(f"person {number}") for number in range(20)]
    gallery = _gallery(corridor, people)
    for size in (1, 20, 4):
        start = time.process_time()
        recogniser = Recogniser(Gallery(dict(list(gallery.people.items())[:size])))
        tally[f"{size} enrolled: CPU seconds to learn the gallery"].append(time.process_time() - start)
        tests = _tests(corridor, people[:size])
        for truth, walk in filter(lambda test: test[1], tests):
            start = time.process_time()
            name, confidence = recogniser.identify(walk)
            tally[f"{size} enrolled: CPU milliseconds to a name"].append(1000 * (time.process_time() - start))
            _count(tally, f"{size} enrolled", truth, name)
            band = "under 0.7" if confidence < 0.7 else "0.7 to 0.9" if confidence < 0.9 else "over 0.9"
            tally[f"confidence {band}: stated"].append(confidence)
            tally[f"confidence {band}: right"].append(name == truth)
    for caution in (0.2, 0.8, 0.9):
        recogniser.caution = caution
        _judge(tally, f"4 enrolled, caution {caution}", recogniser, tests)
    recogniser.caution = 0.5
    for who in [*people[:4] * 3, *(corridor.pedestrian(STRANGER) for _ in range(12))]:
        chances, name = {}, STRANGER
        for count, (truth, walk) in enumerate(_walks(corridor, corridor.careless(who, 3)), 1):
            if evidence := walk and recogniser.evidence(walk):
                chances = chances_after(chances, evidence, recogniser.names)
                name = decide(chances, 0.5).name
            _count(tally, f"4 enrolled, pass {count} of a track", truth, name)
    rng = np.random.default_rng(seed)
    for label, nearest, furthest in (("abreast", 0, 0.3), ("in file", 0.6, 3)):
        pairs = [rng.permutation(4)[:2] for _ in range(20)]
        passes = [Pass(people[a], rng.uniform(0.8, 1.2), people[b], rng.uniform(nearest, furthest)) for a, b in pairs]
        for walk in find_walks([corridor.record(passes)[0]]):
            tally[f"two {label}: given one name"].append(recogniser.identify(walk).name != STRANGER)


def run(quick: bool) -> Iterator[Figure]:
    for part in (_household, partial(_conditions, quick=quick)):
        tally: Tally = defaultdict(list)
        for seed in range(100, 101 if quick else 103):
            part(tally, seed)
        for label, values in sorted(tally.items()):
            yield Figure(label, float(np.mean(values)), f"({len(values)})")
            if "milliseconds" in label:
                yield Figure(f"{label}, at most", max(values))
