"""The calibration page's routes: walk, fit, compare, switch over."""

from __future__ import annotations

import threading
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel

from pirtrack.errors import InputError
from pirtrack.server.page.calibration import SHORTEST_WALK_S, Walks, course_of, fit, lacking
from pirtrack.server.page.guided_walk import CELL_M
from pirtrack.server.page.job import Job
from pirtrack.server.service import Service
from pirtrack.site import Site


class Step(BaseModel):
    room: str
    action: Literal["arrive", "avoid", "pause", "restart"]
    spot: int | None = None


def router(service: Service) -> APIRouter:
    routes, job, lock = APIRouter(prefix="/calibration"), Job(), threading.Lock()
    walks = Walks(service.data / "calibration")
    candidate = walks.folder / "candidate.safetensors"

    def site() -> Site:
        if service.site is None:
            raise InputError("there is no site yet")
        return service.site

    @routes.get("/walk")
    def walk_so_far(room: str) -> dict[str, Any]:
        walk = walks.walk(site(), room)
        course = course_of(site(), room, walk.spots)
        cells = [
            [*cell, passes] for cell, passes in zip(course.cells.tolist(), walk.passes(course).tolist(), strict=True)
        ]
        stored = walk.model_dump(include={"spots", "blocked", "ahead"})
        return stored | {"last": walk.last, "seconds": walk.seconds, "cell": CELL_M, "cells": cells}

    @routes.get("")
    def state() -> dict[str, Any]:
        return {"fit": job.state, "in_use": service.calibrated, "lacking": lacking()}

    @routes.post("/walk")
    def step(step: Step) -> dict[str, Any]:
        now = service.now  # the server's clock, which the signals are on too
        with lock, walks.changing(site(), step.room) as walk:
            course = course_of(site(), step.room, walk.spots)
            if step.spot is not None and step.spot not in range(len(walk.spots)):
                raise InputError(f"there is no spot {step.spot + 1}")
            match step.action:
                case "arrive" if step.spot == walk.ahead[0]:  # else this spot has been tapped already
                    walk.arrive(course, now)
                case "avoid":
                    walk.avoid(course, step.spot)
                case "pause":
                    walk.pause(course)
                case "restart":
                    walk.stretches = []
                    walk.pause(course)
        return walk_so_far(step.room)

    @routes.post("/fit", status_code=204)
    def start_fit() -> None:
        with lock:
            longest = max((walk.seconds for walk in walks.of(site()).values()), default=0)
            if longest < SHORTEST_WALK_S:
                raise InputError(f"a fit needs {SHORTEST_WALK_S:.0f} s of walking in a room, and has {longest:.0f} s")
            job.cancel()
            service.write_history()  # or the last second of the walk would be missing from it
            recorded = walks.recorded(site(), service.history.readings)
            candidate.unlink(missing_ok=True)
            job.start(fit, site(), recorded, candidate)

    @routes.post("/cancel", status_code=204)
    def cancel() -> None:
        job.cancel()

    @routes.post("/use", status_code=204)
    def use(fitted: Annotated[bool, Body(embed=True)]) -> None:
        """Switch to the model that was fitted last, or back to none."""
        service.set_model(candidate if fitted else None)
        if fitted:
            job.cancel()

    return routes
