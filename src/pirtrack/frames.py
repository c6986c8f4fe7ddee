"""What the tracker answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

LIT = 1 / 6
"""Above this chance a room is occupied, since a light that goes off on someone costs five times one left on."""


class Person(NamedTuple):
    """One person at one time. Whatever is not known is None."""

    track: int
    x: float | None = None
    y: float | None = None
    room: str | None = None
    zone: str | None = None
    name: str | None = None
    spread: float | None = None
    """The expected distance from the true position, in metres."""


@dataclass(frozen=True, slots=True)
class RoomState:
    """What is known of one room."""

    room: str
    count: int
    """Its number of tracks."""
    probability: float
    """The chance that anyone is in it."""
    occupied: bool
    """The answer for a light. It errs on the side of on."""


class Frame(NamedTuple):
    """Everyone in the site, from `time` until the next frame."""

    time: float
    people: tuple[Person, ...] = ()
    confidence: float | None = None
    """The probability that the number of people is right."""
    rooms: tuple[RoomState, ...] = ()
    """Every room, in the order of the site file. A truth has none."""
