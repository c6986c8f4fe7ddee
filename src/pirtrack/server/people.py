"""Who is enrolled, the recent walks that can be named, and forgetting."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.identity.naming import Sighting
from pirtrack.identity.recogniser import Recogniser
from pirtrack.server.history.reader import History
from pirtrack.server.history.recorder import Recorder
from pirtrack.server.history.writer import MAX_WALKS
from pirtrack.server.loop import TrackingLoop
from pirtrack.server.watched_file import WatchedFile


class People:
    """The gallery's file is the master: every change is made to it under its lock, and is then read back."""

    def __init__(self, path: Path, loop: TrackingLoop, recorder: Recorder, history: History) -> None:
        self.file, self.revision = WatchedFile(path), 0
        self._changing = threading.RLock()
        self.names: list[str] = []
        self.labels: dict[str, str] = {}
        """By its key, whose walk each enrolled one is."""
        self._loop, self._recorder, self._history = loop, recorder, history
        self._walks = deque(history.walks(), MAX_WALKS)
        self._walks_lock = threading.Lock()
        loop.listeners.append(self._add_walks)
        self.reload()

    def walks(self, limit: int = MAX_WALKS) -> list[Sighting]:
        """Newest first."""
        with self._walks_lock:
            return list(self._walks)[::-1][:limit]

    def reload(self) -> None:
        """Take up the gallery's file. Tracking goes on while it is learned."""
        with self._changing:
            self.file.about_to_read()
            gallery = Gallery.load(self.file.path, missing_ok=True)
            labels = {walk.key: name for name, walks in gallery.people.items() for walk in walks}
            recogniser, renamed = Recogniser(gallery), _renamings(self.labels, labels)
            self._loop.recognise_with(recogniser, renamed)
            with self._walks_lock:
                walks = (each._replace(name=renamed.get(each.name or "", each.name)) for each in self._walks)
                self._walks = deque(walks, MAX_WALKS)
            self.recogniser, self.review = recogniser, cache(recogniser.review)
            self.names, self.labels = list(gallery.people), labels
            self.revision += 1
            self._loop.save()
            self._recorder.with_writer(lambda writer: [writer.rename(old, new) for old, new in renamed.items()])

    @contextmanager
    def editing(self) -> Iterator[Gallery]:
        with self._changing:
            with editing(self.file.path) as gallery:
                yield gallery
            self.reload()

    def name_walk(self, key: str, name: str) -> None:
        walks = [sighting.walk for sighting in self.walks() if sighting.walk.key == key]
        if not walks:
            raise InputError("that walk is no longer kept")
        with self.editing() as gallery:
            gallery.add(name, walks[:1])

    def forget(self, name: str) -> None:
        """Remove a person's walks, and their name from the present and the past."""
        with self._changing:
            with self.editing() as gallery:
                keys = {walk.key for walk in gallery.people.get(name, ())}
                # Someone who left the gallery in another way may still be in the history.
                if keys or name not in self._history.names():
                    gallery.remove(name)
            with self._walks_lock:
                keys |= {sighting.walk.key for sighting in self._walks if sighting.name == name}
                self._walks = deque((each for each in self._walks if each.walk.key not in keys), MAX_WALKS)
            self._loop.save()
            self._recorder.with_writer(lambda writer: writer.forget(name, keys))

    def _add_walks(self, _: object, sightings: Sequence[Sighting]) -> None:
        with self._walks_lock:
            self._walks.extend(sightings)


def _renamings(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Who has gone, with all their walks now under one new name. A single walk may just have been named wrongly."""
    old_names, new_names = set(before.values()), set(after.values())
    renamed = {}
    for old in old_names - new_names:
        heir, *others = (after.get(key) for key, name in before.items() if name == old)
        if heir and heir not in old_names and set(others) == {heir}:
            renamed[old] = heir
    return renamed
