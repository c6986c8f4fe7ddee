"""Simulated flat with three residents and a visitor: how long their names are right, wrong and missing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from benchmarks import Figure
from benchmarks.real_homes import frame_at
from pirtrack.formats.gallery import Gallery
from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.body import Body, Poses, random_body
from pirtrack.simulation.corridor import turn_down
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.habits import AWAY
from pirtrack.simulation.walker import Habit, Walker
from pirtrack.simulation.world import World
from pirtrack.site import OUTSIDE, Site
from pirtrack.tracking.association.naming import Namer
from pirtrack.tracking.tracker import Tracker
from pirtrack.walk import STRANGER, Sighting, Walk

# The day rooms and the night rooms lie at the two ends of a hall, which one analog sensor watches from the side.
ROOMS = {
    "living": (0, 0, 4, 4),
    "kitchen": (0, 4, 4, 7),
    "hall": (4, 0, 10, 3),
    "landing": (10, 0, 12, 7),
    "bed1": (12, 0, 15, 2.5),
    "bed2": (12, 2.5, 15, 5),
    "bath": (12, 5, 15, 7),
    "study": (7, 4, 10, 7),
}
DOORS = [
    ("outside", "living", 0, 2),
    ("living", "kitchen", 2, 4),
    ("living", "hall", 4, 2.4),
    ("hall", "landing", 10, 2.4),
    ("landing", "bed1", 12, 1.2),
    ("landing", "bed2", 12, 3.7),
    ("landing", "bath", 12, 6),
    ("landing", "study", 10, 5.5),
]
FLAT = Site.model_validate(
    {
        "room": [{"name": name, "outline": [(a, b), (c, b), (c, d), (a, d)]} for name, (a, b, c, d) in ROOMS.items()],
        "door": [{"joins": door[:2], "at": door[2:]} for door in DOORS],
        "sensor": [
            {"id": "who", "kind": "analog", "room": "hall", "position": (7, 0, 0.8), "heading": 90, "facets": 9},
            {"id": "front", "kind": "contact", "room": "living", "leads_to": "outside"},
            *({"id": name, "kind": "binary", "room": name} for name in ROOMS),
        ],
    }
)
OWN_ROOMS = {"Ada": "bed1", "Ben": "bed2", "Cy": "study"}
OUTINGS = {"living": (3, 1200, 300), "kitchen": (3, 300, 40), "bath": (2, 180, 40), OUTSIDE: (0.5, 3600, 600)}
"""In a settled day: how often people choose each room, their usual stay, and the longest that they keep still."""
BENDINESS = 0.03  # people keep to one line along a hall


def _world(seed: int, hardware: int) -> World:
    world, times = World(FLAT, seed, hardware=hardware), np.arange(300) / 50
    path = Poses(times, np.c_[4 + times, np.full(300, 2.4)], np.zeros(300), times, np.ones(300))
    turn_down(world.devices["who"], random_body(Dice(np.random.default_rng(0))).glow(path))
    return world


def restless(own: str) -> Habit:
    """Go to another room every few minutes, and potter about there."""
    rooms = [own, "living", "kitchen", "bath"] if own == OUTSIDE else [own, own, "living", "kitchen", "bath"]

    def plan(walker: Walker) -> Iterator[None]:
        while True:
            room = str(walker.rng.choice([room for room in rooms if room != walker.spot.room]))
            yield from _stay(walker, room, (300 if own == OUTSIDE else 240) * walker.rng.uniform(0.2, 1.8), 40)

    return plan


def settled(own: str) -> Habit:
    """Sit for many minutes, alone or in company, with errands between, and now and then go out."""
    outings = {**OUTINGS, OUTSIDE: (2, 5400, 600)} if own == OUTSIDE else {**OUTINGS, own: (3, 1500, 300)}

    def plan(walker: Walker) -> Iterator[None]:
        while True:
            rooms = [room for room in outings if room != walker.spot.room]
            odds = np.array([outings[room][0] for room in rooms])
            room = str(walker.rng.choice(rooms, p=odds / odds.sum()))
            _, stay_s, pause_s = outings[room]
            yield from _stay(walker, room, stay_s * walker.rng.lognormal(0, 0.6), pause_s)

    return plan


def _stay(walker: Walker, room: str, seconds: float, longest_pause_s: float) -> Iterator[None]:
    leaving = walker.time + seconds
    while walker.time < leaving:
        walker.go_to(AWAY if room == OUTSIDE else walker.floor.random_spot(room, walker.rng))
        walker.wait(walker.rng.uniform(5, longest_pause_s))
        yield


def enrol(bodies: dict[str, Body], hardware: int) -> Gallery:
    gallery = Gallery()
    for number, (name, body) in enumerate(bodies.items()):
        world = _world(number, hardware)
        walker = world.add_person(start=Spot("living", 3, 2.4), body=body)
        walker.bendiness = BENDINESS
        for step in range(20):
            walker.wait(4)
            walker.go_to(Spot("living", 3, 2.4) if step % 2 else Spot("landing", 11, 2.4), walker.rng.uniform(0.7, 1.4))
        signal = world.advance(walker.time + 4)[0].signals["who"]
        gallery.add(name, find_walks([Readings({"who": signal})]))
    return gallery


def live(
    seed: int, seconds: float, at_home: int, habit: Callable[[str], Habit]
) -> tuple[Gallery, Iterator[tuple[Readings, list[Frame]]]]:
    dice = Dice(np.random.default_rng(seed))
    bodies = {name: random_body(dice) for name in OWN_ROOMS}
    world = _world(1000 + seed, hardware=seed)
    for name, own in OWN_ROOMS.items():
        world.add_person(habit(own), AWAY, bodies[name], name).wait(dice.rng.uniform(5, 200))
    world.add_person(habit(OUTSIDE), AWAY, random_body(dice), STRANGER).wait(600)
    del world.people[at_home:]
    for walker in world.people:
        walker.speed, walker.bendiness = dice.rng.uniform(0.9, 1.25), BENDINESS
    return enrol(bodies, seed), world.run(seconds)


def tally(truth: Sequence[Frame], named: Sequence[Frame], walks: Sequence[Walk]) -> Counter[str]:
    """Each second, each name in the flat is right or missing. One shown where its owner is not is wrong."""
    counts: Counter[str] = Counter()
    passed, middles = set(), {round((walk.start + walk.end) / 2) for walk in walks}
    for frame in truth[::10]:
        shown = {(person.name, person.room) for person in frame_at(named, frame.time).people if person.name}
        there = {(person.name, person.room) for person in frame.people}
        passed = {name for name, room in there if name in passed or (room == "hall" and round(frame.time) in middles)}
        counts["people"] += len(there)
        counts["right name"] += len(shown & there)
        counts["wrong name"] += len(shown - there)
        counts["no name"] += len({name for name, _ in there} - {name for name, _ in shown})
        counts["not yet past the sensor"] += len(there) - len(passed)
    return counts


def _alarms(truth: Sequence[Frame], sightings: Iterable[Sighting]) -> Iterator[str]:
    """Who made each walk that was made alone, and what it was called."""
    for sighting in sightings:
        there = frame_at(truth, (sighting.walk.start + sighting.walk.end) / 2).people
        if len(walkers := [person.name for person in there if person.room == sighting.room]) == 1:
            who = "visitor" if walkers[0] == STRANGER else "residents"
            yield who
            if sighting.name == STRANGER:
                yield f"{who} called a stranger"


def one_run(seed: int, seconds: float, at_home: int, habit: Callable[[str], Habit]) -> Counter[str]:
    gallery, stretches = live(seed, seconds, at_home, habit)
    tracker, namer, truth, named, sightings = Tracker(FLAT), Namer(FLAT, gallery), [], [], []
    for readings, frames in stretches:
        truth += frames
        named += namer.update(readings, tracker.update(readings))
        sightings += namer.sightings()
    return tally(truth, named, [sighting.walk for sighting in sightings]) + Counter(_alarms(truth, sightings))


def run(quick: bool) -> Iterator[Figure]:
    for label, at_home, habit, hours in (
        ("a settled day, three residents and a visitor", 4, settled, 6),
        ("restless, three residents and a visitor", 4, restless, 1),
        ("restless, two at home", 2, restless, 1),
        ("restless, one at home", 1, restless, 1),
    ):
        seeds, seconds = ([100], 600) if quick else (range(100, 106), hours * 3600)
        counts = sum((one_run(seed, seconds, at_home, habit) for seed in seeds), Counter())
        for outcome in ("right name", "wrong name", "no name", "not yet past the sensor"):
            yield Figure(f"{label}: {outcome}", counts[outcome] / counts["people"])
        for who in filter(counts.get, ("residents", "visitor")):
            share = counts[f"{who} called a stranger"] / counts[who]
            yield Figure(f"{label}: walks of the {who} called a stranger's", share, f"({counts[who]})")
