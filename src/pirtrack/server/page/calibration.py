"""The guided walks of a site, kept in a folder, and the fit to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.formats.model_file import layout_of
from pirtrack.frames import Frame, Person
from pirtrack.progress import Progress
from pirtrack.readings import Readings
from pirtrack.server.page.guided_walk import Course, GuidedWalk, spots_in
from pirtrack.site import Site

MARGIN_S = 5.0
"""Signal before a walk, for the filters to settle."""
LONGEST_OUTING_S = 1800.0
SHORTEST_WALK_S = 120.0
INSTALL = "install pirtrack with its [train] extra: pip install '.[train]' in its folder. The walk is kept meanwhile"

course_of = lru_cache(maxsize=4)(Course)


class _Stored(BaseModel):
    version: Literal[1] = 1
    rooms: dict[str, GuidedWalk] = {}


class Walks:
    """Every room's walk is kept, with its signals, so that calibrating one room never undoes another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "walks.json"

    def of(self, site: Site) -> dict[str, GuidedWalk]:
        """By room, the walks that were made with its sensors as they are now."""
        stored = _Stored.model_validate_json(self._file.read_bytes()) if self._file.exists() else _Stored()
        return {room: walk for room, walk in stored.rooms.items() if walk.layout == _layout(site, room)}

    def walk(self, site: Site, room: str) -> GuidedWalk:
        """The room's walk so far."""
        if room not in site.analog_rooms:
            raise InputError(f"room {room!r} has no analog sensors to calibrate")
        walk, spots = self.of(site).get(room), spots_in(site, room)
        # Once walked to, the spots stay, also if furniture has been drawn since.
        if walk is None or (walk.spots != spots and not walk.stretches):
            walk = GuidedWalk(spots=spots, layout=_layout(site, room))
        walk.plan(course_of(site, room, walk.spots))
        return walk

    @contextmanager
    def changing(self, site: Site, room: str) -> Iterator[GuidedWalk]:
        yield (walk := self.walk(site, room))
        self.folder.mkdir(exist_ok=True)
        with replacing(self._file) as draft:
            draft.write_text(_Stored(rooms=self.of(site) | {room: walk}).model_dump_json(), encoding="utf-8")

    def recorded(
        self, site: Site, readings: Callable[[float, float], Iterable[Readings]]
    ) -> list[tuple[Path, list[Frame]]]:
        """Each outing's recording and truth. Signals are copied out of the history, which does not keep them long."""
        from pirtrack.formats.clock import Clock
        from pirtrack.formats.recording_writer import write_recording

        found = []
        for room, walk in self.of(site).items():
            for truth in _outings(walk, room):
                start, end = truth[0].time, truth[-1].time
                path = self.folder / f"{start:.3f}-{end:.3f}.csv"
                if not path.exists():
                    chunks = [chunk for chunk in readings(start - MARGIN_S, end + MARGIN_S) if chunk.signals]
                    if not chunks:
                        raise InputError(f"the history has no signals of the walk in {room!r}; start it again")
                    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                        write_recording(file, chunks, walk.layout, Clock())
                found.append((path, truth))
        for unused in set(self.folder.glob("*.csv")) - {path for path, _ in found}:
            unused.unlink()
        return found


def _outings(walk: GuidedWalk, room: str) -> list[list[Frame]]:
    """Stretches that follow each other closely are one recording, with an empty frame for each pause."""
    outings: list[list[Frame]] = []
    for stretch in (stretch for stretch in walk.stretches if len(stretch) > 1):
        frames = [Frame(time, (Person(1, *walk.spots[spot], room),)) for time, spot in stretch]
        if outings and frames[-1].time - outings[-1][0].time < LONGEST_OUTING_S:
            outings[-1] += [Frame((outings[-1][-1].time + frames[0].time) / 2), *frames]
        else:
            outings.append(frames)
    return outings


def _layout(site: Site, room: str) -> dict[str, Any]:
    return {sensor: place for sensor, place in layout_of(site).items() if place["room"] == room}


def lacking() -> str | None:
    """What keeps this machine from fitting, so that it can be said before anyone walks."""
    return None if find_spec("torch") else f"fitting needs torch; {INSTALL}"


def fit(site: Site, recorded: list[tuple[Path, list[Frame]]], model: Path, progress: Progress) -> dict[str, Any]:
    """Write the model, if it is better than none, and return the comparison."""
    from pirtrack.formats.recording import read_recording

    walks = [(read_recording(path, site=site).whole(), truth) for path, truth in recorded]
    try:
        from pirtrack.calibration.fit import calibrate

        found = calibrate(site, walks, progress)
    except ImportError as error:
        raise InputError(f"fitting cannot start ({error}); {INSTALL}") from None
    if found.model is not None:
        found.model.save(model)
    errors = {"before": float(found.error_before), "after": float(found.error_after)}
    return {"better": found.model is not None, "findings": found.findings, **errors}
