"""A site with its hardware and whoever moves in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
import shapely

from pirtrack.frames import Frame, Person
from pirtrack.readings import Event, Readings, Signal
from pirtrack.simulation.body import Body, Glow, random_body, random_cat, random_child
from pirtrack.simulation.device import Device
from pirtrack.simulation.dice import TYPICAL, Dice
from pirtrack.simulation.electronics import Comparator, digitise
from pirtrack.simulation.floor import Floor, Spot
from pirtrack.simulation.habits import AWAY, settling, visiting, wandering
from pirtrack.simulation.nuisances import Fixture, FixtureKind, PasserBy, random_fixture, random_passer_by
from pirtrack.simulation.sight import Doorway, Furniture
from pirtrack.simulation.walker import Habit, Motion, Walker
from pirtrack.site import Sensor, Site

TRUTH_RATE_HZ = 10
DOOR_OPEN_S = 2.0
"""A door with a contact is open for this long on each side of a passage."""


class Sensed(NamedTuple):
    times: np.ndarray
    shares: dict[str, np.ndarray]  # by sensor id: its amplifier's output, as a share of full scale
    motions: list[Motion]  # of each person


class World:
    """The same site, seed and calls give the same readings. `hardware` is a seed for the sensors alone."""

    def __init__(
        self,
        site: Site,
        seed: int = 0,
        *,
        rate: float = 50.0,
        start: float = 0.0,
        hardware: int | None = None,
        variety: float = TYPICAL,
    ) -> None:
        self.site, self.rate, self.start = site, rate, start
        self.dice = Dice(np.random.default_rng([seed, 0]), variety)
        self.floor = Floor(site, clearance=self.dice.between(0.15, 0.75))
        self.people: list[Walker] = []
        self.pets: list[Walker] = []
        self.fixtures: list[Fixture | PasserBy] = []
        self.furniture: list[Furniture] = []
        fitter = Dice(np.random.default_rng([seed if hardware is None else hardware, 1]), variety)
        self._build = fitter.between(0.55, 1.2)
        make, tester = int(fitter.rng.integers(2**32)), random_body(fitter, self._build)
        self.devices: dict[str, Device] = {}
        self.comparators: dict[str, Comparator] = {}
        for sensor, rng in zip(site.sensors, fitter.rng.spawn(len(site.sensors)), strict=True):
            if sensor.sees_motion:
                room = self.floor.shapes[sensor.room]
                self.devices[sensor.id] = Device(sensor, room, rate, make, Dice(rng, variety), tester)
                self.devices[sensor.id].shadow = site.shadow(sensor)
            if sensor.kind == "binary":
                self.comparators[sensor.id] = Comparator(Dice(np.random.default_rng(make), variety))
        self._open: dict[str, bool] = defaultdict(bool)
        self._ticks = 0

    @property
    def elapsed(self) -> float:
        """Seconds since `start`: the clock of walkers' plans."""
        return self._ticks / self.rate

    def random_spot(self) -> Spot:
        return self.floor.random_spot(self.site.rooms[self.dice.rng.integers(len(self.site.rooms))].name, self.dice.rng)

    def add_person(
        self, habit: Habit | None = None, start: Spot | None = None, body: Body | None = None, name: str | None = None
    ) -> Walker:
        """Someone at `start`, or anywhere inside. Without a habit they stand until told where to go.

        With a habit they get a gait of their own. Without, they keep to straight legs, so that a plan is exact.
        """
        walker = self._walker(body or random_body(self.dice, self._build), start, habit, name)
        if habit:
            walker.momentum = max(walker.rng.uniform(-0.1, 0.6), 0)
            walker.turning_s = walker.rng.uniform(0, 0.3) if walker.rng.random() < 0.65 else None
        self.people.append(walker)
        return walker

    def child(self) -> Body:
        return random_child(self.dice, self._build)

    def populate(self, people: int, visits: bool = False, evening: bool = False, children: int = 0) -> World:
        """Add people who walk without a pause or who come and go: with `visits` they stand, and in an `evening` sit.

        So many of them are `children`.
        """
        habit = settling() if evening else visiting() if visits else wandering()
        for number in range(people):
            self.add_person(habit, AWAY if visits or evening else None, self.child() if number < children else None)
        return self

    def add_nuisance(self, kind: FixtureKind | Literal["cat", "passer-by"], spot: Spot | None = None) -> None:
        if kind == "cat":
            self.pets.append(self._walker(random_cat(self.dice), spot, wandering(0.6, 40), None))
        elif kind == "passer-by":
            room = (spot or self.random_spot()).room
            if doors := self.floor.doors[room]:
                door = doors[self.dice.rng.integers(len(doors))]
                doorway = Doorway.of(self.floor.shapes[room], self.floor.doorway(door), door.width)
                self.fixtures.append(random_passer_by(room, doorway, self.dice))
        else:
            self.fixtures.append(random_fixture(kind, spot or self.random_spot(), self.dice))

    def add_furniture(self, piece: Furniture) -> bool:
        """It hides what is behind it, and people go round it. False if it would stand in their way out."""
        if not self.floor.obstruct(piece.room, piece.footprint):
            return False
        self.furniture.append(piece)
        for sensor in self.site.sensors:
            if sensor.room == piece.room and sensor.id in self.devices:
                self.devices[sensor.id].furniture.append(piece)
        return True

    def furnish(self, pieces: int) -> World:
        """Add up to so many tables, sofas and cupboards, before the people. None stands right before a wall sensor."""
        rng, wanted = self.dice.rng, len(self.furniture) + pieces
        for _ in range(10 * pieces):
            if len(self.furniture) == wanted:
                break
            (room, *middle), reach = self.random_spot(), rng.permutation(rng.uniform([0.2, 0.3], [0.45, 0.9]))
            footprint = shapely.box(*(middle - reach), *(middle + reach))
            height = rng.uniform(0.45, 1.1) if rng.random() < 0.85 else rng.uniform(1.1, 1.9)
            eyes = [s.position for s in self.site.sensors if s.room == room and s.position and s.heading is not None]
            if not footprint.dwithin(shapely.MultiPoint(eyes), 0.8):
                self.add_furniture(Furniture(room, footprint, height))
        return self

    def _walker(self, body: Body, start: Spot | None, habit: Habit | None, name: str | None) -> Walker:
        start, (rng,) = start or self.random_spot(), self.dice.rng.spawn(1)
        return Walker(self.floor, body, start, rng, time=self.elapsed, habit=habit, name=name)

    def sense(self, seconds: float) -> Sensed:
        """Let time pass, and give the raw arrays."""
        times = (self._ticks + np.arange(max(round(seconds * self.rate), 1))) / self.rate
        self._ticks += len(times)
        motions = [walker.move(times, self.rate) for walker in [*self.people, *self.pets]]
        glows: dict[str, list[Glow]] = defaultdict(list)
        for motion in motions:
            for room, glow in motion.glows.items():
                glows[room].append(glow)
        for fixture in self.fixtures:
            glows[fixture.spot.room].append(fixture.glow(times))
        sensors = [sensor for sensor in self.site.sensors if sensor.id in self.devices]
        shares = {sensor.id: self.devices[sensor.id].read(glows[sensor.room], len(times)) for sensor in sensors}
        return Sensed(times, shares, motions[: len(self.people)])

    def advance(self, seconds: float) -> tuple[Readings, list[Frame]]:
        """Let time pass, and give what the sensors reported and where people truly were."""
        first_tick, sensed = self._ticks, self.sense(seconds)
        times = np.round(self.start + sensed.times, 4)
        signals, events = {}, []
        for sensor in self.site.sensors:
            if sensor.kind == "analog":
                signals[sensor.id] = Signal(times, digitise(sensed.shares[sensor.id], sensor.full_scale))
                continue
            if sensor.kind == "binary":
                swing = sensed.shares[sensor.id] - self.devices[sensor.id].amplifier.rest
                changes = self.comparators[sensor.id](times, swing)
            else:
                changes = [(float(times[tick]), is_open) for tick, is_open in self._swings(sensor, sensed.times)]
            first_report = [] if first_tick or (changes and changes[0][0] == times[0]) else [(float(times[0]), False)]
            events += [Event(time, sensor.id, on) for time, on in first_report + changes]
        every = max(round(self.rate / TRUTH_RATE_HZ), 1)
        ticks = range(-first_tick % every, len(times), every)
        truth = [Frame(float(times[tick]), tuple(self._present(sensed.motions, tick))) for tick in ticks]
        return Readings(signals, sorted(events, key=lambda event: event.time), float(times[-1])), truth

    def run(self, seconds: float, stretch_s: float = 60.0) -> Iterator[tuple[Readings, list[Frame]]]:
        """`advance` in stretches, so that a long run needs no more memory than a short one."""
        end = self.elapsed + seconds
        while (left := end - self.elapsed) > 0.5 / self.rate:
            yield self.advance(min(left, stretch_s))

    def _swings(self, contact: Sensor, times: np.ndarray) -> list[tuple[int, bool]]:
        is_open = np.zeros(len(times), bool)
        for walker in self.people:
            for time, door in walker.passages:
                if {*door.joins} == {contact.room, contact.leads_to}:
                    is_open |= np.abs(times - time) < DOOR_OPEN_S
        changed = np.flatnonzero(np.diff(is_open, prepend=self._open[contact.id]))
        self._open[contact.id] = bool(is_open[-1])
        return [(int(tick), bool(is_open[tick])) for tick in changed]

    def _present(self, motions: list[Motion], tick: int) -> Iterator[Person]:
        for track, (walker, motion) in enumerate(zip(self.people, motions, strict=True), 1):
            for room, inside in motion.rooms.items():
                if inside[tick]:
                    measured = self.site.room_named[room].outline or room in self.site.analog_rooms
                    x, y = motion.poses.xy[tick].tolist() if measured else (None, None)
                    yield Person(track, x, y, room, name=walker.name)
