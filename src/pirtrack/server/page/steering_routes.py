"""Lets a visitor walk one more simulated person about, and has someone walk for an enrolment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.server.service import Service
from pirtrack.server.sources.feeds import Simulation
from pirtrack.site import Name, Point

if TYPE_CHECKING:
    from pirtrack.simulation.walker import Walker

PASSES = 26
"""More than an enrolment needs, since some are left out."""


class Goal(BaseModel):
    room: str | None = None
    """None sends the guest away."""
    at: Point | None = None


def router(service: Service) -> APIRouter:
    routes = APIRouter()
    guest: Walker | None = None

    def simulation() -> Simulation:
        if not isinstance(service.feed, Simulation):
            raise InputError("only a simulated person can be steered")
        return service.feed

    @routes.post("/steer")
    def steer(goal: Goal) -> dict[str, int | None]:
        """The guest comes in by a door at the first goal."""
        from pirtrack.simulation.floor import Spot
        from pirtrack.simulation.habits import AWAY

        nonlocal guest
        with simulation().steering() as world:
            floor, rng, spot = world.floor, world.dice.rng, AWAY
            if goal.room is not None:
                if goal.room not in world.site.room_named:
                    raise InputError(f"there is no room {goal.room!r}")
                spot = Spot(goal.room, *goal.at) if goal.at else floor.random_spot(goal.room, rng)
            if guest is None or guest not in world.people:
                if spot is AWAY:
                    return {"track": None}
                guest = world.add_person(start=AWAY if floor.doors_between(AWAY.room, spot.room, rng) else spot)
            # Where rooms overlap, as storeys and unmeasured ones do, a point does not say which is meant.
            is_plain = floor.room_at(spot.x, spot.y) == spot.room
            if not (guest.steer(spot.x, spot.y) if is_plain else guest.go_to(spot)):
                raise InputError("no door leads there")
            return {"track": world.people.index(guest) + 1}

    @routes.post("/pace", status_code=204)
    def pace_for(name: Annotated[Name, Body()], room: Annotated[Name, Body()]) -> None:
        """Whoever has that name walks. For a new name it is the guest, unless they have another already."""
        from pirtrack.server.demo_people import pace, way_through
        from pirtrack.simulation.habits import AWAY

        nonlocal guest
        with simulation().steering() as world:
            if room not in world.site.room_named:
                raise InputError(f"there is no room {room!r}")
            walker = next((one for one in world.people if one.name == name), None)
            if (way := way_through(world.floor, room)) is None:
                return  # whoever happens to pass is enrolled
            if walker is None:
                if guest is None or guest not in world.people or guest.name:
                    guest = world.add_person(start=AWAY)
                walker, guest.name = guest, name
            pace(walker, room, PASSES)
            for other in (one for one in world.people if one is not walker):  # an enrolment asks them to keep out
                if other.spot.room == room:
                    other.go_to(way[0])
                other.wait(max(walker.time - other.time, 1))

    return routes
