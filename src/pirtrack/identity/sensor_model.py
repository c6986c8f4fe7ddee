"""What one sensor has learned of the enrolled people."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from pirtrack.identity.gait import GaitModel, Measured
from pirtrack.identity.traits import TraitModel
from pirtrack.readings import Signal

FEWEST_WALKS = 3
UNCLEAR = 1.9
"""A misfit of this many times the worst-fitting person's median is not one walker passing in the usual way."""
_FOLDS = 5

Evidence = dict[str, float]
"""For each person, the logarithm of how much likelier a walk is from them than from a stranger."""


class SensorModel:
    """`signals` has an entry for each walk of each person, which is None where this sensor missed it."""

    def __init__(self, signals: Mapping[str, Sequence[Signal | None]], directions_only: bool = False) -> None:
        seen = [signal for own in signals.values() for signal in own if signal]
        self._gait = GaitModel(seen, directions_only)
        self.routes = len(self._gait.templates)
        measured = {name: [signal and self._gait.measure(signal) for signal in own] for name, own in signals.items()}
        # Some people fit the model worse than others, and all fit it best in the walks that it was made of.
        worst = max(np.median([walk.misfit for walk in own if walk]) for own in measured.values() if any(own))
        self._most_misfit = min(UNCLEAR * worst * (1 + 2 * self.routes / len(seen)), 0.8)
        self.enrolled = {name: [self._if_clear(walk) for walk in own] for name, own in measured.items()}
        self.traits = self._learn(self.enrolled)
        self.names = self.traits.names if self.traits else []

    def evidence(self, signal: Signal) -> Evidence | None:
        """None where the walk cannot be judged."""
        walk = self._if_clear(self._gait.measure(signal))
        return self.traits.log_ratios(walk) if self.traits and walk else None

    @cached_property
    def left_out(self) -> dict[str, list[Evidence | None]]:
        """The evidence of each enrolled walk, by traits that were learned without it."""
        folds = [
            self._learn(
                {name: [w for at, w in enumerate(own) if at % _FOLDS != fold] for name, own in self.enrolled.items()}
            )
            for fold in range(_FOLDS)
        ]
        return {
            name: [traits.log_ratios(w) if w and (traits := folds[at % _FOLDS]) else None for at, w in enumerate(own)]
            for name, own in self.enrolled.items()
        }

    def _if_clear(self, walk: Measured | None) -> Measured | None:
        return walk if walk and walk.misfit < self._most_misfit else None

    def _learn(self, walks: Mapping[str, Sequence[Measured | None]]) -> TraitModel | None:
        usable = {name: clear for name, own in walks.items() if len(clear := [*filter(None, own)]) >= FEWEST_WALKS}
        return TraitModel(usable, self.routes) if usable else None
