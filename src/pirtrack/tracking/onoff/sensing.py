"""What the sensors would have noticed: of someone who stays at a place, and of someone who takes a route."""

from __future__ import annotations

from pirtrack.tracking.onoff.tables import CONTACT, SEEN, Record, Table, compiled

MISS, MISS_WEIGHT = 0.35, 3.0
"""A sensor has to earn trust: it starts as if it had missed this share of so many people."""
SHUT_DOOR = 0.001
LATE = 0.3
"""The chance that a door opens before the sensor next to it has fired."""
ROUTE_WEIGHT = 40.0
"""The site's plan counts as much as this many journeys from a place."""


@compiled
def listening(place: Record) -> bool:
    """Whether this place's sensor would see motion, and sees none."""
    return place.kind == SEEN and not (place.on or place.blind)


@compiled
def silence(place: Record, time: float) -> float:
    """A clock that runs only while the place is listening."""
    return place.silence + (time - place.changed if listening(place) else 0.0)


@compiled
def switch(place: Record, time: float, on: bool, blind: bool, hold: float) -> None:
    """A place's sensor changes. Going off shows that it has seen nothing for its hold time."""
    silent = silence(place, time)
    place.watched += time - place.changed if place.kind == CONTACT else silent - place.silence
    if place.on and not on and not place.blind and place.kind == SEEN:
        silent += min(hold, time - place.changed)
    if on and not place.on:
        place.doubt = place.missed_in_a_row = 0.0
    place.silence, place.changed, place.on, place.blind, place.hold = silent, time, on, blind, hold


@compiled
def miss(place: Record) -> float:
    """The chance of passing a place without a cue."""
    if place.blind or place.on:
        return 1.0
    prior = SHUT_DOOR if place.kind == CONTACT else MISS
    return (place.misses + MISS_WEIGHT * prior) / (place.misses + place.hits + MISS_WEIGHT)


@compiled
def is_masked(route: Record, places: Table) -> bool:
    """Whether a sensor on the way could not fire now."""
    masked = False
    for passed in route.passed:
        masked |= passed > 0 and (places[passed].on or places[passed].blind)
    return masked


@compiled
def reach(route: Record, places: Table) -> float:
    """The chance that someone who moves on takes this route, with no cue on the way."""
    chance, to_door = route.chance, places[route.target].kind == CONTACT
    for passed in route.passed:
        if passed:
            chance *= max(miss(places[passed]), LATE * (to_door and passed == route.last))
    if route.source == 0 or is_masked(route, places):
        return chance
    return (ROUTE_WEIGHT * chance + route.uses) / (ROUTE_WEIGHT + places[route.source].departures)


@compiled
def slip_out(route: Record, places: Table, kind: int) -> float:
    """The chance that the sensors of one kind on a route to the outside miss a leaver.

    Shoes and keys take a while, so motion sensors miss that much less often than they miss a passer-by.
    """
    chance = 1.0
    for passed in route.passed:
        if passed and (places[passed].kind == CONTACT) == (kind == CONTACT):
            chance *= miss(places[passed]) ** (1 if kind == CONTACT else 4)
    return chance


@compiled
def find_route(source: Record, target: int, routes: Table) -> int:
    """Its index, or -1 where there is none."""
    low, high = source.first_route, source.last_route
    while low < high:
        middle = (low + high) // 2
        if routes[middle].target == target:
            return middle
        low, high = (middle + 1, high) if routes[middle].target < target else (low, middle)
    return -1
