"""Names on tracks, from walks past recognising sensors, from phones and from corrections, carried by the firings."""

from __future__ import annotations

import math
import warnings
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from operator import itemgetter, methodcaller
from typing import Any

import numpy as np

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.sensor_ids import listing
from pirtrack.frames import Frame, Person
from pirtrack.identity.recogniser import Identifier, Recogniser
from pirtrack.readings import Event, Readings
from pirtrack.signal.walks import DELAY_S, WalkDetector
from pirtrack.site import OUTSIDE, Site, suggestion
from pirtrack.tracking.association.name_belief import NameBelief
from pirtrack.walk import STRANGER, Sighting, Walk

STATE_VERSION, REMEMBERED_S, MAX_SIGHTINGS = 2, 30.0, 200
SURE, SURE_BY_PHONE = 0.8, 0.9  # a name is shown from this chance; where no walk will ever mend a mistake
TOUCHING_M = 0.5  # two tracks may be swapped when they are nearer than this plus their spreads
OFF_DAY = 0.2  # someone in new clothes walks like a stranger, but more like themselves than like the others
FRAME_GAP_S, FRAME_LAG_S = 0.4, 1.0  # a frame this near carries a new name; frames come this late
STEP_S = 30.0  # between frames that show the same tracks in the same rooms


