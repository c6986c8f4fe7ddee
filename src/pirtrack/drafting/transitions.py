"""Which places adjoin, from what fires after what.

Someone who walks from A to B stops moving in A as they start to move in B. Such steps are counted for each pair of
places, less those that chance gives, so that two people do not join the rooms they sit in. A step does not count if a
third place saw motion in between, so that the rooms on either side of a hall are not joined. A hall's sensor misses
many who hurry through, so each step that it saw stands for some more that it did not.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from pirtrack.drafting.motion import Motion

STEPS_S = ((-2.0, 10.0), (-2.0, 30.0))
"""From the last motion in one room to the first in the next: where views meet, and across an unwatched stretch."""
CHANCE_SHIFTS_S = (-900.0, -500.0, 500.0, 900.0)
"""Motion this far apart is no step, but comes from a home that is as busy."""
PAUSES_S = (3.0, 60.0)
"""A shorter pause is no leaving and coming back: for someone who hurries about, and for someone who fidgets."""
PASSAGE_Z = 1.5
"""The head start of a door to a hall or a landing, which decides while there is little evidence."""
BLIND_S = 5.0
"""A sensor that has just fired does not fire again, so its motion may have gone on this much longer."""
MAX_ORIGINS = 32
"""Of more rooms that fall still at once, the latest are considered."""
SURE_Z, LIKELY_Z = 4.0, 2.0
BUSY_SHIFTS_S = (-200.0, -100.0, 100.0, 200.0)
"""Motion this long before or after a step tells how often someone else keeps a place busy."""
LEAST_DETECTION = 0.2
"""The share of passers-by that the poorest sensor in a passage is taken to see."""
FEW_STEPS = 3
DIRECT_SHARE = 0.4
"""A second way between two rooms needs this share of their steps. Fewer are the misses of a sensor on the first."""

Pair = tuple[str, str]


class Link(NamedTuple):
    places: Pair
    steps: float
    """How often it seems to have been walked through."""


class _Steps(NamedTuple):
    """Arrays with an entry for each step between two places. Those that chance gives have a negative weight."""

    left: np.ndarray
    arrived: np.ndarray
    weight: np.ndarray

    @property
    def number(self) -> float:
        return float(self.weight.sum())

    @property
    def z(self) -> float:
        """Standard deviations above chance."""
        return self.number / float(np.sqrt(np.square(self.weight).sum() + 1))


class _Sightings(NamedTuple):
    """What a third place saw of the steps between two."""

    number: float
    variance: float
    by_chance: float

    @classmethod
    def of(cls, steps: _Steps, between: Motion) -> _Sightings:
        shifts = np.array([0.0, *BUSY_SHIFTS_S])[:, None]
        seen = between.any_within(steps.left - BLIND_S + shifts, steps.arrived + shifts)
        number, *by_chance = (seen @ steps.weight).tolist()
        return cls(number, float(seen[0] @ np.square(steps.weight)), sum(by_chance) / len(by_chance))

    @property
    def passed(self) -> float:
        return max(self.number - self.by_chance, 0.0)

    @property
    def shows_passing(self) -> bool:
        return self.passed > LIKELY_Z * math.sqrt(self.variance + 1)


class _Evidence(NamedTuple):
    """Of the steps between two places, those that are direct."""

    places: Pair
    number: float
    variance: float
    total: float

    @property
    def z(self) -> float:
        return self.number / math.sqrt(self.variance + 1)


def links(motion: Mapping[str, Motion], passages: Collection[str] = ()) -> list[Link]:
    """The doors that the motion in these places shows, the most used first.

    They are the surest that hold the home together, and any other that is sure and mostly walked directly.
    """
    evidence = [each for lags in STEPS_S for pause in PAUSES_S for each in _evidence(motion, {*passages}, lags, pause)]
    evidence.sort(key=lambda each: -each.z - PASSAGE_Z * any(place in passages for place in each.places))
    found, joined = dict[Pair, float](), DisjointSet(motion)
    for direct in evidence:
        second_way = direct.z > SURE_Z and direct.number > DIRECT_SHARE * direct.total
        if direct.number > 0 and (joined.merge(*direct.places) or second_way):
            found[direct.places] = max(direct.number, found.get(direct.places, 0))
    return sorted(map(Link._make, found.items()), key=lambda link: -link.steps)


def _evidence(
    motion: Mapping[str, Motion], passages: set[str], lags: tuple[float, float], pause_s: float
) -> Iterator[_Evidence]:
    """For each pair: the steps that did not lead through the likeliest place between them."""
    steps, near = _steps(motion, lags, pause_s), defaultdict(set)
    for (a, b), each in steps.items():
        if each.z > LIKELY_Z:
            near[a].add(b)
            near[b].add(a)
    sightings, detection = defaultdict[Pair, dict[str, _Sightings]](dict), dict[str, float]()
    for (a, b), each in steps.items():
        beside_both = near[a] & near[b]
        further = (near[a] | near[b] | passages) - {a, b} if b in near[a] else set()
        for between in sorted(beside_both | further):
            seen = _Sightings.of(each, motion[between])
            if between in beside_both or seen.shows_passing:
                sightings[a, b][between] = seen
            # A passage's sensor is judged by the pair of whose steps it saw most: those have no other way.
            if between in passages and seen.shows_passing and b in near[a]:
                share = seen.passed / max(each.number - seen.by_chance + FEW_STEPS, seen.passed)
                detection[between] = max(share, detection.get(between, LEAST_DETECTION))
    for pair, each in steps.items():
        every = _Evidence(pair, each.number, float(np.square(each.weight).sum()), each.number)
        rest = (
            every._replace(
                number=every.number - seen.number - seen.passed * (1 / detection.get(between, 1.0) - 1),
                variance=every.variance - seen.variance,
            )
            for between, seen in sightings[pair].items()
        )
        yield min([every, *rest], key=lambda direct: direct.number)


def _steps(motion: Mapping[str, Motion], lags: tuple[float, float], pause_s: float) -> dict[Pair, _Steps]:
    """For each pair of places with more steps than chance gives, both ways together."""
    names = sorted(motion)
    stays = [motion[name].bridged(pause_s) for name in names]
    place = np.repeat(np.arange(len(names)), [len(each.starts) for each in stays])
    starts, ends = (np.concatenate(times) for times in zip(*stays, strict=True))
    by_end = np.argsort(ends)
    columns = []
    for shift in (0.0, *CHANCE_SHIFTS_S):
        first, last = (np.searchsorted(ends[by_end], starts + shift - lag) for lag in reversed(lags))
        origins = np.minimum(last - first, MAX_ORIGINS)
        to = np.repeat(np.arange(len(starts)), origins)
        origin = by_end[np.repeat(last - np.cumsum(origins), origins) + np.arange(len(to))]
        onward = (place[origin] != place[to]) & (starts[origin] <= starts[to] + shift)
        origin, to = origin[onward], to[onward]
        pair = np.minimum(place[origin], place[to]) * len(names) + np.maximum(place[origin], place[to])
        weight = np.full(len(to), -1 / len(CHANCE_SHIFTS_S) if shift else 1.0)
        columns.append((pair, ends[origin] - shift, starts[to], weight))
    pair, left, arrived, weight = map(np.concatenate, zip(*columns, strict=True))
    order = np.argsort(pair, kind="stable")
    pairs, firsts = np.unique(pair[order], return_index=True)
    return {
        (names[code // len(names)], names[code % len(names)]): _Steps(left[rows], arrived[rows], weight[rows])
        for code, rows in zip(pairs.tolist(), np.split(order, firsts[1:]), strict=False)
        if weight[rows].sum() > 0
    }
