"""Who is where: a beam of hypotheses, each about everyone at once.

In a hypothesis each person has a label, a mark for where they were last noticed, and chances over the states of
`Movement`. A sign splits it by who gave that sign. Those with the same labels and marks are merged, so the odds after
two people have parted are kept for as long as it takes, and a walk of one settles both.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from pirtrack.identity.movement import Mode, Movement, Watch
from pirtrack.identity.recogniser import Evidence
from pirtrack.site import OUTSIDE
from pirtrack.walk import STRANGER

WIDTH = 100
MOST_PEOPLE = 8
NOBODY, UNNAMED, FOREIGN, FIRST_NAME = range(4)
"""Labels. FOREIGN is someone who walked like a stranger."""

# Causes other than someone known: rates a second, or chances where a sensor stays on.
FALSE_FIRING, FALSE_STAYING_ON, FALSE_OPENING, FALSE_TRACK = 1e-4, 0.03, 1e-4, 1e-5
OVERLOOKED, ARRIVING = 1e-4, 1e-3
ONE_MORE, USUAL_PEOPLE = 0.1, 3  # against each person beyond the usual number and that of the tracks
MISSED = 0.03  # a sensor goes off although someone walks there

STRANGERS = 0.2
"""Someone unnamed is this likely a stranger, against each enrolled person who is not accounted for."""
STILL_FOREIGN = 1.5
"""Far below the recogniser's SAME_STRANGER, or a resident who is recognised badly would stay a stranger all day."""
OFF_DAY = 0.1
"""Someone in new clothes walks like a stranger, but still more like themselves than like the others."""
MISLABELLED = 0.002
_LATE_S = 60.0


class Placed(NamedTuple):
    """Where someone probably is."""

    name: str
    room: str
    chance: float


