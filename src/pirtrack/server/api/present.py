"""Routes about the present: who is where, how the sensors are, and corrections."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request
from fastapi.responses import JSONResponse

from pirtrack.server.access import Access
from pirtrack.server.api.shapes import Correction, Someone, State, counts, frame_json
from pirtrack.server.history.writer import MAX_WALKS
from pirtrack.server.service import Service
from pirtrack.server.sources.channel import KEPT_S
from pirtrack.server.sources.feeds import Simulation

STALLED_S = 30.0


def router(service: Service, access: Access) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/state", response_model=State)
    async def state() -> JSONResponse:
        """Who is where now, and the count in each room and zone."""
        frame = service.frame
        return JSONResponse({**frame_json(frame), **counts(service.site, frame), "revision": service.revision})

    @routes.get("/site")
    def site() -> JSONResponse:
        """The content of the site file, or null while there is none."""
        return JSONResponse(service.site.model_dump(mode="json", by_alias=True) if service.site else None)

    @routes.get("/health")
    async def health() -> JSONResponse:
        """200 while tracking runs, 503 if it has stalled. It needs no login, and tells nothing else."""
        running = service.loop.behind_s < STALLED_S
        return JSONResponse({"ok": running}, 200 if running else 503)

    @routes.get("/status")
    async def status(request: Request) -> dict[str, Any]:
        """What is wrong in plain words, and how much of what has been dropped since the start."""
        return {
            "time": service.now,
            "problems": service.problems(),
            "dropped": service.troubles.dropped(),
            "simulated": isinstance(service.feed, Simulation),
            "login": access.has_session(request) or (access.needs_login and not access.is_ingress(request)),
            "names": service.people.names,
            "former_names": service.former_names,
            "hass": service.hass is not None,
            "model": service.calibrated,
        }

    @routes.get("/sensors")
    def sensors() -> list[dict[str, Any]]:
        """Each sensor's condition, vital signs, and what to try."""
        found = service.health()
        return [
            {"id": sensor.id, "kind": sensor.kind, "room": sensor.room, "advice": health.advice, **health._asdict()}
            for sensor in (service.site.sensors if service.site else ())
            if (health := found.get(sensor.id))
        ]

    @routes.get("/heard")
    def heard() -> list[dict[str, Any]]:
        """Every channel and topic that has been heard, with the sensor that it is bound to, if any."""
        return [each._asdict() for each in service.heard()]

    @routes.get("/traces")
    def traces(
        ids: Annotated[list[str], Query(alias="id", default_factory=list, max_length=200)],
        seconds: Annotated[float, Query(gt=0, le=KEPT_S)] = 10,
    ) -> JSONResponse:
        """The latest readings of some sensors or channels. An on/off state is 1 or 0, at its changes."""
        found = {
            name: {"times": times.tolist(), "values": np.nan_to_num(values).tolist()}
            for name, (times, values) in service.inbox.traces(ids, seconds).items()
        }
        return JSONResponse({"time": service.now, "traces": found})

    @routes.post("/correct", status_code=204)
    def correct(correction: Correction) -> None:
        """Say how many people are in a room, or in the whole site."""
        service.correct(correction.room, correction.count)

    @routes.get("/walks")
    def walks(limit: Annotated[int, Query(ge=1, le=MAX_WALKS)] = 50) -> list[dict[str, Any]]:
        """Recent walks past analog sensors, newest first. `name` is the verdict, `label` what it is enrolled as."""
        labels = service.people.labels
        return [
            {"id": walk.key, "start": walk.start, "end": walk.end, "sensor": sensor, "room": room, "name": name}
            | {"confidence": sure, "track": track, "label": labels.get(walk.key), "trace": walk.trace()[sensor]}
            for walk, sensor, room, name, sure, track in service.people.walks(limit)
        ]

    @routes.post("/walks/{key}/name", status_code=204)
    def name_walk(key: str, someone: Someone) -> None:
        """Enrol a recent walk as someone's."""
        service.people.name_walk(key, someone.name)

    @routes.post("/forget", status_code=204)
    def forget(someone: Someone) -> None:
        """Remove a person's walks, and their name from the history and from Home Assistant."""
        service.people.forget(someone.name)

    return routes
