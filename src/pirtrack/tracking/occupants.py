"""The tracks of one analog room, as the rest of the site sees them: some are known to be nobody."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pirtrack.frames import Frame, Person

MOVED_M = 0.5
STILL_S = 20.0
START_S = 120.0
"""Whoever shows this soon may have been there from the start."""
TOLD_S = 0.5


@dataclass(eq=False)
class Occupant:
    person: Person
    moved: float
    """When it last did."""
    anchor: tuple[float, float] | None = None
    expected: bool = False
    """Someone from the rest of the site became it."""
    hidden: bool = False
    """Until it moves again."""
    left: bool = False
    """Its person was seen to go on elsewhere."""

    @property
    def xy(self) -> tuple[float, float] | None:
        return None if self.person.x is None or self.person.y is None else (self.person.x, self.person.y)

    def leave(self) -> None:
        self.anchor, self.hidden, self.left = self.xy, True, True

    def follow(self, person: Person, time: float) -> None:
        self.person = person
        if self.xy and self.anchor and math.dist(self.xy, self.anchor) > MOVED_M:
            self.anchor, self.moved, self.hidden, self.left = None, time, False, False
        self.anchor = self.anchor or self.xy


class Occupants:
    """A ghost is hidden here and not ended in its room, which is ahead by however long the chunk of readings was."""

    def __init__(self) -> None:
        self.confidence = 1.0
        self._surplus = 0
        """How many of those shown came in by no door. Tracks swap, so it is not known which."""
        self._tracks: dict[int, Occupant] = {}
        self._start = math.inf
        self._told_until = -math.inf

    def shown(self) -> list[Occupant]:
        return [occupant for occupant in self._tracks.values() if not occupant.hidden]

    def hidden(self) -> list[int]:
        return [track for track, occupant in self._tracks.items() if occupant.hidden]

    def keep_hidden(self, tracks: Iterable[int]) -> None:
        self._tracks = {track: Occupant(Person(track), -math.inf, hidden=True, left=True) for track in tracks}

    def tell(self, count: int) -> None:
        if count or self._tracks:  # else no frame follows
            self._told_until, self._surplus = math.inf, 0

    def is_told(self, time: float) -> bool:
        """Whether a change now is a user's correction."""
        return time <= self._told_until

    def take(self, frame: Frame) -> tuple[list[Occupant], list[Occupant]]:
        """Returns those who are no longer shown, and those who are newly shown."""
        self.confidence = 1.0 if frame.confidence is None else frame.confidence
        self._start = min(self._start, frame.time)
        self._told_until = min(self._told_until, frame.time + TOLD_S)
        before = self.shown()
        self._tracks = {p.track: self._tracks.get(p.track) or Occupant(p, frame.time) for p in frame.people}
        for person in frame.people:
            self._tracks[person.track].follow(person, frame.time)
            self._tracks[person.track].hidden &= not self.is_told(frame.time)
        now = self.shown()
        return [one for one in before if one not in now], [one for one in now if one not in before]

    def add_surplus(self, time: float) -> None:
        self._surplus += time > self._start + START_S

    def take_for_surplus(self) -> Occupant | None:
        """A track has ended by no door. If there was one too many, it was that one. Returns who is real after all."""
        doubted = [occupant for occupant in self._tracks.values() if occupant.hidden and not occupant.left]
        if self._surplus:
            self._surplus -= 1
            return self._stillest()
        if doubted:
            doubted[-1].hidden = False
        return doubted[-1] if doubted else None

    def hide_surplus(self, time: float) -> bool:
        """Whoever moves is somebody. Of those who keep still, the stillest goes first."""
        self._surplus = min(self._surplus, len(self.shown()))
        stillest = self._stillest() if self._surplus else None
        if stillest is None or time - stillest.moved < STILL_S:
            return False
        stillest.hidden, self._surplus = True, self._surplus - 1
        return True

    def _stillest(self) -> Occupant | None:
        return min(self.shown(), key=lambda occupant: occupant.moved, default=None)
