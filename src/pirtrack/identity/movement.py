"""One person's moves through the rooms, as a Markov chain in continuous time, and what sensors notice of them."""

from __future__ import annotations

from collections.abc import Collection
from enum import Enum, auto

import numpy as np
from scipy.linalg import expm

from pirtrack.site import OUTSIDE, Site


class Mode(Enum):
    RISING = auto()
    BUSY = auto()
    QUIET = auto()
    ASLEEP = auto()
    FOLLOWED = auto()
    """By a track of an analog room."""


Watch = str | tuple[str, str]
"""What sensors watch: a room, or as (room, OUTSIDE) its way out."""

MOST_ROOMS = 40
"""Names are followed through this many rooms, the nearest to the recognising sensors. The rest count as outside."""
CROSSING_S = 4.0
STOP, STOP_IN_DEAD_END, STOP_RISING = 0.3, 0.9, 0.05
TURN_BACK, WAY_OUT, STRAY = 0.1, 0.3, 0.002  # against going on through another door
# Rates a second.
NOTICED_WALKING = 2.0
NOTICED = {Mode.RISING: 0.4, Mode.BUSY: 0.06, Mode.QUIET: 0.015, Mode.ASLEEP: 4e-5, Mode.FOLLOWED: 0.0}
CHANGES = {
    Mode.BUSY: {Mode.RISING: 0.002, Mode.QUIET: 0.004},
    Mode.QUIET: {Mode.RISING: 0.001, Mode.BUSY: 0.003, Mode.ASLEEP: 2e-4},
    Mode.ASLEEP: {Mode.RISING: 1e-5, Mode.QUIET: 3e-5},
    Mode.FOLLOWED: {Mode.RISING: 5e-5},  # a track may outlast its person's stay
}
VANISH = 1e-6
_LONGEST_S = 1e7


class Movement:
    """A state is (room, mode) or, for a walker, (room, the room before). One more, the last, is "gone"."""

    def __init__(self, site: Site, centres: Collection[str]) -> None:
        self.rooms = _nearest(site, centres)
        unlisted = [] if site.doors_of(OUTSIDE) else [OUTSIDE]  # then any room may have the way out
        self._next_to = {
            room: sorted({other if other in self.rooms else OUTSIDE for other in [*neighbours(site, room), *unlisted]})
            for room in self.rooms
        }
        states = [(room, how) for room in self.rooms for how in (*self._next_to[room], *Mode)]
        self._index = {state: index for index, state in enumerate(states)}
        self.size = len(states) + 1
        self.gone = np.eye(self.size)[-1]
        self.in_room = np.array([[room == own for own in self.rooms] for room, _ in [*states, (OUTSIDE, "")]], float)
        self.noticed: dict[Watch, np.ndarray] = {room: np.zeros(self.size) for room in self.rooms}
        """For each state, the rate at which it sets off a sensor."""
        self._rates = np.zeros((self.size, self.size))
        for (room, how), index in self._index.items():
            self.noticed[room][index] = NOTICED[how] if isinstance(how, Mode) else NOTICED_WALKING
            self._rates[index, -1] = VANISH
            if isinstance(how, Mode) and how in CHANGES:
                for mode, rate in CHANGES[how].items():
                    self._rates[index, self._index[room, mode]] = rate
            else:
                self._walk_on(room, how)
        self._watched: set[Watch] = {s.room for s in site.sensors if s.sees_motion}
        self._watched |= {(s.room, OUTSIDE) for s in site.sensors if s.leads_to == OUTSIDE}

    def _walk_on(self, room: str, before: str | Mode) -> None:
        index = self._index[room, before]
        ways = {
            to: (TURN_BACK if to == before else 1) * (WAY_OUT if to == OUTSIDE else 1) for to in self._next_to[room]
        }
        stop = STOP_RISING if before is Mode.RISING and ways else STOP if len(ways) > 1 else STOP_IN_DEAD_END
        self._rates[index, self._index[room, Mode.BUSY]] = stop / CROSSING_S
        for to, weight in ways.items():
            rate = (1 - stop) / CROSSING_S * weight / sum(ways.values())
            if to == OUTSIDE:
                self.noticed.setdefault((room, OUTSIDE), np.zeros(self.size))[index] = rate
            else:
                self._rates[index, self._index[to, room]] = rate
        for to in self.rooms:  # through a door that the site does not list
            self._rates[index, self._index[to, Mode.RISING]] += STRAY / CROSSING_S / len(self.rooms)

    def among(self, room: str, *hows: str | Mode) -> np.ndarray:
        """Equal chances for these states of a room. An unknown room before stands for rising."""
        chances = np.zeros(self.size)
        for how in hows:
            chances[self._index.get((room, how), self._index[room, Mode.RISING])] += 1 / len(hows)
        return chances

    def walking(self, room: str) -> np.ndarray:
        return np.sign(self.among(room, Mode.RISING, *self._next_to[room]))

    def just_left(self, room: str) -> np.ndarray:
        return np.array([*(how == room for _, how in self._index), False], float)

    def is_open(self, room: str) -> bool:
        """Whether people can come in from outside with no door contact to tell."""
        return (room, OUTSIDE) in self.noticed.keys() - self._watched

    def unnoticed(self, seconds: float, deaf: Collection[Watch]) -> np.ndarray:
        """[from, to]: the chance of getting there in this time and setting off no sensor, but for the `deaf` ones."""
        rates, heard = self._rates.copy(), np.zeros(self.size)
        for watch, noticed in self.noticed.items():
            if watch in self._watched and watch not in deaf:
                heard += noticed
            elif isinstance(watch, tuple):
                rates[:, -1] += noticed
        return np.maximum(expm((rates - np.diag(rates.sum(axis=1) + heard)) * min(seconds, _LONGEST_S)), 0)


def neighbours(site: Site, room: str) -> list[str]:
    return [door.joins[door.joins[0] == room] for door in site.doors_of(room)]


def _nearest(site: Site, centres: Collection[str]) -> list[str]:
    rooms = list(centres)
    for room in rooms:
        if len(rooms) < MOST_ROOMS:
            rooms += [other for other in dict.fromkeys(neighbours(site, room)) if other not in (*rooms, OUTSIDE)]
    return list(dict.fromkeys([*rooms, *site.room_named]))[: max(MOST_ROOMS, len(centres))]
