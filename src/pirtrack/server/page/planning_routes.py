"""What a draft's sensors cover, the error to expect, and where others might go."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pirtrack.parallel import THIS_PROCESS
from pirtrack.progress import Progress
from pirtrack.server.page.job import Job
from pirtrack.server.page.site_routes import DraftTable, checked
from pirtrack.server.service import Service
from pirtrack.site import MAX_ANALOG_SENSORS_PER_ROOM, Site


class Wish(BaseModel):
    room: str
    sensors: Annotated[int, Field(ge=1, le=MAX_ANALOG_SENSORS_PER_ROOM)]
    mount: Literal["any", "ceiling", "wall"] = "any"
    height: Annotated[float, Field(ge=1.5, le=20)] = 2.6


class Question(BaseModel):
    site: DraftTable
    wish: Wish | None = None
    effort: Annotated[float, Field(gt=0, le=1)] = 1.0


def router(service: Service) -> APIRouter:
    routes, job = APIRouter(prefix="/plan"), Job()

    @routes.post("/coverage")
    def covered(question: Question) -> dict[str, Any]:
        from pirtrack.planning.coverage import coverage

        return coverage(checked(question.site))

    @routes.post("", status_code=204)
    def start(question: Question) -> None:
        job.start(_plan, checked(question.site), question.wish, question.effort)

    @routes.get("")
    def state() -> dict[str, Any] | None:
        return job.state

    @routes.post("/cancel", status_code=204)
    def cancel() -> None:
        job.cancel()

    return routes


def _plan(site: Site, wish: Wish | None, effort: float, progress: Progress) -> dict[str, Any]:
    """The assessment of the site or, for a wish, the sensors that are proposed for its room."""
    from pirtrack.planning.plan import assess, propose

    how: dict[str, Any] = {"effort": effort, "workers": THIS_PROCESS, "progress": progress}
    if wish is None:
        return assess(site, **how)
    proposed = propose(site, wish.sensors, rooms=(wish.room,), mount=wish.mount, height=wish.height, **how)
    return {"sensors": [one.model_dump(mode="json", exclude_defaults=True) for one in proposed.analog_rooms[wish.room]]}
