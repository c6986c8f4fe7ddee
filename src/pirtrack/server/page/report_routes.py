"""The report on a period of the history, as a download."""

import io
from typing import Literal

from fastapi import APIRouter, Response

from pirtrack.formats.dates import time_zone
from pirtrack.reporting.calendar import WorkingHours
from pirtrack.reporting.writing import write_csv, write_html
from pirtrack.server.history.export import parse_period
from pirtrack.server.history.report import report_on_history
from pirtrack.server.service import Service


def router(service: Service) -> APIRouter:
    routes = APIRouter()

    @routes.get("/report.{kind}")
    def report(
        kind: Literal["html", "csv"],
        start: str = "",
        end: str = "",
        zone: str = "",
        hours: str = "8-18",
        days: str = "mon-fri",
    ) -> Response:
        local, working = time_zone(zone), WorkingHours.parse(hours, days)
        found = report_on_history(service.history, service.site, working, local, *parse_period(start, end, local))
        (write_html if kind == "html" else write_csv)(file := io.StringIO(), found)
        headers = {"Content-Disposition": f'attachment; filename="report.{kind}"'}
        return Response(file.getvalue(), media_type=f"text/{kind}", headers=headers)

    return routes
