"""The doors of an analog room, and what the sensors beyond them say."""

from __future__ import annotations

import math
from typing import NamedTuple

from pirtrack.tracking.occupants import Occupant
from pirtrack.tracking.onoff.filter import Filter
from pirtrack.tracking.onoff.places import Kind, Places

IN_DOOR_M, AT_DOOR_M, NEAR_DOOR_M = 1.0, 1.5, 2.0


class Gate(NamedTuple):
    place: int
    xy: tuple[float, float] | None
    beyond: list[int]
    """The places just outside it, the likeliest first."""
    first_cues: set[int]
    """Those, and the door contacts next to them, which may be quicker."""

    @classmethod
    def at(cls, places: Places, place: int) -> Gate:
        beyond = places.beyond(place)
        further = [route.target for route in places.routes(place) if route.passed in [(each,) for each in beyond]]
        contacts = [each for each in further if places.all[each].kind is Kind.CONTACT]
        return cls(place, places.all[place].xy, beyond, {*beyond, *contacts})

    def distance(self, occupant: Occupant) -> float:
        """A door that was not measured may be anywhere: just near enough."""
        return math.dist(self.xy, occupant.xy) if self.xy and occupant.xy else IN_DOOR_M

    def may_have_passed(self, occupant: Occupant, sensors: Filter, since: float) -> bool:
        """Either a sensor beyond has seen motion since that time, or none would have and they are near."""
        watched = [place for place in self.beyond if sensors.is_watched(place)]
        unseen = len(watched) < len(self.beyond) and self.distance(occupant) < NEAR_DOOR_M
        return unseen or not self.beyond or sensors.is_on(watched, since)


def likeliest(gates: list[Gate], occupant: Occupant, sensors: Filter) -> Gate:
    """The nearest door, or one not much further that has motion behind it."""
    return min(gates, key=lambda gate: gate.distance(occupant) - IN_DOOR_M * sensors.is_on(gate.beyond))
