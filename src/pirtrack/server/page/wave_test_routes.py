"""The wave test's routes. The page keeps the time, and the readings are those that the server holds anyway."""

from __future__ import annotations

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query

from pirtrack.diagnostics.wave_test import grade_channels, steps
from pirtrack.readings import Signal
from pirtrack.server.service import Service
from pirtrack.server.sources.channel import KEPT_S
from pirtrack.site import MAX_ANALOG_SENSORS_PER_ROOM


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/wave-test")

    @routes.get("/steps")
    def list_steps() -> list[dict[str, Any]]:
        return [step._asdict() for step in steps()]

    @routes.get("/grades")
    def grades(
        ids: Annotated[list[str], Query(alias="id", max_length=MAX_ANALOG_SENSORS_PER_ROOM)], start: float
    ) -> dict[str, Any]:
        signals = dict.fromkeys(ids, Signal(np.empty(0), np.empty(0))) | service.inbox.traces(ids, KEPT_S)
        full_scales = {sensor.id: sensor.full_scale for sensor in service.site.sensors} if service.site else {}
        found = grade_channels(signals, start, full_scales)
        return {id: {**quality._asdict(), "advice": quality.advice} for id, quality in found.items()}

    return routes
