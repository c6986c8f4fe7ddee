"""The default method of recognition: who made this walk, at whatever speed?"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Protocol

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.sensor_model import FEWEST_WALKS, Evidence, SensorModel
from pirtrack.readings import Signal
from pirtrack.walk import STRANGER, UNKNOWN, Verdict, Walk

LATEST_WALKS = 200
"""Of each person, this many are used."""


class Identifier(Protocol):
    """What every method of recognition offers."""

    names: list[str]
    sensors: set[str]

    def evidence(self, walk: Walk) -> Evidence | None:
        """None where the walk cannot be judged."""

    def identify(self, walk: Walk) -> Verdict: ...


class Recogniser:
    """A name is given where its probability is above `caution`: more gives fewer wrong names, and more rejections."""

    def __init__(self, gallery: Gallery, caution: float = 0.5) -> None:
        if not 0 < caution < 1:
            raise InputError(f"caution must be between 0 and 1, not {caution:g}")
        self.caution = caution
        self.counts = {name: len(walks) for name, walks in gallery.people.items()}
        recent = {name: walks[-LATEST_WALKS:] for name, walks in gallery.people.items()}
        self.models: dict[str, SensorModel] = {}
        for sensor in sorted(gallery.sensors):
            signals = {name: [walk.signals.get(sensor) for walk in walks] for name, walks in recent.items()}
            if (model := _best_model(signals)) and model.traits:
                self.models[sensor] = model
        self.sensors = set(self.models)
        known = {name for model in self.models.values() for name in model.names}
        self.names = [name for name in recent if name in known]

    def evidence(self, walk: Walk) -> Evidence | None:
        seen = [self.models[s].evidence(signal) for s, signal in walk.signals.items() if s in self.models]
        return combined(seen) if 2 * seen.count(None) < len(seen) else None

    def identify(self, walk: Walk) -> Verdict:
        return verdict(self.evidence(walk), self.names, self.caution)


def verdict(evidence: Evidence | None, names: list[str], caution: float) -> Verdict:
    """By Bayes' rule. A stranger is as likely as all of the enrolled together."""
    if not evidence:
        return Verdict(UNKNOWN, 0.0)
    odds = np.array([*(evidence.get(name, 0.0) for name in names), math.log(len(names))])
    chances = np.exp(odds - np.logaddexp.reduce(odds)).tolist()
    best = max(chances[:-1])
    return Verdict(names[chances.index(best)], best) if best > caution else Verdict(STRANGER, chances[-1])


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
        return sum(verdict(evidence, model.names, 0.5).name == name for evidence in model.left_out[name])

    return finer if all(recognised(finer, name) >= recognised(plain, name) for name in signals) else plain


def combined(by_sensor: Iterable[Evidence | None]) -> Evidence | None:
    """Sensors that see one walk see one body in one outfit: their ratios are averaged, as a sum would be too sure."""
    ratios = [ratio for ratio in by_sensor if ratio]
    names = dict.fromkeys(name for ratio in ratios for name in ratio)
    return {name: fmean(ratio[name] for ratio in ratios if name in ratio) for name in names} or None
