"""Which movements set off a motion sensor, and how long it then stays on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from pirtrack.simulation.households import spans
from pirtrack.simulation.households.chance import Chance
from pirtrack.simulation.households.layout import OUT, Layout
from pirtrack.simulation.households.movement import Movements
from pirtrack.simulation.households.routines import Manner
from pirtrack.site import Sensor

_HOLDS_S = (1.1, 2.5, 5, 10, 20, 30, 60, 90, 120, 180, 300, 600)
_HOLD_WEIGHTS = (9, 6, 4, 5, 3, 10, 12, 8, 4, 4, 3, 0.5)


class Make(NamedTuple):
    """What the motion sensors of one home tend to share."""

    hold_s: float
    mixed: float
    """The share of sensors with another hold."""
    keenness: float
    """The chance of noticing a small movement in plain view."""
    flaws: float
    """Scales every way of going wrong: near 0 the sensors are all but perfect."""
    blind_seats: float
    """The share of seats at which only walking is noticed."""
    repeats_s: float = 0.0
    """If given, lasting motion is reported briefly on this beat."""

    @classmethod
    def random(cls, chance: Chance, workplace: bool) -> Make:
        (hold,) = chance.choices(_HOLDS_S, _HOLD_WEIGHTS)
        hold = chance.choice(_HOLDS_S[-5:]) if workplace and chance.happens(0.4) else hold  # as for switching lights
        flaws = chance.scale(0.02, 0.3) if chance.happens(0.45) else chance.uniform(0.3, 1.4)
        blind = chance.choice((0.0, 0.0, 0.1, 0.3, 0.6))
        return cls(hold, chance.choice((0, 0, 0.3, 1, 1)), chance.scale(0.15, 1), flaws, blind)


class Sight(NamedTuple):
    """A part of a room that a sensor sees. Without an `area`, all of it."""

    room: int
    area: shapely.Geometry | None
    share: float


class MotionSensor:
    def __init__(self, sensor: Sensor, layout: Layout, chance: Chance, make: Make) -> None:
        self._chance, self._layout, self._make = chance, layout, make
        self.hold_s = make.hold_s
        if chance.happens(make.mixed):
            alike = [hold for hold in _HOLDS_S if make.hold_s / 6.5 < hold < make.hold_s * 6.5]
            self.hold_s = chance.choice(alike)
        self.hold_s = self.hold_s if sensor.hold is None else max(sensor.hold, 0.5)
        keenness = min(chance.about(make.keenness, 0.4), 1)
        self._noticing = np.array([chance.uniform(0.5, 0.95), keenness**0.5 * 0.9, keenness, keenness])
        self._missing = min(chance.about(0.06, 0.8) * make.flaws, 0.5)
        if chance.happens(0.02 * make.flaws + 0.05 * (layout.uses[layout.index[sensor.room]] == "pass")):
            self._missing = chance.uniform(0.5, 0.97)
        self._pet_immunity = chance.choice((1.0, 1.0, chance.random()))
        self._seats = chance.arrays.uniform(0.25, 1, layout.seat_count)
        self._seats *= np.where(chance.arrays.random(layout.seat_count) < make.blind_seats, chance.scale(1e-3, 0.06), 1)
        self.sights = list(self._sights(sensor))
        self._triggers = [np.empty(0)]

    def _sights(self, sensor: Sensor) -> Iterator[Sight]:
        chance, layout, flaws = self._chance, self._layout, self._make.flaws
        room = layout.index[sensor.room]
        doors = {other: xy for other, xy in layout.doorways[room].items() if other != OUT}
        company = sum(other.room == sensor.room and other.kind == "binary" for other in layout.site.sensors) > 1
        if sensor.view and layout.site.rooms[room].outline:
            yield Sight(room, sensor.view.buffer(chance.uniform(0, 0.35)), 1.0)
            doors = {other: xy for other, xy in doors.items() if sensor.view.distance(shapely.Point(xy)) < 0.2}
        elif doors and chance.happens(0.3 if company else 0.03):  # it is in a doorway
            other, radius = chance.choice(list(doors)), chance.uniform(0.9, 2.2)
            yield Sight(room, shapely.Point(doors[other]).buffer(radius, 4), 1.0)
            yield Sight(other, shapely.Point(layout.doorways[other][room]).buffer(radius * 0.8, 4), 1.0)
            return
        elif chance.happens(0.6 if company else 0.12):
            centre = chance.choice(layout.seats[room]).xy
            yield Sight(room, shapely.Point(centre).buffer(chance.uniform(1.2, 3), 4), 1.0)
        else:
            yield Sight(room, None, 1.0)
        for other in doors:
            if chance.happens(0.3):
                doorway = shapely.Point(layout.doorways[other][room])
                yield Sight(other, doorway.buffer(chance.scale(0.4, 2.2), 4), chance.uniform(0.3, 1))
            if sensor.view is None and chance.happens(0.2 * flaws):
                yield Sight(other, None, chance.scale(0.01, 0.35))
        if chance.happens(0.03 * flaws + 0.015):  # a mirror, or a pane of glass
            yield Sight(chance.randrange(len(layout.uses)), None, chance.uniform(0.1, 0.8))

    def watch(self, sight: Sight, legs: np.ndarray, movements: Movements, warmth: float) -> np.ndarray:
        """Returns the times of the movements that it notices."""
        rng = self._chance.arrays
        manners, still = legs["manner"], legs["manner"] > Manner.BUSY
        odds = self._noticing[manners] * sight.share * np.where(still, self._seats[legs["seat"]], 1)
        odds *= still | (rng.random(len(legs)) > self._missing * np.where(legs["end"] - legs["start"] < 20, 1, 0.2))
        odds *= 1 if warmth == 1 else warmth * self._pet_immunity
        seen = np.flatnonzero(rng.random(len(movements.times)) < odds[movements.legs])
        if sight.area is not None:
            seen = seen[shapely.contains_xy(sight.area, movements.x[seen], movements.y[seen])]
        self._triggers.append(movements.times[seen])
        return self._triggers[-1]

    def spans(self, false_triggers: np.ndarray) -> np.ndarray:
        chance = self._chance
        times = np.sort(np.concatenate([*self._triggers, false_triggers]))
        times += chance.scale(0.05, 1.2)
        if beat := self._make.repeats_s:
            lasts = np.diff(times, prepend=-np.inf) < 2 * beat
            times = np.unique(np.where(lasts, np.ceil(times / beat) * beat, times))
            return spans.merged(times, times + min(self.hold_s, beat * chance.uniform(0.05, 0.3)))
        kind = chance.random()
        if kind < 0.12:  # it cannot be triggered again while it is on, nor just after
            times = spans.spaced(times, self.hold_s + chance.uniform(0.3, 4))
        elif kind < 0.16:  # it reports triggers only, and sleeps in between
            times = spans.spaced(times, self.hold_s + 1.5)
            return spans.merged(times, times + 1)
        elif kind < 0.3 and self.hold_s >= 20:  # it looks again only towards the end of its hold
            times = spans.spaced(times, self.hold_s * chance.uniform(0.3, 0.9))
        jitter = chance.choice((0.002, 0.01, 0.05)) * chance.arrays.normal(size=len(times))
        return spans.merged(times, times + self.hold_s * (1 + jitter))
