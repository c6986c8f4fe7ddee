"""How readily each cause gives a cue: someone known, a newcomer, or nobody."""

from __future__ import annotations

import math

from pirtrack.tracking.onoff.motion import PHANTOM_FADE, explain, left_since
from pirtrack.tracking.onoff.sensing import find_route, reach
from pirtrack.tracking.onoff.tables import ASLEEP, CONTACT, SEEN, Record, State, compiled

# Newcomers, for every PLACES_A_HOME places or fewer.
PLACES_A_HOME = 30.0
AT_START, FIRST_CUE_S = 0.3, 30.0  # people who are there from the start, and how soon they show
OVERLOOKED = 2e-6  # a second: someone turns up inside
ARRIVALS = 1 / 7200  # a second: someone comes in
ENTERING = 0.2  # of the openings of a door to the outside
# How much rarer it is to be one more than the household.
STRANGER, STRANGER_AT_DOOR, STRANGER_AT_CONTACT = 0.01, 0.03, 0.5

# Nobody.
FALSE_RATE, FALSE_WEIGHT_S = 1e-4, 10_000.0  # a second for a whole room, and the watching that this counts as
IGNORED_RATE = 0.01
DOUBT, TRUSTED_HOLDS = 0.5, 40.0  # a sensor stays on for no reason, and ever more likely so
OVERLAP = 0.6  # it stays on for someone next door
CROSSING_S = 3.0

# People among people.
ELBOW_M4 = 9.0  # few step into a small place that is taken
DISTURB = 0.05  # few sleep through firings in their room
TURN_UP, MISLAID_S = 0.5, 60.0  # a track that a mix-up left behind, once silent so long, is found again anywhere


@compiled
def weigh_tracks(state: State, target: int, window: float) -> None:
    """Fill in each track's scratch fields for this cue."""
    beam, places, routes = state.beam[0], state.places, state.routes
    place = places[target]
    for index in range(beam.tracks):
        track = state.tracks[index]
        own = places[track.place]
        explain(track, target, beam.time, window, places, routes)
        if not window and place.kind == SEEN and beam.time - track.seen > MISLAID_S:
            track.rate += TURN_UP * beam.spill * track.mixed_up / (track.mixed_up + track.total) / len(places) ** 0.5
        track.heir, track.credit, track.support, track.accounts = -1, 0.0, 0.0, 0.0
        crowds = track.place == target and not math.isnan(place.x)
        track.elbow = place.radius**4 / (place.radius**4 + ELBOW_M4) if crowds else 1.0
        if not window:
            track.firings <<= 1
            track.modes[ASLEEP] *= 1 - DISTURB * (own.room == place.room)
        elif track.place == target:
            track.phantom *= PHANTOM_FADE
        elif left_since(track, target, beam.time - place.hold - CROSSING_S):
            track.accounts = 1.0
        elif own.on and track.route >= 0 and not routes[track.route].passed[0]:
            track.accounts = OVERLAP


@compiled
def nobody(place: Record, time: float, window: float) -> float:
    if window:
        trust = math.exp(-(time - place.changed) / (TRUSTED_HOLDS * max(place.hold, 1.0)))
        return 1 - (1 - DOUBT) * (1 - place.doubt) * trust
    expected = FALSE_RATE * min(1.0, place.radius / 2) ** 2 * FALSE_WEIGHT_S
    learned = (place.false_firings + expected) / (place.watched + FALSE_WEIGHT_S)
    return learned + IGNORED_RATE * place.ignored + place.excuse * (time < place.excused)


@compiled
def newcomer(state: State, target: int) -> tuple[float, float, int]:
    """The rate at which someone not yet known shows at a place, its share for a stranger, and where they come from."""
    beam, places, routes = state.beam[0], state.places, state.routes
    place = places[target]
    waited = FIRST_CUE_S + beam.time - beam.start
    inside = (AT_START * FIRST_CUE_S / waited**2 + OVERLOOKED) / min(len(places) - 1, PLACES_A_HOME)
    inside += place.lurking * FIRST_CUE_S / (FIRST_CUE_S + beam.time - place.fired) ** 2
    for index in range(place.first_route, place.last_route):
        near = places[routes[index].target]
        if near.lurking and not routes[index].passed[0]:
            inside += near.lurking / (near.last_route - near.first_route) ** 0.5 * 5 / (5 + beam.time - near.fired) ** 2
    if beam.room_for >= 0:
        return inside + 1e-3 / len(places), 1.0, target
    way_in = find_route(places[0], target, routes)
    if way_in < 0:
        return inside, STRANGER, target
    if place.kind == CONTACT and not routes[way_in].passed[0]:
        return inside + (1 + ENTERING * place.hits) / (1 / ARRIVALS + place.watched), STRANGER_AT_CONTACT, 0
    entering = ARRIVALS * reach(routes[way_in], places)
    if entering > inside:
        return inside + entering, STRANGER_AT_DOOR, routes[way_in].last
    return inside + entering, STRANGER, target
