"""From an agenda to the legs of a journey, and from those to the single movements that a sensor may notice."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from pirtrack.simulation.households.chance import Chance
from pirtrack.simulation.households.layout import OUT, XY, Layout
from pirtrack.simulation.households.routines import Agenda, Manner

LEG = np.dtype(
    [("start", "f8"), ("end", "f8"), ("room", "i4"), ("seat", "i4"), ("manner", "i1")]
    + [(name, "f4") for name in ("x", "y", "to_x", "to_y")]
)
"""A walk across one room, or a stay in it."""
STRIDE_S = 0.5


class Passage(NamedTuple):
    time: float
    rooms: frozenset[int]


class Movements(NamedTuple):
    """Arrays of one length."""

    times: np.ndarray
    x: np.ndarray
    y: np.ndarray
    legs: np.ndarray


class Journey:
    """Everything that one person, animal or robot does. `warmth` is 1 for a person, and less for what is seen less."""

    def __init__(
        self, layout: Layout, chance: Chance, agenda: Agenda, end: float, warmth: float = 1.0, stillness: float = 1.0
    ) -> None:
        self._layout, self._chance, self.warmth = layout, chance, warmth
        self._speed, self._at_the_door_s = chance.uniform(0.55, 1.3), chance.scale(3, 50)
        self._dawdling = chance.scale(0.01, 0.15)
        self._gaps_s = np.array([0, chance.scale(2, 14), chance.scale(20, 260), chance.scale(300, 7000)])
        """By manner: the mean time between two bursts of movement."""
        self._gaps_s[Manner.SITTING :] *= stillness, stillness**0.25
        self.passages: list[Passage] = []
        self._legs: list[tuple[float, ...]] = []
        self._time, self._room, self._xy = 0.0, agenda[0].seat.room, agenda[0].seat.xy
        for (_, seat, manner), until in zip(agenda, [*(each.start for each in agenda[1:]), end], strict=True):
            if until > self._time:
                self._go_to(seat.room, seat.xy)
                settles = manner > Manner.BUSY and self._time > 0
                self._stay(chance.about(4, 1.0) if settles else 0, Manner.BUSY, seat.number)
                self._stay(until - self._time, manner, seat.number)
        self.legs = np.array(self._legs, LEG)

    def _go_to(self, goal: int, xy: XY) -> None:
        chance, doorways = self._chance, self._layout.doorways
        for room in self._layout.route(self._room, goal):
            door, came_in = doorways[self._room][room], self._room == OUT
            if room == OUT:
                self._pause_on_the_way_to(door, chance.about(self._at_the_door_s, 0.9))
            elif chance.happens(self._dawdling):
                self._pause_on_the_way_to(door, chance.about(10, 1.0))
            self._walk(door)
            self.passages.append(Passage(self._time, frozenset((self._room, room))))
            self._room, self._xy = room, doorways[room][self._room]
            if came_in:
                self._pause_on_the_way_to(self._layout.seats[room][0].xy, chance.about(self._at_the_door_s, 0.9))
        self._walk(xy)

    def _pause_on_the_way_to(self, xy: XY, seconds: float) -> None:
        self._walk(((self._xy[0] + xy[0]) / 2, (self._xy[1] + xy[1]) / 2))
        self._stay(seconds, Manner.BUSY, 0)

    def _walk(self, xy: XY) -> None:
        if xy != self._xy:
            self._add(0.7 + math.dist(self._xy, xy) / self._speed, Manner.WALKING, 0, xy)

    def _stay(self, seconds: float, manner: Manner, seat: int) -> None:
        if seconds > 0:
            self._add(seconds, manner, seat, self._xy)

    def _add(self, seconds: float, manner: Manner, seat: int, to: XY) -> None:
        if self._room != OUT:
            self._legs.append((self._time, self._time + seconds, self._room, seat, manner, *self._xy, *to))
        self._time, self._xy = self._time + seconds, to

    def movements(self, legs: np.ndarray) -> Movements:
        """In some of its legs: every stride of a walk, and otherwise bursts at random times."""
        rng = self._chance.arrays
        seconds, walks = legs["end"] - legs["start"], legs["manner"] == Manner.WALKING
        gaps = np.where(walks, 1, self._gaps_s[legs["manner"]]) * rng.lognormal(0, 0.6, len(legs))
        burst_leg = np.repeat(np.arange(len(legs)), np.where(walks, 1, rng.poisson(seconds / gaps)))
        walks, length = walks[burst_leg], seconds[burst_leg]
        offsets = np.where(walks, 0, rng.random(len(burst_leg)) * length)
        strides = np.where(walks, np.ceil(length / STRIDE_S), rng.geometric(0.4, len(burst_leg))).astype(int)
        burst = np.repeat(np.arange(len(burst_leg)), strides)
        nth = np.arange(len(burst)) - (np.cumsum(strides) - strides)[burst]
        elapsed = offsets[burst] + nth * np.where(walks, STRIDE_S, rng.lognormal(0.4, 0.9, len(walks)))[burst]
        within = elapsed < length[burst]
        burst, elapsed = burst[within], elapsed[within]
        own, share = legs[burst_leg[burst]], elapsed / length[burst]
        reach = np.where(own["manner"] == Manner.BUSY, 0.5, 0.1) * rng.normal(size=(2, len(burst_leg)))[:, burst]
        x, y = (own[axis] + share * (own[f"to_{axis}"] - own[axis]) + reach[k] for k, axis in enumerate("xy"))
        return Movements(own["start"] + elapsed, x, y, burst_leg[burst])
