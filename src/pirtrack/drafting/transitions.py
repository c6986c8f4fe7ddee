"""Which places adjoin, from what fires after what.

Someone who walks from A to B stops moving in A as they start to move in B. Such steps are counted for each pair of
places, less those that chance gives, so that two people do not join the rooms they sit in. A step does not count if a
third place saw motion in between, so that the rooms on either side of a hall are not joined.
"""

from __future__ import annotations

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
SURE_Z = 4.0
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

    def unseen_by(self, between: Motion) -> _Steps:
        unseen = ~between.any_within(self.left - BLIND_S, self.arrived)
        return _Steps(self.left[unseen], self.arrived[unseen], self.weight[unseen])


def links(motion: Mapping[str, Motion], passages: Collection[str] = ()) -> list[Link]:
    """The doors that the motion in these places shows, the most used first.

    They are the surest that hold the home together, and any other that is sure and mostly walked directly.
    """
    evidence = [each for lags in STEPS_S for pause in PAUSES_S for each in _evidence(motion, lags, pause)]
    evidence.sort(key=lambda each: -each[1].z - PASSAGE_Z * any(place in passages for place in each[0]))
    found, joined = dict[Pair, float](), DisjointSet(motion)
    for pair, direct, total in evidence:
        second_way = direct.z > SURE_Z and direct.number > DIRECT_SHARE * total
        if direct.number > 0 and (joined.merge(*pair) or second_way):
            found[pair] = max(direct.number, found.get(pair, 0))
    return sorted(map(Link._make, found.items()), key=lambda link: -link.steps)


def _evidence(
    motion: Mapping[str, Motion], lags: tuple[float, float], pause_s: float
) -> Iterator[tuple[Pair, _Steps, float]]:
    """For each pair: the steps that the likeliest place between them did not see, and the number of all."""
    steps, near = _steps(motion, lags, pause_s), defaultdict(set)
    for (a, b), each in steps.items():
        if each.z > SURE_Z / 2:
            near[a].add(b)
            near[b].add(a)
    for (a, b), each in steps.items():
        unseen = (each.unseen_by(motion[between]) for between in sorted(near[a] & near[b]))
        yield (a, b), min([each, *unseen], key=lambda rest: rest.number), each.number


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
