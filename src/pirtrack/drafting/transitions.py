"""Which places adjoin, from what fires after what.

Someone who walks from A to B stops moving in A as they start to move in B. Such steps are counted for each pair of
places, less those that chance gives, so that two people do not join the rooms they sit in. A step does not count if a
third place saw motion in between, so that the rooms on either side of a hall are not joined. A hall's sensor misses
many who hurry through, so each step that it saw stands for some more that it did not.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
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
_LONGEST_S = BLIND_S + max(longest for _, longest in STEPS_S)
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
    """Every step between two places, in order of arrival. Those that chance gives have a negative weight."""

    pair: np.ndarray
    """Its column of `pairs`."""
    left: np.ndarray
    arrived: np.ndarray
    weight: np.ndarray
    pairs: np.ndarray
    """(2, pair): the numbers of each two places with more steps than chance gives, both ways together."""

    def totals(self, rows: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """For each pair, the number of these steps beyond chance, and its variance."""
        pair, weight, size = self.pair[rows], self.weight[rows], self.pairs.shape[1]
        return np.bincount(pair, weight, size), np.bincount(pair, weight**2, size)

    def during(self, motion: Motion, shift: float, wanted: np.ndarray) -> np.ndarray:
        """The steps of the wanted pairs that, moved by `shift`, have some of this motion in them."""
        starts, ends = motion.bridged(_LONGEST_S + 2)
        first, last = (np.searchsorted(self.arrived, t - shift) for t in (starts - 1, ends + _LONGEST_S + 1))
        rows = _ranges(first, last)
        rows = rows[wanted[self.pair[rows]]]
        return rows[motion.any_within(self.left[rows] - BLIND_S + shift, self.arrived[rows] + shift)]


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
    names = sorted(motion)
    steps = _steps([motion[name].bridged(pause_s) for name in names], lags)
    (a, b), (total, total_variance) = steps.pairs, steps.totals()
    is_likely, near = _z(total, total_variance) > LIKELY_Z, np.zeros((len(names), len(names)), bool)
    near[a, b] = near[b, a] = is_likely
    direct, variance = total.copy(), total_variance.copy()
    for place, name in enumerate(names):
        beside_a, beside_b = near[place, a], near[place, b]
        further = is_likely & (beside_a | beside_b | (name in passages)) & (a != place) & (b != place)
        (seen, seen_variance), *shifted = (
            steps.totals(steps.during(motion[name], shift, further | beside_a & beside_b))
            for shift in (0.0, *BUSY_SHIFTS_S)
        )
        by_chance = np.mean([number for number, _ in shifted], axis=0)
        passed = np.maximum(seen - by_chance, 0)
        shows_passing, detection = _z(passed, seen_variance) > LIKELY_Z, 1.0
        # A passage's sensor is judged by the pair of whose steps it saw most: those have no other way.
        if name in passages and (through := shows_passing & is_likely).any():
            shares = passed[through] / np.maximum(total - by_chance + FEW_STEPS, passed)[through]
            detection = max(shares.max(), LEAST_DETECTION)
        rest = total - seen - passed * (1 / detection - 1)
        fewer = (rest < direct) & (shows_passing | beside_a & beside_b)
        direct[fewer], variance[fewer] = rest[fewer], (total_variance - seen_variance)[fewer]
    for one, other, *figures in zip(*(each.tolist() for each in (a, b, direct, variance, total)), strict=True):
        yield _Evidence((names[one], names[other]), *figures)


def _steps(stays: Sequence[Motion], lags: tuple[float, float]) -> _Steps:
    place = np.repeat(np.arange(len(stays)), [len(each.starts) for each in stays])
    starts, ends = (np.concatenate(times) for times in zip(*stays, strict=True))
    by_end = np.argsort(ends)
    columns = []
    for shift in (0.0, *CHANCE_SHIFTS_S):
        first, last = (np.searchsorted(ends[by_end], starts + shift - lag) for lag in reversed(lags))
        first = np.maximum(first, last - MAX_ORIGINS)
        origin, to = by_end[_ranges(first, last)], np.repeat(np.arange(len(starts)), last - first)
        onward = (place[origin] != place[to]) & (starts[origin] <= starts[to] + shift)
        origin, to = origin[onward], to[onward]
        code = np.minimum(place[origin], place[to]) * len(stays) + np.maximum(place[origin], place[to])
        weight = np.full(len(to), -1 / len(CHANCE_SHIFTS_S) if shift else 1.0)
        columns.append((code, ends[origin] - shift, starts[to], weight))
    code, left, arrived, weight = map(np.concatenate, zip(*columns, strict=True))
    above_chance = np.bincount(code, weight) > 0
    rows = np.flatnonzero(above_chance[code])
    rows = rows[np.argsort(arrived[rows])]
    pairs = np.array(np.divmod(np.flatnonzero(above_chance), len(stays)))
    return _Steps((above_chance.cumsum() - 1)[code[rows]], left[rows], arrived[rows], weight[rows], pairs)


def _z(number: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Standard deviations above chance."""
    return number / np.sqrt(variance + 1)


def _ranges(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Every `range(first, last)`, end to end."""
    lengths = last - first
    return np.repeat(last - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
