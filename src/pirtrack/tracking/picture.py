"""From the filter's people and those of the analog rooms to frames."""

from __future__ import annotations

import math
from collections.abc import Hashable
from operator import itemgetter

from pirtrack.frames import Frame, Person
from pirtrack.tracking.handover import Handover, Key
from pirtrack.tracking.numbering import Numbering
from pirtrack.tracking.onoff.filter import Filter
from pirtrack.tracking.onoff.places import Places

CONFIDENCE_STEP = 0.1
"""A smaller change of confidence alone makes no frame."""
CAUTION, UNSEEN_EACH = 0.7, 0.03
RECENT_CHANGE, RECENT_S = 0.05, 300.0
_first = itemgetter(0)


class Picture:
    """With `people`, it is filled up or cut down to that many."""

    def __init__(
        self, places: Places, people: int | None, people_filter: Filter, handover: Handover, numbering: Numbering
    ) -> None:
        self._places, self._people, self._filter = places, people, people_filter
        self._handover, self._numbering = handover, numbering
        self._unknown = [(-k, places.middle, places.middle) for k in range(1, (people or 0) + 1)]
        self._last: Frame | None = None
        self._drawn: object = None
        self._changes, self._changed = 0.0, 0.0  # the fading number of changes of the count, and when the last was

    def _everyone(self) -> tuple[dict[Key, Person], list[tuple[int, int, int]], dict[Hashable, int]]:
        inside, shown = self._handover.inside, self._filter.shown
        if twins := self._handover.twins:
            shown = [person for person in shown if person[0] not in twins]
        if self._people is not None:
            inside = dict(list(inside.items())[: self._people])
            shown = [*shown, *self._unknown][: self._people - len(inside)]
        return inside, shown, self._numbering.assign([*inside, *sorted(map(_first, shown))])

    def note_firing(self, place: int) -> None:
        _, shown, _ = self._everyone()
        label = shown[0][0] if shown and shown[0][1] == place else None
        near = self._filter.near(place)
        rivals = [other for other, there, _ in shown[1:] if there in near]
        self._numbering.vouch(label, rivals, self._filter.kinship)

    def frame(self, time: float) -> Frame | None:
        """None where it would say nothing new."""
        inside, shown, numbers = self._everyone()
        confidence, last = self._confidence(time, len(shown), len(numbers)), self._last
        drawn = [(numbers[label], index) for label, index, _ in shown]
        stale = last is None or bool(inside) or abs(confidence - (last.confidence or 0)) > CONFIDENCE_STEP
        if not stale and drawn == self._drawn:
            return None
        self._drawn = None if inside else drawn
        people, taken = [person._replace(track=numbers[key]) for key, person in inside.items()], set()
        for label, index, before in shown:
            place = self._places.all[index]
            x, y = self._places.beside(index, before) if index in taken else place.xy or (None, None)
            people.append(Person(numbers[label], x, y, place.room, None, None, place.spread))
            taken.add(index)
        frame = Frame(time, tuple(sorted(people, key=_first)), round(confidence, 3))
        if last and not stale and frame.people == last.people:
            return None
        self._last = frame
        return frame

    def _confidence(self, time: float, count: int, total: int) -> float:
        """The filter is too sure: cues are not independent, people hide in company, and doors are where it errs."""
        if self._people is not None:
            return 1.0
        changes = self._changes and self._changes * math.exp((self._changed - time) / RECENT_S)
        if self._last and total != len(self._last.people):
            changes += 1
            self._changes, self._changed = changes, time
        chance = min(self._filter.confidence, 1.0)
        right, wrong = chance**CAUTION, (1 - chance) ** CAUTION
        chance = min(chance, right / (right + wrong)) / (
            1 + UNSEEN_EACH * count * (count - 1) / 2 + RECENT_CHANGE * changes
        )
        return max(chance * self._handover.confidence, 0.001)
