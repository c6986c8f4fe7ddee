"""Routes into the history."""

import os
from collections.abc import AsyncIterator, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import UTC, tzinfo
from typing import Annotated, Any, TextIO

from fastapi import APIRouter, Depends, Query
from fastapi.concurrency import iterate_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse

from pirtrack.errors import InputError
from pirtrack.formats.dates import time_zone
from pirtrack.server.api.shapes import frame_json
from pirtrack.server.history.export import export_readings, export_rooms, export_tracks, parse_time
from pirtrack.server.service import Service

TIME = "Seconds since the Unix epoch, or ISO 8601 (in `zone` if it has no offset)"


def router(service: Service) -> APIRouter:
    routes, history = APIRouter(prefix="/api/history"), service.history

    def local(zone: Annotated[str, Query(description="A time zone, like Europe/Paris")] = "UTC") -> tzinfo:
        return time_zone(zone) or UTC

    Zone = Annotated[tzinfo, Depends(local)]

    def period(
        zone: Zone,
        start: Annotated[str | None, Query(description=f"{TIME}. An hour before the end by default")] = None,
        end: Annotated[str | None, Query(description=f"{TIME}. Now by default")] = None,
    ) -> tuple[float, float]:
        last = service.now if end is None else parse_time(end, zone)
        first = last - 3600 if start is None else parse_time(start, zone)
        if first >= last:
            raise InputError("the period ends before it starts")
        return first, last

    Period = Annotated[tuple[float, float], Depends(period)]

    @routes.get("/span")
    def span() -> dict[str, float | None]:
        """From when until when there is a history."""
        start, end = history.span() or (None, None)
        return {"start": start, "end": end}

    @routes.get("/frames")
    def frames(period: Period, limit: Annotated[int, Query(ge=1, le=3000)] = 600) -> JSONResponse:
        """The frames of a period, thinned evenly to the limit. A confidence of 0 marks when the server was off."""
        return JSONResponse({"frames": [frame_json(frame) for frame in history.thinned(*period, limit)]})

    @routes.get("/downtime")
    def downtime(period: Period) -> list[dict[str, float]]:
        """When nothing was recorded, between the first and the last moment of the history."""
        return [{"start": start, "end": end} for start, end in history.downtime(*period)]

    @routes.get("/conditions")
    def conditions(period: Period) -> list[dict[str, Any]]:
        """Each sensor's condition at the start of a period, and each change of it."""
        return [{"time": time, "sensor": sensor, "condition": now} for time, sensor, now in history.conditions(*period)]

    @routes.get("/heat")
    def heat(period: Period) -> JSONResponse:
        """The person-seconds spent on each cell of the floor, as [x, y, seconds]."""
        return JSONResponse(history.heat(*period))

    @routes.get("/occupancy")
    def occupancy(period: Period, step: Annotated[float, Query(ge=0, le=1e8)] = 0) -> JSONResponse:
        """The mean count in each step of time, for the site, rooms and zones. Start and step may come back rounded."""
        return JSONResponse(history.occupancy(*period, step))

    @routes.get("/dwell")
    def dwell(period: Period) -> dict[str, Any]:
        """For each room and zone: person-seconds, seconds occupied, visits and the highest count."""
        return history.dwell(*period)

    @routes.get("/tracks.csv")
    def tracks(period: Period, zone: Zone) -> StreamingResponse:
        """Every frame of a period, as `pirtrack track` writes them."""
        return _download("tracks.csv", lambda file: export_tracks(history, file, *period, zone))

    @routes.get("/rooms.csv")
    def rooms(period: Period, zone: Zone) -> StreamingResponse:
        """Each change of a room's count, probability or occupied, as `pirtrack track --rooms` writes them."""
        return _download("rooms.csv", lambda file: export_rooms(history, file, *period, zone))

    @routes.get("/readings.csv")
    def readings(period: Period, zone: Zone) -> StreamingResponse:
        """The raw readings of a period, as a recording."""
        return _download("readings.csv", lambda file: export_readings(history, file, *period, zone))

    return routes


def _download(name: str, write: Callable[[TextIO], None]) -> StreamingResponse:
    """Stream what `write` writes. A pipe keeps it from running ahead of the client, and stops it if that leaves."""

    def content() -> Generator[bytes]:
        outlet, inlet = os.pipe()

        def fill() -> None:
            with suppress(BrokenPipeError), os.fdopen(inlet, "w", encoding="utf-8", newline="") as file:
                write(file)

        with ThreadPoolExecutor(1) as writer, os.fdopen(outlet, "rb") as pipe:
            written = writer.submit(fill)
            yield from iter(lambda: pipe.read1(1 << 16), b"")
        written.result()

    async def chunks() -> AsyncIterator[bytes]:
        with closing(content()) as stream:
            async for chunk in iterate_in_threadpool(stream):
                yield chunk

    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)
