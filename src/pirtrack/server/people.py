"""Who is enrolled, the recent walks that can be named, and forgetting."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pirtrack.errors import DamagedError, InputError
from pirtrack.evaluation.enrolment import review_of
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.identity.recogniser import Recogniser
from pirtrack.server.data_folder import set_aside
from pirtrack.server.forgetting import Enrolled, follow_gallery, forget, renamings
from pirtrack.server.gallery_repair import salvaged
from pirtrack.server.history.reader import History
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.writer import MAX_WALKS, HistoryWriter
from pirtrack.server.loop import TrackingLoop
from pirtrack.server.watched_file import WatchedFile
from pirtrack.walk import STRANGER, UNKNOWN, Sighting, Walk


class People:
    """The gallery's file is the master: every change is made to it under its lock, and is then read back.

    The history remembers who was in it, so that it also follows what changed while the server was stopped.
    """

    def __init__(self, path: Path, loop: TrackingLoop, recorder: Recorder, history: History) -> None:
        self.file, self.revision = WatchedFile(path), 0
        self.names: list[str] = []
        self.former_names: list[str] = []
        """In the history, but not enrolled."""
        self.labels: dict[str, str] = {}
        """By its key, whose walk each enrolled one is."""
        self._loop, self._recorder, self._history = loop, recorder, history
        self._changing = threading.RLock()
        self._taken_back: dict[str, Walk] = {}
        """What the last change took out of the gallery, so that it can be undone."""
        self.gallery = Gallery()
        self._use(self.gallery, {})

    def walks(self, limit: int = MAX_WALKS) -> list[Sighting]:
        """Newest first."""
        return self._history.walks(limit)

    def reload(self) -> None:
        """Read the gallery's file again. Tracking goes on while it is learned."""
        with self._changing:
            gallery, path = self._read(), str(self.file.path.resolve())
            after = {name: [walk.key for walk in walks] for name, walks in gallery.people.items()}
            # A file that is missing, or another file, says nothing about who should be forgotten.
            stored = self._recorder.with_writer(lambda writer: writer.note("enrolled"))
            before: Enrolled = stored["people"] if stored and stored["path"] == path and self.file.path.exists() else {}
            self._use(gallery, renamings(before, after))

            def follow(writer: HistoryWriter) -> None:
                follow_gallery(writer, before, after)
                writer.set_notes({"enrolled": {"path": path, "people": after}})

            self._loop.save()
            if (enrolled := {"path": path, "people": after}) != stored and (stored or enrolled["people"]):
                self._recorder.with_writer(follow)
            self.list_former_names()

    @contextmanager
    def editing(self) -> Iterator[Gallery]:
        with self._changing:
            with editing(self.file.path) as gallery:
                yield gallery
            self._taken_back = {}
            self.reload()

    def name_walk(self, key: str, name: str) -> None:
        self.label([key], name)

    def label(self, keys: Sequence[str], name: str | None) -> None:
        """Enrol walks, recent or enrolled already, as someone's. With None, as nobody's."""
        with self._changing:
            with self.editing() as gallery:
                known = self._taken_back | {walk.key: walk for own in gallery.people.values() for walk in own}
                walks = {key: known.get(key) or self._sighting(key).walk for key in keys}
                if name is None:
                    gallery.discard(*keys)
                else:
                    gallery.add(name, walks.values())
            self._taken_back = {} if name else walks

    def correct_walk(self, key: str, name: str | None) -> None:
        """Change the verdict on a recent walk. The plan follows, unless a later walk has said who is who."""
        sighting, people = self._sighting(key), self._loop.frame.people
        concerned = {sighting.name, name} - {None}
        latest = next(each for each in self.walks() if each.walk.key == key or each.name in concerned)
        self._recorder.with_writer(lambda writer: writer.correct_walk(sighting.walk.start, name))
        if sighting.name in self.names:
            walker = next((one for one in people if one.name == sighting.name), None)
        else:
            walker = next((one for one in people if one.track == sighting.track), None)
        if walker and walker.room and walker.name != name and latest.walk.key == key:
            with suppress(InputError):  # they have just moved on, or have too few walks to be named
                self.correct_name(walker.room, walker.name, name)

    def correct_name(self, room: str, wrong: str | None, right: str | None) -> None:
        """Whoever is shown as `wrong` in that room is `right` or, with None, anybody else."""
        self._loop.with_tracker(lambda tracker: tracker.namer.correct(room, wrong, right) if tracker.namer else None)

    def forget(self, name: str) -> None:
        """Remove a person's walks, and their name from the present and the past."""
        with self._changing:
            keys = set[str]()
            if name not in self.former_names:
                with self.editing() as gallery:
                    keys = {walk.key for walk in gallery.people.get(name, ())}
                    gallery.remove(name)
            self._recorder.with_writer(lambda writer: forget(writer, name, keys))
            self._loop.save()
            self.list_former_names()

    def rename_sensors(self, renamed: Mapping[str, str]) -> None:
        """A gallery knows sensors by their ids, since it is also used without a site."""
        with self._changing:
            if self.gallery.sensors.isdisjoint(renamed):
                return
            with self.editing() as gallery:
                for walks in gallery.people.values():
                    walks[:] = [
                        walk._replace(signals={renamed.get(id, id): signal for id, signal in walk.signals.items()})
                        for walk in walks
                    ]

    def _read(self) -> Gallery:
        path = self.file.path
        self.file.about_to_read()
        try:
            return Gallery.load(path, missing_ok=True)
        except DamagedError:
            if not path.resolve().is_relative_to(self._history.folder.resolve()):
                raise  # it is not ours to move, and may be no gallery at all
        # Whoever is lost with it has not asked to be forgotten.
        self._recorder.with_writer(lambda writer: writer.set_notes({"enrolled": None}))
        damaged = set_aside(path)
        (gallery := self.gallery if self.gallery.people else salvaged(damaged)).save(path)
        self.file.about_to_read()
        return gallery

    def _use(self, gallery: Gallery, renamed: Mapping[str, str]) -> None:
        recogniser = Recogniser(gallery)
        self._loop.recognise_with(recogniser, renamed)
        self.gallery, self.recogniser, self.review = gallery, recogniser, cache(lambda: review_of(recogniser))
        self.names = list(gallery.people)
        self.labels = {walk.key: name for name, walks in gallery.people.items() for walk in walks}
        self.revision += 1

    def list_former_names(self) -> None:
        self.former_names = sorted({*self._history.names()} - {*self.names, STRANGER, UNKNOWN})
        self.revision += 1

    def _sighting(self, key: str) -> Sighting:
        for sighting in self.walks():
            if sighting.walk.key == key:
                return sighting
        raise InputError("that walk is no longer kept")