class Namer:
    """With `everywhere`, walks are also reported, unnamed, from analog wall sensors at which nobody is enrolled."""

    def __init__(self, site: Site, gallery: Gallery | None = None, caution: float = 0.5, everywhere: bool = False):
        self._site, self._caution, self._everywhere, self._time = site, caution, everywhere, -math.inf
        self._owners = {sensor.id: sensor.name for sensor in site.sensors if sensor.name}
        motion = [s for s in site.sensors if s.sees_motion and (s.kind == "analog") == (s.room in site.analog_rooms)]
        self._watches = {s.id: s.room for s in motion} | {s.id: OUTSIDE for s in site.sensors if s.leads_to == OUTSIDE}
        self._on, self._phones, self._detectors = set[str](), dict[str | None, int](), dict[str, WalkDetector]()
        self._frames, self._sightings = [Frame(-math.inf)], deque[Sighting](maxlen=MAX_SIGHTINGS)
        self._waiting = deque[tuple[float, Callable[[], object]]]()  # for the frames, which come later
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
        self._waiting += [(event.time, partial(self._hear, event)) for event in readings.events if self.names]
        for room, detector in self._detectors.items():
            own = {id: signal for id, signal in readings.signals.items() if self._listened.get(id) == room}
            for walk in detector.update(Readings(own, until=readings.end)):
                self._waiting.append((round(walk.end + DELAY_S, 3), partial(self._judge, walk, room)))
        self._waiting = deque(sorted(self._waiting, key=itemgetter(0)))
        for frame in frames:
            named += self._catch_up(math.nextafter(frame.time, -math.inf), frame.time - FRAME_GAP_S)
            self._follow(frame)
            self._catch_up(frame.time, -math.inf)
            named.append(self._name(frame))
        return named + self._catch_up(settled := self._time - FRAME_GAP_S - FRAME_LAG_S, settled)

    def correct(self, room: str, wrong: str | None, right: str | None) -> None:
        """Whoever is shown as `wrong` in this room is `right` or, with None, anybody else."""
        tracks = [p.track for p in self._shown.people if (p.room, p.name) == (room, wrong)]
        if right and right not in self._belief.names:
            raise InputError(f"{right!r} is not enrolled and has no phone{suggestion(right, self.names)}")
        if not tracks or wrong == right:
            raise InputError(f"there is no {wrong or 'unnamed person'} to correct in room {room!r}")
        self._step(self._shown.time, lambda belief: belief.correct(room, tracks[0], wrong, right))
        self._phones |= {wrong: 0, right: 0}  # they may have misled, and count again at their next change
        self._show_soon()

    def sightings(self) -> list[Sighting]:
        """The walks since the last call."""
        return [self._sightings.popleft() for _ in range(len(self._sightings))]

    def state(self) -> dict[str, Any]:
        """What a restart should not lose, fit for JSON: where people are, and where they often go."""
        belief = self._belief.at(max(self._time, self._belief.time))
        places, out = belief.places() * belief.vouched, belief.moves.away
        for slot, room in belief.placed.values():
            places[room] += places[slot]
        state: dict[str, Any] = {"version": STATE_VERSION, "time": belief.time if belief.time > -math.inf else None}
        for part, table in (("people", places.clip(0, 1).round(3)), ("habits", belief.habits.round(7))):
            cells = ((belief.names[n], self._site.rooms[r], float(table[r, n])) for r, n in np.argwhere(table[:out]))
            state[part] = [{"name": name, "room": room.identity, "chance": p} for name, room, p in cells if name]
        return state

    def restore(self, state: dict[str, Any], renamed: Mapping[str, str] | None = None) -> None:
        """Take up a saved state. Version 1 had no habits, and knew rooms by their names."""
        if not isinstance(state, dict) or state.get("version") not in (1, STATE_VERSION):
            raise InputError(f"the saved names are not of version 1 or {STATE_VERSION}, which this release reads")
        belief, rooms = NameBelief(self._site, self.names), {r.identity: at for at, r in enumerate(self._site.rooms)}
        index, known = rooms | belief.moves.index if state["version"] == 1 else rooms, 0 * belief.habits
        try:
            for table, part in ((known, state["people"]), (belief.habits, state.get("habits", ()))):
                for name, room, chance in map(itemgetter("name", "room", "chance"), part):
                    if not 0 <= chance <= 1:
                        raise ValueError("a chance is not between 0 and 1")
                    if room in index and (name := (renamed or {}).get(name, name)) in belief.names:
                        table[index[room], belief.names.index(name)] = chance
            belief.time = -math.inf if state["time"] is None else float(state["time"])
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"the saved names are damaged: {error!r}") from None
        belief.begin(known)
        self._steps: list[tuple[float, Callable, NameBelief]] = [(belief.time, lambda _: None, belief)]
        self._belief, self._touching = belief, set[tuple[int, int]]()

    def _show_soon(self) -> None:
        time = max(self._time, self._shown.time) + 0.001
        self._waiting += [(time, partial(self._sense, time))] if self.names and time > -math.inf else []

    def _hear(self, event: Event) -> None:
        """The sensors of a room count as one, and the contacts of the ways out as those of `outside`."""
        if event.sensor in self._owners:
            self._phones[self._owners[event.sensor]] = 0 if event.on is None else 2 * event.on - 1
        room = self._watches.get(event.sensor)
        fired = event.on and room not in map(self._watches.get, self._on)
        self._on = self._on | {event.sensor} if event.on else self._on - {event.sensor}
        self._sense(event.time, room if fired else None)

    def _sense(self, time: float, fired: str | None = None) -> None:
        heard = {*self._watches.values()}.difference(map(self._watches.get, self._on))
        self._step(time, methodcaller("follow", self._frames[-1], heard, dict(self._phones), fired))

    def _step(self, time: float, step: Callable[[NameBelief], None]) -> NameBelief:
        """A walk is judged late. It is put in at its time, and the steps that followed are taken again."""
        del self._steps[: _latest(self._steps, time - REMEMBERED_S)]
        first = _latest(self._steps, time) + 1
        again, self._steps = self._steps[first:], self._steps[:first]
        for when, each, _ in [(time, step, self._belief), *again]:
            self._belief = self._steps[-1][2].at(when)
            each(self._belief)
            self._steps.append((when, each, self._belief))
        return self._steps[first][2]

    def _catch_up(self, until: float, shown_until: float) -> list[Frame]:
        added = []
        while self._waiting and (time := self._waiting[0][0]) <= until:
            self._waiting.popleft()[1]()
            is_last = not self._waiting or self._waiting[0][0] > time
            if is_last and -math.inf < (before := self._shown).time < time < shown_until:
                added += [self._shown] if self._name(self._frames[-1]._replace(time=time))[1] != before[1] else []
        return added

    def _name(self, frame: Frame) -> Frame:
        """The surest names are dealt first, but where it can, a track keeps the name that it has."""
        if self.names:
            belief, had, names = self._belief, {(p.track, p.name) for p in self._shown.people}, dict[int, str]()
            chances, options = (belief.places() * belief.vouched).tolist(), []
            for track, room in ((person.track, person.room) for person in frame.people if person.room):
                likely = zip(belief.names, chances[belief.place_of(track, room)], strict=True)
                options += [((track, name) in had, chance, track, name) for name, chance in likely if name]
            for _, chance, track, name in sorted(options, reverse=True):
                if chance > max(self._caution, SURE if self.recogniser.names else SURE_BY_PHONE):
                    names |= {} if track in names or name in names.values() else {track: name}
            frame = frame._replace(people=tuple(p._replace(name=names.get(p.track)) for p in frame.people))
        self._shown = frame
        return frame

    def _follow(self, frame: Frame) -> None:
        del self._frames[: _latest(self._frames, frame.time - REMEMBERED_S)]
        self._frames.append(frame)
        before, now = ([(person.track, person.room) for person in each.people] for each in self._frames[-2:])
        steps_anyway = self._waiting and self._waiting[0][0] == frame.time
        if self.names and not steps_anyway and (now != before or frame.time > self._belief.time + STEP_S):
            self._sense(frame.time)
        pairs = combinations(sorted(person for person in frame.people if person.track in self._belief.placed), 2)
        touching = {(a.track, b.track) for a, b in pairs if _gap(a, b) < TOUCHING_M + (a.spread or 0) + (b.spread or 0)}
        for one, other in sorted(touching - self._touching):
            self._step(frame.time, partial(NameBelief.meet, one=one, other=other))
        self._touching = touching

    def _judge(self, walk: Walk, room: str) -> None:
        """In an analog room, a walk is that of the track that went furthest while it lasted."""
        frames = self._frames[_latest(self._frames, walk.start) :]
        seen = [person for frame in frames if frame.time <= walk.end for person in frame.people if person.room == room]
        placed, starts = room in self._site.analog_rooms, {person.track: person for person in seen[::-1]}
        reach = {t: max(placed * _gap(p, start) for p in seen if p.track == t) for t, start in starts.items()}
        movers = [track for track, far in reach.items() if far >= max(reach.values()) / 2]
        track, name, confidence = movers[0] if len(movers) == 1 else None, None, None
        if (evidence := self.recogniser.evidence(walk)) and not (placed and len(movers) > 1):
            ratios = np.exp(np.clip([evidence.get(each or "", 0.0) for each in self._belief.names], -50, 50))
            ratios[:-1] += OFF_DAY * ratios[:-1] / ratios[:-1].sum()
            walked = partial(NameBelief.walked, room=room, track=track or 0, likelihoods=ratios)
            chances = self._step((walk.start + walk.end) / 2, walked).walker
            best = self._belief.names[chances.argmax()]
            if best and chances.max() > max(self._caution, SURE * (best == STRANGER)):
                name, confidence = best, float(chances.max())
        self._sightings.append(Sighting(walk, next(iter(walk.signals)), room, name, confidence, track))


def _latest(timed: Sequence[Sequence[Any]], time: float) -> int:
    return max(bisect_right(timed, time, key=itemgetter(0)) - 1, 0)


def _gap(one: Person, other: Person) -> float:
    return math.dist((one.x or 0, one.y or 0), (other.x or 0, other.y or 0)) if one.room == other.room else math.inf
