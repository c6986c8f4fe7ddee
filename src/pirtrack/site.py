"""The place: rooms, doors, zones and sensors, in metres and degrees."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import shapely
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints, model_validator

OUTSIDE = "outside"
FORMAT_VERSION = 1
MAX_SENSORS = 5000
MAX_ROOMS = 2000
MAX_PEOPLE = 1000
MAX_HOLD_S = 3600.0
MAX_ANALOG_SENSORS_PER_ROOM = 64
MAX_ANALOG_ROOM_SIDE_M = 40.0
MAX_LENGTH_M = 60.0
"""For a width, a radius, a range or a height. More is taken for centimetres."""
WALL_THICKNESS_M = 0.35
"""How far outside an outline a sensor or a door may be: people measure to either side of a wall."""

Metres = Annotated[float, Field(ge=-10_000, le=10_000)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=200)]
Point = tuple[Metres, Metres]
SensorKind = Literal["analog", "binary", "presence", "activity", "contact", "person"]
RoomUse = Literal["sleep", "sit", "work", "cook", "wash", "pass", "store"]


def _simple(points: tuple[Point, ...]) -> tuple[Point, ...]:
    if len(set(points)) < 3:
        raise ValueError("needs at least three different corners")
    if not shapely.Polygon(points).is_valid:
        raise ValueError("crosses itself or has no area; list the corners in the order of a walk round it")
    return points


def _in_metres(length: float) -> float:
    if length > MAX_LENGTH_M:
        raise ValueError(f"is {length:g} m, and may be {MAX_LENGTH_M:g}; give lengths in metres")
    return length


Length = Annotated[float, Field(gt=0), AfterValidator(_in_metres)]
Outline = Annotated[tuple[Point, ...], Field(max_length=500), AfterValidator(_simple)]


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers the nearest known word, if any is near."""
    by_case = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_case, n=1)
    return f"; did you mean {by_case[near[0]]!r}?" if near else ""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, validate_by_name=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in keys and key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}{suggestion(key, keys)}")
        return data


class Room(_Part):
    name: Name
    uid: Name | None = None
    outline: Outline | None = None
    use: RoomUse | None = None
    floor: Name | None = None
    """The name or number of its storey."""
    capacity: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """How many people it is meant for. Only reports use it."""

    @property
    def identity(self) -> str:
        """What stored data knows it by. It outlasts a new name, once `uid` holds the old one."""
        return self.uid or self.name

    @cached_property
    def shape(self) -> shapely.Polygon | None:
        return shapely.Polygon(self.outline) if self.outline else None


class Door(_Part):
    joins: tuple[Name, Name]
    at: Point | None = None
    width: Length = 0.9


class Zone(_Part):
    name: Name
    uid: Name | None = None
    outline: Outline
    use: Literal["report", "rest", "ignore"] = "report"
    """People keep still for long in a `rest` zone. Motion that stays inside an `ignore` zone is nobody."""

    @property
    def identity(self) -> str:
        return self.uid or self.name

    @cached_property
    def shape(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline)


