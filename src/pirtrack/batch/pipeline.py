"""What `track` and `batch` do with a recording: track it, and name the tracks if there is a gallery."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from pirtrack.frames import Frame
from pirtrack.readings import Readings
from pirtrack.site import Site
from pirtrack.tracking.tracker import Tracker


class Pipeline(NamedTuple):
    """It holds files by name, so that it is cheap to send to another process."""

    site: Site
    people: int | None = None
    model: Path | None = None
    gallery: Path | None = None

    def frames(self, stream: Iterable[Readings]) -> Iterator[Frame]:
        """Starts from nobody each time. A bad model or gallery is refused at the call, before anything is read."""
        fitted = None
        if self.model:
            from pirtrack.methods import load_model

            fitted = load_model(self.model)
        namer = None
        if self.gallery:
            from pirtrack.formats.gallery import Gallery
            from pirtrack.identity.naming import Namer

            namer = Namer(self.site, Gallery.load(self.gallery))
        return Tracker(self.site, self.people, fitted, namer).track(stream)
