"""One person: given where they were last seen, when and where they show next, or why they do not.

After each cue a person is in one of five modes, from walking to asleep. A mode has a rate of stirring, which fires
the same sensor again, and a rate of moving on along a route. All of it has a closed form in the time since the cue,
so that a step costs the same after a second as after a night.
"""

from __future__ import annotations

import math

from pirtrack.tracking.onoff.sensing import ROUTE_WEIGHT, find_route, listening, miss, reach, silence, slip_out
from pirtrack.tracking.onoff.tables import (
    ASLEEP,
    BUSY,
    CONTACT,
    MODES,
    QUIET,
    ROOMY_M,
    SEEN,
    STILL,
    TRAIL,
    UNSEEN,
    WALKING,
    Record,
    Table,
    compiled,
)

# Rates a second, by mode. A walker moves on by distance instead.
STIR_WALKING, STIR_BUSY, STIR_QUIET, STIR_STILL, STIR_ASLEEP = 0.1, 0.2, 0.03, 0.003, 1.5e-5
MOVE_BUSY, MOVE_QUIET, MOVE_STILL, MOVE_ASLEEP = 0.07, 0.005, 0.001, 5e-6
LONGEST_REST_S = 14 * 3600.0

# The mode after a cue.
WALK_ON, WALK_ON_IN_ROOM, WALK_AFTER_STIR = 0.7, 0.5, 0.15
WALK_WEIGHT = 10.0  # firings at a place, after which what people do there counts as much as those chances
TO_QUIET, TO_STILL, TO_ASLEEP = 0.3, 0.06, 0.015  # of those who stop
HABIT = 0.3  # how much of a mode outlasts a stir
# Of those who pass a small view whose sensor is on, a whole room's, and a place with no working sensor.
MASKED_STOP, MASKED_ROOM_STOP, BLIND_STOP = 0.1, 0.5, 0.6

# The way of a walker.
SPEED, DITHER_S = 1.0, 2.0
HEAD_START = 0.2  # people are on their way before the sensor behind them has fired
STRAIGHT, TURN_BACK = 1.0, 0.2
RETURN, RETURN_FADE, RETURN_S, RETURN_NORM = 1.5, 0.9, 300.0, 0.15
PACING, PACING_S = 0.2, 120.0  # few go to and fro between two rooms: that is what two people look like
SNEAK, SNEAK_TO_DOOR = 0.05, 0.1  # few get up and go, or open a door, before their own sensor has fired

# What the plan of the site does not foresee.
STRAY, STRAY_M = 0.01, 2.0  # a move to somewhere near, by no route
LOST = 0.02  # a move to anywhere
VANISH = 1e-4  # a move to nowhere: this is what clears ghosts
LEFT_BEHIND = 0.6  # of a mix-up, what counts as gone from a passage; elsewhere it would cost sleepers
PHANTOM_FADE = 0.4  # with each cue, of the chance that a new track is only a burst of false firings
ECHO = 0.005  # a second: a neighbouring sensor sees an active person through a door


@compiled
def _stir_rate(mode: int) -> float:
    return (STIR_WALKING, STIR_BUSY, STIR_QUIET, STIR_STILL, STIR_ASLEEP)[mode]


@compiled
def _move_rate(mode: int, place: Record) -> float:
    return (0.0, MOVE_BUSY * place.mobility, MOVE_QUIET * math.sqrt(place.mobility), MOVE_STILL, MOVE_ASLEEP)[mode]


@compiled
def _settling(mode: int, place: Record) -> float:
    """The chance of each mode but walking, for someone who stops at a place."""
    rest = place.restful
    quiet, still, asleep = TO_QUIET * min(1.0, 0.2 + 8 * rest), TO_STILL * math.sqrt(rest), TO_ASLEEP * rest
    if place.blind:  # no stir is seen here, so one mode has to last for the whole stay
        still, asleep = 3 * still, min(10 * asleep, 0.35)
    return (0.0, 1 - quiet - still - asleep, quiet, still, asleep)[mode]


@compiled
def _lasting(mode: int, place: Record, elapsed: float, silent: float) -> float:
    """The chance of neither moving on nor being seen to stir."""
    overdue = (elapsed / LONGEST_REST_S) ** 4 if mode == ASLEEP else 0.0
    return math.exp(-_move_rate(mode, place) * elapsed - _stir_rate(mode) * silent - overdue)


@compiled
def _turn(track: Record, route: Record, places: Table) -> float:
    """Walkers keep their direction."""
    before, here, after = places[track.came_from], places[track.place], places[route.first]
    if track.came_from == track.place:
        return 1.0
    if here.kind == CONTACT:
        return 0.2 if (track.came_from == 0) == (route.target == 0) else 1.8
    ax, ay, bx, by = here.x - before.x, here.y - before.y, after.x - here.x, after.y - here.y
    lengths = math.sqrt((ax * ax + ay * ay) * (bx * bx + by * by))
    if not lengths > 1e-6:
        return TURN_BACK if route.first == track.came_from else 1.2
    return math.exp(STRAIGHT * (ax * bx + ay * by) / lengths) / (1 + STRAIGHT**2 / 4)  # von Mises


