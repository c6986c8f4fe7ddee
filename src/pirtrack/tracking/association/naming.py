"""Names on tracks, from walks past recognising sensors, from phones and from corrections."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from operator import itemgetter, sub
from typing import Any

import numpy as np

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.frames import Frame, Person
from pirtrack.identity.recogniser import Identifier, Recogniser
from pirtrack.readings import Event, Readings
from pirtrack.signal.walks import DELAY_S, WalkDetector
from pirtrack.site import Site, suggestion
from pirtrack.tracking.association.name_belief import AWAY, EARLIER, PHONE_S, NameBelief
from pirtrack.walk import STRANGER, Sighting, Walk

STATE_VERSION, REMEMBERED_S, MAX_SIGHTINGS = 2, 30.0, 200
SURE, SURE_STRANGER = 0.7, 0.85  # a name is shown from this chance; a stranger may set off alarms
TOUCHING_M = 0.5  # two tracks may be swapped when they are nearer than this plus their spreads
OFF_DAY = 0.1  # someone in new clothes walks like a stranger, but more like themselves than like the others
FRAME_GAP_S, FRAME_LAG_S = 0.4, 1.0  # a frame this near carries a new name; frames come this late
NEWS = 0.2  # a smaller change in a room's chance takes no step


class Namer:
    """With `everywhere`, walks are also reported, unnamed, from analog wall sensors at which nobody is enrolled."""

    def __init__(self, site: Site, gallery: Gallery | None = None, caution: float = 0.5, everywhere: bool = False):
        self._site, self._caution, self._everywhere, self._time = site, caution, everywhere, -math.inf
        self._index = {room: at for at, room in enumerate(site.room_named)}
        self._owners = {sensor.id: sensor.name for sensor in site.sensors if sensor.name}
        self._phones, self._detectors = dict[str | None, int](), dict[str, WalkDetector]()
        self._frames, self._sightings = deque([Frame(-math.inf)]), deque[Sighting](maxlen=MAX_SIGHTINGS)
        self._waiting: list[tuple[float, Callable[[], object]]] = []  # for the frames, which come later
        self._shown, self._belief = self._frames[0], NameBelief(site, ())
        self.use(Recogniser(gallery := gallery or Gallery(), caution))
        if gallery.people and not self.recogniser.sensors & {sensor.id for sensor in site.sensors}:
            cause = "nobody can be recognised: the gallery needs enough walks past a sensor of the site, and has "
            warnings.warn(cause + listing(sorted(gallery.sensors)), InputWarning, stacklevel=2)

    def use(self, recogniser: Identifier, renamed: Mapping[str, str] | None = None) -> None:
        """Go on with another gallery or method. Names that are no longer enrolled leave the tracks."""
        self.recogniser, self.names = recogniser, list(dict.fromkeys([*recogniser.names, *self._owners.values()]))
        offered = {s.id for s in self._site.sensors if self._everywhere and s.heading is not None} | recogniser.sensors
        self._listened = {s.id: s.room for s in self._site.sensors if s.kind == "analog" and s.id in offered}
        self._detectors = {room: self._detectors.get(room) or WalkDetector() for room in self._listened.values()}
        self.restore(self.state(), renamed)
        self._show_soon()

    def update(self, readings: Readings, frames: Sequence[Frame]) -> list[Frame]:
        """The frames, with names. Where a name changes and no frame is near, the last one is repeated to carry it."""
        self._time, named = max(self._time, readings.end), []
        self._waiting += [(e.time, partial(self._phone, e)) for e in readings.events if e.sensor in self._owners]
        for room, detector in self._detectors.items():
            own = {id: signal for id, signal in readings.signals.items() if self._listened.get(id) == room}
            for walk in detector.update(Readings(own, until=readings.end)):
                self._waiting.append((round(walk.end + DELAY_S, 3), partial(self._judge, walk, room)))
        self._waiting.sort(key=itemgetter(0))
        for frame in frames:
            if self._waiting and self._waiting[0][0] <= frame.time:
                named += self._catch_up(frame.time, frame.time - FRAME_GAP_S)
            named.append(self._name(frame))
        return named + self._catch_up(settled := self._time - FRAME_GAP_S - FRAME_LAG_S, settled)

    def correct(self, room: str, wrong: str | None, right: str | None) -> None:
        """Whoever is shown as `wrong` in this room is `right` or, with None, anybody else."""
        tracks = [p.track for p in self._shown.people if (p.room, p.name) == (room, wrong) and p.track in self._places]
        if right and right not in self._belief.names:
            raise InputError(f"{right!r} is not enrolled and has no phone{suggestion(right, self.names)}")
        if not tracks or wrong == right:
            raise InputError(f"there is no {wrong or 'unnamed person'} to correct in room {room!r}")
        self._step(self._shown.time, lambda belief: belief.correct(self._index[room], tracks[0], wrong, right))
        self._phones |= {wrong: 0, right: 0}  # they may have misled, and count again at their next change
        self._show_soon()

    def sightings(self) -> list[Sighting]:
        """The walks since the last call."""
        return [self._sightings.popleft() for _ in range(len(self._sightings))]

    def state(self) -> dict[str, Any]:
        """What a restart should not lose, fit for JSON: where people are, and where they often go."""
        belief = self._belief.at(max(self._time, self._belief.time))
        for row, room in belief.placed.values():
            belief.rooms[EARLIER, room] += belief.chances[row]
        belief.chances[:, -1] *= belief.judged
        state: dict[str, Any] = {"version": STATE_VERSION, "time": belief.time if belief.time > -math.inf else None}
        for part, table in (("people", belief.rooms.sum(axis=0)[:AWAY].clip(0, 1)), ("habits", belief.habits)):
            cells = ((belief.names[n], self._site.rooms[r], float(table[r, n])) for r, n in np.argwhere(table > 1e-3))
            state[part] = [{"name": name, "room": room.identity, "chance": p} for name, room, p in cells if name]
        return state

    def restore(self, state: dict[str, Any], renamed: Mapping[str, str] | None = None) -> None:
        """Take up a saved state. Version 1 had no habits, and knew rooms by their names."""
        if not isinstance(state, dict) or state.get("version") not in (1, STATE_VERSION):
            raise InputError(f"the saved names are not of version 1 or {STATE_VERSION}, which this release reads")
        rooms = {room.identity: at for at, room in enumerate(self._site.rooms)}
        index, belief = rooms | self._index if state["version"] == 1 else rooms, NameBelief(self._site, self.names)
        try:
            for table, part in ((belief.rooms[EARLIER], state["people"]), (belief.habits, state.get("habits", ()))):
                for name, room, chance in map(itemgetter("name", "room", "chance"), part):
                    if not 0 <= chance <= 1:
                        raise ValueError("a chance is not between 0 and 1")
                    if room in index and (name := (renamed or {}).get(name, name)) in belief.names:
                        table[index[room], belief.names.index(name)] = chance
            belief.time = -math.inf if state["time"] is None else float(state["time"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved names are damaged: {error!r}") from None
        belief.judged = bool(belief.chances[:, -1].any())
        self._steps: list[tuple[float, Callable, NameBelief]] = [(belief.time, lambda _: None, belief)]
        self._belief, self._labels, self._places = belief, dict[int, tuple[str, float]](), dict[int, Any]()
        self._touching, self._due, self._known = set[tuple[int, int]](), -math.inf, list[float]()

    def _show_soon(self) -> None:
        self._waiting.append((max(self._time, self._shown.time) + 0.001, lambda: None))

    def _phone(self, event: Event) -> None:
        self._phones[self._owners[event.sensor]], self._due = 0 if event.on is None else 2 * event.on - 1, -math.inf

    def _step(self, time: float, step: Callable[[NameBelief], None]) -> NameBelief:
        """A walk is judged late. It is put in at its time, and the steps that followed are taken again."""
        first = max(bisect_right(self._steps, time, key=itemgetter(0)), 1)
        again, self._steps = self._steps[first:], self._steps[:first]
        for when, each, _ in [(time, step, self._belief), *again]:
            self._belief = self._steps[-1][2].at(when)
            each(self._belief)
            self._steps.append((when, each, self._belief))
        shown = {person.track: person.name for person in self._shown.people}
        after, self._labels = self._steps[first][2], self._belief.labels(self._frames[-1].people, shown)
        del self._steps[: max(bisect_right(self._steps, time - REMEMBERED_S, key=itemgetter(0)) - 1, 0)]
        return after

    def _catch_up(self, until: float, shown_until: float) -> list[Frame]:
        added = []
        while self._waiting and (time := self._waiting[0][0]) <= until:
            self._waiting.pop(0)[1]()
            is_last = not self._waiting or self._waiting[0][0] > time
            if is_last and -math.inf < (before := self._shown).time < time < shown_until:
                added += [self._shown] if self._name(self._frames[-1]._replace(time=time))[1] != before[1] else []
        return added

    def _name(self, frame: Frame) -> Frame:
        self._frames.append(frame)
        while self._frames[1].time < frame.time - REMEMBERED_S:
            self._frames.popleft()
        if self.names:
            occupied, people = self._follow(frame), list(frame.people)
            for at, (track, x, y, room, zone, _, spread) in enumerate(people):
                name, chance = self._labels.get(track, (None, 0))
                sure = SURE_STRANGER if name == STRANGER else SURE
                if room and chance * occupied[self._index[room]] > max(self._caution, sure):
                    people[at] = Person(track, x, y, room, zone, name, spread)
            frame = Frame(frame.time, tuple(people), frame.confidence, frame.rooms)
        self._shown = frame
        return frame

    def _follow(self, frame: Frame) -> list[float]:
        """Take a step if the frame is news. Returns the chance that each room is occupied."""
        places = {person.track: person.room for person in frame.people}
        occupied = [room.probability for room in frame.rooms] or [room in places.values() for room in self._index]
        if places != self._places or frame.time >= self._due or max(map(abs, map(sub, occupied, self._known))) > NEWS:
            self._places, self._known, self._due = places, occupied, frame.time + PHONE_S
            phones = np.array([self._phones.get(name, 0) for name in self._belief.names])
            self._step(frame.time, lambda belief: belief.follow(frame.people, np.append(occupied, 0.0), phones))
        if self._belief.placed:
            pairs = combinations(sorted(person for person in frame.people if person.track in self._belief.placed), 2)
            touching = {(one.track, other.track) for one, other in pairs if _touch(one, other)}
            for one, other in sorted(touching - self._touching):
                self._step(frame.time, partial(NameBelief.meet, one=one, other=other))
            self._touching = touching
        return occupied

    def _judge(self, walk: Walk, room: str) -> None:
        """In an analog room, a walk is that of the track that went furthest while it lasted."""
        frames = [*self._frames][max(bisect_right(self._frames, walk.start, key=itemgetter(0)) - 1, 0) :]
        seen = [person for frame in frames if frame.time <= walk.end for person in frame.people if person.room == room]
        placed, starts = room in self._site.analog_rooms, {person.track: person for person in seen[::-1]}
        reach = {t: max(placed * _gap(p, start) for p in seen if p.track == t) for t, start in starts.items()}
        movers = [track for track, far in reach.items() if far >= max(reach.values()) / 2]
        track, name, confidence = movers[0] if len(movers) == 1 else None, None, None
        if (evidence := self.recogniser.evidence(walk)) and not (placed and len(movers) > 1):
            ratios = np.exp(np.clip([evidence.get(each or "", 0.0) for each in self._belief.names], -50, 50))
            ratios[:-1] += OFF_DAY * ratios[:-1] / ratios[:-1].sum()
            walked = partial(NameBelief.walked, room=self._index[room], track=track or 0, likelihoods=ratios)
            chances = self._step((walk.start + walk.end) / 2, walked).walker
            best = self._belief.names[chances.argmax()]
            if best and chances.max() > max(self._caution, SURE_STRANGER * (best == STRANGER)):
                name, confidence = best, float(chances.max())
        self._sightings.append(Sighting(walk, next(iter(walk.signals)), room, name, confidence, track))


def _gap(one: Person, other: Person) -> float:
    return math.hypot((one.x or 0) - (other.x or 0), (one.y or 0) - (other.y or 0))


def _touch(one: Person, other: Person) -> bool:
    return one.room == other.room and _gap(one, other) < TOUCHING_M + (one.spread or 0) + (other.spread or 0)
