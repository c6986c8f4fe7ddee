"""Someone who walks, waits and goes through doors."""

from __future__ import annotations

import cmath
import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from pirtrack.simulation.body import Body, Glow, Poses
from pirtrack.simulation.floor import Floor, Spot
from pirtrack.simulation.sitting import Sitting
from pirtrack.site import OUTSIDE, Door

_PLANNED_AHEAD_S = 1.0
_RUN_UP_M = 0.8  # outside a door
_COASTING = ((0.5, 0.4), (0.2, 0.6), (0.06, 0.6))  # shares of the walking speed, and for how many seconds


class _Knot(NamedTuple):
    time: float
    x: float
    y: float
    heading: float
    walked: float


class Motion(NamedTuple):
    """A stretch of one walker's life."""

    poses: Poses
    rooms: dict[str, np.ndarray]  # for each room visited: (time,) whether the walker is in it
    glows: dict[str, Glow]  # what that room's sensors can see


Habit = Callable[["Walker"], Iterator[None]]
"""A generator that plans some more of a walker's life, with go_to and wait, each time that it is resumed."""


class Walker:
    """Follows straight legs, rounded in time so that starts, stops and turns are gradual."""

    def __init__(
        self,
        floor: Floor,
        body: Body,
        start: Spot,
        rng: np.random.Generator,
        *,
        time: float = 0.0,
        habit: Habit | None = None,
        name: str | None = None,
    ) -> None:
        self.floor, self.body, self.rng, self.name = floor, body, rng, name
        self.speed = rng.uniform(0.6, 1.3)
        self.bendiness = 0.15 * rng.integers(2)
        self.momentum = 0.0
        """Up to about 0.6. With any, they sweep round corners, coast to a halt, and do not slow down in doorways."""
        self.turning_s: float | None = None
        """If given, they turn to face each new direction this quickly, before they set off in it."""
        self.shortest_leg = 0.0
        """Nearer spots are seldom worth walking to."""
        self.passages: list[tuple[float, Door]] = []
        """When each door is passed."""
        self._sittings: list[Sitting] = []
        self._rounding_s = rng.uniform(0.25, 0.8)
        self._doorway_sharpness = rng.choice([1.0, 3.0, 30.0])
        self._knots = [_Knot(time, start.x, start.y, rng.uniform(0, 2 * np.pi), 0.0)]
        self._rooms = [start.room]  # the room of the leg that ends at each knot
        self._now = time
        self._habit = habit(self) if habit else None

    @property
    def spot(self) -> Spot:
        """Where the plan so far ends."""
        return Spot(self._rooms[-1], self._knots[-1].x, self._knots[-1].y)

    @property
    def time(self) -> float:
        """When the plan so far ends."""
        return self._knots[-1].time

    def wait(self, seconds: float) -> None:
        self._knots.append(self._knots[-1]._replace(time=self.time + seconds))
        self._rooms.append(self._rooms[-1])

    def halt(self, seconds: float) -> None:
        """End a walk, and wait."""
        for share, lasting_s in _COASTING if self.momentum else ():
            x, y = self._ahead(self.speed * share * lasting_s)
            if shapely.contains_xy(self.floor.free[self.spot.room], x, y):
                self._step(x, y, self.speed * share, self.spot.room)
        self.wait(seconds)

    def sit(self, seconds: float, fidget_s: float = 60.0) -> None:
        """End a walk, sit down, fidget about this often, and get up."""
        self.halt(seconds)
        self._sittings.append(Sitting(self.time - seconds, seconds, fidget_s, self.rng))

    def _ahead(self, metres: float) -> tuple[float, float]:
        last = self._knots[-1]
        return last.x + metres * math.cos(last.heading), last.y + metres * math.sin(last.heading)

    def go_to(self, goal: Spot, speed: float | None = None) -> bool:
        """Plan the walk to `goal`; for a goal outside, through the nearest way out. False if there is no way."""
        doors = self.floor.doors_between(self.spot.room, goal.room, self.rng)
        if doors is None:
            return False
        speed = speed or self.speed * self.rng.uniform(0.8, 1.2)
        for door in doors:
            beyond = door.joins[door.joins[0] == self.spot.room]
            if self.spot.room == OUTSIDE:
                self._arrive(*self.floor.doorway(door), beyond, speed)
            else:
                self._cross_room(*self.floor.doorway(door), speed)
            self.passages.append((self.time, door))
            self._step(self.spot.x, self.spot.y, speed, beyond)
            if beyond == OUTSIDE and self.momentum:
                self._step(*self._ahead(_RUN_UP_M), speed, OUTSIDE)
        if goal.room != OUTSIDE:
            self._cross_room(goal.x, goal.y, speed)
        return True

    def steer(self, x: float, y: float) -> bool:
        """Drop what was planned and head for this point. False if it is in no room or cannot be reached."""
        room = self.floor.room_at(x, y)
        if room is None:
            return False
        soon = self._now + self._rounding_s
        if (kept := bisect_left(self._knots, (soon,))) < len(self._knots):
            self._knots[kept:] = [_Knot(*(np.interp(soon, *np.array(self._knots).T[[0, k]]) for k in range(5)))]
            del self._rooms[kept + 1 :]
            self.passages = [passage for passage in self.passages if passage[0] <= soon]
            self._sittings = []
        return self.go_to(Spot(room, x, y))

    def _arrive(self, x: float, y: float, room: str, speed: float) -> None:
        """Come to a door from out of sight, before the rounding starts to show it."""
        outward = complex(x, y) - complex(*self.floor.shapes[room].centroid.coords[0])
        start = complex(x, y) + cmath.rect(_RUN_UP_M * bool(self.momentum), cmath.phase(outward))
        self.wait(self._rounding_s)
        self._knots.append(self._knots[-1]._replace(time=self.time + 1, x=start.real, y=start.imag))
        self._rooms.append(OUTSIDE)
        self.wait(self._rounding_s)
        if self.momentum:
            self._step(x, y, speed, OUTSIDE)

    def _cross_room(self, x: float, y: float, speed: float) -> None:
        if self.momentum and (curve := self._sweep(x, y)) is not None:
            swell = np.sin(self.rng.uniform(0, 7) + np.linspace(0, self.rng.uniform(2, 6), len(curve)))
            for (x, y), share in zip(curve.tolist(), 1 + 0.3 * self.momentum * swell, strict=True):
                self._step(x, y, speed * share, self.spot.room)
            return
        for point in self.floor.across(self.spot, x, y, self.bendiness * self.rng.normal()):
            self._step(*point, speed, self.spot.room)

    def _sweep(self, x: float, y: float) -> np.ndarray | None:
        """A cubic Bezier curve that sets off between the present heading and the goal's, if there is room."""
        last = self._knots[-1]
        start, leg = complex(last.x, last.y), complex(x - last.x, y - last.y)
        turn = math.remainder(last.heading - cmath.phase(leg), 2 * math.pi)
        out, back = (leg * cmath.rect(1 / 3, self.momentum * angle) for angle in (turn, self.rng.normal(0, 1.4)))
        t = np.linspace(0, 1, 9)[1:]
        curve = start + 3 * t * (1 - t) * ((1 - t) * out + t * (leg - back)) + t**3 * leg
        inside = shapely.contains_xy(self.floor.free[self.spot.room], curve.real[:-1], curve.imag[:-1])
        return np.c_[curve.real, curve.imag] if inside.all() else None

    def _step(self, x: float, y: float, speed: float, room: str) -> None:
        last = self._knots[-1]
        length, heading = math.hypot(x - last.x, y - last.y), last.heading
        if length > 0:
            heading += math.remainder(math.atan2(y - last.y, x - last.x) - heading, 2 * math.pi)
        turned = last._replace(time=last.time + 1e-3, heading=heading)
        self._knots += [turned, _Knot(last.time + 2e-3 + length / speed, x, y, heading, last.walked + length)]
        self._rooms += [room, room]

    def move(self, times: np.ndarray, rate: float) -> Motion:
        """Live through these evenly spaced times, which follow those of the call before."""
        self._now = float(times[-1])
        while self.time < (needed := self._now + _PLANNED_AHEAD_S):
            if self._habit is None or next(self._habit, "ended"):
                self.wait(needed - self.time + 1e-3)
        past = max(bisect_left(self._knots, (times[0] - _PLANNED_AHEAD_S,)) - 1, 0)
        del self._knots[:past], self._rooms[:past]
        self.passages = [passage for passage in self.passages if passage[0] > times[0] - 60]

        pad = max(round(self._rounding_s * rate), 1)
        kernel = np.hanning(2 * pad + 3)[1:-1] / (pad + 1)
        padded = times[0] + np.arange(-pad, len(times) + pad) / rate
        knots = np.array(self._knots).T
        x, y, heading, walked = (np.interp(padded, knots[0], column) for column in knots[1:])
        x, y, heading, speed, walked = (
            np.convolve(column, kernel, "valid") for column in (x, y, heading, np.gradient(walked) * rate, walked)
        )
        if self.turning_s is not None:
            leads = self._rounding_s + np.linspace(-0.5, 0.5, 5)[:, None] * self.turning_s
            heading = np.interp(times + leads, knots[0], knots[3]).mean(axis=0)
        poses = Poses(times, np.c_[x, y], heading, walked, speed)

        legs = np.minimum(np.searchsorted(knots[0], padded), len(self._rooms) - 1)
        motion = Motion(poses, {}, {})
        rooms = [room for room in dict.fromkeys(self._rooms[legs[0] : legs[-1] + 1]) if room != OUTSIDE]
        glow = self._glow(poses) if rooms else None
        for room in rooms:
            inside = np.array([leg == room for leg in self._rooms])[legs]
            visible = np.clip(0.5 + self._doorway_sharpness * (np.convolve(inside, kernel, "valid") - 0.5), 0, 1)
            assert glow is not None
            motion.rooms[room] = inside[pad:-pad]
            motion.glows[room] = glow._replace(warmth=glow.warmth * visible[:, None])
        return motion

    def _glow(self, poses: Poses) -> Glow:
        self._sittings = [sitting for sitting in self._sittings if sitting.end > poses.times[0]]
        glow = self.body.glow(poses, math.prod(sitting.sway(poses.times) for sitting in self._sittings))
        for sitting in self._sittings:
            sitting.pose(glow, poses.times)
        return glow
