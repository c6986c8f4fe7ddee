"""Who is enrolled, the recent walks that can be named, and forgetting."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery, editing
from pirtrack.identity.naming import Namer, Sighting
from pirtrack.identity.recogniser import Recogniser
from pirtrack.server.history.reader import History
from pirtrack.server.history.writer import MAX_WALKS
from pirtrack.server.loop import TrackingLoop
from pirtrack.server.watched_file import WatchedFile
from pirtrack.site import Site


class People:
    """The gallery's file is the master: every change is made to it under its lock, and is then read back."""

    def __init__(self, path: Path, loop: TrackingLoop, history: History) -> None:
        self.file, self.revision = WatchedFile(path), 0
        self.changing = threading.RLock()
        """Held while the gallery changes, and by whoever makes and installs a namer."""
        self.names: list[str] = []
        self.labels: dict[str, str] = {}
        """By its key, whose walk each enrolled one is."""
        self._loop, self._history = loop, history
        self._walks = deque(history.walks(), MAX_WALKS)
        loop.listeners.append(lambda _, sightings: self._walks.extend(sightings))
        self.reload()

    def namer(self, site: Site) -> Namer:
        namer = Namer(site, Gallery(), everywhere=True)
        namer.use(self.recogniser)
        return namer

    def walks(self, limit: int = MAX_WALKS) -> list[Sighting]:
        """Newest first."""
        return list(self._walks)[::-1][:limit]

    def reload(self) -> None:
        """Take up the gallery's file. Tracking goes on while it is learned."""
        with self.changing:
            self.file.about_to_read()
            gallery = Gallery.load(self.file.path, missing_ok=True)
            labels = {walk.key: name for name, walks in gallery.people.items() for walk in walks}
            recogniser, renamed = Recogniser(gallery), _renamings(self.labels, labels)
            with self._loop.lock:
                self._loop.recognise_with(recogniser, renamed)
                walks = (each._replace(name=renamed.get(each.name or "", each.name)) for each in self._walks)
                self._walks = deque(walks, MAX_WALKS)
                self.recogniser, self.review = recogniser, cache(recogniser.review)
                self.names, self.labels = list(gallery.people), labels
                self.revision += 1
            for old, new in renamed.items():
                with self._loop.history_writer() as writer:
                    writer.rename(old, new)

    @contextmanager
    def editing(self) -> Iterator[Gallery]:
        with self.changing:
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
        with self.changing:
            with self.editing() as gallery:
                keys = {walk.key for walk in gallery.people.get(name, ())}
                # Someone who left the gallery in another way may still be in the history.
                if keys or name not in self._history.names():
                    gallery.remove(name)
            with self._loop.lock:
                keys |= {sighting.walk.key for sighting in self._walks if sighting.name == name}
                self._walks = deque((each for each in self._walks if each.walk.key not in keys), MAX_WALKS)
            with self._loop.history_writer() as writer:
                writer.forget(name, keys)


def _renamings(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Who has gone, with all their walks now under one new name. A single walk may just have been named wrongly."""
    old_names, new_names = set(before.values()), set(after.values())
    renamed = {}
    for old in old_names - new_names:
        heir, *others = (after.get(key) for key, name in before.items() if name == old)
        if heir and heir not in old_names and set(others) == {heir}:
            renamed[old] = heir
    return renamed