class Sensor(_Part):
    id: Name
    uid: Name | None = None
    kind: SensorKind
    room: Name = OUTSIDE
    """Only a `person` has none."""
    name: Name | None = None
    """For a `person`: whose phone it is."""
    hold: Annotated[float, Field(ge=0, le=MAX_HOLD_S)] | None = None
    """Seconds for which it stays on after the last motion. Without it, that is learned."""
    leads_to: Name | None = None
    """For a door contact: the room on the other side of its door."""
    position: tuple[Metres, Metres, Metres] | None = None
    sees: Outline | None = None
    radius: Length | None = None
    heading: float | None = None
    fov: Annotated[float, Field(ge=5, le=180)] = 90.0
    range: Length = 10.0
    facets: Annotated[int, Field(ge=1, le=64)] | None = None
    full_scale: Annotated[float, Field(gt=0)] = 1023.0
    topic: Annotated[str, StringConstraints(min_length=1, max_length=1000)] | None = None

    @property
    def identity(self) -> str:
        return self.uid or self.id

    @property
    def sees_motion(self) -> bool:
        """It watches a part of the floor, unlike a door contact, an appliance or a phone."""
        return self.kind in ("analog", "binary", "presence")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind == "person" and (self.name is None or self.room != OUTSIDE):
            raise ValueError('kind = "person" needs the name of whose phone it is, and has no room')
        if self.kind != "person" and "room" not in self.model_fields_set:
            raise ValueError("needs a room")
        if self.kind != "person" and self.name is not None:
            raise ValueError('name says whose phone it is, and goes with kind = "person"')
        if self.hold is not None and self.kind not in ("binary", "presence"):
            raise ValueError('hold goes with kind = "binary" or "presence"')
        return self

    @model_validator(mode="after")
    def _one_view(self) -> Self:
        views = [key for key in ("sees", "radius", "heading") if getattr(self, key) is not None]
        if len(views) > 1:
            raise ValueError(f"has both {views[0]} and {views[1]}; keep one")
        if self.position is None and (self.kind == "analog" or {"radius", "heading"} & {*views}):
            raise ValueError("needs a position = [x, y, z]")
        if self.position and not 0 <= self.position[2] <= MAX_LENGTH_M:
            raise ValueError(f"is {self.position[2]:g} m high; give its height above the floor, in metres")
        if self.kind == "analog" and not views:
            raise ValueError("needs to say what it sees: sees, radius or heading")
        if self.heading is None and (self.facets or (self.fov, self.range) != (90, 10)):
            raise ValueError("fov, range and facets describe a wall sensor, which needs a heading")
        if self.kind == "analog" and self.heading is None and self.position and self.position[2] < 1.5:
            raise ValueError(f"is only {self.position[2]} m high, too low to look down; a wall sensor needs a heading")
        if (self.kind == "contact") != (self.leads_to is not None):
            raise ValueError('kind = "contact" and leads_to, the room behind its door, go together')
        return self

    @cached_property
    def view(self) -> shapely.Polygon | None:
        """The area seen at waist height, walls aside. None stands for the whole room."""
        if self.sees:
            return shapely.Polygon(self.sees)
        if self.position is None:
            return None
        x, y, _ = self.position
        if self.heading is not None:
            angles = [math.radians(self.heading + self.fov * (step / 24 - 0.5)) for step in range(25)]
            arc = [(x + self.range * math.cos(angle), y + self.range * math.sin(angle)) for angle in angles]
            return shapely.Polygon([(x, y), *arc])
        return shapely.Point(x, y).buffer(self.radius) if self.radius else None


