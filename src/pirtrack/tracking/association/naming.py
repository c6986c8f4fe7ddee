"""Names on tracks, from walks past recognising sensors, from phones and from corrections."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from operator import itemgetter
from typing import Any

import numpy as np

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.frames import Frame, Person
from pirtrack.identity.recogniser import Identifier, Recogniser
from pirtrack.readings import Readings
from pirtrack.signal.walks import DELAY_S, WalkDetector
from pirtrack.site import Site, suggestion
from pirtrack.tracking.association.name_belief import AWAY, FOREIGN, LEAVING, NameBelief
from pirtrack.walk import STRANGER, Sighting, Walk

STATE_VERSION = 2
SURE, SURE_STRANGER = 0.8, 0.9  # a name is shown from this chance; a stranger may set off alarms
TOUCHING_M = 0.5  # two tracks may be swapped when they are nearer than this plus their spreads
OFF_DAY = 0.1  # someone in new clothes walks like a stranger, but more like themselves than like the others
REMEMBERED_S, MAX_SIGHTINGS = 30.0, 200
_FRAME_GAP_S, _FRAME_LAG_S = 0.4, 1.0

Step = Callable[[NameBelief], None]


class Namer:
    """With `everywhere`, walks are also reported, unnamed, from analog wall sensors at which nobody is enrolled."""

    def __init__(
        self, site: Site, gallery: Gallery | None = None, caution: float = 0.5, everywhere: bool = False
    ) -> None:
        self._site, self._caution, self._everywhere = site, caution, everywhere
        self._index: dict[str | None, int] = {room: at for at, room in enumerate(site.room_named)}
        self._owners = {sensor.id: sensor.name for sensor in site.sensors if sensor.name}
        self._detectors: dict[str, WalkDetector] = {}
        self._steps: list[tuple[float, Step, NameBelief]] = []  # the latest, each with the belief after it
        self._belief, self._time = NameBelief(site, ()), -math.inf
        self._frames = deque([Frame(-math.inf)])  # the latest, without names
        self._waiting: list[tuple[float, Callable[[], None]]] = []  # for the frames, which come later
        self._shown, self._places, self._touching = self._frames[0], dict[int, int](), set[tuple[int, int]]()
        self._sightings: deque[Sighting] = deque(maxlen=MAX_SIGHTINGS)
        self.use(Recogniser(gallery := gallery or Gallery(), caution))
        if gallery.people and not self.recogniser.sensors & {sensor.id for sensor in site.sensors}:
            cause = (
                f"the gallery needs enough walks past a sensor of the site, and has {listing(sorted(gallery.sensors))}"
            )
            warnings.warn(f"nobody can be recognised: {cause}", InputWarning, stacklevel=2)

    def use(self, recogniser: Identifier, renamed: Mapping[str, str] | None = None) -> None:
        """Go on with another gallery or method. Names that are no longer enrolled leave the tracks."""
        self.recogniser, self.names = recogniser, list(dict.fromkeys([*recogniser.names, *self._owners.values()]))
        offered = {s.id for s in self._site.sensors if self._everywhere and s.heading is not None} | recogniser.sensors
        self._listened = {s.id: s.room for s in self._site.sensors if s.kind == "analog" and s.id in offered}
        self._detectors = {room: self._detectors.get(room) or WalkDetector() for room in self._listened.values()}
        self._take_up(self._belief.called(self._site, self.names, renamed or {}))

    def update(self, readings: Readings, frames: Sequence[Frame]) -> list[Frame]:
        """The frames, with names. Where a name changes and no frame is near, the last one is repeated to carry it."""
        self._time = max(self._time, readings.end)
        for time, sensor, home in (event for event in readings.events if event.sensor in self._owners):
            phone = partial(NameBelief.phone, name=self._owners[sensor], home=home)
            self._waiting.append((time, partial(self._step, time, phone)))
        for room, detector in self._detectors.items():
            own = {id: signal for id, signal in readings.signals.items() if self._listened.get(id) == room}
            for walk in detector.update(Readings(own, until=readings.end)):
                self._waiting.append((round(walk.end + DELAY_S, 3), partial(self._judge, walk, room)))
        self._waiting.sort(key=itemgetter(0))
        named = []
        for frame in frames:
            if self._waiting and self._waiting[0][0] <= frame.time:
                named += self._catch_up(frame.time - _FRAME_GAP_S)
                self._work(frame.time)
            self._follow(frame)
            named.append(self._name(frame))
        return named + self._catch_up(self._time - _FRAME_GAP_S - _FRAME_LAG_S)

    def correct(self, room: str, wrong: str | None, right: str | None) -> None:
        """Whoever is shown as `wrong` in this room is `right` or, with None, anybody else."""
        tracks = [person.track for person in self._shown.people if (person.room, person.name) == (room, wrong)]
        if not tracks or wrong == right:
            raise InputError(f"there is no {wrong or 'unnamed person'} to correct in room {room!r}")
        if right not in self._belief.names:
            raise InputError(f"{right!r} is not enrolled and has no phone{suggestion(str(right), self.names)}")
        self._take_up(self._belief.at(self._belief.time).corrected(tracks[0], wrong, right))
        self._waiting.append((max(self._time, self._shown.time) + 0.001, lambda: None))

    def sightings(self) -> list[Sighting]:
        """The walks since the last call."""
        return [self._sightings.popleft() for _ in range(len(self._sightings))]

    def state(self) -> dict[str, Any]:
        """What a restart should not lose, fit for JSON: where people are, and how often they have rested where."""
        belief = self._belief.at(self._time) if self._time > self._belief.time else self._belief
        places = belief.unseen[:LEAVING].copy()
        for track, stay in belief.stays.items():
            places[stay.room] += belief.rows[track]

        def listed(table: np.ndarray, key: str) -> list[dict[str, Any]]:
            cells = ((self._site.rooms[r], belief.names[n], table[r, n]) for r, n in np.argwhere(table > 0.01))
            return [{"name": name, "room": room.identity, key: float(value)} for room, name, value in cells if name]

        people, rests = listed(np.minimum(places, 1), "chance"), listed(belief.rests, "count")
        return {"version": STATE_VERSION, "time": belief.time if people else None, "people": people, "rests": rests}

    def restore(self, state: dict[str, Any]) -> None:
        """Take up a saved state before the first update. Version 1 had no rests, and knew rooms by their names."""
        if not isinstance(state, dict) or state.get("version") not in (1, STATE_VERSION):
            raise InputError(f"the saved names are not of version 1 or {STATE_VERSION}, which this release reads")
        rooms = {room.identity: at for at, room in enumerate(self._site.rooms)}
        index, belief = rooms | self._index if state["version"] == 1 else rooms, NameBelief(self._site, self.names)
        try:
            for table, part, key, most in (
                (belief.unseen, "people", "chance", 1),
                (belief.rests, "rests", "count", 1e6),
            ):
                for one in state.get(part, ()):
                    if not 0 <= one[key] <= most:
                        raise ValueError(f"a {key} is not between 0 and {most}")
                    if one["room"] in index and one["name"] in belief.names:
                        table[index[one["room"]], belief.names.index(one["name"])] = one[key]
            belief.time = float(state["time"]) if state["people"] else -math.inf
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved names are damaged: {error!r}") from None
        belief.unseen[AWAY] = np.maximum(1 - belief.unseen[:AWAY].sum(axis=0), 0)
        self._take_up(belief)

    def _take_up(self, belief: NameBelief) -> None:
        self._steps = [(belief.time, lambda _: None, belief)]
        self._settle()

    def _step(self, time: float, step: Step) -> None:
        """A walk is judged late. It is put in at its time, and the steps that followed are taken again."""
        first = max(bisect_right(self._steps, time, key=itemgetter(0)), 1)
        again, self._steps = self._steps[first:], self._steps[:first]
        for when, each, _ in [(time, step, self._belief), *again]:
            each(belief := self._steps[-1][2].at(when))
            self._steps.append((when, each, belief))
        del self._steps[: max(bisect_right(self._steps, time - REMEMBERED_S, key=itemgetter(0)) - 1, 0)]
        self._settle()

    def _settle(self) -> None:
        self._belief = self._steps[-1][2]
        self._labels = self._belief.labels({person.track: person.name for person in self._shown.people})

    def _work(self, until: float) -> None:
        while self._waiting and self._waiting[0][0] <= until:
            self._waiting.pop(0)[1]()

    def _catch_up(self, until: float) -> list[Frame]:
        added = []
        while self._waiting and (time := self._waiting[0][0]) < until:
            self._work(time)
            if time > (before := self._shown).time:
                frame = self._name(self._frames[-1]._replace(time=time))
                added += [frame] * (frame.people != before.people)
        return added

    def _follow(self, frame: Frame) -> None:
        self._frames.append(frame)
        while len(self._frames) > 1 and self._frames[1].time < frame.time - REMEMBERED_S:
            self._frames.popleft()
        places = {person.track: self._index[person.room] for person in frame.people if person.room}
        if places != self._places or frame.time >= self._belief.due:
            self._places = places
            self._step(frame.time, partial(NameBelief.follow, rooms=places))
        if self.names and self._site.analog_rooms:
            placed = sorted(person for person in frame.people if person.room in self._site.analog_rooms)
            before, self._touching = (
                self._touching,
                {(a.track, b.track) for a, b in combinations(placed, 2) if _touch(a, b)},
            )
            for one, other in sorted(self._touching - before):
                self._step(frame.time, partial(NameBelief.meet, one=one, other=other))

    def _name(self, frame: Frame) -> Frame:
        people, sure = list(frame.people), max(SURE, self._caution)
        for at, person in enumerate(people):
            if label := self._labels.get(person.track):
                name, chance = label
                chance *= frame.rooms[self._places[person.track]].probability if frame.rooms else 1
                if chance > sure and (name != STRANGER or chance > SURE_STRANGER):
                    people[at] = Person(*person[:5], name, *person[6:])
        self._shown = Frame(frame.time, tuple(people), *frame[2:])
        return self._shown

    def _judge(self, walk: Walk, room: str) -> None:
        time, movers = self._movers(walk, room)
        evidence, name, confidence = self.recogniser.evidence(walk), None, None
        if evidence and not (room in self._site.analog_rooms and len(movers) > 1):
            ratios = np.exp(np.clip([evidence.get(each or "", 0.0) for each in self._belief.names], -50, 50))
            ratios[:FOREIGN] += OFF_DAY * ratios[:FOREIGN] / ratios[:FOREIGN].sum()
            self._step(time, partial(NameBelief.walked, tracks=movers, likelihoods=ratios))
            chances = self._steps[max(bisect_right(self._steps, time, key=itemgetter(0)) - 1, 1)][2].walker
            best = self._belief.names[chances.argmax()]
            if chances.max() > (SURE_STRANGER if best == STRANGER else self._caution):
                name, confidence = best, float(chances.max())
        track = movers[0] if len(movers) == 1 else None
        self._sightings.append(Sighting(walk, next(iter(walk.signals)), room, name, confidence, track))

    def _movers(self, walk: Walk, room: str) -> tuple[float, list[int]]:
        """The time nearest to its middle when the walk's room had tracks, and those of them that went furthest."""
        first = max(bisect_right(self._frames, walk.start, key=itemgetter(0)) - 1, 0)
        seen = [(f.time, p) for f in [*self._frames][first:] if f.time <= walk.end for p in f.people if p.room == room]
        middle, paths = (walk.start + walk.end) / 2, dict[int, list[tuple[float, float]]]()
        for _, person in seen:
            placed = room in self._site.analog_rooms
            paths.setdefault(person.track, []).append((person.x or 0.0, person.y or 0.0) if placed else (0.0, 0.0))
        reach = {track: max(math.dist(path[0], point) for point in path) for track, path in paths.items()}
        time = min((max(time, walk.start) for time, _ in seen), key=lambda time: abs(time - middle), default=middle)
        return time, [track for track, far in reach.items() if far >= max(reach.values()) / 2]


def _touch(one: Person, other: Person) -> bool:
    gap = math.hypot((one.x or 0) - (other.x or 0), (one.y or 0) - (other.y or 0))
    return one.room == other.room and gap < TOUCHING_M + (one.spread or 0) + (other.spread or 0)
