"""Learning without labels. Each hypothesis tells the story of the last cues, and old stories are counted."""

from __future__ import annotations

from pirtrack.tracking.onoff.tables import LAG, Record, State, compiled

STIRRED, CAME, FALSE, ECHOED = -1, -2, -3, -4
"""In a story, the cause of a cue is one of these or the route taken. An echo along route r is ECHOED - r."""
BLIP = 20.0
STIRS_IN_ROOM, STIRS_IN_PASSAGE, STIRS_WEIGHT = 0.3, 0.1, 10.0  # shares of a sensor's firings
LEAST_RESTFUL, MOST_RESTFUL_PASSAGE = 0.01, 0.7
DEAD_AFTER = 20.0
HOUSEHOLD_FADE = 1e-4


@compiled
def _learn_use(place: Record) -> None:
    """Doors do not tell a landing from a living room. Firings do: where people stay, they fire it again."""
    expected, most = (STIRS_IN_PASSAGE, MOST_RESTFUL_PASSAGE) if place.passage else (STIRS_IN_ROOM, 1.0)
    stirs = (place.stirs + STIRS_WEIGHT * expected) / (place.hits + STIRS_WEIGHT)
    place.restful = max(LEAST_RESTFUL, min(most, (stirs / STIRS_IN_ROOM) ** 2))
    place.mobility = min(2.5, (3 - 2 * place.restful) / place.radius**2)


@compiled
def learn(state: State, target: int) -> int:
    """Count the causes of the cue of LAG cues ago, and return its slot for a firing of `target`, or 0 for none."""
    beam, places, routes = state.beam[0], state.places, state.routes
    slot = beam.cues % LAG
    fired, beam.cue_places[slot] = beam.cue_places[slot], target
    beam.cues += 1
    beam.household = max(1.0, beam.household * (1 - HOUSEHOLD_FADE / beam.household))
    for index in range(beam.hypotheses if fired else 0):
        hypothesis = state.hypotheses[beam.side, index]
        told, weight = hypothesis.story[slot], hypothesis.weight
        if told == FALSE:
            places[fired].false_firings += weight
        elif told <= ECHOED:
            routes[ECHOED - told].echoes += weight
        else:
            places[fired].hits += weight
            places[fired].stirs += weight * (told == STIRRED)
        if told >= 0:
            routes[told].uses += weight
            places[routes[told].source].departures += weight
            for passed in routes[told].passed:
                if passed:
                    places[passed].misses += weight
                    places[passed].missed_in_a_row += weight
                    if places[passed].missed_in_a_row > DEAD_AFTER:
                        beam.suspect = passed
    if places[fired].on_the_way:
        _learn_use(places[fired])
    return slot


@compiled
def blip(state: State, target: int) -> None:
    """A place's last firing was too brief for anyone's walking into so large a view."""
    beam = state.beam[0]
    for back in range(1, LAG + 1):
        slot = (beam.cues - back) % LAG
        if beam.cue_places[slot] == target:
            for index in range(beam.hypotheses):
                hypothesis = state.hypotheses[beam.side, index]
                if hypothesis.story[slot] >= 0 or hypothesis.story[slot] == CAME:
                    hypothesis.weight /= 1 + BLIP * min(1.0, state.places[target].radius / 2) ** 4
            return
