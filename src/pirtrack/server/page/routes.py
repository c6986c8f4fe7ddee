"""Serves the page, and joins the routes that only it needs."""

from __future__ import annotations

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from pirtrack.server.page import (
    calibration_routes,
    people_routes,
    planning_routes,
    report_routes,
    setup_routes,
    site_routes,
    steering_routes,
    wave_test_routes,
)
from pirtrack.server.service import Service

STATIC = Path(__file__).with_name("static")


def add_page(app: FastAPI, service: Service) -> None:
    mimetypes.add_type("text/javascript", ".js")  # the table of Windows may call a script plain text
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"))
    for module in (
        site_routes,
        people_routes,
        calibration_routes,
        planning_routes,
        steering_routes,
        wave_test_routes,
        report_routes,
        setup_routes,
    ):
        app.include_router(module.router(service), prefix="/api/page", include_in_schema=False)
