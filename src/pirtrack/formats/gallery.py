"""The gallery: enrolled people's walks as they were recorded, in one safetensors file that only its owner can read."""

from __future__ import annotations

import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.tensor_file import TensorFormat
from pirtrack.readings import Signal
from pirtrack.site import suggestion
from pirtrack.walk import STRANGER, UNKNOWN, Walk

_FORMAT = TensorFormat("gallery", version=1, made_by="enroll")
MAX_NAME_LENGTH = 60
MAX_PEOPLE = 100
MAX_WALKS_EACH = 2000


@dataclass
class Gallery:
    people: dict[str, list[Walk]] = field(default_factory=dict)

    @property
    def sensors(self) -> set[str]:
        return {sensor for walks in self.people.values() for walk in walks for sensor in walk.signals}

    def name_of(self, key: str) -> str | None:
        return next((name for name, walks in self.people.items() if any(walk.key == key for walk in walks)), None)

    def add(self, name: str, walks: Iterable[Walk]) -> int:
        """Return how many were new to this person. A walk is never kept twice: one under another name moves here."""
        name = self.checked_name(name, may_exist=True)
        own = self.people.get(name, [])
        known = {walk.key for walk in own}
        new = {key: walk for walk in walks if (key := walk.key) not in known}
        if not own and len(self.people) >= MAX_PEOPLE:
            raise InputError(f"a gallery holds at most {MAX_PEOPLE} people")
        if len(own) + len(new) > MAX_WALKS_EACH:
            raise InputError(f"a gallery holds at most {MAX_WALKS_EACH} walks of one person")
        if new:
            self.discard(*new)
            self.people[name] = [*own, *new.values()]
        return len(new)

    def discard(self, *keys: str) -> None:
        """Take out single walks. Someone who has none left is no longer enrolled."""
        unwanted = set(keys)
        kept = {name: [walk for walk in walks if walk.key not in unwanted] for name, walks in self.people.items()}
        self.people = {name: walks for name, walks in kept.items() if walks}

    def rename(self, old: str, new: str) -> None:
        others = Gallery(dict(self.people))
        others.remove(old)
        new = others.checked_name(new, may_exist=False)
        self.people = {new if name == old else name: walks for name, walks in self.people.items()}

    def remove(self, name: str) -> None:
        if self.people.pop(name, None) is None:
            raise InputError(f"nobody named {name!r} is enrolled{suggestion(name, self.people)}")

    def checked_name(self, name: str, may_exist: bool) -> str:
        """The name as the gallery would spell it."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        if not 0 < len(name) <= MAX_NAME_LENGTH or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
            raise InputError(f"a name needs 1 to {MAX_NAME_LENGTH} printable characters")
        if name.casefold() in (STRANGER, UNKNOWN) and name not in self.people:
            raise InputError(f"the name {name!r} is kept for walkers who get no name; choose another")
        for other in self.people:
            if other.casefold() == name.casefold() and not (may_exist and other == name):
                raise InputError(
                    f"{other!r} is enrolled already; {'use that spelling or ' * may_exist}choose another name"
                )
        return name

    def save(self, path: str | Path) -> None:
        index = {
            name: [
                [walk.start, walk.end, {s: len(signal.times) for s, signal in walk.signals.items()}] for walk in walks
            ]
            for name, walks in self.people.items()
        }
        signals = [signal for walks in self.people.values() for walk in walks for signal in walk.signals.values()]
        samples = np.concatenate([np.empty((0, 2)), *map(np.column_stack, signals)])  # [sample, (time, value)]
        with replacing(path) as draft:
            if draft.is_file():
                draft.chmod(0o600)
            draft.write_bytes(_FORMAT.content({"people": index}, {"samples": samples}))

    @classmethod
    def load(cls, path: str | Path, missing_ok: bool = False) -> Gallery:
        if missing_ok and not Path(path).is_file():
            return cls()
        with _FORMAT.reading(path) as (header, arrays):
            times, values = np.ascontiguousarray(arrays["samples"].T)
            gallery, at = cls(), 0
            for name, walks in header["people"].items():
                for start, end, lengths in walks:
                    signals = {}
                    for sensor, length in lengths.items():
                        signals[sensor], at = Signal(times[at : at + length], values[at : at + length]), at + length
                    gallery.people.setdefault(name, []).append(Walk(start, end, signals))
            if at != len(times) or not np.isfinite([times, values]).all():
                raise ValueError("the samples are not those of the header")
        return gallery


@contextmanager
def editing(path: str | Path, missing_ok: bool = True) -> Iterator[Gallery]:
    """The gallery at `path`, saved if the block succeeds. Other editors wait, so that no change is lost."""
    with _locked(Path(path).resolve().parent):
        gallery = Gallery.load(path, missing_ok)
        yield gallery
        gallery.save(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # The folder is locked because saving replaces the file.
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
