"""Who each track is: the belief matrix of Shin, Guibas and Zhao (2003), with rows for those who have no track."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from typing import NamedTuple

import numpy as np

from pirtrack.site import OUTSIDE, Site
from pirtrack.walk import STRANGER

LEAVING, AWAY = -2, -1
FOREIGN, UNJUDGED = -2, -1
"""The last two columns: someone who walked like a stranger, and a guest or a ghost. Many tracks may be either."""

PASSING, PASSING_S = 300.0, 4.0  # who has just entered a room is this much likelier to leave it, fading over this time
# Weights of who shows up in a room: a track from next door; from further; someone unseen there, next door, further.
WALKED, JUMPED, HERE, NEAR, FAR = 10.0, 1.0, 1.0, 0.3, 0.05
ARRIVING, ARRIVING_UNSEEN = 0.02, 0.004  # and someone who was away, in a room with and without a way out
GUESTS = 0.2  # against each resident who is away
GONE, LEAVING_S, UNSEEN_S = 0.95, 8.0, 1800.0  # a track that ends by a way out is leaving; how long the unseen stay
PHONE_ODDS, PHONE_S = 10.0, 300.0  # a phone is this much likelier right than wrong, anew after this time
REST_S, USUAL_RESTS, MOST_RESTS = 30.0, 2.0, 200.0  # a rest; the weight of everyone's habits in one's own; the memory
MISTAKEN = 0.005  # a track is not who it seemed


class Stay(NamedTuple):
    room: int
    since: float
    rested: bool = False


class NameBelief:
    """A row holds the chance of each of `names`. Rows of tracks sum to 1, and so does the column of each person.

    Arrays are replaced and never changed, so that a copy is cheap.
    """

    def __init__(self, site: Site, people: Sequence[str]) -> None:
        self.names, self.time, self.due = [*people, STRANGER, None], -math.inf, math.inf
        self.stays: dict[int, Stay] = {}
        self.rows: dict[int, np.ndarray] = {}
        self.unseen = np.zeros((len(site.rooms) + 2, len(self.names)))  # (room, LEAVING or AWAY; name)
        self.unseen[AWAY, :FOREIGN] = 1
        self.rests = np.zeros((len(site.rooms), len(self.names)))  # (room, name): how often they rested there
        self.phones = np.zeros(len(self.names))  # 1 at home, -1 away, 0 unknown
        self.walker = np.zeros(len(self.names))  # who made the last walk
        self._guests = GUESTS + max((site.residents or 0) - len(people), 0)
        index = {room: at for at, room in enumerate(site.room_named)} | {OUTSIDE: AWAY}
        self._analog = {index[room] for room in site.analog_rooms}
        self._next_to: list[list[int]] = [[] for _ in index]
        for one, other in (door.joins[::way] for door in site.doors for way in (1, -1)):
            self._next_to[index[one]].append(index[other])
        self._exits = set(self._next_to[AWAY] or index.values())
        self._phones_read = -math.inf

    def at(self, time: float) -> NameBelief:
        """A copy, moved on to this time. What was known much later, as before a replay, is void."""
        later, seconds = copy(self), time - self.time
        later.time, later.stays, later.rows = time, dict(self.stays), dict(self.rows)
        later.unseen = self.unseen * (math.exp(-max(seconds, 0) / UNSEEN_S) if seconds > -60 else 0)
        later.unseen[LEAVING] *= math.exp(-max(seconds, 0) / LEAVING_S)
        later.unseen[AWAY, :FOREIGN] += (self.unseen - later.unseen)[:, :FOREIGN].sum(axis=0)
        return later

    def called(self, site: Site, people: Sequence[str], renamed: Mapping[str, str]) -> NameBelief:
        """The same, about other people. Whoever is no longer among them is a guest."""
        other = NameBelief(site, people)
        names = [
            name if (name := renamed.get(old or "", old)) in other.names and people else None for old in self.names
        ]
        moved = np.eye(len(other.names))[[other.names.index(name) for name in names]]  # (old name, new name)
        other.time, other.stays, other.rests = self.time, self.stays, self.rests @ moved
        other.rows = {track: row @ moved for track, row in self.rows.items()}
        other.unseen = self.unseen @ moved + other.unseen * ~moved.any(axis=0)
        other.phones[:FOREIGN] = (self.phones @ moved)[:FOREIGN]
        return other

    def follow(self, rooms: Mapping[int, int]) -> None:
        """The tracks are now in these rooms."""
        for track in [track for track, stay in self.stays.items() if not stay.rested]:
            if self.stays[track].since + REST_S <= self.time:
                self._rest(track)
        moving = [track for track, stay in self.stays.items() if rooms.get(track) != stay.room]
        for track, (before, row) in [(track, self._leave(track)) for track in moving]:
            if track in rooms:
                self._enter(
                    track, rooms[track], WALKED if rooms[track] in self._next_to[before] else JUMPED, row, before
                )
            else:
                self.unseen[LEAVING] += (gone := GONE * (before in self._exits)) * row
                self.unseen[before] += (1 - gone) * row
        for track in [track for track in rooms if track not in self.stays]:
            self._enter(track, rooms[track], 0.0, np.zeros(len(self.names)), rooms[track])
            self._balance([track])
        if self.time >= self._phones_read + PHONE_S:
            self._read_phones(self.phones)
        rests = (stay.since + REST_S for stay in self.stays.values() if not stay.rested)
        self.due = min([*rests, self._phones_read + PHONE_S if self.phones.any() else math.inf])

    def meet(self, one: int, other: int) -> None:
        """They came so close that each is as likely the other."""
        self.rows[one] = self.rows[other] = (self.rows[one] + self.rows[other]) / 2

    def phone(self, name: str, home: bool | None) -> None:
        own, state = np.array([name == each for each in self.names]), 0 if home is None else 2 * home - 1
        if state != self.phones[own]:
            self.phones, self.due = np.where(own, state, self.phones), self.time
            self._read_phones(own * state)

    def walked(self, tracks: Sequence[int], likelihoods: np.ndarray) -> None:
        """One of these tracks, the likelier the later it entered, made a walk with this likelihood for each name."""
        tracks = [track for track in tracks if track in self.rows]
        anyone = np.r_[np.ones(len(self.names) - 1), 0] / (len(self.names) - 1)
        rows = np.array([self.rows[track] for track in tracks] or [anyone])  # (track, name)
        joint = (rows + MISTAKEN * anyone) * likelihoods * (self._restlessness(tracks)[:, None] if tracks else 1)
        joint[:, FOREIGN], joint[:, UNJUDGED] = joint[:, FOREIGN:].sum(axis=1), 0
        joint /= joint.sum()
        self.walker = joint.sum(axis=0)
        self.rows.update(zip(tracks, joint + (1 - joint.sum(axis=1, keepdims=True)) * rows, strict=False))
        self._balance(tracks)

    def corrected(self, track: int, wrong: str | None, right: str | None) -> NameBelief:
        """Their phones may have misled, and count again once they change."""
        names = np.array(self.names)
        for mate in self._mates(track) if wrong else ():
            self.rows[mate] = (row := (self.rows[mate] + 1e-5) * (names != wrong)) / row.sum()
        if right:
            self.rows[track] = 1.0 * (names == right)
        self.phones = self.phones * (names != wrong) * (names != right)
        self._balance([track])
        return self

    def labels(self, shown: Mapping[int, str | None]) -> dict[int, tuple[str, float]]:
        """A name and its chance for each track that has a likely one. Among on/off sensors it tells only the room."""
        labels: dict[int, tuple[str, float]] = {}
        groups = {tuple(self._mates(track)): 0 for track in self.rows}
        for mates, chances in ((mates, np.sum([self.rows[mate] for mate in mates], axis=0)) for mates in groups):
            likely = [at for at, chance in enumerate(chances.tolist()[:FOREIGN]) if chance > 0.5]
            for at in sorted(likely, key=lambda at: self.names[at] not in shown.values()):
                name, free = str(self.names[at]), [mate for mate in mates if mate not in labels]
                if free and name not in (other for other, _ in labels.values()):
                    labels[max(free, key=lambda t: (shown.get(t) == name, self.rows[t][at]))] = name, float(chances[at])
        return {t: (STRANGER, float(row[FOREIGN])) for t, row in self.rows.items() if row[FOREIGN] > 0.5} | labels

    def _mates(self, track: int) -> list[int]:
        """The tracks that the sensors do not tell from this one, and itself."""
        room = self.stays[track].room
        return [track] if room in self._analog else [other for other, stay in self.stays.items() if stay.room == room]

    def _restlessness(self, tracks: Sequence[int]) -> np.ndarray:
        return np.array([1 + PASSING * math.exp((self.stays[track].since - self.time) / PASSING_S) for track in tracks])

    def _leave(self, track: int) -> tuple[int, np.ndarray]:
        """On/off sensors do not tell who of a room leaves it. Those who stay are mixed with who may have left."""
        if len(mates := self._mates(track)) > 1:
            shares = (shares := self._restlessness(mates)) / shares.sum()
            likeliest = track if shares[mates.index(track)] == shares.max() else mates[shares.argmax()]
            own, leaver = self.rows[likeliest], shares @ [self.rows[mate] for mate in mates]
            for mate, share in zip(mates, shares, strict=True):
                self.rows[mate] = self.rows[mate] + share * (own - self.rows[mate])
            self.stays[likeliest], self.rows[likeliest], self.rows[track] = self.stays[track], self.rows[track], leaver
        return self.stays.pop(track).room, self.rows.pop(track)

    def _enter(self, track: int, room: int, weight: float, row: np.ndarray, before: int) -> None:
        """It is who it was, by this weight; or someone who had no track, and then the other has stayed behind."""
        weights = np.full((len(self.unseen), 1), FAR)
        weights[self._next_to[room]], weights[room] = NEAR, HERE
        weights[LEAVING:, 0] = (HERE, ARRIVING) if room in self._exits else (NEAR, ARRIVING_UNSEEN)
        self.unseen[AWAY, FOREIGN:] = 0, self._guests
        drawn = weights * self.unseen
        drawn[AWAY] *= PHONE_ODDS ** (self.phones / 2)
        drawn /= (total := weight + drawn.sum())
        self.stays[track], self.rows[track] = Stay(room, self.time), weight / total * row + drawn.sum(axis=0)
        self.unseen = np.maximum(self.unseen - drawn, self.unseen * (1 - drawn.sum(axis=0)) * (drawn > self.unseen))
        self.unseen[before] += (1 - weight / total) * row

    def _rest(self, track: int) -> None:
        """People have their own rooms. Where someone rests says who they are, and teaches more of that."""
        room = self.stays[track].room
        usual = (self.rests[room].sum() + 1) / (self.rests.sum() + len(self.rests))
        row = self.rows[track] * (self.rests[room] + USUAL_RESTS * usual) / (self.rests.sum(axis=0) + USUAL_RESTS)
        self.stays[track], self.rows[track] = self.stays[track]._replace(rested=True), row / row.sum()
        self.rests = self.rests * (1 - self.rows[track] / MOST_RESTS)
        self.rests[room] += self.rows[track]
        self._balance([track])

    def _read_phones(self, phones: np.ndarray) -> None:
        if phones.any():
            self._phones_read = self.time
            self.unseen[AWAY] = (self.unseen[AWAY] + MISTAKEN * (phones < 0)) * PHONE_ODDS**-phones
            self._balance()

    def _balance(self, fixed: Collection[int] = ()) -> None:
        """Scale columns and the other tracks' rows in turn, so that everyone is in one place."""
        free = [track for track in self.rows if track not in fixed]
        rows = np.array([self.rows[track] for track in free]).reshape(-1, len(self.names)) + 1e-5
        self.unseen[AWAY] += 1e-5
        left = np.maximum(1 - sum(self.rows[track] for track in fixed) + np.zeros(len(self.names)), 1e-9)
        unseen, scale, shares = self.unseen.sum(axis=0), np.ones(len(self.names)), np.ones(len(free))
        for _ in range(8 if free else 1):
            scale[:FOREIGN] = (left / (shares @ rows + unseen))[:FOREIGN]
            shares = 1 / (rows @ scale)
        self.unseen = self.unseen * scale
        self.rows.update(zip(free, rows * scale * shares[:, None], strict=True))