@compiled
def _fondness(track: Record, target: int, time: float) -> float:
    """People go back to where they have been lately."""
    here, anywhere, fade = 0.0, 0.0, RETURN
    for step in range(TRAIL):
        if track.trail[step]:
            weight = fade / (1 + (time - track.left[step]) / RETURN_S)
            here, anywhere, fade = here + weight * (track.trail[step] == target), anywhere + weight, fade * RETURN_FADE
    return (1 + here) / (1 + RETURN_NORM * anywhere)


@compiled
def _pacing(track: Record, target: int, time: float, places: Table) -> float:
    """How likely a third move in a row between the same two places is. Between small views it is usual."""
    if track.trail[0] != target or track.trail[1] != track.place:
        return 1.0
    roomy = min(1.0, min(places[track.place].radius, places[target].radius) / 1.5) ** 4
    return PACING ** (roomy * math.exp(-(time - track.left[1]) / PACING_S))


@compiled
def _unnoticed(track: Record, here: Record, time: float, journey_s: float) -> float:
    """Whoever leaves a large view sets off its sensor first. The chance that it is silent when they arrive now."""
    if not listening(here):
        return 1.0
    overdue = (min(time - here.changed + here.hold, time - track.seen) / (2 * (DITHER_S + journey_s))) ** 4
    return 1 - (1 - max(SNEAK, miss(here))) * min(1.0, here.radius / ROOMY_M) ** 4 * overdue / (1 + overdue)


@compiled
def arrive(track: Record, walking: float, places: Table, routes: Table) -> None:
    """Complete a track that has just been seen. Its `modes` hold what is kept of its earlier ones."""
    place, kept = places[track.place], 0.0
    for mode in range(MODES):
        kept += track.modes[mode]
    for mode in range(BUSY, MODES):
        track.modes[mode] = (1 - walking) * (track.modes[mode] + (1 - kept) * _settling(mode, place))
    track.modes[WALKING], track.silence = walking, silence(place, track.seen)
    track.exit_route, track.exit_share, track.hideout, track.hideout_share, best = -1, 0.0, track.place, 0.0, 0.0
    for index in range(place.first_route, place.last_route):
        route = routes[index]
        target = places[route.target]
        if route.target == 0:
            chance = min(0.9, route.chance * _turn(track, route, places)) * slip_out(route, places, CONTACT)
            track.exit_chance = chance if place.kind != CONTACT else 0.9 if track.came_from else 0.03
            track.exit_route, track.exit_share = index, track.exit_chance * slip_out(route, places, SEEN)
        elif target.kind <= UNSEEN and (target.blind or target.on):
            masked = MASKED_ROOM_STOP * min(1.0, target.restful) if target.radius > ROOMY_M else MASKED_STOP
            share = reach(route, places) * (BLIND_STOP if target.blind else masked * _turn(track, route, places))
            track.hideout_share += share
            if share > best:
                track.hideout, best = route.target, share
    track.hideout_share = min(track.hideout_share, 1 - track.exit_share)
    track.hideout_silence, track.mixed_up = silence(places[track.hideout], track.seen), 0.0
    wait(track, track.seen, places, routes)


@compiled
def wait(track: Record, time: float, places: Table, routes: Table) -> None:
    """Work out the chance that this person has given no cue up to `time`: by staying, hiding, or being gone."""
    place, hideout, elapsed = places[track.place], places[track.hideout], time - track.seen
    silent = max(silence(place, time) - track.silence, 0.0)
    walk = (DITHER_S + place.pace / SPEED) ** 2
    track.staying[WALKING] = track.modes[WALKING] * walk / (walk + elapsed**2)  # log-logistic
    moved, present = track.modes[WALKING] - track.staying[WALKING], track.staying[WALKING]
    for mode in range(BUSY, MODES):
        track.staying[mode] = track.modes[mode] * _lasting(mode, place, elapsed, silent)
        stirring, moving = _stir_rate(mode) * silent / (elapsed + 1e-9), _move_rate(mode, place)
        moved += (track.modes[mode] - track.staying[mode]) * moving / (moving + stirring)
        present += track.staying[mode]
    silent, hidden = max(silence(hideout, time) - track.hideout_silence, 0.0), max(moved, 0.0) * track.hideout_share
    for mode in range(BUSY, MODES):
        track.hiding[mode] = hidden and hidden * _settling(mode, hideout) * _lasting(mode, hideout, elapsed, silent)
        present += track.hiding[mode]
    if track.exit_route >= 0:  # a sensor that has gone off since would have been kept on by a leaver
        track.exit_share = min(track.exit_share, track.exit_chance * slip_out(routes[track.exit_route], places, SEEN))
    track.gone = max(moved, 0.0) * (track.exit_share + VANISH + track.phantom)
    track.gone += LEFT_BEHIND * track.mixed_up * (place.restful < 1)
    if track.bound:
        track.staying[STILL] += VANISH
        track.gone, present = 0.0, present + VANISH
    track.total = present + track.gone


