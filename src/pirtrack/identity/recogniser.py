"""The default method of recognition: who made this walk, at whatever speed?"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import NamedTuple, Protocol

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.gait import GaitModel, Measured
from pirtrack.identity.people import People
from pirtrack.walk import STRANGER, Verdict, Walk

FEWEST_WALKS = 3
ENOUGH_WALKS = 20
ENOUGH_EACH_WAY = 5
LATEST_WALKS = 200
"""Of each person, this many are used."""
STRANGER_CHANCE, STRANGER_AT_HOME = 0.5, 0.25
KNOWN_TRUST = 0.9
"""What is known of a walker counts this much, so that a clear walk can overrule a mistake."""
SAME_STRANGER = 7.0
"""A stranger who resembled someone once will do so again. This keeps the likeness from counting in full twice."""
UNCLEAR = 1.9
"""A misfit of this many times the worst-fitting person's median is not one walker passing in the usual way."""
_FOLDS = 5

Evidence = dict[str, float]
"""For each person, the logarithm of how much likelier a walk is from them than from a stranger."""


class Identifier(Protocol):
    """What every method of recognition offers."""

    names: list[str]
    sensors: set[str]

    def evidence(self, walk: Walk) -> Evidence | None:
        """None where the walk cannot be judged."""

    def identify(self, walk: Walk) -> Verdict: ...


class Review(NamedTuple):
    """How one person's enrolment stands."""

    walks: int
    needed: int
    recognised: float | None
    """The share of their walks that get their name when left out of the gallery."""
    confused_with: dict[str, float]

    @property
    def enough(self) -> bool:
        return self.needed == 0


def base_chances(names: list[str], stranger: float) -> dict[str, float]:
    return {name: (1 - stranger) / len(names) for name in names} | {STRANGER: stranger}


def weigh(prior: Mapping[str, float], evidence: Evidence) -> dict[str, float]:
    """Bayes' rule over the names and STRANGER."""
    top = max([0.0, *evidence.values()])
    odds = {name: chance * math.exp(evidence.get(name, 0.0) - top) for name, chance in prior.items()}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}


def chances_after(known: Mapping[str, float], evidence: Evidence, names: list[str]) -> dict[str, float]:
    """Who made a walk in a home, given what was known of the walker. What `known` lacks of 1 is "no idea"."""
    prior = {name: KNOWN_TRUST * chance for name, chance in known.items()}
    open_share, base = 1 - sum(prior.values()), base_chances(names, STRANGER_AT_HOME)
    prior[STRANGER] = prior.get(STRANGER, 0.0) * SAME_STRANGER
    return weigh({name: prior.get(name, 0.0) + open_share * chance for name, chance in base.items()}, evidence)


def decide(chances: Mapping[str, float], caution: float) -> Verdict:
    best = max(chances, key=lambda name: -1 if name == STRANGER else chances[name])
    name = best if chances[best] > caution else STRANGER
    return Verdict(name, chances[name])