class Site(_Part):
    """A checked description of a place. `model_dump(by_alias=True, exclude_defaults=True)` is its file's content."""

    version: int = FORMAT_VERSION
    name: Name = "Site"
    residents: Annotated[int, Field(ge=0, le=MAX_PEOPLE)] | None = None
    """How many live here. Guests still come."""
    pets: Annotated[int, Field(ge=0, le=100)] | None = None
    """Animals that move about."""
    rooms: tuple[Room, ...] = Field(default=(), alias="room", max_length=MAX_ROOMS)
    doors: tuple[Door, ...] = Field(default=(), alias="door", max_length=4 * MAX_ROOMS)
    zones: tuple[Zone, ...] = Field(default=(), alias="zone", max_length=4 * MAX_ROOMS)
    sensors: tuple[Sensor, ...] = Field(default=(), alias="sensor", max_length=MAX_SENSORS)

    @cached_property
    def room_named(self) -> dict[str, Room]:
        return {room.name: room for room in self.rooms}

    @cached_property
    def analog_rooms(self) -> dict[str, tuple[Sensor, ...]]:
        """The analog sensors of each room that is tracked by them.

        A lone wall sensor cannot tell where someone is. Beside an on/off sensor it only recognises walkers.
        """
        found: dict[str, tuple[Sensor, ...]] = {}
        for sensor in self.sensors:
            if sensor.kind == "analog":
                found[sensor.room] = (*found.get(sensor.room, ()), sensor)
        switched = {sensor.room for sensor in self.sensors if sensor.kind == "binary"}
        return {
            room: sensors
            for room, sensors in found.items()
            if len(sensors) > 1 or sensors[0].heading is None or room not in switched
        }

    def doors_of(self, room: str) -> list[Door]:
        return [door for door in self.doors if room in door.joins]

    def floor(self, room: str) -> shapely.Polygon | None:
        """The room's outline or, without one, the box round what its analog sensors see."""
        shape = self.room_named[room].shape
        if shape is None and room in self.analog_rooms:
            return shapely.union_all([sensor.view for sensor in self.analog_rooms[room]]).envelope
        return shape

    def zones_in_no_room(self) -> list[str]:
        """None can be told while some room has no outline."""
        if not self.zones or not all(floors := [room.shape for room in self.rooms]):
            return []
        touching = {*shapely.STRtree(floors).query([zone.shape for zone in self.zones], "intersects")[0].tolist()}
        return [zone.name for number, zone in enumerate(self.zones) if number not in touching]

    def shadow(self, sensor: Sensor) -> shapely.Geometry:
        """The part of its room that walls hide from a sensor. In a convex room it is empty."""
        floor = self.room_named[sensor.room].shape
        if floor is None or sensor.position is None or floor.area > 0.999 * floor.convex_hull.area:
            return shapely.Polygon()
        eye = shapely.shortest_line(floor.buffer(-0.03) or floor, shapely.Point(sensor.position[:2])).coords[0]
        behind_walls = []
        for wall in pairwise(floor.exterior.coords):
            far = [(x + 1e4 * (x - eye[0]), y + 1e4 * (y - eye[1])) for x, y in wall]
            behind_walls.append(shapely.multipoints([*wall, *far]).convex_hull.buffer(-1e-3))
        return shapely.union_all(behind_walls).intersection(floor)

    @model_validator(mode="before")
    @classmethod
    def _known_version(cls, data: Any) -> Any:
        """Before the keys are checked, as a later version may have new ones."""
        version = data.get("version", FORMAT_VERSION) if isinstance(data, dict) else FORMAT_VERSION
        if version != FORMAT_VERSION:
            raise ValueError(f"version {version!r} is unknown to this release, which reads {FORMAT_VERSION}")
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.rooms:
            raise ValueError("there is no [[room]]")
        if taken := [name for name in self.room_named if name.lower() == OUTSIDE]:
            raise ValueError(f"room {taken[0]!r}: that name stands for everything without sensors; choose another")
        for part, names in (
            ("room", [room.name for room in self.rooms]),
            ("zone", [zone.name for zone in self.zones]),
            ("sensor", [sensor.id for sensor in self.sensors]),
            *(("uid", [part.identity for part in parts]) for parts in (self.rooms, self.zones, self.sensors)),
        ):
            if twice := [name for name, uses in Counter(names).items() if uses > 1]:
                raise ValueError(f"{part} {twice[0]!r}: is listed twice")
        for number, door in enumerate(self.doors, 1):
            self._check_door(f"door {number}", door)
        for sensor in self.sensors:
            self._check_sensor(f"sensor {sensor.id!r}", sensor)
        for room in self.analog_rooms:
            self._check_size(room)
        return self

    def _check_in_room(self, place: str, name: str, point: tuple[float, ...] | None) -> None:
        if name not in self.room_named:
            raise ValueError(f"{place}: there is no room {name!r}{suggestion(name, [*self.room_named, OUTSIDE])}")
        shape = self.room_named[name].shape
        if shape and point and (gap := shape.distance(shapely.Point(point[:2]))) > WALL_THICKNESS_M:
            raise ValueError(f"{place}: {list(point)} is {gap:.2f} m outside room {name!r}")

    def _check_door(self, place: str, door: Door) -> None:
        if door.joins[0] == door.joins[1]:
            raise ValueError(f"{place}: joins {door.joins[0]!r} to itself")
        for name in door.joins:
            if name != OUTSIDE:
                self._check_in_room(place, name, door.at)

    def _check_sensor(self, place: str, sensor: Sensor) -> None:
        if sensor.kind == "person":
            return
        if sensor.room == OUTSIDE:
            raise ValueError(f"{place}: {OUTSIDE!r} has no sensors; leave it out, or add a [[room]] for it")
        self._check_in_room(place, sensor.room, sensor.position)
        shape = self.room_named[sensor.room].shape
        if shape and sensor.view and shape.intersection(sensor.view).area < 0.01:
            raise ValueError(f"{place}: sees nothing of room {sensor.room!r}")
        if sensor.leads_to and not any({*door.joins} == {sensor.room, sensor.leads_to} for door in self.doors):
            raise ValueError(f"{place}: no door joins {sensor.room!r} and {sensor.leads_to!r}")

    def _check_size(self, room: str) -> None:
        if len(self.analog_rooms[room]) > MAX_ANALOG_SENSORS_PER_ROOM:
            raise ValueError(f"room {room!r}: has more than {MAX_ANALOG_SENSORS_PER_ROOM} analog sensors; divide it")
        left, bottom, right, top = shapely.bounds(self.floor(room))
        if (side := max(right - left, top - bottom)) > MAX_ANALOG_ROOM_SIDE_M:
            raise ValueError(
                f"room {room!r}: is {side:.0f} m across, and a room with analog sensors may be "
                f"{MAX_ANALOG_ROOM_SIDE_M:.0f} m; give lengths in metres, or divide it"
            )
