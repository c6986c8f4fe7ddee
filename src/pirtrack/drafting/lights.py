"""What each room's light would have done over a home's own history, beside a plain timer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from pirtrack.drafting.motion import Motion, motion_by_place, spells_on
from pirtrack.frames import Frame
from pirtrack.progress import Progress
from pirtrack.readings import Event, Readings
from pirtrack.site import OUTSIDE, Site
from pirtrack.tracking.tracker import Tracker

TIMERS_MIN = (2, 5, 10, 30)
SHOWN_S = 86_400.0
STEP_S = 60.0
"""Someone who goes to another room is seen there within this time."""
OVERLAP_S = 10.0
"""The sensor next door may see them this much sooner than their own loses them."""
EVENTS_AT_ONCE = 1000


def replayed(tracker: Tracker, events: Sequence[Event], until: float, progress: Progress) -> Iterator[Frame]:
    ids = {sensor.id for sensor in tracker.site.sensors}
    own = [event for event in events if event.sensor in ids and event.time <= until]
    for first in range(0, len(own), EVENTS_AT_ONCE):
        yield from tracker.update(Readings(events=own[first : first + EVENTS_AT_ONCE]))
        progress(first / len(own))
    yield from tracker.update(Readings(until=until))


def compare_lights(site: Site, events: Sequence[Event], until: float, progress: Progress) -> dict[str, Any]:
    """Fit for JSON. Figures are for the whole history, and spells for the day shown. No event may be after `until`."""
    tracked = _occupied(replayed(Tracker(site), events, until, progress), until)
    room_of = {sensor.id: sensor.room for sensor in site.sensors if sensor.sees_motion}
    spells = spells_on([*events, *(Event(until, sensor, False) for sensor in room_of)])
    motion, sensed = motion_by_place(spells, room_of), defaultdict(list)
    for sensor in spells.keys() & room_of.keys():
        sensed[room_of[sensor]].append(spells[sensor])
    # After a holiday, the very last day would show nothing.
    last_motion = max((each.starts[-1] for each in motion.values() if len(each.starts)), default=until)
    shown_until = min(float(last_motion) + 60 * max(TIMERS_MIN), until)
    shown, rooms = (max(events[0].time, shown_until - SHOWN_S), shown_until), []
    for room in (room for room in site.room_named if room in motion):
        on, stays = np.concatenate([np.empty((0, 2)), *sensed[room]]), _still_spells(site, room, motion, spells)
        timers = {minutes: np.minimum(on + np.array([0, 60 * minutes]), until) for minutes in TIMERS_MIN}
        rooms.append(
            {
                "room": room,
                "sensed": _within(Motion.of(on), shown),
                "tracked": _judged(Motion.of(np.reshape(tracked[room], (-1, 2))), stays, shown),
                "timers": {minutes: _judged(Motion.of(lit), stays, shown) for minutes, lit in timers.items()},
            }
        )
    return {"start": events[0].time, "end": until, "shown": shown, "rooms": rooms}


def _occupied(frames: Iterator[Frame], until: float) -> dict[str, list[list[float]]]:
    spells: dict[str, list[list[float]]] = defaultdict(list)
    lit = set[str]()
    for frame in frames:
        now = {state.room for state in frame.rooms if state.occupied}
        for room in now - lit:
            spells[room].append([frame.time, until])
        for room in lit - now:
            spells[room][-1][1] = frame.time
        lit = now
    return spells


def _still_spells(site: Site, room: str, motion: dict[str, Motion], spells: dict[str, np.ndarray]) -> Motion | None:
    """The pauses in a room's motion at whose ends nobody is seen to go or come: someone stayed, and kept still.

    Nobody wrote down where people were, so this stands in for it. None where someone may leave unseen, and in a
    bedroom, where whoever keeps still may well want the dark.
    """
    if site.room_named[room].use == "sleep":
        return None
    contacts = [
        each.id for each in site.sensors if each.kind == "contact" and {each.room, each.leads_to} == {room, OUTSIDE}
    ]
    openings = [spells[contact] for contact in contacts if contact in spells]
    seen = motion | ({OUTSIDE: Motion.of(np.concatenate(openings))} if openings else {})
    since, until = motion[room].ends[:-1], motion[room].starts[1:]
    stayed = np.ones(len(since), bool)
    for beyond in {other for door in site.doors_of(room) for other in door.joins} - {room}:
        if beyond not in seen:
            return None
        stayed &= ~seen[beyond].any_within(since - OVERLAP_S, since + STEP_S)
        stayed &= ~seen[beyond].any_within(until - STEP_S, until + OVERLAP_S)
    # The sensor next door may miss them, but they still turn up further on, and leave there again.
    for visits in (motion[further].bridged(STEP_S) for further in motion.keys() - {room}):
        stayed &= ~Motion(visits.starts, visits.starts).any_within(since - OVERLAP_S, since + STEP_S)
        stayed &= ~Motion(visits.ends, visits.ends).any_within(until - STEP_S, until + OVERLAP_S)
    return Motion(since[stayed], until[stayed])


def _judged(lit: Motion, stays: Motion | None, shown: tuple[float, float]) -> dict[str, Any]:
    went_dark = None
    if stays is not None:
        went_dark = int((np.searchsorted(lit.ends, stays.ends) > np.searchsorted(lit.ends, stays.starts)).sum())
    return {"lit_s": float((lit.ends - lit.starts).sum()), "went_dark": went_dark, "spells": _within(lit, shown)}


def _within(spells: Motion, span: tuple[float, float]) -> list[list[float]]:
    return np.column_stack(spells)[(spells.ends > span[0]) & (spells.starts < span[1])].clip(*span).round().tolist()
