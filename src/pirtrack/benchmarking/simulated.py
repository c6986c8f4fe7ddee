"""The simulated tasks. A change to any of them, or to the simulators, makes a new version of the benchmark."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from zlib import crc32

import numpy as np

from pirtrack.benchmarking import sites
from pirtrack.benchmarking.cases import Case, LabelledWalks, NamedWalk, Task
from pirtrack.benchmarking.measures import NAMED, POSITION_ERROR, REJECTED, RIGHT_COUNT, ROOM_ERROR
from pirtrack.formats.merging import joined
from pirtrack.formats.site_file import load_site
from pirtrack.papers.pirils import simulation as pirils
from pirtrack.simulation.corridor import Corridor
from pirtrack.simulation.households.cast import Life
from pirtrack.simulation.households.household import MONDAY, Household
from pirtrack.simulation.world import World
from pirtrack.site import Site
from pirtrack.walk import STRANGER

CASES = 8
SETTLING_S = 6.0
"""Analog tasks are judged from here on, when PIRILS has had its first record."""
DAYS = 3


def _seeds(name: str, cases: int = CASES) -> range:
    """Each task has its own, and all are under those that the shipped networks were trained on."""
    first = 10**6 + crc32(name.encode()) % 10**6 * 100
    return range(first, first + cases)


def _watched(world: World, seconds: float, people: int | None, training: LabelledWalks = ()) -> Case:
    stretches, truths = zip(*world.run(seconds), strict=True)
    truth = [frame for frames in truths for frame in frames]
    return Case(world.site, joined(stretches), truth, np.arange(SETTLING_S, seconds - 1, 0.5), people, training)


def _walking(name: str, example: str, people: int) -> Iterator[Case]:
    for seed in _seeds(name):
        yield _watched(World(load_site(example), seed).populate(people), 60, people)


def _visiting(name: str, example: str) -> Iterator[Case]:
    for seed in _seeds(name):
        yield _watched(World(load_site(example), seed).populate(3, visits=True), 300, None)


def _on_trained_hardware(name: str) -> Iterator[Case]:
    """The PIRILS paper's setting: two people who keep to cells, after two others have acted out every pair."""
    site, (hardware, *seeds) = load_site("ceiling"), _seeds(name, CASES + 1)
    room = site.rooms[0].name
    cells = pirils.usable_cells(site, room)
    training = list(pirils.act_out(pirils.two_people(site, room, hardware, hardware), room, cells, pirils.LABEL_S))
    for seed in seeds:
        world = pirils.two_people(site, room, seed, hardware)
        routes = [[cells[index] for index in route] for route in world.dice.rng.integers(len(cells), size=(2, 4))]
        readings, truth = pirils.tour(world, room, routes, pirils.LABEL_S)
        yield Case(site, readings, truth, np.arange(SETTLING_S, readings.end - 1, 0.5), 2, training)


def _passing(name: str, habitual: bool) -> Iterator[Case]:
    """Four people enrol. Then each of them passes ten times, and twenty strangers twice."""
    site = Site.model_validate({"name": "Corridor", "room": [{"name": "path"}]})
    for seed in _seeds(name):
        corridor = Corridor(seed)
        passes, enrolment, scatter = (corridor.habitual, 120, 0.03) if habitual else (corridor.careless, 20, 0.08)
        people = [corridor.pedestrian(person) for person in "abcd"]
        enrolled = {who.name: corridor.record(passes(who, enrolment), scatter_m=scatter)[0] for who in people}
        tests = [one for who in people for one in passes(who, 10)]
        tests += [one for _ in range(20) for one in passes(corridor.pedestrian(STRANGER), 2)]
        tests = [tests[index] for index in np.random.default_rng(seed).permutation(len(tests))]
        readings, spans = corridor.record(tests, scatter_m=scatter)
        walks = [NamedWalk(*span, one.who.name) for one, span in zip(tests, spans, strict=True)]
        yield Case(site, readings, enrolled=enrolled, walks=walks)


def _living(name: str, site: Site, life: Life | None = None) -> Iterator[Case]:
    for seed in _seeds(name):
        household = Household(site, DAYS, seed, life)
        yield Case(site, household.readings(), list(household.truth()), MONDAY + np.arange(0, household.seconds, 10.0))


def simulated_tasks() -> Iterator[Task]:
    homes = {
        "home-alone": (sites.flat(1), None),
        "home-couple": (sites.flat(2), None),
        "home-couple-no-contact": (sites.flat(2, contact=False), None),
        "home-couple-pets": (sites.flat(2, pets=2), None),
        "home-family": (sites.house(4), None),
        "office": (sites.office(), Life(8, visits_a_day=4, workplace=True)),
    }
    for name, (site, life) in homes.items():
        yield Task(name, partial(_living, name, site, life), (ROOM_ERROR, RIGHT_COUNT))
    for example in ("ceiling", "wall"):
        for people in (1, 2, 3):
            yield Task(name := f"{example}-{people}", partial(_walking, name, example, people), (POSITION_ERROR,))
        yield Task(name := f"{example}-visits", partial(_visiting, name, example), (ROOM_ERROR, RIGHT_COUNT))
    yield Task(name := "ceiling-cells", partial(_on_trained_hardware, name), (POSITION_ERROR,))
    for name, habitual in (("names-habitual", True), ("names-careless", False)):
        yield Task(name, partial(_passing, name, habitual), (NAMED, REJECTED))
