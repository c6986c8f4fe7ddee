"""A whole site: the cues of its on/off sensors and the frames of its analog rooms, joined in time order."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from pirtrack.frames import Frame
from pirtrack.readings import Event, Readings
from pirtrack.signal.health import Condition, Health
from pirtrack.signal.switches import Cue, Switch, SwitchMonitor, look_again_after
from pirtrack.site import Site
from pirtrack.tracking.estimator import RoomEstimator
from pirtrack.tracking.handover import Handover
from pirtrack.tracking.numbering import Numbering
from pirtrack.tracking.onoff.causes import CROSSING_S
from pirtrack.tracking.onoff.filter import Filter, Presence, checked_modes
from pirtrack.tracking.onoff.hypotheses import BLIPPED
from pirtrack.tracking.onoff.places import Places
from pirtrack.tracking.picture import Picture

FIRST_LOOK_S = 8.0
LOOK_GROWTH = 0.5
LONGEST_LOOK_S = 1800.0
LAST_LOOK_S = 2 * 86_400.0
"""In silence the answer is looked at after FIRST_LOOK_S, then ever more rarely. By LAST_LOOK_S it has settled."""
_time = itemgetter(0)


class Home:
    def __init__(self, site: Site, people: int | None, rooms: dict[str, RoomEstimator]) -> None:
        self._people, self._rooms = people, rooms
        self._places = Places(site)
        self._filter = Filter(self._places, people)
        self._monitor = SwitchMonitor(
            [sensor.id for sensor in site.sensors if sensor.kind == "binary"],
            [sensor.id for sensor in site.sensors if sensor.kind == "contact"],
            self._places.neighbours,
        )
        self._numbering = Numbering()
        self._handover = Handover(self._places, list(rooms), self._filter, self._numbering, people is not None)
        self._picture = Picture(self._places, people, self._filter, self._handover, self._numbering)
        self._ignored = {index for index, place in enumerate(self._places.all) if place.ignored > 0.9}
        self._events: list[Event] = []
        self._room_frames: list[tuple[float, str, Frame]] = []
        self._frames: list[Frame] = []
        self._now: float | None = None
        """The time up to which the filter has gone."""
        self._unreported = False
        self._settled = -math.inf
        self._quiet_since, self._next_look = 0.0, math.inf
        self._saved: tuple[float | None, list[Presence]] | None = None
        self._cues = 0

    def update(self, readings: Readings, until: float) -> list[Frame]:
        if self._saved and self._now is None and until > -math.inf:
            self._reach(min(readings.start, until))
        events = readings.events
        if self._rooms:
            until, events = self._take_rooms(readings, until)
        self._take_events(events, until)
        if self._now is not None:
            self._report(until)
        self._settled = max(self._settled, until)
        frames, self._frames = self._frames, []
        return frames

    def finish(self) -> list[Frame]:
        """Take what was waiting for the analog rooms."""
        until = max(map(_time, [*self._events, *self._room_frames]), default=-math.inf)
        self._rooms = {}
        return self.update(Readings(events=self._take_room_frames(math.inf)), math.nextafter(until, math.inf))

    def _take_rooms(self, readings: Readings, until: float) -> tuple[float, list[Event]]:
        """Analog rooms answer late, and events wait for them."""
        self._events += readings.events
        for name, room in self._rooms.items():
            self._room_frames += [(frame.time, name, frame) for frame in room.update(readings, until)]
        settled = min(until, *(room.settled for room in self._rooms.values()))
        return settled, self._take_room_frames(settled)

    def _take_room_frames(self, settled: float) -> list[Event]:
        """Returns the events that are due after the last of the frames."""
        self._room_frames.sort(key=itemgetter(0, 1))
        due, taken = bisect_left(self._room_frames, settled, key=_time), 0
        for time, name, frame in self._room_frames[:due]:
            first, taken = taken, bisect_right(self._events, time, taken, key=_time)
            self._take_events(self._events[first:taken], time)
            self._reach(time)
            if self._handover.take(name, frame):
                self._step(time)
            self._unreported = True
        last = bisect_left(self._events, settled, taken, key=_time)
        events, self._events, self._room_frames = self._events[taken:last], self._events[last:], self._room_frames[due:]
        return events

    def _take_events(self, events: Sequence[Event], until: float) -> None:
        for time, switch, cue in self._monitor.cues(events, until):
            self._reach(time)
            if place := self._places.of_sensor.get(switch.sensor):
                self._take_cue(time, place, switch, cue)

    def _take_cue(self, time: float, place: int, switch: Switch, cue: Cue) -> None:
        trusted = switch.condition is Condition.OK and place not in self._ignored
        hold = self._monitor.hold(switch) or 0.0
        if cue is Cue.CONDITION:
            self._filter.switch(time, place, bool(switch.on) and switch.changed < time, not trusted, hold)
            if switch.condition in (Condition.CHATTERING, Condition.STUCK):
                self._step(time)
                self._filter.disown(place, switch.faulty_since)
                self._step(time)
            elif switch.condition is Condition.UNAVAILABLE:
                self._step(time)
                self._filter.lose_sight(place)
        elif not trusted:
            return
        elif cue is Cue.OFF:
            self._filter.switch(time, place, False, False, hold)
            self._quiet_since, self._next_look = time, min(self._next_look, time + FIRST_LOOK_S)
        elif cue is Cue.BLIP:
            self._step(time, place, BLIPPED)
        elif cue is Cue.ON:
            self._handover.before_cue(time, place)
            self._step(time, place)
            self._handover.after_cue(time, place)
            self._picture.note_firing(place)
            self._cues += 1
            if self._cues % 1024 == 0:
                self._filter.age()
        elif time - hold - CROSSING_S > self._handover.passed.get(place, -math.inf):
            self._filter.places[place]["hold"] = hold
            self._step(time, place, hold + look_again_after(hold))
            self._handover.after_cue(time, place)

    def _step(self, time: float, place: int = 0, window: float = 0.0) -> None:
        self._filter.step(time, place, window)
        self._unreported = True
        self._look_soon(time)
        if suspect := self._filter.suspect:
            sensor = self._places.all[suspect].sensor
            if sensor and self._monitor.give_up_on(sensor):
                self._filter.switch(time, suspect, False, True, 0.0)

    def _look_soon(self, time: float) -> None:
        self._quiet_since, self._next_look = time, time + FIRST_LOOK_S

    def _reach(self, time: float) -> None:
        if self._now is None:
            self._begin(time)
        elif time > self._now:
            self._report(time)
        self._now = time

    def _report(self, until: float) -> None:
        """Make the frames before `until`: of the last step, and of whatever silence changes."""
        assert self._now is not None
        if self._unreported and self._now < until:
            self._add_frame(self._now)
        while self._next_look < until:
            self._now, quiet = self._next_look, self._next_look - self._quiet_since
            self._filter.step(self._now)
            self._add_frame(self._now)
            self._next_look += min(max(quiet, FIRST_LOOK_S) * LOOK_GROWTH, LONGEST_LOOK_S)
            if quiet > LAST_LOOK_S or (quiet > LONGEST_LOOK_S and self._filter.is_empty):
                self._next_look = math.inf

    def _add_frame(self, time: float) -> None:
        self._unreported = False
        if frame := self._picture.frame(time):
            self._frames.append(frame)

    def _begin(self, time: float) -> None:
        saved_at, people = self._saved or (-math.inf, [])
        down_s = time - (time if saved_at is None else saved_at)
        # A state from the future, as after a replay, says nothing about who is there.
        self._filter.begin(time, *((down_s, people) if down_s >= 0 else (math.inf, [])))
        for place in self._ignored:
            self._filter.switch(time, place, False, True, 0.0)
        self._step(time)

    def correct(self, room: str | None, count: int) -> None:
        if room in self._rooms:
            self._correct_room(room, count)
            return
        if room is None:
            spare_room = self._places.all[self._places.middle].room
            for name in sorted(self._rooms, key=spare_room.__eq__):
                inside = count if name == spare_room else sum(key[0] == name for key in self._handover.inside)
                self._correct_room(name, min(inside, count))
                count -= min(inside, count)
        if self._now is None:
            people = self._saved[1] if self._saved else []
            self._saved = None, self._corrected(people, room, count)
            return
        self._reach(max(self._now, self._settled))
        self._step(self._now)
        self._filter.reset(self._corrected(self._presences(), room, count))
        if room is None:
            self._filter.expect_no_others()
        self._step(self._now)

    def _correct_room(self, room: str, count: int) -> None:
        self._rooms[room].correct(count)
        self._handover.correct(room, count)

    def _presences(self) -> list[Presence]:
        return [person for person in self._filter.presences() if person.label not in self._handover.twins]

    def _corrected(self, people: list[Presence], room: str | None, count: int) -> list[Presence]:
        """Those unseen for longest go, and their sensors are trusted less. More are put where others are, or rest."""
        places = self._places
        meant = [person for person in people if room in (None, places.all[person.place].room)]
        others = [person for person in people if person not in meant]
        for person in meant[count:]:
            record = self._filter.places[person.place]
            record["false_firings"], record["doubt"] = record["false_firings"] + 3, 1.0
            if self._people is not None:
                others.append(Presence(person.label, places.next_room(person.place)))
        seat = meant[0].place if meant else places.seat(room)
        added = [Presence(self._filter.new_label(), seat) for _ in range(count - len(meant))]
        return [*(Presence(label, place) for label, place, _ in meant[:count]), *added, *others][: self._people]

    def health(self) -> dict[str, Health]:
        return self._monitor.health()

    def state(self) -> dict[str, Any]:
        saved_at, people = self._saved or (None, [])
        if self._now is not None:
            saved_at, people = max(self._now, self._settled), self._presences()
        return {
            "time": saved_at,
            "sensors": self._monitor.state(),
            **self._filter.lessons(),
            "tracks": self._numbering.count,
            "analog": self._handover.state(),
            "people": [
                {"track": self._numbering.of.get(label), "place": self._places.all[place].name, "modes": list(modes)}
                for label, place, modes in people
            ],
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._monitor.restore(state["sensors"])
        self._filter.recall(state)
        self._numbering.count = int(state["tracks"])
        self._handover.restore(state["analog"])
        named, people = {place.name: index for index, place in enumerate(self._places.all)}, []
        for person in state["people"]:
            if place := named.get(person["place"]):
                people.append(Presence(self._filter.new_label(), place, checked_modes(person["modes"])))
                if person["track"]:
                    self._numbering.of[people[-1].label] = int(person["track"])
        self._saved = None if state["time"] is None else float(state["time"]), people[: self._people]