@dataclass(frozen=True)
class Whereabouts:
    """Never changed: each sign gives a new one, so that a walk, which is judged late, can be put in at its time."""

    movement: Movement
    names: tuple[str, ...]
    """Of the labels from FOREIGN on."""
    time: float
    weights: np.ndarray  # (hypothesis,)
    labels: np.ndarray  # (hypothesis, person)
    marks: np.ndarray  # (hypothesis, person): the index of a room, or minus one more than a track's number
    states: np.ndarray  # (hypothesis, person, state)
    deaf: frozenset[Watch] = frozenset()
    """Where a sensor is on or faulty, so that silence says nothing."""
    tracks: int = 0

    @classmethod
    def of(cls, movement: Movement, enrolled: Sequence[str], time: float, people: Sequence[Placed]) -> Whereabouts:
        """These people at rest. Each may also be somebody else."""
        names = (STRANGER, *enrolled)
        people = [one for one in people if one.name in names and one.room in movement.rooms][:MOST_PEOPLE]
        cases = list(product((True, False), repeat=len(people)))
        labels, marks = np.zeros((2, len(cases), MOST_PEOPLE), np.int64)
        weights, states = np.ones(len(cases)), np.tile(movement.gone, (len(cases), MOST_PEOPLE, 1))
        for person, (named, (name, room, chance)) in enumerate(zip(np.array(cases).T, people, strict=True)):
            weights *= np.where(named, chance, 1 - chance)
            labels[:, person] = np.where(named, FOREIGN + names.index(name), UNNAMED)
            marks[:, person] = movement.rooms.index(room)
            states[:, person] = movement.among(room, Mode.BUSY, Mode.QUIET, Mode.ASLEEP)
        return cls(movement, names, time, weights, labels, marks, states)

    def in_rooms(self) -> np.ndarray:
        """[name, room]: the chance of being there. For STRANGER, the number to expect."""
        return self._by_name(self.states @ self.movement.in_room)

    def on_track(self, track: int, room: str) -> np.ndarray:
        """[name]: the chance of being this track of an analog room."""
        return self._by_name(self._followed(track, room)[..., None])[:, 0]

    def walker(self, room: str, track: int | None) -> dict[str, float]:
        """Who is walking there now, as far as that is known."""
        chances = self.states @ self._walking(room) if track is None else self._followed(track, room)
        known = self._by_name(chances[..., None])[:, 0] / max(self.weights @ chances.sum(axis=1), 0.1)
        return dict(zip(self.names, known.tolist(), strict=True))

    def placed(self) -> list[Placed]:
        chances = np.minimum(self.in_rooms(), 1.0)
        return [
            Placed(self.names[k], self.movement.rooms[r], float(chances[k, r])) for k, r in np.argwhere(chances > 0.5)
        ]

    def at(self, time: float) -> Whereabouts:
        """After silence up to this time. What was known much later, as before a replay, is void."""
        if self.time - _LATE_S <= time <= self.time:
            return self
        step = self.movement.unnoticed(time - self.time if time > self.time else math.inf, self.deaf)
        return replace(self, time=time)._given((self.states.reshape(-1, len(step)) @ step).reshape(self.states.shape))

    def listening(self, watch: Watch, is_listening: bool) -> Whereabouts:
        return replace(self, deaf=self.deaf - {watch} if is_listening else self.deaf | {watch})

    def deafened(self, deaf: Iterable[Watch]) -> Whereabouts:
        return replace(self, deaf=frozenset(deaf))

    def counted(self, tracks: int) -> Whereabouts:
        return replace(self, tracks=tracks)

    def fired(self, room: str) -> Whereabouts:
        return self._split(room, self.movement.noticed[room], FALSE_FIRING, *self._newcomer(room))

    def stayed_on(self, room: str, seconds: float) -> Whereabouts:
        """Something moved in the room within so many seconds."""
        chances = -np.expm1(-seconds * (self.movement.noticed[room] + 0.1 * self.movement.just_left(room)))
        rate, state = self._newcomer(room)
        return self._split(room, chances, FALSE_STAYING_ON, rate * seconds, state, most=1.0)

    def went_off(self, room: str, hold: float) -> Whereabouts:
        return self._given(self.states * np.maximum(np.exp(-hold * self.movement.noticed[room]), MISSED))

    def opened(self, room: str) -> Whereabouts:
        """The room's door to the outside."""
        leaving, entering = self.movement.noticed[room, OUTSIDE], self.movement.among(room, OUTSIDE)
        return self._split(room, leaving, FALSE_OPENING, ARRIVING, entering, then=self.movement.gone)

    def track_began(self, track: int, room: str) -> Whereabouts:
        followed, rate = self.movement.among(room, Mode.FOLLOWED), self._newcomer(room)[0]
        return self._split(room, self.movement.noticed[room], FALSE_TRACK, rate, followed, then=followed, track=track)

    def track_ended(self, track: int, room: str, next_room: str | None) -> Whereabouts:
        """It has left an analog room, or was lost in it."""
        onward = 0.9 * self.movement.among(room, Mode.RISING) + 0.1 * self.movement.among(room, Mode.QUIET)
        if next_room is not None:
            onward = 0.2 * onward + 0.8 * self.movement.among(next_room, room)
        elif (room, OUTSIDE) in self.movement.noticed:
            onward = 0.2 * onward + 0.8 * self.movement.gone
        freed = self._followed(track, room)[..., None] * (onward - self.movement.among(room, Mode.FOLLOWED))
        marks = np.where(self.marks == _mark(track), self.movement.rooms.index(room), self.marks)
        return replace(self, marks=marks, states=self.states + freed)

    def tracks_met(self, one: int, other: int) -> Whereabouts:
        """They came so close that each is now as likely the other."""
        a, b, twice = _mark(one), _mark(other), np.tile(np.arange(len(self.weights)), 2)
        swapped = np.select([self.marks == a, self.marks == b], [b, a], self.marks)
        return self._merged(self.weights[twice], self.labels[twice], np.r_[self.marks, swapped], self.states[twice])

    def walked(self, room: str, track: int | None, evidence: Evidence) -> Whereabouts:
        """Someone is in the middle of a walk past a recognising sensor: this track, or else anyone in the room."""
        walking = self._walking(room)
        chances = self.states @ walking if track is None else self._followed(track, room)
        odds = self.weights[:, None, None] * (chances[..., None] + 1e-5) * self._label_chances()
        odds *= _likelihoods(evidence, self.names[1:])
        (parents, people, names), weights = _likeliest(odds)
        labels, marks, states = self.labels[parents], self.marks[parents], self.states[parents]
        labels[(labels == FOREIGN + names[:, None]) & (labels >= FIRST_NAME)] = UNNAMED  # a name is in one place
        own = np.arange(len(parents)), people
        labels[own] = FOREIGN + names
        if track is None:
            marks[own], moved = self.movement.rooms.index(room), (states[own] + 1e-5) * walking
            states[own] = moved / moved.sum(axis=1, keepdims=True)
        else:
            marks[marks == _mark(track)] = self.movement.rooms.index(room)
            marks[own], states[own] = _mark(track), self.movement.among(room, Mode.FOLLOWED)
        return self._merged(weights, labels, marks, states)

    def _walking(self, room: str) -> np.ndarray:
        """For each state, the chance of passing a sensor in this room."""
        return self.movement.walking(room) + 0.01 * self.movement.in_room[:, self.movement.rooms.index(room)]

    def _label_chances(self) -> np.ndarray:
        """[hypothesis, person, name]. The unnamed are strangers, or any of those who are not accounted for."""
        named, base = self._named(), np.r_[STRANGERS, np.ones(len(self.names) - 1)]
        free = base * (1 - np.einsum("hpn,hp->hn", named, 1 - self.states[..., -1]))
        free[:, 0] = STRANGERS
        free = np.maximum(free / free.sum(axis=1, keepdims=True), 0)
        known = named * np.r_[STILL_FOREIGN, base[1:]]
        return np.where(self.labels[..., None] < FOREIGN, free[:, None], known) + MISLABELLED * base / base.sum()

    def _named(self) -> np.ndarray:
        return self.labels[..., None] == FOREIGN + np.arange(len(self.names))

    def _by_name(self, values: np.ndarray) -> np.ndarray:
        """From [hypothesis, person, k] to the expected sum for each name, [name, k]."""
        return np.tensordot(self._named() * self.weights[:, None, None], values, ([0, 1], [0, 1]))

    def _followed(self, track: int, room: str) -> np.ndarray:
        return (self.marks == _mark(track)) * (self.states @ self.movement.among(room, Mode.FOLLOWED))

    def _newcomer(self, room: str) -> tuple[float, np.ndarray]:
        """The rate at which someone new shows in a room, and their state."""
        if self.movement.is_open(room):
            return ARRIVING, self.movement.among(room, OUTSIDE)
        return OVERLOOKED, self.movement.among(room, Mode.BUSY)

    def _given(self, states: np.ndarray) -> Whereabouts:
        """Take states that have been multiplied by a likelihood."""
        totals = states.sum(axis=2) + 1e-30
        weights = self.weights * totals.prod(axis=1) + 1e-300
        return replace(self, weights=weights / weights.sum(), states=states / totals[..., None])

    def _split(
        self,
        room: str,
        rates: np.ndarray,
        false: float,
        new: float,
        new_state: np.ndarray,
        *,
        then: np.ndarray | None = None,
        track: int | None = None,
        most: float = math.inf,
    ) -> Whereabouts:
        """A sign is of someone known, at these `rates` by state, who is `then` in another state; or new; or false."""
        known, gone = self.states @ rates, self.states[..., -1]
        known /= np.maximum(known.sum(axis=1, keepdims=True) / most, 1)
        too_many = np.maximum(MOST_PEOPLE - gone.sum(axis=1) + 1 - max(self.tracks, USUAL_PEOPLE), 0)
        causes = np.c_[known, new * gone.max(axis=1) * ONE_MORE**too_many, np.full(len(known), false)]
        (parents, cause), weights = _likeliest(self.weights[:, None] * causes)
        labels, marks, states = self.labels[parents], self.marks[parents], self.states[parents]
        mark = self.movement.rooms.index(room) if track is None else _mark(track)
        own = np.flatnonzero(cause < MOST_PEOPLE), cause[cause < MOST_PEOPLE]
        moved = states[own] * rates
        marks[own], states[own] = mark, moved / moved.sum(axis=1, keepdims=True) if then is None else then
        own = np.flatnonzero(cause == MOST_PEOPLE), gone.argmax(axis=1)[parents[cause == MOST_PEOPLE]]
        labels[own], marks[own], states[own] = UNNAMED, mark, new_state
        return self._merged(weights, labels, marks, states)

    def _merged(self, weights: np.ndarray, labels: np.ndarray, marks: np.ndarray, states: np.ndarray) -> Whereabouts:
        gone = states[..., -1] > 0.99
        labels[gone], marks[gone], states[gone] = NOBODY, 0, self.movement.gone
        codes = marks * (FOREIGN + len(self.names)) + labels
        order = np.arange(len(weights))[:, None], codes.argsort(axis=1, kind="stable")
        keys = codes[order] @ 1_000_003 ** np.arange(MOST_PEOPLE)  # a hash, which may overflow
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        totals = np.bincount(group, weights)
        kept = np.argsort(-totals, kind="stable")[:WIDTH]
        # Each person of a merged hypothesis is the weighted mean of those at their rank in its members.
        ranks = (group[:, None] * MOST_PEOPLE + np.arange(MOST_PEOPLE)).ravel()
        people = (order[0] * MOST_PEOPLE + order[1]).ravel()
        means = coo_array(((weights / totals[group]).repeat(MOST_PEOPLE), (ranks, people))) @ states.reshape(
            len(people), -1
        )
        return replace(
            self,
            weights=totals[kept] / totals[kept].sum(),
            labels=labels[order][first[kept]],
            marks=marks[order][first[kept]],
            states=means.reshape(-1, *states.shape[1:])[kept],
        )


def _mark(track: int) -> int:
    return -1 - track


def _likeliest(odds: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """The indices and the chances of the largest odds."""
    chances = odds.ravel() / odds.sum()
    best = np.flatnonzero(chances > 1e-9)
    best = best[np.argsort(-chances[best], kind="stable")[: 3 * WIDTH]]
    return np.unravel_index(best, odds.shape), chances[best]


def _likelihoods(evidence: Mapping[str, float], enrolled: Sequence[str]) -> np.ndarray:
    """Of a stranger, and of each of the enrolled."""
    ratios = np.exp(np.clip([evidence.get(name, 0.0) for name in enrolled], -50, 50))
    return np.r_[1, ratios + OFF_DAY * ratios / ratios.sum()]