@compiled
def _within(rate: float, window: float) -> float:
    """A rate, for a cue at an instant. With a window, the chance that it happens within that."""
    return 1 - math.exp(-rate * window) if window else rate


@compiled
def explain(track: Record, target: int, time: float, window: float, places: Table, routes: Table) -> None:
    """Set the track's `rate` of giving this cue now, and of `echo`ing it from where it is.

    With a `window`, the cue is only that there was motion within so many seconds.
    """
    here, there, hideout, elapsed = places[track.place], places[target], places[track.hideout], time - track.seen
    onward = find_route(hideout, target, routes) if track.hideout_share else -1
    rate = moving = walked = 0.0
    for mode in range(MODES):
        moving += track.staying[mode] * _within(_move_rate(mode, here), window)
        present = track.staying[mode] * (track.place == target) + track.hiding[mode] * (track.hideout == target)
        rate += present and present * _within(_stir_rate(mode), window)
        if onward >= 0:
            rate += track.hiding[mode] * _within(_move_rate(mode, hideout), window) * reach(routes[onward], places)
    track.route, track.echo, fondness = find_route(here, target, routes), 0.0, _fondness(track, target, time)
    fondness *= _pacing(track, target, time, places)
    if track.route >= 0:
        route = routes[track.route]
        chance = reach(route, places) * fondness * (1.0 if window else 1 - miss(there))
        chance *= _unnoticed(track, here, time, route.metres / SPEED + window)
        chance *= SNEAK_TO_DOOR if there.kind == CONTACT and listening(here) else 1.0
        walk = (DITHER_S + route.metres / SPEED) ** 2
        late = elapsed + HEAD_START * (DITHER_S + (here.radius + there.radius) / SPEED)
        if window:
            timing = walk / (walk + max(late - window, 0.0) ** 2) - walk / (walk + late**2)
        else:
            timing = 2 * late * walk / (walk + late**2) ** 2
        walked = track.modes[WALKING] * timing * chance * _turn(track, route, places)
        gap = max(route.metres - here.radius - there.radius, 0.0) / SPEED
        rate += walked + moving * chance * late**2 / (late**2 + gap**2)
        if not window and there.kind == SEEN:
            active = track.staying[WALKING] + track.staying[BUSY] + track.staying[QUIET] / 10
            echoes = ECHO * route.chance * ROUTE_WEIGHT * (route.passed[0] == 0) + route.echoes / 10
            track.echo = active * echoes / (ROUTE_WEIGHT + here.hits) / track.total
    if there.kind != CONTACT:
        fondness *= _unnoticed(track, here, time, 10.0)
        metres = math.hypot(here.x - there.x, here.y - there.y)
        if metres >= 0:
            near = STRAY * math.exp(-metres / STRAY_M) / (1 + there.radius**2)
            rate += near * (moving + track.staying[WALKING] / (1 + elapsed)) * fondness
        gap = 2 * metres / SPEED if metres >= 0 else 20.0
        rate += moving * fondness * max(LOST, here.lost) / len(places) * elapsed**2 / (elapsed**2 + gap**2 + 1e-9)
    track.rate, track.walked = rate / track.total, walked / rate if rate else 0.0


@compiled
def follow(track: Record, target: int, time: float, places: Table, routes: Table) -> None:
    """Turn a copy of a track into its heir, which gave the cue just explained."""
    there, stirred = places[target], 1e-300
    for mode in range(MODES):
        track.modes[mode] = track.staying[mode] * _stir_rate(mode) * (track.place == target)
        stirred += track.modes[mode]
    for mode in range(MODES):
        track.modes[mode] *= HABIT / stirred if mode else 0.0
    track.came_from, walking = track.place, WALK_AFTER_STIR
    if track.place != target:
        _leave(track, track.place, time)
        track.alibi = track.place if track.walked < 0.3 else 0
        walking = WALK_ON_IN_ROOM if there.radius > ROOMY_M and there.restful >= 1 else WALK_ON
        if track.route >= 0:
            track.came_from = routes[track.route].last
            for passed in routes[track.route].passed:
                if passed:
                    _leave(track, passed, time)
    track.phantom *= PHANTOM_FADE * (1 - 0.75 * track.walked) if there.kind == SEEN else 0.0
    track.place, track.seen = target, time
    goes = walking * (WALK_WEIGHT + there.hits - there.stirs)
    stays = (1 - walking) * (WALK_WEIGHT + 1.5 * there.stirs)
    arrive(track, min(goes / (goes + stays), 0.9) if there.kind == SEEN else WALK_ON, places, routes)


@compiled
def _leave(track: Record, place: int, time: float) -> None:
    for step in range(TRAIL - 1, 0, -1):
        track.trail[step], track.left[step] = track.trail[step - 1], track.left[step - 1]
    track.trail[0], track.left[0] = place, time


@compiled
def left_since(track: Record, place: int, time: float) -> bool:
    """Whether this person was still at a place after `time`."""
    found = False
    for step in range(TRAIL):
        found |= track.trail[step] == place and track.left[step] > time
    return found
