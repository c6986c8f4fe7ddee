"""Each analog sensor's liveliest minute, picked from a recording of any length."""

from __future__ import annotations

from collections.abc import Mapping

from pirtrack.diagnostics.quality import Quality, judge
from pirtrack.formats.merging import divided, joined
from pirtrack.readings import Readings, Signal

EXCERPT_S = 60.0


class Excerpts:
    def __init__(self) -> None:
        self._waiting: list[Readings] = []
        self._liveliest: dict[str, tuple[float, Mapping[str, Signal]]] = {}
        """By sensor: its signal's energy in that minute, and every signal then."""

    def add(self, signals: Mapping[str, Signal]) -> None:
        if not signals:
            return
        self._waiting.append(Readings(signals))
        # Half an excerpt stays behind, so that the last one is never too short to judge.
        if self._waiting[-1].end > self._waiting[0].start + 1.5 * EXCERPT_S:
            rest = joined(self._waiting)
            while rest.end > rest.start + 1.5 * EXCERPT_S:
                excerpt, rest = divided(rest, rest.start + EXCERPT_S)
                self._consider(excerpt.signals)
            self._waiting = [rest]

    def qualities(self, full_scales: Mapping[str, float]) -> dict[str, Quality]:
        self._consider(joined(self._waiting).signals)
        return {id: judge(id, signals, None, full_scales.get(id)) for id, (_, signals) in self._liveliest.items()}

    def _consider(self, signals: Mapping[str, Signal]) -> None:
        for sensor, (_, values) in signals.items():
            if len(values) and (energy := len(values) * values.var()) > self._liveliest.get(sensor, (-1,))[0]:
                self._liveliest[sensor] = energy, signals
