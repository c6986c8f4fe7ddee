"""What a draft's sensors cover, the error to expect, and where others might go."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel, Field

from pirtrack.parallel import THIS_PROCESS
from pirtrack.progress import Progress
from pirtrack.server.page.drafts import DraftTable, checked
from pirtrack.server.page.jobs import Job, Jobs
from pirtrack.server.service import Service
from pirtrack.site import MAX_ANALOG_SENSORS_PER_ROOM, Name


class Wish(BaseModel):
    room: str
    sensors: Annotated[int, Field(ge=1, le=MAX_ANALOG_SENSORS_PER_ROOM)]
    mount: Literal["any", "ceiling", "wall"] = "any"
    height: float = 2.6


class Question(BaseModel):
    site: DraftTable
    wish: Wish | None = None
    """Without one, the site is assessed as it is."""
    effort: Annotated[float, Field(gt=0, le=1)] = 1.0
    device: Name
    plan: Name
    """The editor's fingerprint of what the answer depends on, by which it tells whether that still holds."""


def router(service: Service) -> APIRouter:
    routes, jobs = APIRouter(prefix="/plan"), Jobs(service.data / "planning", _answer, service.troubles)
    service.on_close(jobs.close)

    @routes.post("/coverage")
    def covered(draft: Annotated[DraftTable, Body(embed=True, alias="site")]) -> dict[str, Any]:
        from pirtrack.planning.coverage import coverage

        return coverage(checked(draft))

    @routes.post("", status_code=204)
    def start(question: Question) -> None:
        checked(question.site)
        jobs.submit(question.device, question.model_dump(mode="json"))

    @routes.get("")
    def everyones() -> list[dict[str, Any]]:
        return [_summary(job) for job in jobs.all()]

    @routes.get("/{job_id}")
    def result(job_id: str) -> dict[str, Any] | None:
        return next((job.result for job in jobs.all() if job.id == job_id), None)

    @routes.post("/{job_id}/dismiss", status_code=204)
    def dismiss(job_id: str, dismissed: Annotated[bool, Body(embed=True)]) -> None:
        jobs.dismiss(job_id, dismissed)

    @routes.post("/{job_id}/cancel", status_code=204)
    def cancel(job_id: str) -> None:
        jobs.remove(job_id)

    return routes


def _summary(job: Job) -> dict[str, Any]:
    return job.model_dump(exclude={"request", "result"}) | {key: job.request[key] for key in ("wish", "plan")}


def _answer(request: dict[str, Any], progress: Progress) -> dict[str, Any]:
    from pirtrack.planning.plan import assess, propose

    question = Question.model_validate(request)
    site, wish = checked(question.site), question.wish
    how: dict[str, Any] = {"effort": question.effort, "workers": THIS_PROCESS, "progress": progress}
    if wish is None:
        return assess(site, **how)
    proposed = propose(site, wish.sensors, rooms=(wish.room,), mount=wish.mount, height=wish.height, **how)
    sensors = [one for one in proposed.sensors if one.kind == "analog" and one.room == wish.room]
    return {"sensors": [one.model_dump(mode="json", exclude_defaults=True) for one in sensors]}