class Recogniser:
    """A name is given where its probability is above `caution`: more gives fewer wrong names, and more rejections."""

    def __init__(self, gallery: Gallery, caution: float = 0.5) -> None:
        if not 0 < caution < 1:
            raise InputError(f"caution must be between 0 and 1, not {caution:g}")
        self.caution = caution
        self._counts = {name: len(walks) for name, walks in gallery.people.items()}
        recent = {name: walks[-LATEST_WALKS:] for name, walks in gallery.people.items()}
        self._models: dict[str, GaitModel] = {}
        self._unclear: dict[str, float] = {}
        self._enrolled: dict[str, list[dict[str, Measured]]] = {name: [{} for _ in recent[name]] for name in recent}
        for sensor in sorted(gallery.sensors):
            seen = [
                (name, at, w.signals[sensor])
                for name in recent
                for at, w in enumerate(recent[name])
                if sensor in w.signals
            ]
            if len(seen) < FEWEST_WALKS:
                continue
            model = self._models[sensor] = GaitModel([signal for _, _, signal in seen])
            measured = [model.measure(signal) for _, _, signal in seen]
            # Some people fit the model worse than others, and all fit it best in the walks that it was made of.
            misfits = [
                [m.misfit for (who, *_), m in zip(seen, measured, strict=True) if who == name] for name in recent
            ]
            worst = max(float(np.median(own)) for own in misfits if own)
            self._unclear[sensor] = min(UNCLEAR * worst * (1 + 2 * len(model.templates) / len(seen)), 0.8)
            for (name, at, _), walk in zip(seen, measured, strict=True):
                if walk.misfit < self._unclear[sensor]:
                    self._enrolled[name][at][sensor] = walk
        self._people = self._learn(self._enrolled)
        self.sensors = set(self._people)
        self.names = [name for name in recent if any(name in people.names for people in self._people.values())]

    def _learn(self, enrolled: Mapping[str, Iterable[dict[str, Measured]]]) -> dict[str, People]:
        by_sensor: dict[str, dict[str, list[Measured]]] = defaultdict(lambda: defaultdict(list))
        for name, walks in enrolled.items():
            for walk in walks:
                for sensor, measured in walk.items():
                    by_sensor[sensor][name].append(measured)
        return {
            sensor: People(usable, len(self._models[sensor].templates))
            for sensor, walks in by_sensor.items()
            if (usable := {name: own for name, own in walks.items() if len(own) >= FEWEST_WALKS})
        }

    def evidence(self, walk: Walk) -> Evidence | None:
        seen = {s: self._models[s].measure(signal) for s, signal in walk.signals.items() if s in self.sensors}
        clear = {sensor: measured for sensor, measured in seen.items() if measured.misfit < self._unclear[sensor]}
        return _combine(self._people, clear) if 2 * len(clear) > len(seen) else None

    def identify(self, walk: Walk) -> Verdict:
        return self._verdict(self.evidence(walk))

    def _verdict(self, evidence: Evidence | None) -> Verdict:
        if evidence is None:
            return Verdict(STRANGER, STRANGER_CHANCE)
        return decide(weigh(base_chances(self.names, STRANGER_CHANCE), evidence), self.caution)

    def review(self) -> dict[str, Review]:
        """Cross-validate the gallery."""
        given: dict[str, Counter[str]] = defaultdict(Counter)
        for fold in range(_FOLDS):
            rest = {
                name: [w for at, w in enumerate(own) if at % _FOLDS != fold] for name, own in self._enrolled.items()
            }
            people = self._learn(rest)
            for name, own in self._enrolled.items():
                if len(own) > FEWEST_WALKS:
                    given[name].update(self._verdict(_combine(people, walk)).name for walk in own[fold::_FOLDS])
        reviews = {}
        for name, count in self._counts.items():
            shares = {other: times / given[name].total() for other, times in given[name].most_common()}
            recognised = shares.get(name, 0.0) if shares else None
            confused = {other: share for other, share in shares.items() if other not in (name, STRANGER)}
            reviews[name] = Review(count, self._needed(name), recognised, confused)
        return reviews

    def _needed(self, name: str) -> int:
        """Clear walks count, and some must go the other way. Past twice the usual number, more will not mend that."""
        clear = [walk for walk in self._enrolled[name] if walk]
        routes = Counter((sensor, measured.route) for walk in clear for sensor, measured in walk.items())
        other_way = len(clear) - max(routes.values(), default=0)
        if not clear:
            return max(ENOUGH_WALKS - self._counts[name], FEWEST_WALKS)
        return max(ENOUGH_WALKS - len(clear), min(ENOUGH_EACH_WAY - other_way, 2 * ENOUGH_WALKS - len(clear)), 0)


def _combine(people: Mapping[str, People], walk: Mapping[str, Measured]) -> Evidence | None:
    """Sensors that see one walk see one body in one outfit: their ratios are averaged, as a sum would be too sure."""
    ratios = [people[sensor].log_ratios(measured) for sensor, measured in walk.items() if sensor in people]
    names = dict.fromkeys(name for ratio in ratios for name in ratio)
    return {name: fmean(ratio[name] for ratio in ratios if name in ratio) for name in names} or None
