"""Lets a visitor walk one more simulated person about."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastapi import APIRouter
from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.server.service import Service
from pirtrack.server.sources.feeds import Simulation
from pirtrack.site import Metres

if TYPE_CHECKING:
    from pirtrack.simulation.walker import Walker


class Goal(BaseModel):
    x: Metres
    y: Metres


def router(service: Service) -> APIRouter:
    routes = APIRouter()
    guest: Walker | None = None

    @routes.post("/steer")
    def steer(goal: Goal) -> dict[str, int | None]:
        """The guest comes in by a door at the first goal, and leaves for one that is in no room."""
        from pirtrack.simulation.floor import Spot
        from pirtrack.simulation.habits import AWAY

        nonlocal guest
        if not isinstance(service.feed, Simulation):
            raise InputError("only a simulated person can be steered")
        with service.feed.steering() as world:
            room = world.floor.room_at(goal.x, goal.y)
            if guest is None or guest not in world.people:
                if room is None:
                    return {"track": None}
                way_in = world.floor.doors_between(AWAY.room, room, world.dice.rng)
                guest = world.add_person(start=AWAY if way_in else Spot(room, goal.x, goal.y))
            if not (guest.steer(goal.x, goal.y) if room else guest.go_to(AWAY)):
                raise InputError("no door leads there")
            return {"track": world.people.index(guest) + 1}

    return routes
