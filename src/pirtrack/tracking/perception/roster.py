"""Who is in an analog room: when tracks start and end, and who is kept although the sensors cannot see them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from pirtrack.frames import Person
from pirtrack.signal.resampling import STEP_S
from pirtrack.site import Site
from pirtrack.tracking.perception.layout import Layout
from pirtrack.tracking.perception.network import Belief
from pirtrack.tracking.perception.placing import Placer
from pirtrack.tracking.perception.vigil import BY_A_DOOR_M, WALKED_S, Vigil

SETTLED_S = 45.0
"""Someone who has kept still for this long is kept even when the network loses them. In a place to rest, a third."""
KEPT_S = {"rest": 12 * 3600.0, "floor": 2 * 3600.0, "door": 300.0, "ignore": 60.0}
"""How long someone is kept without moving, by where they are."""
HALTED_KEPT_S = 900.0
"""For someone who is lost soon after stopping: now and then that is a missed way out."""
_REMEMBERED_S = 20.0  # by the network, where someone stopped
_WAKING_M = 1.0
_SURE = 0.85
_IGNORED_MARGIN_M = 0.35
_DOUBT_S = 2.0  # outside an ignored zone, before a track from it is believed
_CROSSING_FADES = 0.93  # in a step: a count may follow its crossing by a few seconds


@dataclass
class Track:
    number: int
    x: float
    y: float
    spread: float = 1.0
    still_s: float = 0.0
    settled_s: float = 0.0
    """The part of still_s in which the network was sure of them."""
    kept_s: float = math.inf
    doubt_s: float = 0.0
    """Above zero while it is taken for whatever moves in an ignored zone, and not reported."""


class Roster:
    """Tracks are awake while the network counts them, and asleep, at a fixed place, once it has lost them."""

    def __init__(self, site: Site, room: str, layout: Layout, fixed: bool) -> None:
        self.room, self._fixed = room, fixed
        self.awake: list[Track] = []
        self.asleep: list[Track] = []
        self._placer = Placer(layout, 12 if fixed else 2)  # an unsure count outweighs the last centimetre
        self._doors = [door.at for door in site.doors_of(room) if door.at]
        floor = site.floor(room)
        rest, ignored = (
            shapely.union_all([zone.shape for zone in site.zones if zone.use == use and zone.shape.intersects(floor)])
            for use in ("rest", "ignore")
        )
        self._rest, self._ignored = rest.buffer(0.2), ignored.buffer(_IGNORED_MARGIN_M)
        self._ignores = not fixed and not ignored.is_empty
        self._last_number = self._steps = 0
        self._came = self._went = 0.0
        self._vigil = Vigil()

    def people(self) -> tuple[Person, ...]:
        tracks = self.awake + self.asleep
        return tuple(Person(t.number, t.x, t.y, self.room, None, None, t.spread) for t in tracks if t.doubt_s <= 0)

    def follow(self, belief: Belief, count: int) -> None:
        """One step on, with `count` people awake."""
        self._came = max(belief.came, _CROSSING_FADES * self._came)
        self._went = max(belief.went, _CROSSING_FADES * self._went)
        while len(self.awake) < count:
            self._wake(belief)
        while len(self.awake) > count:
            self._lose(belief)
        # With nothing to go on the density spreads, and would draw those who keep still to the middle of the room.
        if belief.moving[0] < 0.8 or any(track.still_s < _REMEMBERED_S for track in self.awake):
            self._placer.follow(belief)
            for track, ((x, y), spread, stirring) in zip(self.awake, self._placer.summary(), strict=True):
                track.x, track.y, track.spread = x, y, spread
                track.still_s *= 0.5 if stirring > 1 and belief.moving[0] < 0.5 else 1
        self._keep_vigil(belief)
        for track in self.awake + self.asleep:
            track.still_s += STEP_S
        sure = belief.people[count:].sum() > _SURE
        for track in self.awake:
            track.settled_s = min(track.settled_s + sure * STEP_S, track.still_s)
            if self._ignores:
                track.doubt_s = self._next_doubt(track)

    def _next_doubt(self, track: Track) -> float:
        """Below zero, it counts the time that a reported track has spent in an ignored zone."""
        if self._place_of(track) != "ignore":
            return max(track.doubt_s - STEP_S, 0)
        if track.doubt_s > 0:
            return min(track.doubt_s + STEP_S, _DOUBT_S)
        return _DOUBT_S if track.doubt_s - STEP_S < -KEPT_S["ignore"] else track.doubt_s - STEP_S

    def _keep_vigil(self, belief: Belief) -> None:
        mover = min(self.awake, key=lambda track: track.still_s, default=None)
        if mover is None or (self._ignores and self._place_of(mover) == "ignore"):
            self._vigil.follow(belief, None, 0)
        else:
            self._vigil.follow(belief, (mover.x, mover.y), self._from_door(mover))

    def _from_door(self, track: Track) -> float:
        return min((math.dist(door, (track.x, track.y)) for door in self._doors), default=math.inf)

    def drop_stale(self) -> bool:
        """End the tracks that have kept still for longer than people do. True if the network still counted one."""
        self._steps += 1
        if self._fixed or self._steps % 25:
            return False
        self.asleep = [track for track in self.asleep if not self._is_stale(track)]
        stale = [index for index, track in enumerate(self.awake) if self._is_stale(track)]
        for index in reversed(stale):
            self._remove(index)
        return bool(stale)

    def correct(self, count: int, belief: Belief | None) -> None:
        """Make the count what a user says. Whoever has to be added is unseen, and so is taken to be keeping still."""
        self._vigil = Vigil()
        for track in self.awake:
            if track.still_s > WALKED_S:  # vouched for: kept from now on, as if long settled
                track.still_s = track.settled_s = max(track.still_s, 2 * SETTLED_S)
        self.asleep.sort(key=lambda track: track.still_s)
        while len(self.people()) > count:
            if self.asleep:
                self.asleep.pop()
            else:
                shown = [index for index, track in enumerate(self.awake) if track.doubt_s <= 0]
                self._remove(max(shown, key=lambda index: self.awake[index].still_s))
        while len(self.people()) < count:
            x, y = self._placer.unexplained(belief.density if belief else None).tolist()
            self._last_number += 1
            self.asleep.append(Track(self._last_number, x, y, 1.5))

    def state(self) -> dict[str, Any]:
        tracks = [[t.number, t.x, t.y, t.spread, t.still_s] for t in self.awake + self.asleep if t.doubt_s <= 0]
        return {"last_number": self._last_number, "tracks": tracks}

    def restore(self, state: dict[str, Any]) -> None:
        """Everyone stays where they were until they move."""
        self._last_number = int(state["last_number"])
        self.asleep = [Track(int(number), *map(float, rest)) for number, *rest in state["tracks"]]

    def _wake(self, belief: Belief) -> None:
        x, y = self._placer.unexplained(belief.density).tolist()
        track = min(self.asleep, key=lambda each: math.hypot(each.x - x, each.y - y), default=None)
        if track and (self._fixed or self._came < 0.4 or math.hypot(track.x - x, track.y - y) < _WAKING_M):
            self.asleep.remove(track)
            track.kept_s = math.inf
        else:
            self._last_number += 1
            track = Track(self._last_number, x, y)
            track.doubt_s = _DOUBT_S if self._place_of(track) == "ignore" else 0
        self.awake.append(track)
        self._placer.add(np.array([track.x, track.y]))

    def _lose(self, belief: Belief) -> None:
        support = self._placer.support(belief.density)
        if self._went > 0.3:  # someone has just left: not one who is keeping still, and more likely one by a door
            support += [(track.still_s > 5) + 0.5 * (self._place_of(track) != "door") for track in self.awake]
        track = self._remove(int(support.argmin()))
        place = self._place_of(track)
        if place in ("rest", "floor") and track.settled_s > SETTLED_S / (3 if place == "rest" else 1):
            self.asleep.append(track)
        elif not self.awake and (spot := self._vigil.halt(belief)):
            track.x, track.y = spot
            track.kept_s = math.inf if self._place_of(track) == "rest" else HALTED_KEPT_S
            self.asleep.append(track)

    def _remove(self, index: int) -> Track:
        self._placer.remove(index)
        return self.awake.pop(index)

    def _is_stale(self, track: Track) -> bool:
        return track.still_s > KEPT_S["door"] and track.still_s > min(KEPT_S[self._place_of(track)], track.kept_s)

    def _place_of(self, track: Track) -> str:
        if self._ignores and shapely.contains_xy(self._ignored, track.x, track.y):
            return "ignore"
        if shapely.contains_xy(self._rest, track.x, track.y):
            return "rest"
        return "door" if self._from_door(track) < BY_A_DOOR_M else "floor"
