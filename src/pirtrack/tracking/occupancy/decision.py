"""From beliefs to the answer: the likeliest total, dealt out to the likeliest rooms."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, repeat
from typing import NamedTuple

import numpy as np

from pirtrack.frames import LIT, RoomState
from pirtrack.site import Site
from pirtrack.tracking.occupancy.filter import Beliefs
from pirtrack.tracking.occupancy.graph import Section

LEAD, ODDS = 0.12, 1.3
"""So that near ties do not flicker: the lead that another room needs, and the odds that another total needs."""
DOUBT = 0.65
"""The odds of a second, third and fourth person are each taken times this: a ghost is worse than one too few."""
NEW_ROOM = 0.5
"""A further room is shown occupied only above this chance. Else people share one, and fewer rooms are wrong."""
_CROWD_FADES = 0.97  # the chance of each further person, beyond the most that the network tells apart
_LEVELS = np.array([0, 0.01, 0.02, *np.arange(1, 20) / 20, 0.98, 0.99, 1]).round(2)
_room_state = lru_cache(maxsize=1 << 16)(RoomState)


class Step(NamedTuple):
    """One step of `Beliefs`, with its chances rounded to levels at which a change is news."""

    time: float
    section: int
    at_least: list[list[float]]
    totals: list[float]
    odds: list[float]  # of the totals, with `DOUBT`
    best: int
    chances: list[float]
    just_fired: list[bool]


def steps(section: int, blocks: Iterable[Beliefs]) -> Iterator[Step]:
    for times, at_least, totals, just_fired in blocks:
        rounded = _LEVELS[np.searchsorted((_LEVELS[1:] + _LEVELS[:-1]) / 2, at_least[..., 0])]
        odds = totals * DOUBT ** (np.arange(totals.shape[1]) - 1).clip(0, 3)
        parts = at_least, totals, odds, odds.argmax(axis=1), rounded, just_fired
        yield from map(Step, times.tolist(), repeat(section), *(part.tolist() for part in parts))


class Correction(NamedTuple):
    time: float
    count_told: int
    overruled: int | None = None


class Decision:
    """Rooms are numbered section by section. With `people`, that many are dealt out over the whole site."""

    def __init__(self, site: Site, sections: Sequence[Section], people: int | None) -> None:
        self._people, self._names = people, [room.name for section in sections for room in section.rooms]
        ends = list(accumulate((len(section.rooms) for section in sections), initial=0))
        self.spans = [range(*ends[number : number + 2]) for number in range(len(sections))]
        places = {name: place for place, name in enumerate(site.room_named)}
        self._places = [places[name] for name in self._names]
        self._at_least, self._chances, self._fired = [[0.0]] * ends[-1], [0.0] * ends[-1], [False] * ends[-1]
        self._totals, self._doubts = [-1] * len(sections), [0.0] * len(sections)
        self.counts = [0] * ends[-1]
        self.seen: dict[str, int] = {}
        """By analog room: how many it sees. No more are shown there."""
        self.corrections: dict[int, Correction] = {}
        """By room, and for a section's total under the complement of its number."""
        self._states = [_room_state(name, 0, 0.0, False) for name in site.room_named]
        self.rooms = tuple(self._states)

    @property
    def confidence(self) -> float:
        """The chance of the sum of the sections' totals, whose variances add up."""
        return 1.0 if self._people is not None else max(round((1 + sum(self._doubts)) ** -0.5 * 20) / 20, 0.01)

    def take(self, step: Step) -> dict[str, int]:
        """Returns the counts that have changed."""
        span, chances = self.spans[step.section], step.totals
        own, before = slice(span.start, span.stop), self._totals[step.section]
        self._at_least[own], self._chances[own], self._fired[own] = step.at_least, step.chances, step.just_fired
        stays = before >= 0 and step.odds[step.best] < ODDS * step.odds[before]
        total = self._totals[step.section] = before if stays else step.best
        total = total or int(any(step.just_fired) and chances[0] < 1 - LIT)  # shown with the light, until it is clear
        self._doubts[step.section] = max(chances[total], 0.01) ** -2 - 1
        if self._people is not None:
            span, total = range(len(self.counts)), self._people
        counts, given = self._deal(span, total, {}), dict.fromkeys(span if self._people == 0 else (), 0)
        if self.seen and self._people is None:
            counts = {room: min(count, self.seen.get(self._names[room], count)) for room, count in counts.items()}
        if self.corrections:
            whole = self._told(step, ~step.section, total) if self._people is None else total
            given |= dict.fromkeys(span if whole == 0 else (), 0)
            for room in [room for room in self.corrections if room in span]:
                if (told := self._told(step, room, counts.get(room, 0))) is not None:
                    given[room] = told
            counts = counts | given if whole is None else self._deal(span, whole, given)
        return self._show(span, counts, given)

    def _told(self, step: Step, place: int, answer: int) -> int | None:
        """A correction stands until a firing, or for an hour; and then until the network changes its own answer."""
        if (correction := self.corrections.get(place)) is None or step.time < correction.time:
            return None
        if correction.overruled is None:
            self.corrections[place] = correction._replace(overruled=answer)
        may_end = step.time > correction.time and (any(step.just_fired) or step.time > correction.time + 3600)
        if may_end and not answer == self.corrections[place].overruled != correction.count_told:
            del self.corrections[place]
            return None
        return correction.count_told

    def _deal(self, span: range, total: int, given: dict[int, int]) -> dict[int, int]:
        counts = dict(given)
        if (spare := total - sum(given.values())) > 0:
            free = [room for room in span if room not in given] or span
            heap = [(-self._at_least[room][0] - LEAD * (self.counts[room] > 0), room) for room in free]
            heapq.heapify(heap)
            for _ in range(spare):
                room = heap[0][1]
                count = counts[room] = counts.get(room, 0) + 1
                beyond = max(count + 1 - len(chances := self._at_least[room]), 0)
                chance = chances[count - beyond] * _CROWD_FADES**beyond + LEAD * (self.counts[room] > count)
                heapq.heapreplace(heap, (-max(chance, NEW_ROOM + chance / 100), room))
        return counts

    def _show(self, span: range, counts: dict[int, int], given: dict[int, int]) -> dict[str, int]:
        changed, states, is_news = dict[str, int](), self._states, False
        for room in span:
            count = self.counts[room] = counts.get(room, 0)
            chance = float(count > 0) if room in given else self._chances[room]
            lit = count > 0 or chance > LIT or self._fired[room]
            shown = states[self._places[room]]
            if count != shown.count or chance != shown.probability or lit != shown.occupied:
                states[self._places[room]], is_news = _room_state(shown.room, count, chance, lit), True
                changed |= {shown.room: count} if count != shown.count else {}
        if is_news:
            self.rooms = tuple(states)
        return changed
