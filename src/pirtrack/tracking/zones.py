"""Which named zone a position is in."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import shapely

from pirtrack.frames import Frame, Person
from pirtrack.site import Zone

SHARP_M = 1.0
"""A position less sure than this, such as the middle of a room, is only in zones that are as large as its spread."""


class Zoning:
    """Fills in `Person.zone`. Where zones overlap, the smallest wins."""

    def __init__(self, zones: Sequence[Zone]) -> None:
        self._zones = sorted(zones, key=lambda zone: zone.shape.area)
        self._areas = np.array([zone.shape.area for zone in self._zones])
        self._index = shapely.STRtree([zone.shape for zone in self._zones])

    def apply(self, frames: list[Frame]) -> list[Frame]:
        if not self._zones:
            return frames
        positions = np.array(
            [(person.x, person.y, person.spread or 0.0) for frame in frames for person in frame.people], float
        )
        if not len(positions):
            return frames
        placed = np.flatnonzero(np.isfinite(positions[:, 0]))
        point, zone = self._index.query(shapely.points(positions[placed, :2]), predicate="intersects")
        spread = positions[placed[point], 2]
        sharp = (spread <= SHARP_M) | (np.pi * spread**2 <= self._areas[zone])
        point, zone = point[sharp], zone[sharp]
        smallest = np.full(len(positions), len(self._zones))
        np.minimum.at(smallest, placed[point], zone)
        names = [*(zone.name for zone in self._zones), None]
        found = iter(smallest.tolist())
        return [
            Frame(time, tuple(_in_zone(person, names[next(found)]) for person in people), confidence, rooms)
            for time, people, confidence, rooms in frames
        ]


def _in_zone(person: Person, zone: str | None) -> Person:
    """As `_replace`, in half the time."""
    return Person(person.track, person.x, person.y, person.room, zone, person.name, person.spread)
