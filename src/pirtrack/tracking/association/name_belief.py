"""Who is where: a few hypotheses about everyone at once, as in multiple hypothesis tracking."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy

import numpy as np

from pirtrack.frames import Frame
from pirtrack.site import Site
from pirtrack.tracking.association.name_moves import BUSY, Moves
from pirtrack.walk import STRANGER

WIDTH, CELLS, MOST_UNNAMED = 32, 50_000, 4  # hypotheses, but fewer where they would hold more numbers; residents
FALSE_FIRING, UNHEEDED = 1e-4, 0.02  # rates a second, in a room that Occupy takes to be occupied, and to be empty
AGREE_S, SLACK, TOTAL = 200.0, 0.05, 2.0  # how soon counts come round to Occupy's; as good as 0; a sure total's weight
PHONE_AWAY_S, PHONE_HOME_S, PHONE_ODDS = 300.0, 600.0, 10.0  # how long someone lasts apart from it; that it is right
STRAY, MISTAKEN = 1e-6, 0.001  # the chance of being anywhere at a sign, and of two having been swapped before a walk
HABIT_S, USUAL_S, USUAL = 14 * 86_400.0, 30.0, 0.1  # habits fade; all are given this time and share in every room
FIRST_STEP_S, GONE = 4.0, 0.8  # steps of silence grow from this; from this chance, someone has gone out
GUESTS, SURELY = 0.3, 8  # a guest comes, against a resident; habits take this power of a chance, lest guesses grow


class NameBelief:
    """Each hypothesis marks who was last noticed where. Given that, people move independently, by `Moves`.

    The last of the `names` is a guest. A walk, a phone or a correction vouches for a name, until its owner goes out.
    """

    def __init__(self, site: Site, people: Sequence[str]) -> None:
        self.names = [*people, *[None] * min((site.residents or 0) - len(people), MOST_UNNAMED), STRANGER]
        self.moves, self._analog, self.time = Moves(site), site.analog_rooms, -math.inf
        self.habits = np.zeros((self.moves.slots.stop, len(self.names)))  # (place, name): the share of their time
        self.walker = self._phones = np.zeros(len(self.names))  # who made the last walk
        self.begin(0 * self.habits)

    def begin(self, known: np.ndarray) -> None:
        """From each name's chance in each room. The rest is away or, less likely, anywhere."""
        moves, rest = self.moves, (1 - known.sum(axis=0)).clip(1e-3)
        rooms = known[: moves.away + 1] + np.outer([*[0.02 / moves.away] * moves.away, 0.98], rest)
        self._chances = np.zeros((len(moves.place), len(self.names), 1))  # (state, name, hypothesis)
        self._chances[moves.manners[BUSY:], :, 0] = np.multiply.outer([0.01, 0.9, 0.09], rooms)
        self._weights, self._marks, self.vouched = np.ones(1), np.zeros((len(self.names), 1), int), known.sum(0) > 0
        self._counts, self._heard, self._trust = self.places().sum(axis=1), 0 * known[:, 0], 0.0
        self.placed: dict[int, tuple[int, int]] = {}  # the slot and the room of each track of an analog room

    def places(self) -> np.ndarray:
        """(place, name)"""
        return np.array([np.bincount(self.moves.place, own) for own in (self._chances @ self._weights).T]).T

    def place_of(self, track: int, room: str) -> int:
        return self.placed[track][0] if track in self.placed else self.moves.index[room]

    def at(self, time: float) -> NameBelief:
        """A copy, after silence until this time. What was known a day before, or later as in a replay, is void."""
        later, moves, seconds, step = copy(self), self.moves, time - self.time, FIRST_STEP_S
        later.time, is_out = time, (np.arange(len(self.habits)) == moves.away)[:, None]
        if not -60 < seconds < 86_400:
            later.begin(0 * self.habits)
        elif seconds > 0:
            usual = np.outer(self.habits.sum(axis=1), self.habits.sum(axis=0)) / (self.habits.sum() + 1e-12)
            liking = (self.habits + (anyway := USUAL_S / HABIT_S + USUAL * usual)) / (usual + anyway)
            liking[moves.away] = np.where(self._phones > 0, PHONE_ODDS, 1) * [*[1] * (len(self.names) - 1), GUESTS]
            apart = np.where(is_out, (self._phones > 0) / PHONE_HOME_S, (self._phones < 0) / PHONE_AWAY_S)
            noticed, places = (self._heard[moves.place] * moves.noticed)[:, None], self.places()
            while seconds > 0:
                step = seconds if seconds < 1.5 * step else step
                surplus = np.log((places.sum(axis=1) + SLACK) / (self._counts + SLACK))[:, None]
                surplus[moves.away] = self._trust * (places[moves.away].sum() - self._counts[moves.away])
                doubts = (apart + (surplus - surplus.min()) / max(AGREE_S, step))[moves.place] + noticed
                later._given(moves.after(step, later._chances, doubts, liking[moves.place]))
                places, seconds, step = later.places(), seconds - step, 3 * step
            later.vouched, places[moves.away :] = self.vouched & (places[moves.away] < GONE), 0
            later.habits = self.habits - math.expm1((self.time - time) / HABIT_S) * (places**SURELY - self.habits)
        return later

    def follow(self, frame: Frame, heard: Collection[str], phones: Mapping[str | None, int], fired: str | None) -> None:
        """Motion in the `heard` rooms would set off a sensor. A phone is at home (1), away (-1) or unknown (0)."""
        moves, self.placed, self._chances = self.moves, dict(self.placed), self._chances.copy()
        rooms = {person.track: moves.index[person.room] for person in frame.people if person.room in self._analog}
        for slot, room in [self.placed.pop(t) for t, (_, room) in [*self.placed.items()] if rooms.get(t) != room]:
            self._chances[room], self._chances[slot] = self._chances[room] + self._chances[slot], 0
        free = sorted({*moves.slots} - {slot for slot, _ in self.placed.values()})
        for track, slot in zip([track for track in rooms if track not in self.placed], free, strict=False):
            self.placed[track] = slot, rooms[track]
            self._split(slot, (moves.noticed * (moves.place == rooms[track]))[:, None], FALSE_FIRING)
        counts = np.bincount([self.place_of(p.track, p.room) for p in frame.people if p.room], None, len(self.habits))
        occupied = np.r_[[room.probability for room in frame.rooms], np.sign(counts[len(frame.rooms) :])]
        self._counts, self._trust = occupied * counts.clip(1), TOTAL * (frame.confidence or 1) ** 4
        self._counts[[*rooms.values()]], self._counts[moves.away] = 0, max(len(self.names) - len(frame.people), 0)
        self._heard = np.array([room in heard for room in [*moves.index, *moves.slots]])
        before, self._phones = self._phones, np.array([phones.get(name, 0) for name in self.names])
        self.vouched = (self._phones > 0) | (self.vouched & (self._phones >= np.minimum(before, 0)))
        self._chances[moves.place == moves.away] *= (PHONE_ODDS ** -(self._phones * (self._phones != before)))[:, None]
        self._given(self._chances)
        if (at := moves.index.get(fired or "")) is not None:
            nobody = FALSE_FIRING + UNHEEDED * (1 - occupied[at]) ** 4 * (at != moves.away)
            self._split(at, (moves.noticed * (moves.place == at))[:, None], nobody)

    def meet(self, one: int, other: int) -> None:
        """These tracks of an analog room came so close that each is now as likely the other."""
        order = _swapped(len(self._chances), *(self.placed[t][0] for t in (one, other) if t in self.placed))
        self._add_variants(1, [order[self._marks]], [self._chances[order]])

    def walked(self, room: str, track: int, likelihoods: np.ndarray) -> None:
        """This track of an analog room, or else anyone in the room, made a walk with this likelihood for each name."""
        orders = [_swapped(len(self.names), int(likelihoods.argmax()), other) for other in range(len(self.names))]
        self._add_variants(MISTAKEN, [self._marks[o] for o in orders], [self._chances[:, o] for o in orders])
        passing = (self.moves.place == (place := self.place_of(track, room))) * np.where(self.moves.walking, 1, 0.01)
        self.walker = self._split(place, np.outer(passing, likelihoods), 0)
        self.vouched = self.vouched | (self.walker > 0.5)

    def correct(self, room: str, track: int, wrong: str | None, right: str | None) -> None:
        """Two change places: `wrong`, or else the likeliest there of those not shown, and `right`, or else a guest."""
        there, new = self.places()[place := self.place_of(track, room)], self.names.index(right or STRANGER)
        old = self.names.index(wrong) if wrong else int((there * (1 - there * self.vouched)).argmax())
        chances = self._chances[:, order := _swapped(len(self.names), old, new)] + STRAY
        self._marks, self.vouched = self._marks[order], self.vouched.copy()
        chances[self.moves.place != place, new], self.vouched[[old, new]] = 0, (False, bool(right))
        self._given(chances)

    def _given(self, chances: np.ndarray) -> None:
        """Take chances that have been multiplied by a likelihood."""
        totals = chances.sum(axis=0) + 1e-300
        weights = self._weights * (totals / totals.max(axis=1, keepdims=True)).prod(axis=0) + 1e-300
        self._weights, self._chances = weights / weights.sum(), chances / totals

    def _add_variants(self, odds: float, marks: list[np.ndarray], chances: list[np.ndarray]) -> None:
        weights = np.outer([1, *[odds] * len(marks)], self._weights).ravel()
        self._merge(weights, np.hstack([self._marks, *marks]), np.dstack([self._chances, *chances]))

    def _split(self, place: int, rates: np.ndarray, nobody: float) -> np.ndarray:
        """A sign is somebody's, at these `rates` (state, name), or nobody's. Returns the chance of each name."""
        seen = (self._chances + STRAY) * rates[..., None]
        odds = np.vstack([each := seen.sum(axis=0), np.full(len(self._weights), nobody)]) * self._weights
        causes, parents = np.nonzero(odds > 1e-7 * odds.sum())
        marks, chances, own = self._marks[:, parents], self._chances[..., parents], np.flatnonzero(causes < len(each))
        then = each * (self.moves.place == place)[:, None, None] if place in self.moves.slots else seen
        marks[causes[own], own], chances[:, causes[own], own] = place, (then / each)[:, causes[own], parents[own]]
        self._merge(odds[causes, parents], marks, chances)
        return odds.sum(axis=1)[:-1] / odds.sum()

    def _merge(self, weights: np.ndarray, marks: np.ndarray, chances: np.ndarray) -> None:
        """Those with the same marks become one. So do the least likely: dropping them would make the rest too sure."""
        _, first, group = np.unique(1_000_003 ** np.arange(len(marks)) @ marks, return_index=True, return_inverse=True)
        order = np.argsort(-np.bincount(group, weights), kind="stable")
        kept = min(len(order), WIDTH, 1 + CELLS // chances[..., 0].size)
        shares = (weights[:, None] + 1e-300) * np.eye(kept)[order.argsort().clip(max=kept - 1)[group]]
        self._weights, self._marks = shares.sum(axis=0) / shares.sum(), marks[:, first[order[:kept]]]
        self._chances = np.tensordot(chances, shares / shares.sum(axis=0), 1)


def _swapped(size: int, *pair: int) -> np.ndarray:
    return np.array([sum(pair) - at if at in pair and len(pair) == 2 else at for at in range(size)])
