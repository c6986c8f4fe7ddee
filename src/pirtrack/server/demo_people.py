"""The demo's residents, and how a simulated person walks past a recognising sensor to be enrolled."""

from __future__ import annotations

import math
from copy import deepcopy
from itertools import combinations

import numpy as np

from pirtrack.evaluation.enrolment import ENOUGH_WALKS
from pirtrack.formats.gallery import Gallery
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.body import Poses
from pirtrack.simulation.corridor import turn_down
from pirtrack.simulation.floor import Floor, Spot
from pirtrack.simulation.habits import visiting
from pirtrack.simulation.walker import Walker
from pirtrack.simulation.world import World
from pirtrack.site import OUTSIDE, Door, Sensor, Site

RESIDENTS = ("Ada", "Ben")
BEYOND_DOOR_M = 1.0
BETWEEN_PASSES_S = 4.0


def populate(world: World) -> None:
    """The simulator's usual people, who come, wander, rest and go. They begin indoors."""
    for name in RESIDENTS:
        world.add_person(visiting(), name=name)
    for sensor in _recognising(world.site):
        if way := way_through(world.floor, sensor.room):
            turn_down(world.devices[sensor.id], world.people[0].body.glow(_straight(*way, world.rate)))


def enrolled(site: Site, seed: int) -> Gallery:
    """The residents of that seed, each from walks past the site's recognising sensors."""
    gallery, sensors = Gallery(), _recognising(site)
    if not sensors:
        return gallery
    populate(home := World(site, seed))
    sensors = [sensor for sensor in sensors if sensor.room == sensors[0].room]
    # Only those sensors are simulated, which takes a fraction of the time.
    table = site.model_dump(by_alias=True) | {"sensor": sensors}
    for number, (name, resident) in enumerate(zip(RESIDENTS, home.people, strict=True)):
        world = World(Site.model_validate(table), seed + 1 + number)
        world.devices = {sensor.id: deepcopy(home.devices[sensor.id]) for sensor in sensors}
        walker = world.add_person(body=resident.body)
        for trait in ("speed", "bendiness", "momentum", "turning_s"):
            setattr(walker, trait, getattr(resident, trait))
        if pace(walker, sensors[0].room, ENOUGH_WALKS + 10):
            gallery.add(name, find_walks([world.advance(walker.time + BETWEEN_PASSES_S)[0]]))
    return gallery


def pace(walker: Walker, room: str, passes: int) -> bool:
    """Plan passes through a room, back and forth, as a guided enrolment asks. False if it has no way through."""
    way = way_through(walker.floor, room)
    if way is None or not walker.go_to(way[0]):
        return False
    for number in range(1, passes + 1):
        walker.wait(BETWEEN_PASSES_S)
        walker.go_to(way[number % 2])
    return True


def way_through(floor: Floor, room: str) -> tuple[Spot, Spot] | None:
    """A spot just beyond each of the room's two doors that are furthest apart."""
    doors = [door for door in floor.site.doors_of(room) if door.at]
    pairs = [pair for pair in combinations(doors, 2) if {*pair[0].joins} != {*pair[1].joins}]
    if not pairs:
        return None
    one, other = max(pairs, key=lambda pair: math.dist(*map(floor.doorway, pair)))
    return _beyond(floor, room, one, other), _beyond(floor, room, other, one)


def _beyond(floor: Floor, room: str, door: Door, coming_from: Door) -> Spot:
    at, start = np.array(floor.doorway(door)), floor.doorway(coming_from)
    x, y = (at + BEYOND_DOOR_M * (at - start) / math.dist(at, start)).tolist()
    other = door.joins[door.joins[0] == room]
    return Spot(other, x, y) if other == OUTSIDE or floor.room_at(x, y) == other else Spot(other, *at.tolist())


def _recognising(site: Site) -> list[Sensor]:
    return [one for one in site.sensors if one.kind == "analog" and one.room not in site.analog_rooms]


def _straight(start: Spot, end: Spot, rate: float) -> Poses:
    """At one metre a second."""
    leg = np.subtract(end[1:], start[1:])
    times = np.arange(0, length := np.hypot(*leg), 1 / rate)
    heading = np.full(len(times), np.arctan2(leg[1], leg[0]))
    return Poses(times, start[1:] + times[:, None] * leg / length, heading, times, np.ones(len(times)))
