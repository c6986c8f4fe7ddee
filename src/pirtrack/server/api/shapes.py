"""What the API sends and takes, as its reference describes it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from pirtrack.frames import Frame
from pirtrack.site import Name, Site


class PersonShape(BaseModel):
    track: int
    x: float | None
    y: float | None
    room: str | None
    zone: str | None
    name: str | None
    spread: float | None = Field(description="The expected distance from the true position, in metres")


class RoomShape(BaseModel):
    count: int
    probability: float = Field(description="The chance that anyone is in the room")
    occupied: bool = Field(description="The answer for a light")


class State(BaseModel):
    time: float = Field(description="Seconds since the Unix epoch")
    people: list[PersonShape]
    confidence: float | None = Field(description="The probability that the number of people is right")
    occupancy: dict[str, RoomShape] = Field(description="By room. Empty while nothing is known")
    rooms: dict[str, int]
    zones: dict[str, int]
    revision: int = Field(description="Grows when the site, the model or the gallery changes")


class Correction(BaseModel):
    model_config = ConfigDict(extra="forbid")
    room: Name | None = Field(None, description="Leave out for the whole site")
    count: int = Field(ge=0, strict=True)


class Someone(BaseModel):
    name: Name


def frame_json(frame: Frame) -> dict[str, Any]:
    people = [
        {key: round(value, 3) if isinstance(value, float) else value for key, value in person._asdict().items()}
        for person in frame.people
    ]
    confidence = None if frame.confidence is None else round(frame.confidence, 3)
    occupancy = {
        room.room: {"count": room.count, "probability": round(room.probability, 3), "occupied": room.occupied}
        for room in frame.rooms
    }
    return {"time": frame.time, "people": people, "confidence": confidence, "occupancy": occupancy}


def counts(site: Site | None, frame: Frame) -> dict[str, dict[str, int]]:
    """How many people are in each room and in each zone that is reported on."""
    rooms, zones = Counter(person.room for person in frame.people), Counter(person.zone for person in frame.people)
    return {
        "rooms": {room.name: rooms[room.name] for room in (site.rooms if site else ())},
        "zones": {zone.name: zones[zone.name] for zone in (site.zones if site else ()) if zone.use != "ignore"},
    }
