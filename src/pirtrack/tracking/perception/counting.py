"""The slow stage: the chance of each number of people in a room, and where those who keep still are."""

from __future__ import annotations

import math

import numpy as np

from pirtrack.tracking.perception.evidence import Evidence
from pirtrack.tracking.perception.network import Belief, session
from pirtrack.tracking.perception.shapes import MOST_PEOPLE, UNKNOWN_COUNT

_MARGIN = 0.1
"""The count that is shown is the median, and stays until the median is this far past it."""
_UNWATCHED_S = 900.0
"""What is known of a room fades with this time constant while nothing watches it."""
_PLANTED = 0.25  # of a person: a seat that was only told of is soon wiped off the maps once they get up
_EXIT_FADES = 0.7  # at each summary: the chance of one exit is spread over a few


class Counter:
    def __init__(self, points: int) -> None:
        self._graph = session("counting.onnx", (("points", points),))
        self._memory = {each.name: np.zeros(each.shape, np.float32) for each in self._graph.get_inputs()[3:]}
        self._seated, self._live = np.zeros(points, np.float32), np.array([1, 0], np.float32)
        self.chances = np.array(UNKNOWN_COUNT, np.float32)
        self.count = 0
        self.vouched = 0
        """A user said that so many are here. Stillness is nothing against them: they go only by a clear exit."""
        self._exit = 0.0

    @property
    def confidence(self) -> float:
        return float(self.chances[min(self.count, MOST_PEOPLE)])

    def density(self, belief: Belief | None) -> np.ndarray:
        """(point,): where someone picked at random is, seated or not."""
        live = self._live[0] * belief.density + self._live[1] * belief.movers if belief else 0
        return (density := self._seated + live + 1e-9) / density.sum()

    def follow(self, evidence: Evidence) -> None:
        inputs = {"features": evidence.features, "maps": evidence.maps, "people": self.chances, **self._memory}
        self._seated, self._live, self.chances, *memory = self._graph.run(None, inputs)
        self._memory = dict(zip(self._memory, memory, strict=True))
        if least := min(self.vouched, MOST_PEOPLE):
            self._exit = _EXIT_FADES * self._exit + float(self.chances[:least].sum())
            if self._exit > 0.5:
                self.vouched -= 1
                self.chances, self._exit = _surely(self.vouched), 0.0
            else:
                self.chances[least], self.chances[:least] = self.chances[: least + 1].sum(), 0
        self._decide()

    def lose_sight(self, seconds: float) -> None:
        known = math.exp(-seconds / _UNWATCHED_S)
        self.chances = (known * self.chances + (1 - known) * np.array(UNKNOWN_COUNT)).astype(np.float32)
        self.vouched *= known > 0.5
        self._decide()

    def reset(self, count: int, seats: np.ndarray, chances: list[float] | None = None) -> None:
        """Start again from these people. `seats` is (person, point)."""
        self.count, self._exit, seats = count, 0.0, seats.sum(axis=0)
        self.chances = np.array(chances, np.float32).reshape(MOST_PEOPLE + 1) if chances else _surely(count)
        for name, memory in self._memory.items():
            memory[:] = _PLANTED * seats if name == "seats" else 0
        self._seated, self._live = seats / max(count, 1), np.array([not count, 0], np.float32)

    def _decide(self) -> None:
        low, high = self.chances.cumsum().searchsorted([0.5 - _MARGIN, 0.5 + _MARGIN]).tolist()
        self.count = max(min(max(self.count, low), high), self.vouched)


def _surely(count: int) -> np.ndarray:
    return np.eye(MOST_PEOPLE + 1, dtype=np.float32)[min(count, MOST_PEOPLE)]
