"""Leads one person from spot to spot through a room, so that straight walks cover its floor evenly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise, permutations
from typing import Any

import numpy as np
import shapely
from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.site import Point, Site

CELL_M = 0.25
BODY_REACH_M = 0.35
"""Floor this near to a walked line counts as covered."""
WALL_GAP_M = 0.4
SHOULDER_M = 0.25
"""A way keeps this far from walls, or it would graze the inner corner of an L."""
SPOT_SPACING_M = 1.0
MOST_SPOTS = 24
SHORTEST_LEG_M = 1.5
"""A shorter walk is all starting and stopping, which a straight line at an even pace describes badly."""
SLOWEST_M_S, FASTEST_M_S, TURN_S = 0.35, 3.0, 3.0

Tap = tuple[float, int]
"""The time at which a spot was reached."""


class Course:
    """The numbered spots of a room, and the floor that the line between each two covers."""

    def __init__(self, site: Site, room: str, spots: tuple[Point, ...]) -> None:
        floor, self.spots = site.floor(room), np.array(spots)
        free = shapely.difference(floor, _furniture(site))
        left, bottom, right, top = shapely.bounds(floor)
        cells = np.mgrid[left + CELL_M / 2 : right : CELL_M, bottom + CELL_M / 2 : top : CELL_M].reshape(2, -1).T
        self.cells = cells[shapely.contains_xy(free, *cells.T)]
        self._lines = shapely.linestrings(np.stack(np.broadcast_arrays(self.spots[:, None], self.spots), axis=2))
        self.lengths = shapely.length(self._lines)  # (from, to)
        clear = shapely.intersection(free, shapely.buffer(floor, -SHOULDER_M))
        self.walkable = shapely.covers(clear, self._lines) & (self.lengths > 0)

    @cached_property
    def covers(self) -> np.ndarray:
        """(from, to, cell)"""
        return shapely.dwithin(self._lines[..., None], shapely.points(self.cells), BODY_REACH_M)


def _furniture(site: Site) -> shapely.Geometry:
    return shapely.union_all([zone.shape for zone in site.zones if zone.use == "rest"])


def spots_in(site: Site, room: str) -> tuple[Point, ...]:
    """Rows and columns at round distances, so that they are easy to pace out, in reading order."""
    floor = site.floor(room)
    area = shapely.difference(shapely.buffer(floor, 0.06 - WALL_GAP_M), _furniture(site).buffer(0.15))  # room to round
    low, high = np.reshape(shapely.bounds(floor), (2, 2)) + np.array([[WALL_GAP_M], [-WALL_GAP_M]])
    for spacing in SPOT_SPACING_M * 1.1 ** np.arange(50):
        counts = np.maximum(np.round((high - low) / spacing).astype(int), 0) + 1
        xs, ys = (np.linspace(*ends).round(1).tolist() for ends in zip(low, high, counts, strict=True))
        spots = tuple((x, y) for y in ys[::-1] for x in xs if shapely.intersects_xy(area, x, y))
        if len(spots) <= MOST_SPOTS:
            break
    if len(spots) < 3:
        raise InputError(f"room {room!r} has too little free floor for a calibration walk")
    return spots


class GuidedWalk(BaseModel):
    """What has been walked in one room. A stretch is a run of taps without a pause."""

    spots: tuple[Point, ...]
    layout: dict[str, Any]
    """Where the plan had the room's sensors at the time."""
    identities: dict[str, str] = {}
    """Of every id that those have had during the walk."""
    stretches: list[list[Tap]] = []
    blocked: set[int] = set()
    obstructed: set[tuple[int, int]] = set()
    ahead: list[int] = []
    """The next spot, and the one after it, so that nobody has to stop and look."""
    walking: bool = False

    @property
    def seconds(self) -> float:
        return sum(stretch[-1][0] - stretch[0][0] for stretch in self.stretches)

    @property
    def last(self) -> int | None:
        """The spot that the walker is coming from."""
        return self.stretches[-1][-1][1] if self.walking else None

    def arrive(self, course: Course, time: float) -> None:
        if self.last is not None:
            length, taken = course.lengths[self.last, self.ahead[0]], time - self.stretches[-1][-1][0]
            if taken < length / FASTEST_M_S:
                return  # a double tap
            # Someone who took much longer than the way needs did not walk it evenly, so that way is left out.
            self.walking = bool(taken < length / SLOWEST_M_S + TURN_S)
        if not self.walking:
            self.stretches = [*(stretch for stretch in self.stretches if len(stretch) > 1), []]
        self.stretches[-1].append((time, self.ahead.pop(0)))
        self.walking = True
        self.plan(course)

    def block(self, course: Course, spots: Sequence[int], blocked: bool) -> None:
        """Leave out one spot, or the way between two, or take it back in."""
        change: Callable[..., None] = set.update if blocked else set.difference_update
        if len(spots) == 1:
            change(self.blocked, spots)
        else:
            change(self.obstructed, permutations(spots, 2))
        self.pause(course)  # the walker has stopped to say so
        if not self.ahead:
            raise InputError("that would leave no way to walk")

    def pause(self, course: Course) -> None:
        """The walk goes on from the open spot that is nearest to the last."""
        self.ahead, self.walking = [], False
        self.plan(course)

    def plan(self, course: Course) -> None:
        """Choose the ways that add the most to the floor that has been walked least."""
        open_ways = self._open_ways(course)
        if not all(open_ways[way] for way in pairwise(self.ahead)):  # the room has been changed
            self.ahead, self.walking = [], False
        if not open_ways.any():
            return
        if not self.ahead:
            here = self.stretches[-1][-1][1] if self.stretches else 0
            self.ahead = [int(np.argmin(np.where(open_ways.any(axis=1), course.lengths[here], np.inf)))]
        while len(self.ahead) < 2:
            planned = [*self._ways(), *pairwise(self.ahead if self.last is None else [self.last, *self.ahead])]
            passes, start = self._passes(course, planned), self.ahead[-1]
            need = course.covers[start] @ (1 + passes) ** -2.0 / (course.lengths[start] + 1)
            repeats = np.array([planned.count((start, end)) for end in range(len(self.spots))])
            worth = need / (1 + repeats) * np.where(course.lengths[start] < SHORTEST_LEG_M, 1e-3, 1)
            self.ahead.append(int(np.argmax(np.where(open_ways[start], worth, -1))))

    def progress(self, course: Course) -> tuple[np.ndarray, np.ndarray]:
        """The cells that the guide can lead over, and how often each has been walked over."""
        passes = self._passes(course, self._ways())
        ways = self._open_ways(course)
        long_ways = ways & (course.lengths >= SHORTEST_LEG_M)
        reachable = course.covers[long_ways if long_ways.any() else ways].any(axis=0) | (passes > 0)
        return course.cells[reachable], passes[reachable]

    def _open_ways(self, course: Course) -> np.ndarray:
        """(from, to)"""
        open_ways = course.walkable.copy()
        open_ways[[*self.blocked]] = open_ways[:, [*self.blocked]] = False
        for way in self.obstructed:
            open_ways[way] = False
        return open_ways

    def _ways(self) -> list[tuple[int, int]]:
        return [way for stretch in self.stretches for way in pairwise(spot for _, spot in stretch)]

    @staticmethod
    def _passes(course: Course, ways: list[tuple[int, int]]) -> np.ndarray:
        return sum((course.covers[way] for way in ways), np.zeros(len(course.cells), int))
