"""Track numbers and positions for the people that Occupy counts."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pirtrack.frames import Person
from pirtrack.site import OUTSIDE, Site
from pirtrack.tracking.association.spots import FAR_M, Spots, metres_between

STRIDE_M, SAME_SPOT, STRAY = 0.35, 2.0, 1e-4
"""A person's next firing is ever less likely at this scale of distance, and this much likelier at the same spot."""
RESTING_S = 10.0
"""Someone who has been still for this long is half as likely to fire next."""
DOUBLE_S, LOST_S, FLICKER_S = 120.0, 600.0, 10.0
"""Away from the exits, a track this young may double another, and one lost this recently may be found again."""
_BESIDE_M = 0.3
_FAVOUR_S = 5.0  # for the analog person who is shown already


@dataclass(eq=False)
class Track:
    number: int
    room: str
    spot: int
    """Where they were last seen, which for a while may be in another room."""
    moved: float
    doubtful_until: float = -math.inf
    chances: dict[int, float] = field(default_factory=dict)
    """Of each spot's being where they were last seen."""
    seen_as: Person | None = None
    """In an analog room: by its sensors."""


class Tracks:
    def __init__(self, site: Site) -> None:
        self._site, self.spots = site, Spots(site)
        self._exits = {room for door in site.doors if OUTSIDE in door.joins for room in door.joins}
        self._in_room: dict[str, list[Track]] = defaultdict(list)
        self._lost: dict[Track, float] = {}
        self._unsettled: set[Track] = set()  # the doubtful, and those last seen in another room
        self._seen: dict[str, list[tuple[Person, float]]] = {}
        self._shown: dict[str, list[Person]] = {}
        self._latest: dict[str, int] = {}  # by room: the spot that fired last
        self._stale: set[str] = set()
        self._people: tuple[Person, ...] = ()
        self._last_number, self._next_spots = 0, cache(self._chances_after)

    def counts(self) -> dict[str, int]:
        return {room: len(tracks) for room, tracks in self._in_room.items()}

    def seat(self, time: float, changed: Mapping[str, int]) -> None:
        """Give these rooms their new counts, by the shortest walks. Of those in one room, the stillest stay."""
        self._unsettled = {track for track in self._unsettled if self._is_unsettled(track, time)}
        rooms = {*changed, *(room for t in self._unsettled for room in (t.room, self.spots.all[t.spot].room))}
        wanted = {room: changed.get(room, len(self._in_room[room])) for room in rooms}
        tracks = {track for room in rooms for track in self._in_room.pop(room, ())}
        self._lost = {track: until for track, until in self._lost.items() if until > time}
        surplus = max(len(tracks) - sum(wanted.values()), 0)
        tracks -= {*sorted((t for t in tracks if t.doubtful_until > time), key=lambda t: -t.number)[:surplus]}
        options = [
            (track in self._lost, self.spots.nearest(track.spot, room)[0], track.moved, track.number, room, track)
            for track in (*tracks, *self._lost)
            for room in rooms
            if wanted[room]
        ]
        for was_lost, metres, _, _, room, track in sorted(options):
            if len(self._in_room[room]) < wanted[room] and (
                track in tracks or (track in self._lost and metres < FAR_M)
            ):
                self._lost.pop(track) if was_lost else tracks.remove(track)
                self._enter(track, room, time)
        self._lost |= {track: time + (FLICKER_S if track.room in self._exits else LOST_S) for track in tracks}
        self._unsettled &= {track for room in rooms for track in self._in_room[room]}
        for room in sorted(rooms):
            while len(self._in_room[room]) < wanted[room]:
                self._last_number += 1
                track = Track(self._last_number, room, self._latest.get(room, self.spots.in_room[room][0]), time)
                track.doubtful_until = -math.inf if room in self._exits else time + DOUBLE_S
                self._enter(track, room, time)
        self._stale |= rooms

    def _is_unsettled(self, track: Track, time: float) -> bool:
        return track.doubtful_until > time or self.spots.all[track.spot].room != track.room

    def _enter(self, track: Track, room: str, time: float) -> None:
        if room != track.room and self.spots.all[track.spot].room != room:
            track.spot, track.moved, track.chances = self._latest.get(room, self.spots.in_room[room][0]), time, {}
        track.seen_as = track.seen_as if room == track.room else None
        track.room = room
        self._in_room[room].append(track)
        if self._is_unsettled(track, time):
            self._unsettled.add(track)

    def _chances_after(self, spot: int) -> dict[int, float]:
        odds = {to: math.exp(-metres / STRIDE_M) for to, metres in self.spots.metres_from(spot).items()}
        odds[spot] *= SAME_SPOT
        total = sum(odds.values())
        return {to: each / total for to, each in odds.items()}

    def fire(self, time: float, spot: int) -> None:
        """Everyone near takes a share of the firing, as in probabilistic data association, and the likeliest moves."""
        near, room = {self.spots.all[other].room for other in self.spots.metres_from(spot)}, self.spots.all[spot].room
        self._latest[room] = spot
        tracks = sorted((track for each in near for track in self._in_room[each]), key=lambda track: track.number)
        if not tracks:
            return
        odds = []
        for track in tracks:
            track.chances = track.chances or {track.spot: 1.0}
            fit = sum(chance * self._next_spots(at).get(spot, 0) for at, chance in track.chances.items())
            odds.append(((fit + STRAY) / (time - track.moved + RESTING_S)) ** 2)
        for track, each in zip(tracks, odds, strict=True):
            share = each / sum(odds)
            track.chances = {at: rest for at, chance in track.chances.items() if (rest := chance * (1 - share)) > 1e-3}
            track.chances[spot] = track.chances.get(spot, 0) + share
        mover = tracks[odds.index(max(odds))]
        mover.spot, mover.moved = spot, time
        self._stale.add(mover.room)
        if room != mover.room:
            self._unsettled.add(mover)
            self.seat(time, {})

    def see(self, time: float, room: str, seen: list[tuple[Person, float]]) -> None:
        """Whom an analog room has, each with the time at which they last moved."""
        self._seen[room], moved = seen, {person.track: when for person, when in seen}
        for track in self._in_room[room]:
            if track.seen_as:  # someone whose analog track has just ended is the first to leave
                track.moved = moved.get(track.seen_as.track, time)
        self._stale.add(room)

    def people(self) -> tuple[Person, ...]:
        if self._stale:
            for room in self._stale:
                tracks = sorted(self._in_room[room], key=lambda track: (track.moved, track.number))
                self._shown[room] = self._as_seen(room, tracks) if room in self._seen else self._at_spots(room, tracks)
                if not tracks:
                    del self._shown[room]
            self._people, self._stale = tuple(sorted(p for people in self._shown.values() for p in people)), set()
        return self._people

    def _at_spots(self, room: str, tracks: Iterable[Track]) -> list[Person]:
        people, sharing = [], defaultdict[int, int](int)
        for track in tracks:
            spot = self.spots.nearest(track.spot, room)[1]
            (_, xy, spread), turn = self.spots.all[spot], sharing[spot]
            if xy and turn:
                xy = round(xy[0] + _BESIDE_M * math.cos(turn), 3), round(xy[1] + _BESIDE_M * math.sin(turn), 3)
            x, y = xy or (None, None)
            people.append(Person(track.number, x, y, room, spread=spread))
            sharing[spot] += 1
        return people

    def _as_seen(self, room: str, tracks: list[Track]) -> list[Person]:
        """Where the room has more than are counted, the stillest are left out. Where fewer, the rest stay put."""
        known = {track.seen_as.track for track in tracks if track.seen_as}
        ranked = sorted(self._seen[room], key=lambda each: -each[1] - _FAVOUR_S * (each[0].track in known))
        chosen = {person.track: person for person, _ in ranked[: len(tracks)]}
        found = {track: chosen.pop(track.seen_as.track, None) if track.seen_as else None for track in tracks}
        for track in reversed(tracks):
            track.seen_as = found[track] or (chosen.popitem()[1] if chosen else track.seen_as)
        unseen = self._at_spots(room, [track for track in tracks if not track.seen_as])
        return unseen + [track.seen_as._replace(track=track.number) for track in tracks if track.seen_as]

    def state(self) -> dict[str, Any]:
        rooms = self._site.room_named
        people = [{"track": p.track, "room": rooms[p.room or ""].identity, "x": p.x, "y": p.y} for p in self.people()]
        return {"last_number": self._last_number, "people": people}

    def restore(self, state: dict[str, Any]) -> None:
        self._last_number, names = int(state["last_number"]), {room.identity: room.name for room in self._site.rooms}
        for person in state["people"]:
            if room := names.get(person["room"]):
                xy = None if person["x"] is None else (float(person["x"]), float(person["y"]))
                spot = min(self.spots.in_room[room], key=lambda spot: metres_between(self.spots.all[spot].xy, xy))
                self._in_room[room].append(Track(int(person["track"]), room, spot, -1e12))
                self._stale.add(room)
