"""The guided walks of a site, kept in a folder with their signals."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing
from pirtrack.readings import Readings
from pirtrack.server.data_folder import DAMAGED, read_kept
from pirtrack.server.page.guided_walk import Course, GuidedWalk, Tap, spots_in
from pirtrack.server.stored import store
from pirtrack.site import Point, Site

MARGIN_S = 5.0
"""Signal before and after a walk, for the filters to settle."""
LONGEST_OUTING_S = 1800.0
_PLACING = ("position", "sees", "radius", "heading")

course_of = lru_cache(maxsize=4)(Course)


class _Stored(BaseModel):
    """Rooms are known by their identity. Those that the site no longer has stay, in case that is undone."""

    version: Literal[1] = 1
    rooms: dict[str, GuidedWalk] = {}
    dropped: dict[str, GuidedWalk] = {}
    """What each room had before it was started again."""
    latest: str | None = None


class Outing(NamedTuple):
    """Stretches that follow each other closely, and so are one recording."""

    room: str
    files: list[str]
    sensors: dict[str, str]
    """For each column of those, the sensor's id now."""
    stretches: list[list[tuple[float, Point]]]


class Walks:
    """Every room's walk is kept, so that calibrating one room never undoes another."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "walks.json"

    def _stored(self) -> _Stored:
        return read_kept(self._file, _Stored.model_validate_json) or _Stored()

    def of(self, site: Site) -> dict[str, GuidedWalk]:
        """By the name of its room, each walk that has been begun."""
        walks = self._stored().rooms
        rooms = [room for name in site.analog_rooms if (room := site.room_named[name]).identity in walks]
        return {room.name: _moved_along(walks[room.identity], room.outline) for room in rooms}

    def latest_room(self, site: Site) -> str | None:
        """Where someone walked last, or else the first room that can be calibrated."""
        latest = self._stored().latest
        return min(site.analog_rooms, key=lambda room: site.room_named[room].identity != latest, default=None)

    def outdated(self, site: Site) -> list[str]:
        """The rooms whose sensors have other places on the plan than when they were walked."""
        walked = {room: walk for room, walk in self.of(site).items() if walk.seconds}
        return [room for room, walk in walked.items() if _places(walk.layout) != _places(layout(site, room))]

    def dropped_seconds(self, site: Site, room: str) -> float:
        dropped = self._stored().dropped.get(site.room_named[room].identity)
        return dropped.seconds if dropped else 0.0

    def walk(self, site: Site, room: str) -> GuidedWalk:
        """The room's walk so far. Nothing lies ahead in it if the room has changed so that no way is left."""
        if room not in site.analog_rooms:
            raise InputError(f"room {room!r} has no analog sensors to calibrate")
        walk, spots = self.of(site).get(room), spots_in(site, room)
        # Once walked to, the spots stay, also if furniture has been drawn since.
        if walk is None or (walk.spots != spots and not walk.stretches):
            walk = GuidedWalk(spots=spots, layout={})
        if not walk.seconds:
            walk.layout = layout(site, room)
        walk.identities |= {sensor.id: sensor.identity for sensor in site.analog_rooms[room]}
        walk.plan(course_of(site, room, walk.spots))
        return walk

    @contextmanager
    def changing(self, site: Site, room: str) -> Iterator[GuidedWalk]:
        yield (walk := self.walk(site, room))
        stored = self._stored()
        stored.latest = site.room_named[room].identity
        stored.rooms[stored.latest] = walk
        store(self._file, stored)

    def start_again(self, site: Site, room: str, restore: bool = False) -> None:
        """Put the room's walk aside. With `restore`, the one that was put aside before takes its place."""
        stored, identity = self._stored(), site.room_named[room].identity
        walk = stored.rooms.pop(identity, None)
        if restore and identity in stored.dropped:
            stored.rooms[identity] = stored.dropped.pop(identity)
        if walk and walk.seconds:
            stored.dropped[identity] = walk.model_copy(update={"walking": False})
        store(self._file, stored)

    def keep_signals(self, readings: Callable[[float, float], Iterable[Readings]], recorded: float) -> bool:
        """Copy signals out of the history, which does not keep them long. Returns whether more are still to come."""
        from pirtrack.formats.clock import Clock
        from pirtrack.formats.recording_writer import write_recording

        stored, unused, unfinished = self._stored(), set(self.folder.glob("*.csv")), False
        for walk in [*stored.rooms.values(), *stored.dropped.values()]:
            for outing in _outings(walk):
                start, last_tap = outing[0][0][0], outing[-1][-1][0]
                unused -= {*(pieces := self._pieces(start))}
                end = round(min(last_tap, recorded - MARGIN_S), 3)
                since = _end_of(pieces[-1]) + MARGIN_S if pieces else start - MARGIN_S
                unfinished |= last_tap > recorded - MARGIN_S
                if since >= end + MARGIN_S:
                    continue
                columns = [*(walk.layout | walk.identities)]
                if chunks := [chunk for chunk in readings(since, end + MARGIN_S) if chunk.signals.keys() & columns]:
                    path = self.folder / f"{start:.3f}-{end:.3f}.csv"
                    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                        write_recording(file, chunks, columns, Clock())
        # Without the list of walks, nothing says which signals are unused.
        for path in unused if not (self.folder / DAMAGED).exists() else ():
            path.unlink()
        return unfinished

    def outings(self, site: Site) -> Iterator[Outing]:
        for room, walk in self.of(site).items():
            ids = {sensor.identity: sensor.id for sensor in site.analog_rooms[room]}
            # A channel that the room still has is that sensor's, also if it was swapped with another since.
            renamed = {old: ids.get(walk.identities.get(old, old)) for old in walk.layout | walk.identities}
            sensors = {old: new for old, new in renamed.items() if new} | {same: same for same in ids.values()}
            for outing in _outings(walk):
                files = [path.name for path in self._pieces(outing[0][0][0])]
                yield Outing(room, files, sensors, [[(t, walk.spots[n]) for t, n in stretch] for stretch in outing])

    def _pieces(self, start: float) -> list[Path]:
        """The files of one outing. Each is named START-END, and goes on where the one before it ended."""
        return sorted(self.folder.glob(f"{start:.3f}-*.csv"), key=_end_of)


