"""What says where people are, as steps for `Whereabouts`: firings, the front door, and the tracks of analog rooms."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

from pirtrack.frames import Frame, Person
from pirtrack.identity.movement import neighbours
from pirtrack.identity.whereabouts import Whereabouts
from pirtrack.readings import Readings
from pirtrack.signal.health import Condition
from pirtrack.signal.switches import Cue, Switch, SwitchMonitor, look_again_after
from pirtrack.site import OUTSIDE, Site

TOUCHING_M = 0.5
"""Two people may be swapped when they are nearer than this plus their positions' uncertainty."""
_SAME_MOTION_S = 3.0

Step = Callable[[Whereabouts], Whereabouts]


class Sign(NamedTuple):
    time: float
    step: Step


class SwitchSigns:
    """The on/off sensors of a room count as one. Faulty ones are left out."""

    def __init__(self, site: Site) -> None:
        motion = [s for s in site.sensors if s.kind == "binary" and s.room not in site.analog_rooms]
        doors = [sensor for sensor in site.sensors if sensor.leads_to == OUTSIDE]
        self._room_of = {sensor.id: sensor.room for sensor in (*motion, *doors)}
        self._in_room: dict[str, list[str]] = defaultdict(list)
        for sensor in motion:
            self._in_room[sensor.room].append(sensor.id)

        def near(sensor: str) -> list[str]:
            rooms = self._room_of[sensor], *neighbours(site, self._room_of[sensor])
            return [other for room in rooms for other in self._in_room[room] if other != sensor]

        self._monitor = SwitchMonitor([sensor.id for sensor in motion], [sensor.id for sensor in doors], near)
        self._noticed: dict[str, float] = {}

    def update(self, readings: Readings, rooms: Collection[str]) -> Iterator[Sign]:
        for time, switch, cue in self._monitor.cues(readings.events, readings.end):
            if (room := self._room_of[switch.sensor]) in rooms:
                steps = (
                    self._of_door(room, switch, cue) if switch.is_contact else self._of_motion(time, room, switch, cue)
                )
                yield from (Sign(time, step) for step in steps)

    def _of_door(self, room: str, switch: Switch, cue: Cue) -> Iterator[Step]:
        if cue is Cue.ON and _works(switch):
            yield partial(Whereabouts.opened, room=room)
        yield partial(Whereabouts.listening, watch=(room, OUTSIDE), is_listening=_works(switch) and not switch.on)

    def _of_motion(self, time: float, room: str, switch: Switch, cue: Cue) -> Iterator[Step]:
        working = [other for sensor in self._in_room[room] if _works(other := self._monitor.switches[sensor])]
        on, hold = sum(bool(other.on) for other in working), self._monitor.hold(switch) or 0.0
        if switch in working and cue in (Cue.ON, Cue.STILL_ON):
            if cue is Cue.ON and on == 1:
                self._noticed[room] = time
                yield partial(Whereabouts.fired, room=room)
            elif time - self._noticed.get(room, -math.inf) > _SAME_MOTION_S:
                self._noticed[room] = time
                seconds = _SAME_MOTION_S if cue is Cue.ON else hold + look_again_after(hold)
                yield partial(Whereabouts.stayed_on, room=room, seconds=seconds)
        elif switch in working and cue is Cue.OFF and not on:
            yield partial(Whereabouts.went_off, room=room, hold=hold)
        yield partial(Whereabouts.listening, watch=room, is_listening=bool(working) and not on)


def _works(switch: Switch) -> bool:
    return switch.condition is Condition.OK or switch.last_heard is None


def track_signs(before: Frame, frame: Frame, rooms: Collection[str], analog: Collection[str]) -> Iterator[Sign]:
    """Only the tracks of analog rooms are taken to keep to their people. Elsewhere the firings say more."""
    old, new = ({p.track: p.room for p in each.people if p.room and p.room in rooms} for each in (before, frame))
    steps: list[Step] = [partial(Whereabouts.counted, tracks=len(new))] if old != new else []
    for track, room in old.items():
        if room in analog and new.get(track) != room:
            steps.append(partial(Whereabouts.track_ended, track=track, room=room, next_room=new.get(track)))
    for track, room in new.items():
        if room in analog and old.get(track) != room:
            steps.append(partial(Whereabouts.track_began, track=track, room=room))
    followed = {room for room in new.values() if room in analog}
    for one, other in sorted(_close_pairs(frame, followed) - _close_pairs(before, followed)):
        steps.append(partial(Whereabouts.tracks_met, one=one, other=other))
    return (Sign(frame.time, step) for step in steps)


def _close_pairs(frame: Frame, rooms: Collection[str]) -> set[tuple[int, int]]:
    people = sorted((person for person in frame.people if person.room in rooms), key=lambda person: person.track)
    return {(one.track, other.track) for one, other in combinations(people, 2) if _close(one, other)}


def _close(one: Person, other: Person) -> bool:
    gap = math.hypot((one.x or 0) - (other.x or 0), (one.y or 0) - (other.y or 0))
    return one.room == other.room and gap < TOUCHING_M + (one.spread or 0) + (other.spread or 0)
