"""Who is where: a matrix of chances that moves as the tracks do, and is mixed where people may have been swapped."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from copy import copy

import numpy as np

from pirtrack.frames import Person
from pirtrack.site import OUTSIDE, Site
from pirtrack.walk import STRANGER

LATEST, EARLIER, AWAY = 0, 1, -1
MOST_PLACED, MOST_UNNAMED = 16, 4  # tracks of analog rooms; residents who cannot be named
RISE, LIKELY = 0.3, 0.55  # a room whose chance rises by this, to that, has been entered, or someone in it has stirred
# Weights of who that was, against one who rests next door: in the room; further off; away, if it is a way in; nobody.
HERE, FAR, ARRIVING, NOBODY = 20.0, 0.002, 0.5, 0.02
WALKER, WALK_S = 60.0, 6.0  # the weight of one who has just come next door, which fades over this time
LEFT, SURELY = 9.0, 100.0  # factors: for a room that has lost a track; for or against, if the tracker is sure
DOUBT, SLACK, VACANT = 0.3, 2.0, 0.3  # a variance that is doubt; how many more a room may then hold; an empty room
UNSEEN_S, GUESTS = 1800.0, 0.3  # how long someone lasts in an empty room; a guest comes, against a resident
PHONE_ODDS, PHONE_S = 30.0, 300.0  # a phone is this much likelier right than wrong, anew after this time
LEARNED, USUAL = 0.002, 0.01  # the weights, in a person's habits, of one entry and of everyone's habits
BESIDE, MISTAKEN = 0.002, 0.001  # a walk past a sensor is that of someone next door, or anywhere
JOINING, JUMPING, STAYING = 0.1, 0.2, 0.01  # from a room that is too full, against a track next door that lacks a name


class NameBelief:
    """The rows are the latest to enter each room or to go away, the earlier ones, and the tracks of analog rooms.

    The columns are `names`, and each sums to 1. The last is a guest, called a stranger once they walk like one.
    """

    def __init__(self, site: Site, people: Sequence[str]) -> None:
        self.names = [*people, *[None] * min((site.residents or 0) - len(people), MOST_UNNAMED), STRANGER]
        self.index, self._size = {room: at for at, room in enumerate([*site.room_named, OUTSIDE])}, len(site.rooms) + 1
        self.chances = np.zeros((2 * self._size + MOST_PLACED, len(self.names)))  # (row, name)
        self.habits = np.zeros((self._size, len(self.names)))  # (room, name): the share of their entries
        self.placed: dict[int, tuple[int, int]] = {}  # the row and the room of each track of an analog room
        self.walker = self._phones = np.zeros(len(self.names))  # who made the last walk
        self._counts, (self._occupied, self._haste) = np.zeros(self._size, int), np.zeros((2, self._size))
        self.time, self.judged, self._analog = -math.inf, False, site.analog_rooms
        exits = [] if site.doors_of(OUTSIDE) else [(room, OUTSIDE) for room in site.room_named]
        doors = [[self.index[room] for room in pair] for pair in (*exits, *(door.joins for door in site.doors))]
        self._from, self._to = np.unique([*doors, *np.fliplr(doors)], axis=0).T

    @property
    def rooms(self) -> np.ndarray:
        """(LATEST or EARLIER, room or AWAY, name): a view of the first rows."""
        return self.chances[: 2 * self._size].reshape(2, self._size, -1)

    def at(self, time: float) -> NameBelief:
        """A copy, moved on to this time. What was known much later, as before a replay, is void."""
        later, seconds = copy(self), max(time - self.time, 0) if time > self.time - 60 else math.inf
        later.time, later.chances, later.placed = time, self.chances.copy(), dict(self.placed)
        later._haste = self._haste * math.exp(-seconds / WALK_S)
        later.rooms[:, self._occupied < VACANT] *= math.exp(-seconds / UNSEEN_S)
        later.rooms[LATEST, AWAY] *= math.exp(-seconds / WALK_S)
        later.rooms[EARLIER, AWAY] = np.maximum(later.rooms[EARLIER, AWAY] + 1 - later.chances.sum(axis=0), 1e-4)
        later.judged &= bool(later.rooms[EARLIER, AWAY, -1] < 0.5)
        later._read(np.minimum(self._phones, 0.5) * min(seconds / PHONE_S, 1))
        return later

    def follow(self, people: Sequence[Person], occupied: np.ndarray, phones: np.ndarray) -> None:
        """These are the tracks, and the rooms' chances. Each name's phone is at home (1), away (-1) or unknown (0)."""
        rooms = {person.track: self.index[person.room] for person in people if person.room in self._analog}
        counts = np.bincount([self.index[one.room] for one in people if one.room], minlength=self._size)
        for track, (row, room) in list(self.placed.items()):
            if rooms.get(track) != room:
                self.rooms[LATEST, room] += self.chances[row]
                self.chances[self.placed.pop(track)[0]], self._haste[room] = 0, WALKER
        sure = math.exp(-occupied @ (1 - occupied) / DOUBT)
        lost = counts < self._counts
        lost[AWAY] = len(people) > self.chances.sum() - self.rooms[:, AWAY].sum() + 0.5
        left = np.where(lost, LEFT, 1) * SURELY ** np.where(lost, sure, -sure)
        entered = ((occupied - self._occupied >= RISE) | (counts > self._counts)) & (occupied >= LIKELY)
        for room in sorted({*np.flatnonzero(entered).tolist()} - {*rooms.values()}):
            self._enter(room, room, left)
        free = sorted({*range(2 * self._size, len(self.chances))} - {row for row, _ in self.placed.values()})
        for track, row in zip([track for track in rooms if track not in self.placed], free, strict=False):
            self.placed[track] = row, rooms[track]
            self._enter(row, rooms[track], left)
        counts[[*rooms.values()]] = 0
        self._spill(np.minimum(occupied / VACANT, counts + SLACK * (1 - sure)), occupied * counts)
        self._read(phones * (phones != self._phones))
        self._counts, self._occupied, self._phones = counts, occupied, phones

    def meet(self, one: int, other: int) -> None:
        rows = [self.placed[track][0] for track in (one, other) if track in self.placed]
        self.chances[rows] = self.chances[rows].sum(axis=0) / max(len(rows), 1)

    def walked(self, room: int, track: int, likelihoods: np.ndarray) -> None:
        """This track of an analog room, or else anyone in the room, made a walk with this likelihood for each name."""
        row, weights = self.placed.get(track, (room,))[0], self._sources(room, np.full(self._size, BESIDE))
        weights[self._size + room], weights[row] = 0.1, 1
        self.walker = self._take(weights + MISTAKEN, likelihoods)
        self.chances[row] += self.walker
        self.judged |= bool(self.walker[-1] > 0.5)

    def correct(self, room: int, track: int, wrong: str | None, right: str | None) -> None:
        rows = [self.placed[track][0]] if track in self.placed else [room, self._size + room]
        weights, self.judged = np.full(self.chances.shape, 1e-6), self.judged or right == STRANGER
        weights[rows] = [1 if wrong in (name, None) else 1e-6 for name in self.names]
        person = self._take(weights, np.array([name == right if right else name != wrong for name in self.names]))
        self.chances[rows[-1]] += person
        self._phones = self._phones * [name not in (wrong, right) for name in self.names]

    def _sources(self, room: int, factors: np.ndarray) -> np.ndarray:
        """(row, name): the weight of each as the one who comes into this room."""
        near, weights = self._to[self._from == room], np.zeros(self.chances.shape)
        rooms = weights[: 2 * self._size].reshape(self.rooms.shape)
        rooms[:] = FAR * factors[:, None]
        rooms[:, near] = np.array([factors * (1 + self._haste), factors])[:, near, None]
        rooms[EARLIER, AWAY] *= ARRIVING * PHONE_ODDS ** (self._phones / 2)
        rooms[EARLIER, AWAY, -1] *= GUESTS
        return weights

    def _enter(self, row: int, room: int, left: np.ndarray) -> None:
        """People have their own rooms, so where someone goes says who they are, and teaches more of that."""
        weights, stirring = self._sources(room, left), HERE * self.rooms[:, room].sum() * (row == room)
        weights[[room, self._size + room]] = HERE * (row != room)
        usual = (self.habits[room].sum() + LEARNED) / (self.habits.sum() + LEARNED * self._size)
        habit = (self.habits[room] / usual + USUAL) / (self.habits.sum(axis=0) + USUAL)
        person = self._take(weights, habit, NOBODY + stirring)
        if row == room and person.sum() > 0.3:
            self.rooms[:, room], self._haste[room] = (0 * person, self.rooms[:, room].sum(axis=0)), WALKER
        self.chances[row] += person
        self.habits = self.habits * (1 - LEARNED * person)
        self.habits[room] += LEARNED * person

    def _spill(self, most: np.ndarray, wanted: np.ndarray) -> None:
        """Those whom a room cannot hold have gone where a track lacks a name, most likely next door, or out."""
        totals = self.rooms.sum(axis=(0, 2)) + 1e-9
        lacking = np.maximum(wanted - totals, 0)
        appeal = np.append((lacking + JOINING * np.minimum(wanted, 1))[:AWAY], 1)[self._to]
        whole = np.bincount(self._from, appeal, self._size) + JUMPING * lacking.sum()
        going = np.append((np.maximum(1 - most / totals, 0) / (whole + STAYING))[:AWAY], 0)[:, None]
        moved, self._haste[AWAY] = self.rooms.sum(axis=0) * going, WALKER
        self.rooms[:] *= 1 - going * whole[:, None]
        self.rooms[EARLIER] += np.outer(JUMPING * lacking, moved.sum(axis=0))
        np.add.at(self.rooms[LATEST], self._to, moved[self._from] * appeal[:, None])

    def _take(self, weights: np.ndarray, likelihoods: np.ndarray, nobody: float = 0) -> np.ndarray:
        """Take one person out of the rows, by these weights. Returns who it is, given a sign with these likelihoods."""
        drawn = weights * self.chances / ((weights * self.chances).sum() + nobody)
        prior, self.chances = drawn.sum(axis=0), np.maximum(self.chances - drawn, 1e-3 * self.chances)
        person = prior * likelihoods * prior.sum() / (prior @ likelihoods + 1e-300)
        self.chances *= (1 - prior).clip(1e-9) / self.chances.sum(axis=0)
        self._balance(self.chances.sum(axis=1), (1 - person).clip(1e-9))
        return person

    def _read(self, phones: np.ndarray) -> None:
        if phones.any():
            self.rooms[:, AWAY] *= PHONE_ODDS**-phones
            self._balance(self.chances.sum(axis=1), np.ones(len(self.names)))

    def _balance(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """Sinkhorn's scaling: the rows at home keep their number of people, and everyone is in one place."""
        chances, scale = self.chances + 1e-5 * rows[:, None], np.ones(len(self.names))
        for _ in range(6):
            shares = rows / (chances @ scale + 1e-30)
            shares[2 * self._size + AWAY] = 1
            scale = columns / (shares @ chances)
        self.chances = chances * shares[:, None] * scale

    def labels(self, people: Sequence[Person], shown: Mapping[int, str | None]) -> dict[int, tuple[str, float]]:
        """A name and its chance for each track that has a likely one. Where it can, a track keeps the name it has."""
        options, labels, in_rooms = [], dict[int, tuple[str, float]](), self.rooms.sum(axis=0)
        for track, room in ((person.track, person.room) for person in people if person.room):
            chances = self.chances[self.placed[track][0]] if track in self.placed else in_rooms[self.index[room]]
            likely = ((self.names[at], float(chances[at])) for at in np.flatnonzero(chances > 0.5))
            options += [(name == shown.get(track), chance, track, name) for name, chance in likely if name]
        for _, chance, track, name in sorted(options, reverse=True):
            if (name != STRANGER or self.judged) and all(name != other for other, _ in labels.values()):
                labels.setdefault(track, (name, chance))
        return labels
