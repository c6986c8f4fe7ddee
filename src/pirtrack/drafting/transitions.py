"""Which places adjoin, from what fires after what.

A Hawkes process: each firing is put down to a step from a place that was active seconds ago, to someone who is still
in the same place, or to the home being busy. Sharing out the credit by expectation-maximisation keeps a hall's firing
from being counted as a door between the rooms on either side of it, and two people from joining the rooms they sit in.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import islice
from math import exp
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree

from pirtrack.readings import Event

STEP_S = 3.0
LINGER_S = 30.0
STAYING_ON = 0.2
"""How much a sensor that is merely still on counts, against one that has just fired."""
SUSPECTS = 6
ROUNDS = 30
MIN_STEPS = 0.5
SHARE = 0.2
"""Beyond those that hold the home together, a door needs this share of the steps of its quieter side's busiest."""


class Link(NamedTuple):
    places: tuple[str, str]
    steps: float
    """How often it seems to have been walked through."""


class _Place:
    def __init__(self, number: int) -> None:
        self.number, self.on = number, set[str]()
        self.fired = self.ended = -np.inf
        self.firings, self.seconds_on = 0, 0.0


def links(events: Iterable[Event], place_of: Mapping[str, str]) -> list[Link]:
    """The doors that these events show, the most used first."""
    names = sorted(set(place_of.values()))
    steps = _steps(events, place_of, names)
    steps = np.triu(steps + steps.T, 1)
    steps[steps < MIN_STEPS] = 0
    busiest = np.maximum(steps.max(axis=0), steps.max(axis=1))
    needed = minimum_spanning_tree(-steps).toarray() != 0
    well_used = steps >= np.maximum(SHARE * np.minimum.outer(busiest, busiest), 3)
    found = [Link((names[a], names[b]), float(steps[a, b])) for a, b in np.argwhere(needed | needed.T | well_used)]
    return sorted((link for link in found if link.steps), key=lambda link: -link.steps)


def _steps(events: Iterable[Event], place_of: Mapping[str, str], names: list[str]) -> np.ndarray:
    """The expected number of steps, as (from, to)."""
    count = len(names)
    places = {name: _Place(number) for number, name in enumerate(names)}
    recent: dict[str, _Place] = {}
    causes, strengths, effects = [], [], []
    watched, before = 0.0, -np.inf
    for time, sensor, on in events:
        if (name := place_of.get(sensor)) is None or bool(on) == (sensor in (place := places[name]).on):
            continue
        watched, before = watched + min(time - before, LINGER_S), time
        if on and not place.on:
            others = [other for other in islice(reversed(recent.values()), SUSPECTS + 1) if other is not place]
            others = (others + [place] * SUSPECTS)[:SUSPECTS]
            causes.append([*(other.number for other in others), count, count + 1])
            lingering = exp((place.ended - time) / LINGER_S)
            strengths.append([*(_warmth(other, time) * (other is not place) for other in others), lingering, 1])
            effects.append(place.number)
        if on:
            place.seconds_on += min(time - place.fired, 10 * LINGER_S) if place.on else 0
            place.on.add(sensor)
            place.fired, place.firings = time, place.firings + 1
        else:
            place.on.remove(sensor)
            place.ended = time
            place.seconds_on += 0 if place.on else min(time - place.fired, 10 * LINGER_S)
        recent[name] = recent.pop(name, place)
    if not effects:
        return np.zeros((count, count))

    # How long each cause was at work, which its rate is measured against: (cause, effect).
    exposure = np.empty((count + 2, count))
    firings, seconds_on = np.array([(place.firings, place.seconds_on) for place in places.values()]).T
    exposure[:count] = (STEP_S * firings * (1 + STAYING_ON) + STAYING_ON * seconds_on)[:, None]
    exposure[count], exposure[count + 1] = LINGER_S * firings / 2, watched
    pairs, strength = np.array(causes) * count + np.array(effects)[:, None], np.array(strengths)
    credit = np.ones_like(exposure)
    for _ in range(ROUNDS):
        blame = (credit / (exposure + STEP_S)).ravel()[pairs] * strength + 1e-300
        credit.flat[:] = np.bincount(pairs.ravel(), (blame / blame.sum(axis=1, keepdims=True)).ravel(), credit.size)
    return credit[:count]


def _warmth(place: _Place, time: float) -> float:
    return exp((place.fired - time) / STEP_S) + STAYING_ON * (1 if place.on else exp((place.ended - time) / STEP_S))
