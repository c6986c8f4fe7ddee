"""Simulated flat with up to three residents and a visitor: for how much of their time names are right/wrong."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial

import numpy as np

from benchmarks import Figure
from benchmarks.real_homes import frame_at
from pirtrack.formats.gallery import Gallery
from pirtrack.frames import Frame
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Event, Readings
from pirtrack.signal.walks import DELAY_S, find_walks
from pirtrack.simulation.body import Body, Poses, random_body
from pirtrack.simulation.corridor import turn_down
from pirtrack.simulation.dice import Dice
from pirtrack.simulation.floor import Spot
from pirtrack.simulation.habits import AWAY
from pirtrack.simulation.households.chance import DAY_S
from pirtrack.simulation.households.household import Household
from pirtrack.simulation.walker import Habit, Walker
from pirtrack.simulation.world import World
from pirtrack.site import OUTSIDE, Site
from pirtrack.tracking.association.naming import Namer
from pirtrack.tracking.tracker import Tracker
from pirtrack.walk import STRANGER, UNKNOWN, Sighting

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
COLUMNS = ("pirtrack", "Rule", "True tracks")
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


def _bodies(dice: Dice) -> dict[str, Body]:
    return {name: random_body(dice) for name in OWN_ROOMS}


@cache
def _recogniser(seed: int) -> Recogniser:
    gallery = Gallery()
    for number, (name, body) in enumerate(_bodies(Dice(np.random.default_rng(seed))).items()):
        world = _world(number, hardware=seed)
        walker = world.add_person(start=Spot("living", 3, 2.4), body=body)
        walker.bendiness = BENDINESS
        for step in range(20):
            walker.wait(4)
            walker.go_to(Spot("living", 3, 2.4) if step % 2 else Spot("landing", 11, 2.4), walker.rng.uniform(0.7, 1.4))
        signal = world.advance(walker.time + 4)[0].signals["who"]
        gallery.add(name, find_walks([Readings({"who": signal})]))
    return Recogniser(gallery)


def live(
    seed: int, seconds: float, at_home: int, habit: Callable[[str], Habit]
) -> Iterator[tuple[Readings, list[Frame]]]:
    dice = Dice(np.random.default_rng(seed))
    bodies = _bodies(dice)
    world = _world(1000 + seed, hardware=seed)
    for name, own in OWN_ROOMS.items():
        world.add_person(habit(own), AWAY, bodies[name], name).wait(dice.rng.uniform(5, 200))
    world.add_person(habit(OUTSIDE), AWAY, random_body(dice), STRANGER).wait(600)
    del world.people[at_home:]
    for walker in world.people:
        walker.speed, walker.bendiness = dice.rng.uniform(0.9, 1.25), BENDINESS
    return world.run(seconds)


def tally(truth: Sequence[Frame], named: Sequence[Frame]) -> Counter[str]:
    """A name is right where its owner is in the room that it is shown in, and else wrong."""
    counts: Counter[str] = Counter()
    for frame in truth:
        shown = {(person.name, person.room) for person in frame_at(named, frame.time).people if person.name}
        there = {(person.name, person.room) for person in frame.people}
        counts.update(people=len(frame.people), right=len(shown & there), wrong=len(shown - there))
    return counts


def _with_names(frame: Frame, names: Mapping[int, str | None]) -> Frame:
    return frame._replace(people=tuple(person._replace(name=names.get(person.track)) for person in frame.people))


def last_walk(frames: Sequence[Frame], sightings: Iterable[Sighting], recogniser: Recogniser) -> Iterator[Frame]:
    """The rule for walks: the track that was in the hall keeps the name of its last walk, and no other has it."""
    waiting, names = deque(sightings), {}
    for time in sorted({*(frame.time for frame in frames), *(sighting.walk.end + DELAY_S for sighting in waiting)}):
        while waiting and waiting[0].walk.end + DELAY_S <= time:
            walk = waiting.popleft().walk
            there = [p.track for p in frame_at(frames, (walk.start + walk.end) / 2).people if p.room == "hall"]
            if len(there) == 1 and (name := recogniser.identify(walk).name) != UNKNOWN:
                names = {track: other for track, other in names.items() if other != name} | {there[0]: name}
        yield _with_names(frame_at(frames, time), names)._replace(time=time)


def only_phone(frames: Sequence[Frame], events: Iterable[Event]) -> Iterator[Frame]:
    """The rule for phones: while one is at home and there is one track, that is its owner."""
    waiting, home = deque(event for event in events if event.sensor in OWN_ROOMS), set()
    for frame in frames:
        while waiting and waiting[0].time <= frame.time:
            event = waiting.popleft()
            home = home | {event.sensor} if event.on else home - {event.sensor}
        yield _with_names(frame, {frame.people[0].track: min(home)} if len(home) == len(frame.people) == 1 else {})


def by_walks(seed: int, seconds: float, at_home: int, habit: Callable[[str], Habit]) -> dict[str, Counter[str]]:
    tracker, namer, informed = Tracker(FLAT), Namer(FLAT), Namer(FLAT)
    for each in (namer, informed):
        each.use(_recogniser(seed))
    truth, frames, named, on_truth, sightings = [], [], [], [], []
    for readings, true in live(seed, seconds, at_home, habit):
        truth += true[::10]
        frames += (found := tracker.update(readings))
        named += namer.update(readings, found)
        on_truth += informed.update(readings, [_with_names(frame, {}) for frame in true[::10]])
        sightings += namer.sightings()
    answers = named, list(last_walk(frames, sightings, namer.recogniser)), on_truth
    return {column: tally(truth, answer) for column, answer in zip(COLUMNS, answers, strict=True)}


def by_phones(seed: int, seconds: float, residents: int) -> dict[str, Counter[str]]:
    """Days of a household in the same flat, with its guests, and with phones in place of the analog sensor."""
    owners = dict(enumerate(list(OWN_ROOMS)[:residents], 1))
    sensors = [*FLAT.sensors[1:], *({"id": name, "kind": "person", "name": name} for name in owners.values())]
    site = Site(room=FLAT.rooms, door=FLAT.doors, sensor=sensors, residents=residents)
    household = Household(site, seconds / DAY_S, seed)
    readings, moves = household.readings(), list(household.truth())
    truth = [
        _with_names(frame_at(moves, t), owners)._replace(time=t) for t in np.arange(readings.start, readings.end, 60)
    ]
    named = list(Tracker(site).track([readings]))
    true = [_with_names(frame, {}) for frame in sorted({f.time: f for f in (*truth, *moves)}.values())]
    answers = named, list(only_phone(named, readings.events)), Namer(site).update(readings, true)
    return {column: tally(truth, answer) for column, answer in zip(COLUMNS, answers, strict=True)}


def run(quick: bool) -> Iterator[Figure]:
    """No constant was chosen on these seeds."""
    for label, one_run, hours, seeds in (
        ("Four, restless", partial(by_walks, at_home=4, habit=restless), 1, 6),
        ("Four, settled", partial(by_walks, at_home=4, habit=settled), 6, 2),
        ("Two, restless", partial(by_walks, at_home=2, habit=restless), 1, 6),
        ("Two, phones", partial(by_phones, residents=2), 72, 4),
    ):
        runs = [one_run(100 + seed, hours * (120 if quick else 3600)) for seed in range(1 if quick else seeds)]
        for column in COLUMNS:
            counts = sum((each[column] for each in runs), Counter())
            right, wrong = (counts[outcome] / max(counts["people"], 1) for outcome in ("right", "wrong"))
            yield Figure(label, f"{right:.0%}/{wrong:.1%}", column=column)
