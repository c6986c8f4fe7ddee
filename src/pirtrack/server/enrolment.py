"""Guided enrolment: each new walk in one room goes to one person, until the recogniser has enough."""

from __future__ import annotations

import threading
from typing import Literal

from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.evaluation.enrolment import ENOUGH_WALKS
from pirtrack.formats.gallery import Gallery
from pirtrack.server.data_folder import read_kept
from pirtrack.server.forgetting import ENROLMENT_FILE, renamings
from pirtrack.server.service import Service
from pirtrack.server.stored import store
from pirtrack.site import Site
from pirtrack.walk import Sighting

TOP_UP = 6
"""Walks to add for someone who had enough already."""
IDLE_S = 300.0
"""After this long without a walk the person has gone, and whoever passes next is someone else."""
SHOWN_S = 3600.0
SOMEONE_ELSE = 0.9
LOOK_EVERY_S = 0.5


class Enrolment(BaseModel):
    version: Literal[1] = 1
    owner: str
    name: str
    room: str
    """By its identity."""
    state: Literal["running", "enough", "idle", "failed"] = "running"
    error: str | None = None
    after: float
    """Walks that began until then have been dealt with."""
    at_least: int
    known: list[str]
    """The keys of the person's walks, by which they are found under a new name."""
    added: list[str] = []
    left_out: dict[str, str] = {}
    """For a walk's key, why it may be someone else's."""


class Enrolling:
    """The server's one enrolment. It goes on without the page, and over a restart."""

    def __init__(self, service: Service) -> None:
        self._service, self._people, self._path = service, service.people, service.data / ENROLMENT_FILE
        self._enrolment = read_kept(self._path, Enrolment.model_validate_json)
        self._seen: str | None = None
        self._lock, closing = threading.RLock(), threading.Event()
        (thread := threading.Thread(target=self._run, args=(closing,), daemon=True)).start()
        service.on_close(thread.join)
        service.on_close(closing.set)

    def current(self) -> Enrolment | None:
        with self._lock:
            self._follow(self._people.gallery)
            return self._enrolment and self._enrolment.model_copy(deep=True)

    def begin(self, owner: str, name: str, room: str) -> None:
        with self._lock:
            if (other := self.current()) and other.state == "running":
                raise InputError(f"{other.name} is being enrolled; stop that first")
            site, gallery = self._service.site, self._people.gallery
            if site is None or room not in enrolling_rooms(site, gallery):
                raise InputError(f"room {room!r} has no analog sensor on a wall")
            name = gallery.checked_name(name, may_exist=True)
            review = self._people.review().get(name)
            enrolment = Enrolment(
                owner=owner,
                name=name,
                room=site.room_named[room].identity,
                after=self._service.now,
                at_least=TOP_UP if review and not review.needed else 1,
                known=[walk.key for walk in gallery.people.get(name, ())],
            )
            self._keep(enrolment)

    def end(self) -> None:
        with self._lock:
            self._keep(None)

    def rename(self, old: str, new: str) -> None:
        """The gallery alone cannot tell a new name for someone with one walk from a corrected label."""
        with self._lock:
            with self._people.editing() as gallery:
                gallery.rename(old, new)
            if self._enrolment and self._enrolment.name == old:
                self._keep(self._enrolment.model_copy(update={"name": gallery.checked_name(new, may_exist=True)}))

    def needed(self, enrolment: Enrolment) -> int:
        review = self._people.review().get(enrolment.name)
        return max(review.needed if review else ENOUGH_WALKS, enrolment.at_least - len(enrolment.added))

    def room_of(self, enrolment: Enrolment) -> str | None:
        rooms = self._service.site.rooms if self._service.site else ()
        return next((room.name for room in rooms if room.identity == enrolment.room), None)

    def advance(self) -> None:
        """Deal with the walks that have been made since the last call."""
        with self._lock:
            self._follow(self._people.gallery)
            if (enrolment := self._enrolment) is None:
                return
            now = self._service.now  # learning a walk takes a while, in which others are made
            if enrolment.state == "running":
                room, latest = self.room_of(enrolment), self._people.walks(1)
                for sighting in reversed(self._people.walks() if latest and latest[0].walk.key != self._seen else []):
                    self._seen = sighting.walk.key
                    is_next = 0 < sighting.walk.start - enrolment.after < IDLE_S and sighting.room == room
                    if is_next and self._enrolment and enrolment.state == "running":
                        self._take(enrolment, sighting)
            waited = abs(now - enrolment.after)
            if waited > SHOWN_S:
                self._keep(None)
            elif waited > IDLE_S and self._enrolment and enrolment.state == "running":
                enrolment.state = "idle"
                self._keep(enrolment)

    def _take(self, enrolment: Enrolment, sighting: Sighting) -> None:
        key, enrolment.after = sighting.walk.key, sighting.walk.start
        if doubt := self._doubt(enrolment, sighting):
            enrolment.left_out[key] = doubt
        else:
            with self._people.editing() as gallery:
                self._follow(gallery)  # under the gallery's lock, so that nobody is forgotten in between
                if self._enrolment is None:
                    return
                if gallery.name_of(key) is None:
                    gallery.add(enrolment.name, [sighting.walk])
                    enrolment.added.append(key)
        self._follow(self._people.gallery)
        if self.needed(enrolment) <= 0:
            enrolment.state = "enough"
        self._keep(self._enrolment)

    def _doubt(self, enrolment: Enrolment, sighting: Sighting) -> str | None:
        walk, recogniser = sighting.walk, self._people.recogniser
        name, confidence = recogniser.identify(walk)
        if name != enrolment.name and name in recogniser.names and confidence > SOMEONE_ELSE:
            return "likeness"
        frames = self._service.history.frames(walk.start, walk.end)
        if any(sum(person.room == sighting.room for person in frame.people) > 1 for frame in frames):
            return "company"
        return None

    def _follow(self, gallery: Gallery) -> None:
        """Go on under a new name. Someone who has left the gallery must not come back, nor their name stay here."""
        if (enrolment := self._enrolment) is None:
            return
        if enrolment.known and enrolment.name not in gallery.people:
            everyone = {name: [walk.key for walk in walks] for name, walks in gallery.people.items()}
            if not (new_name := renamings({enrolment.name: enrolment.known}, everyone).get(enrolment.name)):
                self._keep(None)
                return
            enrolment.name, enrolment.known = new_name, []
        if len(walks := gallery.people.get(enrolment.name, ())) != len(enrolment.known):
            enrolment.known = [walk.key for walk in walks]
            self._keep(enrolment)

    def _keep(self, enrolment: Enrolment | None) -> None:
        self._enrolment = enrolment
        if enrolment:
            store(self._path, enrolment)
        else:
            self._path.unlink(missing_ok=True)

    def _run(self, closing: threading.Event) -> None:
        while not closing.wait(LOOK_EVERY_S):
            try:
                self.advance()
            except (InputError, OSError) as error:
                if enrolment := self._enrolment:
                    enrolment.state, enrolment.error = "failed", str(getattr(error, "strerror", None) or error)


def enrolling_rooms(site: Site, gallery: Gallery) -> list[str]:
    """Those with an analog sensor on a wall. A gallery made elsewhere may use any analog one."""
    enrolled, analog = gallery.sensors, [sensor for sensor in site.sensors if sensor.kind == "analog"]
    return list(dict.fromkeys(one.room for one in analog if one.heading is not None or one.id in enrolled))
