"""Whereabouts through time, for signs that may be learned of late."""

from __future__ import annotations

from bisect import bisect_right

from pirtrack.identity.signs import Sign
from pirtrack.identity.whereabouts import Whereabouts

REMEMBERED_S = 30.0


class Timeline:
    """A sign of the last REMEMBERED_S is put in at its time, and what followed is reasoned through again."""

    def __init__(self, start: Whereabouts) -> None:
        self._signs: list[Sign] = []
        self._after = [start]  # no sign, and each of them

    @property
    def now(self) -> Whereabouts:
        return self._after[-1]

    def at(self, time: float) -> Whereabouts:
        return self._after[self._count_until(time)].at(time)

    def add(self, sign: Sign) -> None:
        index = self._count_until(sign.time)
        self._signs.insert(index, sign)
        del self._after[index + 1 :]
        for time, step in self._signs[index:]:
            self._after.append(step(self.now.at(time)))
        old = self._count_until(sign.time - REMEMBERED_S)
        del self._signs[:old], self._after[:old]

    def _count_until(self, time: float) -> int:
        return bisect_right(self._signs, time, key=lambda sign: sign.time)
