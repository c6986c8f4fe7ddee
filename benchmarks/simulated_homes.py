"""Simulated homes: one to six people, hold times, the worth of the confidence, nuisances, and a mixed site."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from benchmarks import Figure
from benchmarks._households import DAY_S, Household, house
from benchmarks._simulated import confidence_bands, fooled_by_nuisances, watch
from benchmarks.real_homes import nearest_of, tracker
from pirtrack.evaluation.scores import score
from pirtrack.formats.site_file import load_site
from pirtrack.simulation.habits import AWAY, visiting
from pirtrack.simulation.world import World
from pirtrack.site import Sensor, Site


def on_off_flat() -> Site:
    """The example flat, with one on/off sensor in place of the living room's analog ones."""
    flat = load_site("flat")
    living = Sensor(id="living_motion", kind="binary", room="living", position=(2.3, 2.1, 2.6))
    sensors = (living, *(sensor for sensor in flat.sensors if sensor.kind != "analog"))
    return Site(name="on/off flat", room=flat.rooms, door=flat.doors, zone=flat.zones, sensor=sensors)


def _households(days: float) -> Iterator[Figure]:
    runs = []
    for people, hold in [*((people, 5.0) for people in range(1, 7)), (1, 30.0), (2, 30.0), (1, 90.0), (2, 90.0)]:
        site = house(contact=True)
        household = Household(site, people, days * DAY_S, hold, seed=people)
        truth, events = household.truth(), household.events()
        found = tracker(site, events)
        scores, case = score(truth, found), f"{people} at home, {hold:.0f} s hold"
        yield Figure(f"{case}: right count", scores.count_accuracy)
        yield Figure(f"{case}: right room", scores.room_accuracy)
        yield Figure(f"{case}: right room, last sensor", score(truth, nearest_of(1)(site, events)).room_accuracy)
        runs.append((truth, found))
    yield from confidence_bands("households", runs)


def _visitors(seeds: int, seconds: float) -> Iterator[Figure]:
    for name, site in (("on/off flat", on_off_flat()), ("mixed flat", load_site("flat"))):
        all_runs = []
        for people in (1, 2, 3):
            worlds = [World(site, seed, rate=20).populate(people, visits=True) for seed in range(seeds)]
            runs = [watch(world, seconds) for world in worlds]
            scores = [score(*run) for run in runs]
            all_runs += runs
            for figure in ("count_accuracy", "room_accuracy", "identity_switches"):
                mean = float(np.mean([getattr(one, figure) for one in scores]))
                yield Figure(f"{name}, {people} visiting: {figure.replace('_', ' ')}", mean)
        yield from confidence_bands(name, all_runs)


def _residents(seeds: int, seconds: float) -> Iterator[Figure]:
    """In the mixed flat, people who stay a quarter of an hour and mostly keep still: where a ghost would last."""
    for people in (1, 2):
        scores = []
        for seed in range(seeds):
            world = World(load_site("flat"), seed, rate=20)
            for _ in range(people):
                world.add_person(visiting(900, 300, 0.9, 120), AWAY)
            scores.append(score(*watch(world, seconds)))
        for figure in ("count_accuracy", "room_accuracy"):
            mean = float(np.mean([getattr(one, figure) for one in scores]))
            yield Figure(f"mixed flat, {people} staying: {figure.replace('_', ' ')}", mean)


def run(quick: bool) -> Iterator[Figure]:
    yield from _households(0.2 if quick else 4)
    yield from fooled_by_nuisances(on_off_flat(), *((1, 60) if quick else (5, 1800)))
    yield from _visitors(*((1, 60) if quick else (3, 600)))
    yield from _residents(*((1, 60) if quick else (3, 1800)))
