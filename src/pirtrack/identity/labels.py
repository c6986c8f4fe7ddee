"""From who is where to the names on one frame's tracks."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from pirtrack.frames import Frame
from pirtrack.identity.whereabouts import MOST_PEOPLE, Whereabouts
from pirtrack.site import Site
from pirtrack.walk import STRANGER

SURE = 0.8
"""A name is shown from this probability on. It is over a half, so that no name is in two places."""
SURE_STRANGER = 0.9
"""Higher, since a stranger sets off alarms, and a resident in new clothes looks much like one."""


class Labels:
    """On/off sensors do not tell apart those in one room, so there a name says no more than the room."""

    def __init__(self, site: Site, sure: float) -> None:
        self._analog, self._sure = site.analog_rooms, sure
        self._names: dict[int, str] = {}
        self._basis: tuple[Whereabouts | None, list[tuple[int, str | None]]] = None, []

    def put_on(self, frame: Frame, known: Whereabouts) -> Frame:
        tracks = [(person.track, person.room) for person in frame.people]
        if known is not self._basis[0] or tracks != self._basis[1]:
            self._names = self._choose(tracks, known) if known.tracks <= MOST_PEOPLE else {}
            self._basis = known, tracks
        return frame._replace(people=tuple(p._replace(name=self._names.get(p.track)) for p in frame.people))

    def _choose(self, tracks: list[tuple[int, str | None]], known: Whereabouts) -> dict[int, str]:
        by_room = defaultdict(list)
        for track, room in tracks:
            by_room[room].append(track)
        chosen: dict[int, str] = {}
        for room, chances in zip(known.movement.rooms, known.in_rooms().T, strict=True):
            there = by_room[room]
            if room in self._analog:
                chosen |= {track: name for track in there for name in self._sure_of(known.on_track(track, room), known)}
                continue
            # A track keeps its name where it can, and new names go to the tracks that had none.
            names = self._sure_of(chances, known)[: len(there)]
            for track in there:
                if self._names.get(track) in names:
                    chosen[track] = names.pop(names.index(self._names[track]))
            chosen |= zip((track for track in there if track not in chosen), names, strict=False)
        return chosen

    def _sure_of(self, chances: np.ndarray, known: Whereabouts) -> list[str]:
        """The surest first."""
        ranked = sorted(zip(chances.tolist(), known.names, strict=True), reverse=True)
        return [name for chance, name in ranked if chance > max(self._sure, SURE_STRANGER * (name == STRANGER))]