def layout(site: Site, room: str) -> dict[str, Any]:
    """By id, where the plan has each of a room's analog sensors."""
    outline, keys = site.room_named[room].model_dump(mode="json", include={"outline"}), {"uid", *_PLACING}
    return {sensor.id: sensor.model_dump(mode="json", include=keys) | outline for sensor in site.analog_rooms[room]}


def _places(layout: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        sensor.get("uid") or name: [sensor[key] and np.round(sensor[key], 2).tolist() for key in _PLACING]
        for name, sensor in layout.items()
    }


def _moved_along(walk: GuidedWalk, outline: tuple[Point, ...] | None) -> GuidedWalk:
    """A room that was moved on the plan as a whole takes its walk with it."""
    before = next(iter(walk.layout.values()))["outline"]
    if not (outline and before and len(outline) == len(before)):
        return walk
    offsets = np.subtract(outline, before)
    if not offsets.any() or np.ptp(offsets, axis=0).max() > 0.011:
        return walk

    def moved(points: Any) -> Any:
        return np.round(points + np.append(offsets[0], 0)[: np.shape(points)[-1]], 2).tolist() if points else None

    walk.spots = tuple(map(tuple, moved(walk.spots)))
    for sensor in walk.layout.values():
        sensor |= {key: moved(sensor[key]) for key in ("position", "sees", "outline")}
    return walk


def _end_of(piece: Path) -> float:
    return float(piece.stem.partition("-")[2])


def _outings(walk: GuidedWalk) -> list[list[list[Tap]]]:
    outings: list[list[list[Tap]]] = []
    for stretch in (stretch for stretch in walk.stretches if len(stretch) > 1):
        # By when it began, so that a stretch never moves to another outing as it grows.
        if outings and stretch[0][0] - outings[-1][0][0][0] < LONGEST_OUTING_S:
            outings[-1].append(stretch)
        else:
            outings.append([stretch])
    return outings
