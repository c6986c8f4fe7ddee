"""How simulated people spend their time."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from pirtrack.simulation.floor import Spot
from pirtrack.simulation.walker import Habit, Walker
from pirtrack.site import OUTSIDE

AWAY = Spot(OUTSIDE, 0.0, 0.0)


def _stroll(walker: Walker, room: str, pause_chance: float, longest_pause_s: float) -> None:
    """One leg to a spot in this room, and perhaps a pause: a long one if it is in a place to rest."""
    floor, rng = walker.floor, walker.rng
    seats = [zone.shape for zone in floor.site.zones if zone.use == "rest"]
    seats = [seat for seat in seats if floor.shapes[room].contains(seat.centroid)]
    seat = seats[rng.integers(len(seats))] if seats and rng.random() < pause_chance / 2 else None
    spots = (floor.random_spot(room, rng, seat) for _ in range(4))
    goal = next((spot for spot in spots if math.dist(spot[1:], walker.spot[1:]) >= walker.shortest_leg), None)
    if not walker.go_to(goal or floor.random_spot(room, rng, seat)):
        walker.wait(1)
    elif seat:
        walker.halt(longest_pause_s * rng.uniform(0.5, 2))
    elif rng.random() < pause_chance:
        walker.halt(longest_pause_s * rng.random())


def _next_room(walker: Walker) -> str:
    rooms = list(walker.floor.shapes)
    if walker.spot.room != OUTSIDE and walker.rng.random() < 0.7:
        return walker.spot.room
    sizes = np.array([shape.area for shape in walker.floor.shapes.values()])
    return rooms[walker.rng.choice(len(rooms), p=sizes / sizes.sum())] if len(rooms) > 1 else rooms[0]


def wandering(pause_chance: float = 0.0, longest_pause_s: float = 0.0) -> Habit:
    """Walk from spot to spot, for ever, without leaving the site."""

    def plan(walker: Walker) -> Iterator[None]:
        while True:
            _stroll(walker, _next_room(walker), pause_chance, longest_pause_s)
            yield

    return plan


def visiting(stay_s: float = 90, away_s: float = 60, pause_chance: float = 0.4, longest_pause_s: float = 25) -> Habit:
    """Come in, wander and pause, leave, stay away, and come again. The stays and absences vary about these means."""

    def plan(walker: Walker) -> Iterator[None]:
        while True:
            if walker.spot.room == OUTSIDE:
                walker.wait(away_s * walker.rng.uniform(0.05, 1.95))
            leaving = walker.time + stay_s * walker.rng.uniform(0.05, 1.95)
            while walker.time < leaving:
                _stroll(walker, _next_room(walker), pause_chance, longest_pause_s)
                yield
            walker.go_to(AWAY)

    return plan


def settling(
    sit_s: float = 300, away_s: float = 500, fidget_s: float = 70, passing: float = 0.4, legs: float = 2
) -> Habit:
    """An evening: come in, and pass through or sit down; get up, and sit again or leave.

    The times, and the legs of a walk between door and seat, vary about these means. `passing` is a share of visits.
    """

    def plan(walker: Walker) -> Iterator[None]:
        rng = walker.rng

        def walk(least: int) -> None:
            room = _next_room(walker)
            for _ in range(least + rng.poisson(legs * rng.random() * 2)):
                _stroll(walker, room, 0.05, 6)

        while True:
            if walker.spot.room == OUTSIDE:
                walker.wait(away_s * rng.exponential())
                walk(1)
                sits = rng.random() > passing
            else:
                sits = True
            while sits:
                walker.sit(5 + sit_s * rng.gamma(1.3) / 1.3, fidget_s * rng.lognormal(0, 0.4))
                seat, sits = walker.spot, rng.random() < 0.2
                walk(sits)
                if sits and rng.random() < 0.5:
                    walker.go_to(seat)
                yield
            walker.go_to(AWAY)
            yield

    return plan
