"""Names on tracks: walks past recognising sensors say who is where, and the tracks there are given those names."""

from __future__ import annotations

import heapq
import math
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any, NamedTuple

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.frames import Frame
from pirtrack.identity.labels import SURE, SURE_STRANGER, Labels
from pirtrack.identity.movement import Movement
from pirtrack.identity.recogniser import Identifier, Recogniser, chances_after, decide
from pirtrack.identity.signs import Sign, SwitchSigns, track_signs
from pirtrack.identity.timeline import REMEMBERED_S, Timeline
from pirtrack.identity.whereabouts import Placed, Whereabouts
from pirtrack.readings import Readings
from pirtrack.signal.walks import DELAY_S, WalkDetector
from pirtrack.site import Site
from pirtrack.walk import STRANGER, Walk

STATE_VERSION = 1
MAX_SIGHTINGS = 200
_FRAME_GAP_S, _FRAME_LAG_S = 0.4, 1.0
_NO_FRAME = Frame(-math.inf)


class Sighting(NamedTuple):
    walk: Walk
    sensor: str
    room: str
    name: str | None
    """A person, STRANGER, or None where the walk cannot be judged or its walker is unsure."""
    confidence: float | None
    track: int | None


class Namer:
    """With `everywhere`, walks are also reported, unnamed, from analog wall sensors at which nobody is enrolled."""

    def __init__(self, site: Site, gallery: Gallery, caution: float = 0.5, everywhere: bool = False) -> None:
        self._site, self._caution, self._everywhere = site, caution, everywhere
        self._detectors: dict[str, WalkDetector] = {}
        self._switches = SwitchSigns(site)
        self._labels = Labels(site, max(SURE, caution))
        self._timeline: Timeline | None = None
        self._frames: deque[Frame] = deque()
        self._shown = _NO_FRAME
        self._waiting: list[tuple[float, int, Callable[[], None]]] = []  # for the frames, which come later
        self._order = count()
        self._time, self._unstarted = -math.inf, True
        self._sightings: deque[Sighting] = deque(maxlen=MAX_SIGHTINGS)
        self.use(Recogniser(gallery, caution))
        if gallery.people and not self.recogniser.sensors & {sensor.id for sensor in site.sensors}:
            enrolled = listing(sorted(gallery.sensors))
            message = (
                f"nobody can be named: the gallery needs enough walks past a sensor of the site, and has {enrolled}"
            )
            warnings.warn(message, InputWarning, stacklevel=2)

    def use(self, recogniser: Identifier, renamed: Mapping[str, str] | None = None) -> None:
        """Go on with another gallery or method. Names that are no longer enrolled leave the tracks."""
        self.recogniser = recogniser
        self._listened: dict[str, list[str]] = {}
        for sensor in self._site.sensors:
            offered = self._everywhere and sensor.heading is not None
            if sensor.kind == "analog" and (offered or sensor.id in recogniser.sensors):
                self._listened.setdefault(sensor.room, []).append(sensor.id)
        self._detectors = {room: self._detectors.get(room) or WalkDetector() for room in self._listened}
        self._begin([one._replace(name=(renamed or {}).get(one.name, one.name)) for one in self._placed()])

    def update(self, readings: Readings, frames: Sequence[Frame]) -> list[Frame]:
        """The frames, with names. Where a name changes and no frame is near, the last one is repeated to carry it."""
        if not self._listened:
            return list(frames)
        if self._unstarted and readings.end > -math.inf:
            self._resume(min(readings.start, readings.end))
        self._time = max(self._time, readings.end)
        for sign in self._switches.update(readings, self._timeline.now.movement.rooms) if self._timeline else ():
            self._wait(sign.time, partial(self._add, sign))
        for room, ids in self._listened.items():
            own = Readings({id: readings.signals[id] for id in ids if id in readings.signals}, until=readings.end)
            for walk in self._detectors[room].update(own):
                self._wait(round(walk.end + DELAY_S, 3), partial(self._judge, walk, room))
        named = []
        for frame in frames:
            named += self._catch_up(frame.time - _FRAME_GAP_S)
            self._work(frame.time)
            named.append(self._take(frame))
        return named + self._catch_up(readings.end - _FRAME_GAP_S - _FRAME_LAG_S)

    def sightings(self) -> list[Sighting]:
        """The walks since the last call."""
        return [self._sightings.popleft() for _ in range(len(self._sightings))]

    def state(self) -> dict[str, Any]:
        people = [one._asdict() for one in self._placed()]
        return {"version": STATE_VERSION, "time": self._time if people else None, "people": people}

    def restore(self, state: dict[str, Any]) -> None:
        if not isinstance(state, dict) or state.get("version") != STATE_VERSION:
            raise InputError(f"the saved names are not of version {STATE_VERSION}, which this release reads")
        try:
            people = [Placed(**one) for one in state["people"]]
            if not all(0 <= one.chance <= 1 for one in people):
                raise ValueError("a chance is not between 0 and 1")
            self._time = float(state["time"]) if people else -math.inf
            self._begin(people)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved names are damaged: {error!r}") from None

    def _placed(self) -> list[Placed]:
        return self._timeline.at(self._time).placed() if self._timeline else []

    def _begin(self, people: Sequence[Placed]) -> None:
        rooms = [room for room, ids in self._listened.items() if self.recogniser.sensors & {*ids}]
        before, self._timeline = self._timeline and self._timeline.now, None
        if rooms and self.recogniser.names:
            start = Whereabouts.of(Movement(self._site, rooms), self.recogniser.names, self._time, people)
            if before and {*before.movement.rooms} != {*start.movement.rooms}:
                self._waiting.clear()
            self._timeline = Timeline(start.deafened(before.deaf if before else ()))
            if self._frames:
                self._follow(_NO_FRAME, self._frames[-1]._replace(time=self._time))

    def _resume(self, time: float) -> None:
        """Between a saved state and the first readings, people may have gone anywhere unnoticed."""
        if self._timeline:
            saved = self._timeline.now
            self._timeline = Timeline(saved.deafened(saved.movement.noticed).at(time).deafened(()))
        self._time, self._unstarted = time, False

    def _wait(self, time: float, task: Callable[[], None]) -> None:
        heapq.heappush(self._waiting, (time, next(self._order), task))

    def _work(self, until: float) -> None:
        while self._waiting and self._waiting[0][0] <= until:
            heapq.heappop(self._waiting)[2]()

    def _add(self, sign: Sign) -> None:
        if self._timeline:
            self._timeline.add(sign)

    def _follow(self, before: Frame, frame: Frame) -> None:
        if self._timeline:
            for sign in track_signs(before, frame, self._timeline.now.movement.rooms, self._site.analog_rooms):
                self._add(sign)

    def _take(self, frame: Frame) -> Frame:
        self._follow(self._frames[-1] if self._frames else _NO_FRAME, frame)
        self._frames.append(frame)
        while len(self._frames) > 1 and self._frames[1].time < frame.time - REMEMBERED_S:
            self._frames.popleft()
        self._shown = self._named(frame)
        return self._shown

    def _named(self, frame: Frame) -> Frame:
        return self._labels.put_on(frame, self._timeline.now) if self._timeline else frame

    def _catch_up(self, until: float) -> list[Frame]:
        added = []
        while self._waiting and (time := self._waiting[0][0]) < until:
            self._work(time)
            if self._frames and time > self._shown.time:
                frame = self._named(self._frames[-1])._replace(time=time)
                if frame.people != self._shown.people:
                    added.append(frame)
                    self._shown = frame
        return added

    def _judge(self, walk: Walk, room: str) -> None:
        movers, evidence = self._movers(walk, room), self.recogniser.evidence(walk)
        track, placed = movers[0] if len(movers) == 1 else None, room in self._site.analog_rooms
        name = confidence = None
        if self._timeline and evidence is not None and not (placed and len(movers) > 1):
            middle, followed = (walk.start + walk.end) / 2, track if placed else None
            known = self._timeline.at(middle).walker(room, followed)
            verdict = decide(chances_after(known, evidence, self.recogniser.names), self._caution)
            if verdict.name != STRANGER or verdict.confidence > SURE_STRANGER:
                name, confidence = verdict
            self._add(Sign(middle, partial(Whereabouts.walked, room=room, track=followed, evidence=evidence)))
        self._sightings.append(Sighting(walk, next(iter(walk.signals)), room, name, confidence, track))

    def _movers(self, walk: Walk, room: str) -> list[int]:
        """The tracks that may have made this walk: those that went furthest in its room while it lasted."""
        paths: dict[int, list[tuple[float, float]]] = defaultdict(list)
        placed = room in self._site.analog_rooms
        held = [frame for frame in self._frames if frame.time <= walk.start][-1:]
        for frame in [*held, *(frame for frame in self._frames if walk.start < frame.time <= walk.end)]:
            for person in frame.people:
                if person.room == room:
                    paths[person.track].append((person.x or 0.0, person.y or 0.0) if placed else (0.0, 0.0))
        reach = {track: max(math.dist(path[0], point) for point in path) for track, path in paths.items()}
        return [track for track, far in reach.items() if far >= max(reach.values()) / 2]
