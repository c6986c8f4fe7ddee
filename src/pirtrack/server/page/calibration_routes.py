"""The calibration page's routes: walk, fit, compare, switch over."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body

from pirtrack.server.page import fitting
from pirtrack.server.page.calibration import Calibration, Step
from pirtrack.server.page.calibration_walks import course_of
from pirtrack.server.page.guided_walk import CELL_M
from pirtrack.server.service import Service

EVERYONE = "site"
"""The owner of a fit. There is one for the site, which every device sees."""


def router(service: Service) -> APIRouter:
    routes, calibration = APIRouter(prefix="/calibration"), Calibration(service)
    walks, fits = calibration.walks, calibration.fits
    service.on_close(calibration.close)

    @routes.get("")
    def state() -> dict[str, Any]:
        site = calibration.site
        return {
            "rooms": list(site.analog_rooms),
            "latest": walks.latest_room(site),
            "fit": next((job.model_dump(exclude={"request"}) for job in fits.all()), None),
            "in_use": service.calibrated,
            "kept": service.model_path.exists(),
            "earlier": calibration.earlier_model.exists(),
            "lacking": fitting.lacking(),
        }

    @routes.get("/walk")
    def walk_so_far(room: str) -> dict[str, Any]:
        walk = walks.walk(site := calibration.site, room)
        cells, passes = walk.progress(course_of(site, room, walk.spots))
        return walk.model_dump(include={"spots", "blocked", "ahead"}) | {
            "obstructed": sorted(way for way in walk.obstructed if way[0] < way[1]),
            "last": walk.last,
            "seconds": walk.seconds,
            "dropped_seconds": walks.dropped_seconds(site, room),
            "outdated": room in walks.outdated(site),
            "faults": calibration.faults(room),
            "cell": CELL_M,
            "cells": [[*cell, times] for cell, times in zip(cells.tolist(), passes.tolist(), strict=True)],
        }

    @routes.post("/walk")
    def step(step: Step) -> dict[str, Any]:
        calibration.take(step, service.now)  # the server's clock, which the signals are on too
        return walk_so_far(step.room)

    @routes.post("/fit", status_code=204)
    def start_fit() -> None:
        with calibration.lock:
            if all(job.ended for job in fits.all()):
                calibration.keep_signals()
                fits.submit(EVERYONE, fitting.fit_request(calibration.site, list(walks.outings(calibration.site))))

    @routes.post("/fit/{job_id}/cancel", status_code=204)
    def cancel(job_id: str) -> None:
        fits.remove(job_id)

    @routes.post("/fit/{job_id}/dismiss", status_code=204)
    def dismiss(job_id: str, dismissed: Annotated[bool, Body(embed=True)]) -> None:
        fits.dismiss(job_id, dismissed)

    @routes.post("/use", status_code=204)
    def use(model: Annotated[Literal["fitted", "earlier"] | None, Body(embed=True)] = None) -> None:
        calibration.use(model)
        for job in fits.all() if model == "fitted" else ():
            fits.dismiss(job.id, True)

    return routes
