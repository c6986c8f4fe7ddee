"""The default method of recognition: who made this walk, at whatever speed?"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple, Protocol

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.sensor_model import FEWEST_WALKS, Evidence, SensorModel
from pirtrack.readings import Signal
from pirtrack.walk import STRANGER, UNKNOWN, Verdict, Walk

ENOUGH_WALKS = 20
ENOUGH_EACH_WAY = 5
LATEST_WALKS = 200
"""Of each person, this many are used."""
STRANGER_CHANCE = 0.5
RELIABLE = 0.7
"""Someone is ready once this share of their walks is recognised."""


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
    ready: bool
    """They have enough walks, and those are recognised."""


def base_chances(names: list[str], stranger: float) -> dict[str, float]:
    return {name: (1 - stranger) / len(names) for name in names} | {STRANGER: stranger}


def weigh(prior: Mapping[str, float], evidence: Evidence) -> dict[str, float]:
    """Bayes' rule over the names and STRANGER."""
    top = max([0.0, *evidence.values()])
    odds = {name: chance * math.exp(evidence.get(name, 0.0) - top) for name, chance in prior.items()}
    total = sum(odds.values())
    return {name: value / total for name, value in odds.items()}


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
        self._sensors: dict[str, SensorModel] = {}
        for sensor in sorted(gallery.sensors):
            signals = {name: [walk.signals.get(sensor) for walk in walks] for name, walks in recent.items()}
            if (model := _best_model(signals)) and model.traits:
                self._sensors[sensor] = model
        self.sensors = set(self._sensors)
        known = {name for model in self._sensors.values() for name in model.names}
        self.names = [name for name in recent if name in known]

    def evidence(self, walk: Walk) -> Evidence | None:
        seen = [self._sensors[s].evidence(signal) for s, signal in walk.signals.items() if s in self._sensors]
        return _combined(seen) if 2 * seen.count(None) < len(seen) else None

    def identify(self, walk: Walk) -> Verdict:
        return _verdict(self.evidence(walk), self.names, self.caution)

    def review(self) -> dict[str, Review]:
        """Cross-validate the gallery."""
        left_out = [model.left_out for model in self._sensors.values()]
        reviews = {}
        for name, count in self._counts.items():
            walks = zip(*(by_name[name] for by_name in left_out), strict=True) if count > FEWEST_WALKS else ()
            given = Counter(_verdict(_combined(walk), self.names, self.caution).name for walk in walks)
            shares = {other: times / given.total() for other, times in given.most_common()}
            recognised = shares.get(name, 0.0) if shares else None
            confused = {other: share for other, share in shares.items() if other != name and other in self.names}
            needed = self._needed(name)
            reviews[name] = Review(count, needed, recognised, confused, not needed and (recognised or 0) >= RELIABLE)
        return reviews

    def _needed(self, name: str) -> int:
        """Clear walks count, and some must go the other way. Past twice the usual number, more will not mend that."""
        by_sensor = [model.enrolled[name] for model in self._sensors.values()]
        clear = sum(any(walk) for walk in zip(*by_sensor, strict=True))
        if not clear:
            return max(ENOUGH_WALKS - self._counts[name], FEWEST_WALKS)
        routes = Counter((sensor, walk.route) for sensor, walks in enumerate(by_sensor) for walk in walks if walk)
        other_way = clear - max(routes.values())
        return max(ENOUGH_WALKS - clear, min(ENOUGH_EACH_WAY - other_way, 2 * ENOUGH_WALKS - clear), 0)


def _verdict(evidence: Evidence | None, names: list[str], caution: float) -> Verdict:
    return decide(weigh(base_chances(names, STRANGER_CHANCE), evidence), caution) if evidence else Verdict(UNKNOWN, 0.0)


def _best_model(signals: Mapping[str, Sequence[Signal | None]]) -> SensorModel | None:
    """Routes beyond the two directions are used only if nobody is recognised worse for them.

    A newcomer's build or path can pass for a route, which then draws off some of the others' walks.
    """
    if sum(signal is not None for own in signals.values() for signal in own) < FEWEST_WALKS:
        return None
    finer = SensorModel(signals)
    if finer.routes <= 2:
        return finer
    plain = SensorModel(signals, directions_only=True)

    def recognised(model: SensorModel, name: str) -> int:
        return sum(_verdict(evidence, model.names, 0.5).name == name for evidence in model.left_out[name])

    return finer if all(recognised(finer, name) >= recognised(plain, name) for name in signals) else plain


def _combined(by_sensor: Iterable[Evidence | None]) -> Evidence | None:
    """Sensors that see one walk see one body in one outfit: their ratios are averaged, as a sum would be too sure."""
    ratios = [ratio for ratio in by_sensor if ratio]
    names = dict.fromkeys(name for ratio in ratios for name in ratio)
    return {name: fmean(ratio[name] for ratio in ratios if name in ratio) for name in names} or None
